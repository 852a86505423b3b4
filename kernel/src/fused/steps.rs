//! What a fused loop does to a block of 64 slots.

use std::ops::RangeInclusive;

use crate::{Bitmap, BufferMut, Native, Vector, simd::BLOCK};

/// Whether any operation has given up.
#[derive(Default)]
pub struct Watch {
    gave_up: bool,
}

impl Watch {
    /// The value of a body that may give up.
    #[inline(always)]
    pub fn check<T>(&mut self, (value, gave_up): (T, bool)) -> T {
        self.gave_up |= gave_up;
        value
    }

    /// A value that its type holds only within `range`.
    #[inline(always)]
    pub fn within<T: Native>(&mut self, value: T, range: RangeInclusive<T>) -> T {
        self.check((value, (value < *range.start()) | (value > *range.end())))
    }

    /// Something, unless an operation gave up.
    #[inline(always)]
    pub fn finish(self) -> Option<()> {
        (!self.gave_up).then_some(())
    }
}

/// Whether `word` has the bit for `slot`.
#[inline(always)]
pub fn is_set(word: u64, slot: usize) -> bool {
    word & (1 << slot) != 0
}

/// Computes a block of an output.
#[inline(always)]
pub fn write<T>(out: &mut [T; BLOCK], mut value: impl FnMut(usize) -> T) {
    for (slot, out) in out.iter_mut().enumerate() {
        *out = value(slot);
    }
}

/// Computes a block that several steps read.
#[inline(always)]
pub fn block<T: Native>(value: impl FnMut(usize) -> T) -> [T; BLOCK] {
    let mut values = [T::default(); BLOCK];
    write(&mut values, value);
    values
}

/// A SUM, MIN or MAX in progress for each slot of a block. The same aggregate of these gives the whole.
pub struct Partials<T> {
    values: [T; BLOCK],
    identity: T,
    seen: u64,
}

impl<T: Native> Partials<T> {
    /// `identity` is the value that changes no result.
    #[inline(always)]
    pub fn new(identity: T) -> Self {
        Self { values: [identity; BLOCK], identity, seen: 0 }
    }

    /// Folds in the slots of a block that are `taken`.
    #[inline(always)]
    pub fn add(&mut self, taken: u64, values: &[T; BLOCK], mut fold: impl FnMut(T, T) -> T) {
        self.seen |= taken;
        for (slot, (partial, &value)) in self.values.iter_mut().zip(values).enumerate() {
            *partial = fold(*partial, if is_set(taken, slot) { value } else { self.identity });
        }
    }

    /// The partial results, which are NULL where no slot was taken.
    #[inline(always)]
    pub fn finish(self) -> Vector {
        let validity = Bitmap::from_words(BufferMut::filled(self.seen, 1), BLOCK);
        Vector::with_validity(BufferMut::from_values(self.values.into_iter()), validity)
    }
}

impl Partials<i64> {
    /// Adds the slots of a block that are `taken`, for [`Watch::check`] to see whether a sum has overflowed.
    ///
    /// It is all integer arithmetic: with a select and a flag for each slot, the compiler may leave the loop scalar.
    #[inline(always)]
    pub fn sum(&mut self, taken: u64, values: &[i64; BLOCK]) -> ((), bool) {
        self.seen |= taken;
        let mut signs = 0;
        for (slot, (partial, &value)) in self.values.iter_mut().zip(values).enumerate() {
            let value = value & (taken >> slot & 1).wrapping_neg() as i64;
            let sum = partial.wrapping_add(value);
            signs |= (sum ^ *partial) & (sum ^ value);
            *partial = sum;
        }
        ((), signs < 0)
    }
}
