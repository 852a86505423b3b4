//! A set of 64-bit keys that is too large for any cache.
//!
//! Looking each key up would miss the cache each time. So keys are only appended, to one of many parts by their hash,
//! and a part that grows long is rid of its repeats in a table that does fit.

use std::{array, hash::BuildHasher, mem};

use foldhash::quality::RandomState;

use super::table::home;
use crate::{Bitmap, BufferMut, moves, simd::prefetch};

/// More parts make smaller tables, but each needs its stage in the cache.
const PARTS: usize = 128;
/// Keys are dealt out this many at a time, so each part's stage has room for that many more.
const DEAL: usize = 1024;
/// They wait there until their part has this many, and then go out to memory as whole cache lines.
const STAGE: usize = 48;
/// It is odd in cache lines, so that the stages fall in different sets of the cache.
const STAGE_ROOM: usize = (DEAL + STAGE) | 8;
/// A part is a list of chunks of this many keys, so that it grows without copying and all parts reuse the same memory.
const CHUNK: usize = 4096;

pub(crate) struct KeySet {
    parts: Vec<Part>,
    stages: BufferMut<i64>,
    /// Where each part's staged keys end.
    ends: [usize; PARTS],
    thinning: Thinning,
}

/// What the parts have in common. The hash spreads distinct keys evenly, so each one speaks for all.
struct Thinning {
    state: RandomState,
    /// The length at which a part is thinned.
    limit: usize,
    /// The length of the last one afterwards.
    distinct: usize,
}

#[derive(Clone, Default)]
struct Part {
    chunks: Vec<BufferMut<i64>>,
    len: usize,
}

impl Default for KeySet {
    fn default() -> Self {
        Self {
            parts: vec![Part::default(); PARTS],
            stages: BufferMut::with_len(PARTS * STAGE_ROOM),
            ends: array::from_fn(|part| part * STAGE_ROOM),
            thinning: Thinning { state: RandomState::default(), limit: CHUNK, distinct: CHUNK },
        }
    }
}

impl KeySet {
    pub(crate) fn extend(&mut self, keys: &[i64]) {
        let (state, stages, mut places) = (self.thinning.state.clone(), &mut *self.stages, [0; DEAL]);
        for keys in keys.chunks(DEAL) {
            // In one loop, each load of an end would wait to learn where the key before it is stored.
            for (place, &key) in places.iter_mut().zip(keys) {
                let end = &mut self.ends[part_of(&state, key)];
                *place = mem::replace(end, *end + 1);
            }
            places.iter().zip(keys).for_each(|(&place, &key)| stages[place] = key);
            for ((part, end), start) in self.parts.iter_mut().zip(&mut self.ends).zip((0..).step_by(STAGE_ROOM)) {
                if *end >= start + STAGE {
                    part.store(&stages[start..mem::replace(end, start)], &mut self.thinning);
                }
            }
        }
    }

    /// The distinct keys, in no order, a run at a time.
    pub(crate) fn into_runs(mut self) -> impl Iterator<Item = BufferMut<i64>> {
        self.parts.into_iter().enumerate().flat_map(move |(index, mut part)| {
            part.append(&self.stages[index * STAGE_ROOM..self.ends[index]]);
            part.thin(&mut self.thinning);
            part.chunks
        })
    }
}

#[inline(always)]
fn part_of(state: &RandomState, key: i64) -> usize {
    (state.hash_one(key) >> (64 - PARTS.ilog2())) as usize
}

impl Part {
    #[inline(never)]
    fn store(&mut self, stage: &[i64], thinning: &mut Thinning) {
        self.append(stage);
        if self.len >= thinning.limit {
            self.thin(thinning);
            thinning.limit = thinning.limit.max(self.len * 4);
        }
    }

    fn append(&mut self, mut keys: &[i64]) {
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

    /// Removes the repeats.
    fn thin(&mut self, Thinning { state, distinct, .. }: &mut Thinning) {
        let Self { chunks, len } = mem::take(self);
        let Some(own) = chunks.first().map(|keys| part_of(state, keys[0])) else { return };
        let free = (0..).find(|&key| part_of(state, key) != own).expect("some key belongs elsewhere");
        let mut table = BufferMut::filled(free, (len + len / 4 + 1).max(4 * len.min(*distinct)));
        let mut chunks = chunks.into_iter();
        while let Some(keys) = chunks.next() {
            let next = chunks.as_slice().first().map_or(&[][..], |next| next);
            let replaced = insert(&keys, next, &mut table, free, state);
            self.append(&moves::compress(&keys, &Bitmap::test(&replaced, |key| key == free)));
        }
        *distinct = self.len;
    }
}

/// Adds `keys` to `table`, and gives what was in the place of each. The `next` keys come from memory meanwhile.
fn insert(keys: &[i64], next: &[i64], table: &mut [i64], free: i64, state: &RandomState) -> BufferMut<i64> {
    const LOOK_AHEAD: usize = 16;

    let size = table.len();
    let mut homes = BufferMut::from_values(keys.iter().map(|key| home(state.hash_one(key) as u32, size) as u32));
    let homes = homes.padded_mut().array_windows::<LOOK_AHEAD>();
    BufferMut::from_values(keys.iter().zip(homes).enumerate().map(|(slot, (&key, homes))| {
        prefetch(next, slot);
        prefetch(table, homes[LOOK_AHEAD - 1] as usize);
        let mut place = homes[0] as usize;
        // One test, since whether a key is new is anyone's guess but a collision is rare.
        while (table[place] ^ free).cast_unsigned().min((table[place] ^ key).cast_unsigned()) != 0 {
            place = if place + 1 == size { 0 } else { place + 1 };
        }
        mem::replace(&mut table[place], key)
    }))
}
