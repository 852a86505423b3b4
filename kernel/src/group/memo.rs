//! Remembering the group of each small code, so that a key is hashed once and not once a slot.

use crate::{Bitmap, Buffer, BufferMut, moves};

/// The group of each code that has been seen, and 0 for the others.
#[derive(Default)]
pub(super) struct Memo(BufferMut<u32>);

impl Memo {
    /// The most codes worth a direct table, other than a dictionary's: 4 MB, which the last cache still holds.
    pub(super) const MOST: usize = 1 << 20;

    /// The groups of `codes`, which are below `size`. `resolve` is asked about each new code once, in order.
    pub(super) fn numbers(
        &mut self,
        codes: &[u32],
        size: usize,
        resolve: impl FnOnce(&[u32]) -> Buffer<u32>,
    ) -> Buffer<u32> {
        self.0.resize(size.max(self.0.len()), 0);
        let memo = &mut *self.0;
        let known = moves::gather(memo, codes);
        let missed = Bitmap::test(&known, |id| id == 0);
        if !missed.any() {
            return known;
        }
        let missed = moves::compress(codes, &missed);
        let (mut new, mut count) = (BufferMut::with_len(missed.len()), 0);
        for &code in missed.iter() {
            new[count] = code;
            count += usize::from(std::mem::replace(&mut memo[code as usize], u32::MAX) == 0);
        }
        for (&code, &id) in new.iter().zip(resolve(&new[..count]).iter()) {
            memo[code as usize] = id;
        }
        moves::gather(memo, codes)
    }
}
