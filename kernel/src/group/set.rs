//! A set of 64-bit keys that is too large for any cache.
//!
//! Looking each key up would miss the cache each time. So keys are only appended, to one of many parts by their hash,
//! and a part that grows long is rid of its repeats in a table that does fit.

use std::{array, hash::BuildHasher, mem};

use foldhash::quality::RandomState;

use super::table::home;
use crate::{Bitmap, BufferMut, moves, simd::prefetch};

/// More parts make smaller tables, but each needs its stage in the cache.
const PARTS: usize = 512;
/// Keys are dealt out this many at a time, so each part's stage has room for that many more.
const DEAL: usize = 2048;
/// They wait there until their part has this many, and then go out to memory as whole cache lines.
const STAGE: usize = 24;
/// It is odd in cache lines, so that the stages fall in different sets of the cache.
const STAGE_ROOM: usize = (DEAL + STAGE) | 8;
/// A part is a list of chunks of this many keys, so that it grows without copying and all parts reuse the same memory.
const CHUNK: usize = 2048;

pub(crate) struct KeySet {
    parts: Vec<Part>,
    stages: BufferMut<u64>,
    /// Where each part's staged keys end.
    ends: [usize; PARTS],
    thinning: Thinning,
    scrambler: Scrambler,
}

/// What the parts have in common. The hash spreads distinct keys evenly, so each one speaks for all.
struct Thinning {
    /// The length at which a part is thinned.
    limit: usize,
    /// The length of the last one afterwards.
    distinct: usize,
}

#[derive(Clone, Default)]
struct Part {
    chunks: Vec<BufferMut<u64>>,
    len: usize,
}

impl Default for KeySet {
    fn default() -> Self {
        Self {
            parts: vec![Part::default(); PARTS],
            stages: BufferMut::with_len(PARTS * STAGE_ROOM),
            ends: array::from_fn(|part| part * STAGE_ROOM),
            thinning: Thinning { limit: CHUNK, distinct: CHUNK },
            scrambler: Scrambler(RandomState::default().hash_one(0)),
        }
    }
}

impl KeySet {
    pub(crate) fn extend(&mut self, keys: &[i64]) {
        let (scrambler, stages, mut dealt) = (self.scrambler, &mut *self.stages, [(0, 0); DEAL]);
        for keys in keys.chunks(DEAL) {
            // In one loop, each load of an end would wait to learn where the key before it is stored.
            for (dealt, &key) in dealt.iter_mut().zip(keys) {
                let hash = scrambler.scramble(key);
                let end = &mut self.ends[(hash >> (64 - PARTS.ilog2())) as usize];
                *dealt = (mem::replace(end, *end + 1), hash);
            }
            dealt[..keys.len()].iter().for_each(|&(place, hash)| stages[place] = hash);
            for ((part, end), start) in self.parts.iter_mut().zip(&mut self.ends).zip((0..).step_by(STAGE_ROOM)) {
                if *end >= start + STAGE {
                    part.store(&stages[start..mem::replace(end, start)], &mut self.thinning);
                }
            }
        }
    }

    /// The distinct keys, in no order, a run at a time.
    pub(crate) fn into_runs(mut self) -> impl Iterator<Item = BufferMut<i64>> {
        self.parts.into_iter().enumerate().map(move |(index, mut part)| {
            part.append(&self.stages[index * STAGE_ROOM..self.ends[index]]);
            let mut keys = BufferMut::with_capacity(part.len);
            part.drain(&mut self.thinning, |hashes| {
                let pairs = keys.append(hashes.len()).iter_mut().zip(hashes);
                pairs.for_each(|(key, &hash)| *key = self.scrambler.unscramble(hash));
            });
            keys
        })
    }
}

/// A seeded hash that can be undone. So the set holds only hashes, and computes each once.
#[derive(Clone, Copy)]
struct Scrambler(u64);

impl Scrambler {
    const FACTOR: u64 = 0xd6e8_feb8_6659_fd93;
    /// Its product with the factor is 1, in wrapping arithmetic.
    const INVERSE: u64 = 0xcfee_444d_8b59_a89b;

    #[inline(always)]
    fn scramble(self, key: i64) -> u64 {
        Self::mix(key.cast_unsigned() ^ self.0, Self::FACTOR)
    }

    #[inline(always)]
    fn unscramble(self, hash: u64) -> i64 {
        (Self::mix(hash, Self::INVERSE) ^ self.0).cast_signed()
    }

    /// Folding the top half onto the bottom is its own inverse.
    #[inline(always)]
    fn mix(bits: u64, factor: u64) -> u64 {
        let product = bits.wrapping_mul(factor);
        (product ^ product >> 32).wrapping_mul(factor)
    }
}

const _: () = assert!(Scrambler::FACTOR.wrapping_mul(Scrambler::INVERSE) == 1);

impl Part {
    #[inline(never)]
    fn store(&mut self, stage: &[u64], thinning: &mut Thinning) {
        self.append(stage);
        if self.len >= thinning.limit {
            mem::take(self).drain(thinning, |hashes| self.append(hashes));
            thinning.limit = thinning.limit.max(self.len * 4);
        }
    }

    fn append(&mut self, mut keys: &[u64]) {
        while !keys.is_empty() {
            if self.len.is_multiple_of(CHUNK) {
                self.chunks.push(BufferMut::with_capacity(CHUNK));
            }
            let (fitting, rest) = keys.split_at(keys.len().min(CHUNK - self.len % CHUNK));
            let open = &mut self.chunks[self.len / CHUNK];
            open.extend_from_slice(fitting);
            (0..STAGE).step_by(8).for_each(|line| prefetch(open, open.len() + line));
            (self.len, keys) = (self.len + fitting.len(), rest);
        }
    }

    /// Hands its hashes to `keep`, without the repeats.
    fn drain(self, Thinning { distinct, .. }: &mut Thinning, mut keep: impl FnMut(&[u64])) {
        let Self { chunks, len } = self;
        // No hash of this part has the top bits of another.
        let Some(free) = chunks.first().map(|hashes| !hashes[0]) else { return };
        let mut table = BufferMut::filled(free, (len + len / 4 + 1).max(4 * len.min(*distinct)));
        let mut chunks = chunks.into_iter();
        *distinct = 0;
        while let Some(keys) = chunks.next() {
            let next = chunks.as_slice().first().map_or(&[][..], |next| next);
            let replaced = insert(&keys, next, &mut table, free);
            let new = moves::compress(&keys, &Bitmap::test(&replaced, move |key| key == free));
            *distinct += new.len();
            keep(&new);
        }
    }
}

/// Adds `hashes` to `table`, and gives what was in the place of each. The `next` ones come from memory meanwhile.
fn insert(hashes: &[u64], next: &[u64], table: &mut [u64], free: u64) -> BufferMut<u64> {
    const LOOK_AHEAD: usize = 16;

    let size = table.len();
    let home = |hash: u64| home((hash >> (32 - PARTS.ilog2())) as u32, size);
    BufferMut::from_values(hashes.iter().enumerate().map(|(slot, &hash)| {
        prefetch(next, slot);
        prefetch(table, home(hashes.get(slot + LOOK_AHEAD).map_or(0, |&later| later)));
        let mut place = home(hash);
        // One test, since whether a key is new is anyone's guess but a collision is rare.
        while (table[place] ^ free).min(table[place] ^ hash) != 0 {
            place = if place + 1 == size { 0 } else { place + 1 };
        }
        mem::replace(&mut table[place], hash)
    }))
}
