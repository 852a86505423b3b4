//! The table that rids one part of a set after another of its repeats.

use std::mem;

use bytemuck::cast_slice;

use super::table::home;
use crate::{
    Bitmap, BufferMut, moves,
    simd::{low_bits, prefetch},
};

/// More parts make smaller tables, but a set needs the end of each part in the cache.
pub(super) const PARTS: usize = 512;
/// The bits of a hash below those that name its part.
pub(super) const LOW: u32 = 64 - PARTS.ilog2();

/// The hashes of a part all have the same top bits, so the table has the number of the round there instead. What an
/// earlier round left is then as good as free, and need not be cleared.
#[derive(Default)]
pub(super) struct Sieve {
    table: BufferMut<u64>,
    round: u64,
    /// The distinct hashes of the last round.
    distinct: usize,
}

impl Sieve {
    /// The hashes in `runs`, which are of one part, without the repeats.
    pub(super) fn distinct(&mut self, runs: &[&[u64]]) -> BufferMut<i64> {
        /// Places for each distinct hash. A collision costs a mispredicted branch, and this many still fit the cache.
        const ROOM: usize = 8;

        let len: usize = runs.iter().map(|run| run.len()).sum();
        let size = (len + len / 4 + 1).max(ROOM * len.min(self.distinct));
        self.round += 1;
        if self.round == PARTS as u64 {
            self.table.set_len(0);
            self.round = 1;
        }
        self.table.resize(size.max(self.table.len()), 0);
        let mut distinct = BufferMut::with_capacity(len);
        for (index, &hashes) in runs.iter().enumerate() {
            let next = runs.get(index + 1).map_or(&[][..], |next| next);
            let changes = insert(hashes, next, &mut self.table[..size], self.round);
            distinct
                .extend_from_slice(&moves::compress(cast_slice(hashes), &Bitmap::test(&changes, |change| change != 0)));
        }
        self.distinct = distinct.len();
        distinct
    }
}

/// Adds `hashes` to `table`, and gives the bits that each one changed. The `next` ones come from memory meanwhile.
fn insert(hashes: &[u64], next: &[u64], table: &mut [u64], round: u64) -> BufferMut<u64> {
    const LOOK_AHEAD: usize = 16;

    let (size, relabel) = (table.len(), hashes.first().map_or(0, |hash| (hash >> LOW ^ round) << LOW));
    let home = |hash: u64| home((hash >> (LOW - 32)) as u32, size);
    BufferMut::from_values(hashes.iter().enumerate().map(|(slot, &hash)| {
        prefetch(next, slot);
        prefetch(table, home(hashes.get(slot + LOOK_AHEAD).map_or(0, |&later| later)));
        let (mut place, entry) = (home(hash), hash ^ relabel);
        // One test for "of this round, and another", since whether a key is new is anyone's guess.
        while (table[place] ^ entry).wrapping_sub(1) < low_bits(LOW as usize) {
            place = if place + 1 == size { 0 } else { place + 1 };
        }
        mem::replace(&mut table[place], entry) ^ entry
    }))
}
