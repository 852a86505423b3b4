//! The kinds of join.

/// Which records a join gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    /// Each matching pair.
    Inner,
    /// Each matching pair, and the left records with no match.
    Left,
    /// The left records with a match.
    Semi,
    /// The left records with none.
    Anti,
}
