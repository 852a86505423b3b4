//! The hash table behind every grouping.

use std::{
    hash::{BuildHasher, Hash},
    hint::select_unpredictable,
    sync::Arc,
};

use bytemuck::Pod;
use foldhash::quality::RandomState;

use super::Unknown;
use crate::{Buffer, BufferMut, Texts, TextsMut, View, simd::prefetch};

/// The distinct keys, by their number. Place 0 holds a dummy.
pub(super) trait Keys: Clone + Default {
    /// A batch of keys to look up.
    type Batch: ?Sized;

    fn hashes(batch: &Self::Batch, state: &RandomState) -> BufferMut<u32>;
    fn end(&self) -> usize;
    /// Asks for the keys that have these numbers to be cached.
    fn prefetch(&self, ids: &[u32]);
    fn equals(&self, id: u32, batch: &Self::Batch, slot: usize) -> bool;
    fn push(&mut self, batch: &Self::Batch, slot: usize);
}

#[derive(Clone)]
pub(super) struct Ints<T: Pod>(pub(super) BufferMut<T>);

impl<T: Pod> Default for Ints<T> {
    fn default() -> Self {
        Self(BufferMut::filled(T::zeroed(), 1))
    }
}

impl<T: Pod + Eq + Hash> Keys for Ints<T> {
    type Batch = [T];

    fn hashes(batch: &[T], state: &RandomState) -> BufferMut<u32> {
        BufferMut::from_values(batch.iter().map(|key| state.hash_one(key) as u32))
    }

    fn end(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn prefetch(&self, ids: &[u32]) {
        let keys = &*self.0;
        ids.iter().for_each(|&id| prefetch(keys, id as usize));
    }

    #[inline]
    fn equals(&self, id: u32, batch: &[T], slot: usize) -> bool {
        self.0[id as usize] == batch[slot]
    }

    #[inline]
    fn push(&mut self, batch: &[T], slot: usize) {
        self.0.push(batch[slot]);
    }
}

#[derive(Clone)]
pub(super) struct OwnedTexts(pub(super) TextsMut);

impl Default for OwnedTexts {
    fn default() -> Self {
        let mut texts = TextsMut::default();
        texts.push(b"");
        Self(texts)
    }
}

impl Keys for OwnedTexts {
    type Batch = Texts;

    fn hashes(batch: &Texts, state: &RandomState) -> BufferMut<u32> {
        BufferMut::from_values(batch.views().iter().map(|view| match view.size() {
            ..=View::INLINE => state.hash_one(view.0) as u32,
            _ => state.hash_one(view.bytes(batch.buffers())) as u32,
        }))
    }

    fn end(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn prefetch(&self, ids: &[u32]) {
        let views = self.0.views();
        ids.iter().for_each(|&id| prefetch(views, id as usize));
        ids.iter().for_each(|&id| prefetch(self.0.get(id as usize), 0));
    }

    #[inline]
    fn equals(&self, id: u32, batch: &Texts, slot: usize) -> bool {
        match batch.views()[slot] {
            view if view.size() <= View::INLINE => view == self.0.views()[id as usize],
            _ => same_bytes(batch.get(slot), self.0.get(id as usize)),
        }
    }

    #[inline]
    fn push(&mut self, batch: &Texts, slot: usize) {
        self.0.push(batch.get(slot));
    }
}

/// Most keys are short, and a call to `memcmp` costs more than comparing their two ends.
#[inline(always)]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            8..=16 => same_ends::<8>(a, b),
            17..=32 => same_ends::<16>(a, b),
            _ => a == b,
        }
}

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Bucket {
    hash: u32,
    /// Zero if the bucket is free.
    id: u32,
}

/// Linear probing over hashes and numbers, with the keys apart.
///
/// A bucket's place is the top bits of its hash, so growing reads and writes in order and touches no key.
#[derive(Clone)]
struct Buckets<K> {
    buckets: BufferMut<Bucket>,
    keys: K,
    state: RandomState,
}

impl<K: Keys> Default for Buckets<K> {
    fn default() -> Self {
        Self {
            buckets: BufferMut::filled(bytemuck::Zeroable::zeroed(), 256),
            keys: K::default(),
            state: RandomState::default(),
        }
    }
}

#[inline(always)]
fn home(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}

/// The first bucket from the home of `hash` that is free or `wanted`.
#[inline(always)]
fn probe(buckets: &[Bucket], hash: u32, wanted: impl Fn(Bucket) -> bool) -> usize {
    let mut place = home(hash, buckets.len());
    while buckets[place].id != 0 && !wanted(buckets[place]) {
        place = (place + 1) & (buckets.len() - 1);
    }
    place
}

/// Numbers keys. Clones share the buckets until one of them inserts.
#[derive(Clone, Default)]
pub(super) struct Table<K: Keys>(Arc<Buckets<K>>);

impl<K: Keys> Table<K> {
    /// One more than the last number given.
    pub(super) fn end(&self) -> usize {
        self.0.keys.end()
    }

    pub(super) fn into_keys(self) -> K {
        Arc::unwrap_or_clone(self.0).keys
    }

    pub(super) fn numbers(&mut self, batch: &K::Batch, unknown: Unknown) -> Buffer<u32> {
        // Each hash is overwritten by its number.
        let mut hashes = K::hashes(batch, &self.0.state);
        match unknown {
            Unknown::Insert => Arc::make_mut(&mut self.0).insert(batch, &mut hashes),
            Unknown::Ignore => self.0.find(batch, &mut hashes),
        }
        hashes.freeze()
    }
}

/// Slots whose cache misses are overlapped.
const STRIDE: usize = 64;

impl<K: Keys> Buckets<K> {
    fn find(&self, batch: &K::Batch, hashes: &mut [u32]) {
        let buckets = &*self.buckets;
        for start in (0..hashes.len()).step_by(STRIDE) {
            self.warm(&hashes[start..]);
            for (slot, hash) in (start..start + STRIDE).zip(&mut hashes[start..]) {
                *hash = buckets[search(buckets, &self.keys, batch, *hash, slot)].id;
            }
        }
    }

    fn insert(&mut self, batch: &K::Batch, hashes: &mut [u32]) {
        for start in (0..hashes.len()).step_by(STRIDE) {
            if self.keys.end() + STRIDE > self.buckets.len() / 2 {
                self.buckets = doubled(&self.buckets);
            }
            self.warm(&hashes[start..]);
            let buckets = &mut *self.buckets;
            for (slot, hash) in (start..start + STRIDE).zip(&mut hashes[start..]) {
                let bucket = &mut buckets[search(buckets, &self.keys, batch, *hash, slot)];
                if bucket.id == 0 {
                    *bucket = Bucket { hash: *hash, id: u32::try_from(self.keys.end()).expect("under 2^32 groups") };
                    self.keys.push(batch, slot);
                }
                *hash = bucket.id;
            }
        }
    }

    /// Asks for the keys that the first stride of `hashes` is likely to meet, and for the buckets of the next.
    #[inline(always)]
    fn warm(&self, hashes: &[u32]) {
        /// Up to this many buckets, the table stays in the second-level cache and prefetching only costs.
        const CACHED: usize = 1 << 15;

        let buckets = &*self.buckets;
        let (Some((these, next)), true) = (hashes.split_first_chunk::<STRIDE>(), buckets.len() > CACHED) else {
            return;
        };
        let mut likely = [0; STRIDE];
        for (slot, (id, &hash)) in likely.iter_mut().zip(these).enumerate() {
            prefetch(buckets, home(next.get(slot).copied().unwrap_or(0), buckets.len()));
            // Nine keys in ten are at home or next door, and choosing between those two takes no branch.
            let place = home(hash, buckets.len());
            let (own, neighbour) = (buckets[place], buckets[(place + 1) & (buckets.len() - 1)]);
            *id = select_unpredictable(
                own.hash == hash,
                own.id,
                select_unpredictable(neighbour.hash == hash, neighbour.id, 0),
            );
        }
        self.keys.prefetch(&likely);
    }
}

/// The bucket that holds the key at `slot`, or else the free one where it would go.
#[inline(always)]
fn search<K: Keys>(buckets: &[Bucket], keys: &K, batch: &K::Batch, hash: u32, slot: usize) -> usize {
    probe(
        buckets,
        hash,
        #[inline(always)]
        |bucket| bucket.hash == hash && keys.equals(bucket.id, batch, slot),
    )
}

#[cold]
fn doubled(buckets: &[Bucket]) -> BufferMut<Bucket> {
    let mut larger = BufferMut::filled(bytemuck::Zeroable::zeroed(), buckets.len() * 2);
    let places = &mut *larger;
    for &bucket in buckets.iter().filter(|bucket| bucket.id != 0) {
        places[probe(places, bucket.hash, |_| false)] = bucket;
    }
    larger
}
