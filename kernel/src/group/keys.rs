//! The kinds of key that a hash table can number.

use std::hash::{BuildHasher, Hash};

use bytemuck::{Pod, cast};
use foldhash::quality::RandomState;

use crate::{BufferMut, TextsMut, leading_bytes, simd::first_block, vector::TextReader};

/// The distinct keys, by their number. Place 0 holds a dummy.
pub(super) trait Keys: Clone + Default {
    /// A batch of keys to look up.
    type Batch<'a>: Copy;
    /// What a bucket holds of a key. If that is all of it, a lookup misses the cache only once.
    type Tag: Pod + Eq;

    fn len(batch: Self::Batch<'_>) -> usize;
    /// The hash and tag of each key, from the one at `start`, for as many as `out` takes.
    fn tag(batch: Self::Batch<'_>, start: usize, state: &RandomState, out: &mut [(u32, Self::Tag)]);
    /// Whether the tags alone prove their keys equal. It takes no branch.
    fn is_surely(tag: &Self::Tag, other: &Self::Tag) -> bool;
    /// Whether a key that has the `tag` of key number `id` is that key.
    fn confirms(&self, tag: &Self::Tag, id: u32, batch: Self::Batch<'_>, slot: usize) -> bool;
    fn end(&self) -> usize;
    fn push(&mut self, batch: Self::Batch<'_>, slot: usize);
}

#[derive(Clone)]
pub(super) struct Ints<T: Pod>(pub(super) BufferMut<T>);

impl<T: Pod> Default for Ints<T> {
    fn default() -> Self {
        Self(BufferMut::filled(T::zeroed(), 1))
    }
}

impl<T: Pod + Eq + Hash> Keys for Ints<T> {
    type Batch<'a> = &'a [T];
    type Tag = T;

    fn len(batch: &[T]) -> usize {
        batch.len()
    }

    #[inline(always)]
    fn tag(batch: &[T], start: usize, state: &RandomState, out: &mut [(u32, T)]) {
        out.iter_mut().zip(&batch[start..]).for_each(|(out, &key)| *out = (state.hash_one(key) as u32, key));
    }

    #[inline(always)]
    fn is_surely(key: &T, other: &T) -> bool {
        key == other
    }

    #[inline(always)]
    fn confirms(&self, _: &T, _: u32, _: &[T], _: usize) -> bool {
        true
    }

    fn end(&self) -> usize {
        self.0.len()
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

/// The bytes of a text that its tag holds. The last byte of the tag is the length, or one more than this.
const TAGGED: usize = 23;

impl Keys for OwnedTexts {
    type Batch<'a> = TextReader<'a>;
    type Tag = [u64; 3];

    fn len(batch: TextReader) -> usize {
        batch.views.len()
    }

    #[inline(always)]
    fn tag(batch: TextReader, start: usize, state: &RandomState, out: &mut [(u32, [u64; 3])]) {
        for (out, (slot, view)) in out.iter_mut().zip((start..).zip(&batch.views[start..])) {
            let (bytes, len) = (batch.onward(view, slot), view.size().min(TAGGED + 1));
            let [head, kept] =
                [*first_block(bytes, &mut None), leading_bytes(len.min(TAGGED))].map(cast::<[u8; 24], [u64; 3]>);
            let tag = [head[0] & kept[0], head[1] & kept[1], head[2] & kept[2] | (len as u64) << 56];
            let hash = if len <= TAGGED {
                state.hash_one((tag[0], tag[1], tag[2]))
            } else {
                state.hash_one(&bytes[..view.size()])
            };
            *out = (hash as u32, tag);
        }
    }

    #[inline(always)]
    fn is_surely(tag: &[u64; 3], other: &[u64; 3]) -> bool {
        ((tag[0] ^ other[0]) | (tag[1] ^ other[1]) | (tag[2] ^ other[2]) == 0) & (tag[2] >> 56 <= TAGGED as u64)
    }

    #[inline(always)]
    fn confirms(&self, tag: &[u64; 3], id: u32, batch: TextReader, slot: usize) -> bool {
        tag[2] >> 56 <= TAGGED as u64 || batch.get(slot) == self.0.get(id as usize)
    }

    fn end(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn push(&mut self, batch: TextReader, slot: usize) {
        self.0.push(batch.get(slot));
    }
}
