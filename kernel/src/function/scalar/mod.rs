//! What each function does to one value.
//!
//! The bodies that cheap loops call have no branches, and are public because fused loops call them too.

pub mod bits;
pub mod cast;
pub mod date;
pub mod divide;
pub mod exact;
pub mod float;
pub(super) mod format;
pub(super) mod like;
pub mod order;
pub mod real;
pub(super) mod regexp;
pub(super) mod scan;
pub(super) mod search;
pub mod series;
pub(super) mod text;

/// What a body returns: a value, a value and whether the body gave up on it, or an `Option`.
pub trait Checked<T>: Sized {
    /// A value, and whether it means nothing.
    fn flagged(self) -> (T, bool);

    /// The value, unless the body gave up.
    #[inline(always)]
    fn checked(self) -> Option<T> {
        let (value, gave_up) = self.flagged();
        (!gave_up).then_some(value)
    }
}

impl<T> Checked<T> for T {
    #[inline(always)]
    fn flagged(self) -> (T, bool) {
        (self, false)
    }
}

impl<T> Checked<T> for (T, bool) {
    #[inline(always)]
    fn flagged(self) -> (T, bool) {
        self
    }
}

impl<T: Default> Checked<T> for Option<T> {
    #[inline(always)]
    fn flagged(self) -> (T, bool) {
        self.map_or_else(|| (T::default(), true), |value| (value, false))
    }
}
