//! A set of 64-bit keys that is too large for any cache.
//!
//! Looking each key up would miss the cache each time. So keys are only appended, to one of many parts by their hash,
//! and a part that grows long is rid of its repeats in a table that does fit.

use std::{array, hash::BuildHasher, mem, sync::LazyLock};

use bytemuck::cast_slice;
use foldhash::quality::RandomState;

use super::sieve::{LOW, PARTS, Sieve};
use crate::{BufferMut, pool::Charge, simd::prefetch};

/// A part is a list of chunks of this many keys, so that it grows without copying and all parts reuse the same memory.
const CHUNK: usize = 512;
/// Chunks are cut from slabs of this many keys.
const SLAB: usize = 1 << 17;

/// All the sets of a process have the same, so that they can be joined.
static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::default().hash_one(0));

pub(crate) struct KeySet {
    /// Where each chunk of each part starts.
    chunks: Vec<Vec<usize>>,
    /// Where each part's next key goes, in its last chunk.
    ends: [usize; PARTS],
    store: Store,
    sieve: Sieve,
    /// The chunks at which a part is thinned. The hash spreads distinct keys evenly, so one part speaks for all.
    limit: usize,
    scrambler: Scrambler,
}

impl Default for KeySet {
    fn default() -> Self {
        let mut store = Store::default();
        let ends = array::from_fn(|_| store.take());
        Self {
            chunks: ends.iter().map(|&start| vec![start]).collect(),
            ends,
            store,
            sieve: Sieve::default(),
            limit: 4,
            scrambler: Scrambler(*SEED),
        }
    }
}

impl KeySet {
    pub(crate) fn extend(&mut self, keys: &[i64]) {
        let (scrambler, mut dealt, mut long) = (self.scrambler, [(0, 0); 256], Vec::new());
        for keys in keys.chunks(dealt.len()) {
            // In one loop, each load of an end would wait to learn where the key before it is stored.
            for (dealt, &key) in dealt.iter_mut().zip(keys) {
                let hash = scrambler.scramble(key);
                let part = (hash >> LOW) as usize;
                *dealt = (self.ends[part], hash);
                if self.advance(part, 1) {
                    long.push(part);
                }
            }
            let slabs = &mut *self.store.slabs;
            for &(place, hash) in &dealt[..keys.len()] {
                let slab = &mut *slabs[place / SLAB].0;
                slab[place % SLAB] = hash;
                prefetch(slab, place % SLAB + 8);
            }
            long.drain(..).for_each(|part| self.thin(part));
        }
    }

    /// Takes over the chunks of another set, and reads only those that are not full.
    pub(crate) fn absorb(&mut self, mut other: Self) {
        let shift = self.store.slabs.len() * SLAB;
        self.store.slabs.append(&mut other.store.slabs);
        self.store.free.extend(other.store.free.iter().map(|start| start + shift));
        for (part, mut full) in other.chunks.into_iter().enumerate() {
            let open = full.pop().expect("a part has an open chunk");
            self.chunks[part].splice(..0, full.iter().map(|start| start + shift));
            let last = self.store.run(open + shift, other.ends[part] - open).to_vec();
            self.append(part, &last);
            self.store.free.push(open + shift);
        }
    }

    /// The distinct keys, in no order, a run at a time.
    pub(crate) fn into_runs(mut self) -> impl Iterator<Item = BufferMut<i64>> {
        (0..PARTS).map(move |part| {
            let (mut hashes, scrambler) = (self.drain(part), self.scrambler);
            hashes.iter_mut().for_each(|hash| *hash = scrambler.unscramble(hash.cast_unsigned()));
            hashes
        })
    }

    /// Moves the end of `part` on, at most to that of its chunk, and says whether the part has just grown long.
    #[inline(always)]
    fn advance(&mut self, part: usize, count: usize) -> bool {
        self.ends[part] += count;
        self.ends[part].is_multiple_of(CHUNK) && self.open_chunk(part) > self.limit
    }

    #[cold]
    fn open_chunk(&mut self, part: usize) -> usize {
        self.ends[part] = *self.chunks[part].push_mut(self.store.take());
        self.chunks[part].len()
    }

    fn thin(&mut self, part: usize) {
        let hashes = self.drain(part);
        self.open_chunk(part);
        self.append(part, cast_slice(&hashes));
        self.limit = self.limit.max(hashes.len() * 6 / CHUNK);
    }

    fn append(&mut self, part: usize, mut hashes: &[u64]) {
        while !hashes.is_empty() {
            let start = self.ends[part];
            let (fitting, rest) = hashes.split_at(hashes.len().min(CHUNK - start % CHUNK));
            self.store.slabs[start / SLAB].0[start % SLAB..][..fitting.len()].copy_from_slice(fitting);
            self.advance(part, fitting.len());
            hashes = rest;
        }
    }

    /// Takes all the chunks of `part`, and gives its hashes without the repeats.
    fn drain(&mut self, part: usize) -> BufferMut<i64> {
        let starts = mem::take(&mut self.chunks[part]);
        let mut runs: Vec<_> = starts.iter().map(|start| self.store.run(*start, CHUNK)).collect();
        let last = runs.last_mut().expect("a part has an open chunk");
        *last = &last[..self.ends[part] % CHUNK];
        let distinct = self.sieve.distinct(&runs);
        self.store.free.extend(starts);
        distinct
    }
}

/// The memory of all chunks, as one range of places.
#[derive(Default)]
struct Store {
    slabs: Vec<(Box<[u64; SLAB]>, Charge)>,
    /// Where each unused chunk starts.
    free: Vec<usize>,
}

impl Store {
    fn run(&self, start: usize, len: usize) -> &[u64] {
        &self.slabs[start / SLAB].0[start % SLAB..][..len]
    }

    /// Where an unused chunk starts.
    fn take(&mut self) -> usize {
        self.free.pop().unwrap_or_else(|| {
            let start = self.slabs.len() * SLAB;
            self.slabs.push((bytemuck::zeroed_box(), Charge::new(size_of::<[u64; SLAB]>())));
            self.free.extend((start + CHUNK..start + SLAB).step_by(CHUNK).rev());
            start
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
