//! Remembering the group of each small code, so that a key is hashed once and not once a slot.

use crate::{
    Bitmap, Buffer, BufferMut,
    moves::{self, Bounded, Frozen, Index},
    simd::dispatch,
};

/// The group of each code that has been seen, [`ABSENT`] if it has none, and 0 for the other codes.
#[derive(Default)]
pub(super) struct Memo {
    ids: BufferMut<u32>,
    has_absent: bool,
}

const ABSENT: u32 = u32::MAX;

/// A copy starts empty: each thread learns of its own codes, and what was absent may have been added since.
impl Clone for Memo {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Memo {
    /// The most codes worth a direct table, other than a dictionary's: 4 MB, which the last cache still holds.
    pub(super) const MOST: usize = 1 << 20;

    /// The groups of `codes`, which are below `size`. `resolve` is asked about each new code once, in order.
    pub(super) fn numbers<I: Index>(
        &mut self,
        codes: &Bounded<impl Frozen<Target = [I]>>,
        size: usize,
        resolve: impl FnOnce(&[u32]) -> Buffer<u32>,
    ) -> Buffer<u32> {
        self.ids.resize(size.max(self.ids.len()), 0);
        let mut ids = codes.gather(&self.ids);
        let missed = Bitmap::test(&ids, |id| id == 0);
        if missed.any() {
            self.learn(&moves::compress(codes.indices(), &missed), resolve);
            ids = codes.gather(&self.ids);
        }
        if !self.has_absent {
            return ids;
        }
        dispatch!(|simd| BufferMut::from_values(ids.iter().map(|&id| if id == ABSENT { 0 } else { id }))).freeze()
    }

    fn learn<I: Index>(&mut self, missed: &[I], resolve: impl FnOnce(&[u32]) -> Buffer<u32>) {
        let mut firsts = BufferMut::with_len(missed.len());
        let (ids, new, mut count) = (&mut *self.ids, &mut *firsts, 0);
        for &code in missed {
            new[count] = code.into();
            count += usize::from(std::mem::replace(&mut ids[code.place()], ABSENT) == 0);
        }
        for (&code, &id) in new.iter().zip(resolve(&new[..count]).iter()) {
            ids[code as usize] = if id == 0 { ABSENT } else { id };
            self.has_absent |= id == 0;
        }
    }
}
