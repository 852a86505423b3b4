//! Scalar functions over vectors.
//!
//! The table in `striate_expr` names a plain function in [`scalar`] for each function and lane, the build script wraps
//! each of those in a loop, and a [`Call`] picks the loop that suits the vectors in hand.

pub(crate) mod blocks;
mod call;
mod dictionary;
mod frame;
mod ladder;
mod loops;
mod outcome;
mod pattern;
pub mod scalar;
mod screen;
mod set;
mod slots;
#[cfg(test)]
mod tests;

pub use call::Call;
pub(crate) use ladder::{stored, widened};
pub use striate_expr::Function;

/// Something for each operand of a call. A few slots take less time to compute than a `Vec` does to allocate.
pub(crate) type Operands<T> = smallvec::SmallVec<[T; 4]>;
