//! The hash table behind every grouping.

use std::{hint::select_unpredictable, sync::Arc};

use bytemuck::{Pod, Zeroable};
use foldhash::quality::RandomState;

use super::{Unknown, keys::Keys};
use crate::{
    Buffer, BufferMut,
    simd::{BLOCK, ones, prefetch},
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Bucket<T> {
    tag: T,
    hash: u32,
    /// Zero if the bucket is free.
    id: u32,
}

/// Linear probing over tags and numbers.
///
/// A bucket's place is the top bits of its hash, so growing reads and writes in order and touches no key.
#[derive(Clone)]
struct Buckets<K: Keys> {
    buckets: BufferMut<Bucket<K::Tag>>,
    keys: K,
    state: RandomState,
}

impl<K: Keys> Default for Buckets<K> {
    fn default() -> Self {
        Self {
            buckets: BufferMut::filled(Bucket::zeroed(), 2 * STRIDE),
            keys: K::default(),
            state: RandomState::default(),
        }
    }
}

/// Keys are hashed this many at a time, and their buckets are fetched while the ones before are looked up.
const STRIDE: usize = BLOCK;

#[inline(always)]
pub(super) fn home(hash: u32, buckets: usize) -> usize {
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}

/// The first bucket from the home of `hash` that is free or `wanted`.
#[inline(always)]
fn probe<T: Pod>(buckets: &[Bucket<T>], hash: u32, wanted: impl Fn(&Bucket<T>) -> bool) -> usize {
    let mut place = home(hash, buckets.len());
    while buckets[place].id != 0 && !wanted(&buckets[place]) {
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

    pub(super) fn numbers(&mut self, batch: K::Batch<'_>, unknown: Unknown) -> Buffer<u32> {
        let (state, mut ids) = (self.0.state.clone(), BufferMut::with_len(K::len(batch)));
        let mut strides = [[(0, K::Tag::zeroed()); STRIDE]; 2];
        let [these, next] = &mut strides;
        let (mut these, mut next) = (these, next);
        K::tag(batch, 0, &state, these);
        for (ids, start) in ids.chunks_mut(STRIDE).zip((0..).step_by(STRIDE)) {
            K::tag(batch, start + ids.len(), &state, next);
            let stride = Stride { batch, start, these, next };
            match unknown {
                Unknown::Insert => Arc::make_mut(&mut self.0).insert(&stride, ids),
                Unknown::Ignore => self.0.find(&stride, ids),
            }
            (these, next) = (next, these);
        }
        ids.freeze()
    }
}

/// The keys of a batch from `start`, hashed and tagged, and the ones after them.
struct Stride<'a, 'b, K: Keys> {
    batch: K::Batch<'b>,
    start: usize,
    these: &'a [(u32, K::Tag); STRIDE],
    next: &'a [(u32, K::Tag); STRIDE],
}

impl<K: Keys> Stride<'_, '_, K> {
    /// Numbers the keys that lie at their home or next to it, and gives the others' indices.
    ///
    /// That is most keys, and it takes no branch, so nothing holds up the fetching for the next stride.
    #[inline(always)]
    fn glance(&self, buckets: &[Bucket<K::Tag>], ids: &mut [u32]) -> impl Iterator<Item = usize> + use<K> {
        let mut missed = 0;
        for (index, id) in (0..STRIDE).zip(ids) {
            let ((hash, tag), later) = (&self.these[index], home(self.next[index].0, buckets.len()));
            prefetch(buckets, later);
            prefetch(buckets, later + 1);
            let place = home(*hash, buckets.len());
            let bucket = &buckets[(place + usize::from(buckets[place].hash != *hash)) & (buckets.len() - 1)];
            *id = select_unpredictable(K::is_surely(tag, &{ bucket.tag }), bucket.id, 0);
            missed |= u64::from(*id == 0) << index;
        }
        // The others are new or far from home, and their search often goes on into the next cache line.
        for place in ones(missed).map(|index| home(self.these[index].0, buckets.len())) {
            prefetch(buckets, place + 64 / size_of::<Bucket<K::Tag>>());
        }
        ones(missed)
    }

    /// The bucket that holds the key at `index`, or else the free one where it would go.
    #[inline(always)]
    fn search(&self, index: usize, buckets: &[Bucket<K::Tag>], keys: &K) -> usize {
        let (hash, tag) = self.these[index];
        probe(
            buckets,
            hash,
            #[inline(always)]
            |bucket| {
                bucket.hash == hash
                    && { bucket.tag } == tag
                    && keys.confirms(&tag, bucket.id, self.batch, self.start + index)
            },
        )
    }
}

impl<K: Keys> Buckets<K> {
    #[inline(always)]
    fn find(&self, stride: &Stride<K>, ids: &mut [u32]) {
        let buckets = &*self.buckets;
        for index in stride.glance(buckets, ids) {
            ids[index] = buckets[stride.search(index, buckets, &self.keys)].id;
        }
    }

    #[inline(always)]
    fn insert(&mut self, stride: &Stride<K>, ids: &mut [u32]) {
        /// A table below this many bytes is kept sparser, which costs no misses and spares mispredicted probes.
        const CACHED: usize = 1 << 18;

        let eighths = if size_of_val(&*self.buckets) < CACHED { 2 } else { 5 };
        while self.keys.end() + ids.len() > self.buckets.len() / 8 * eighths {
            self.buckets = doubled(&self.buckets);
        }
        let buckets = &mut *self.buckets;
        for index in stride.glance(buckets, ids) {
            let bucket = &mut buckets[stride.search(index, buckets, &self.keys)];
            if bucket.id == 0 {
                let (hash, tag) = stride.these[index];
                *bucket = Bucket { tag, hash, id: u32::try_from(self.keys.end()).expect("under 2^32 groups") };
                self.keys.push(stride.batch, stride.start + index);
            }
            ids[index] = bucket.id;
        }
    }
}

#[cold]
fn doubled<T: Pod>(buckets: &[Bucket<T>]) -> BufferMut<Bucket<T>> {
    let mut larger = BufferMut::filled(Bucket::zeroed(), buckets.len() * 2);
    let places = &mut *larger;
    for &bucket in buckets.iter().filter(|bucket| bucket.id != 0) {
        places[probe(places, bucket.hash, |_| false)] = bucket;
    }
    larger
}
