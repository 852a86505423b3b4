//! Typed buffers: shared ones to read, and pooled ones to write.

use std::{
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut, Range},
};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use bytes::Bytes;

use crate::{pool::Block, simd::BLOCK};

/// A reference-counted slice, in the pool's memory or the caller's.
///
/// ```
/// use striate_kernel::Buffer;
///
/// let numbers = Buffer::from(vec![1, 2, 3]);
/// assert_eq!(*numbers.slice(1..3), [2, 3]);
/// ```
#[derive(Clone)]
pub struct Buffer<T> {
    bytes: Bytes,
    values: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// The whole values that `bytes` holds in native byte order: shared if they are aligned, else copied.
    pub fn from_bytes(mut bytes: Bytes) -> Self {
        let len = bytes.len() / size_of::<T>();
        bytes.truncate(len * size_of::<T>());
        if bytes.as_ptr().cast::<T>().is_aligned() {
            return Self { bytes, values: PhantomData };
        }
        let mut aligned = BufferMut::<T>::with_len(len);
        cast_slice_mut(&mut aligned).copy_from_slice(&bytes);
        aligned.freeze()
    }

    /// The same memory, as bytes.
    pub fn into_bytes(self) -> Bytes {
        self.bytes
    }

    /// The same memory, as another type of the same size.
    pub fn cast<U: Pod>(self) -> Buffer<U> {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        Buffer::from_bytes(self.bytes)
    }

    /// A part of the same memory.
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { bytes: self.bytes.slice(range.start * size_of::<T>()..range.end * size_of::<T>()), values: PhantomData }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // An empty `Bytes` points anywhere.
        if self.bytes.is_empty() { &[] } else { cast_slice(&self.bytes) }
    }
}

impl<T: Pod + Send> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        struct Owner<T>(Vec<T>);
        impl<T: Pod> AsRef<[u8]> for Owner<T> {
            fn as_ref(&self) -> &[u8] {
                cast_slice(&self.0)
            }
        }

        Self::from_bytes(Bytes::from_owner(Owner(values)))
    }
}

impl<T: Pod> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let values = values.into_iter();
        let mut buffer = BufferMut::with_capacity(values.size_hint().0);
        values.for_each(|value| buffer.push(value));
        buffer.freeze()
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.deref().fmt(f)
    }
}

/// A growable slice from the pool, aligned to a cache line and padded so that loops need no scalar tail.
///
/// ```
/// use striate_kernel::BufferMut;
///
/// let mut squares = BufferMut::from_values((0..3).map(|n| n * n));
/// squares.push(9);
/// assert_eq!(*squares.freeze(), [0, 1, 4, 9]);
/// ```
pub struct BufferMut<T> {
    block: Block,
    len: usize,
    values: PhantomData<T>,
}

impl<T: Pod> BufferMut<T> {
    /// An empty buffer with room for `capacity` values.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { block: Block::new(capacity.saturating_mul(size_of::<T>())), len: 0, values: PhantomData }
    }

    /// `len` arbitrary values, all of which the caller must overwrite.
    pub fn with_len(len: usize) -> Self {
        Self { len, ..Self::with_capacity(len) }
    }

    /// `len` copies of `value`.
    #[inline(always)]
    pub fn filled(value: T, len: usize) -> Self {
        let mut buffer = Self::with_len(len);
        buffer.fill(value);
        buffer
    }

    /// Collects `values` in a loop that the compiler can vectorise.
    #[inline(always)]
    pub fn from_values(values: impl ExactSizeIterator<Item = T>) -> Self {
        let mut buffer = Self::with_len(values.len());
        for (slot, value) in buffer.iter_mut().zip(values) {
            *slot = value;
        }
        buffer
    }

    /// Changes the length. Any new values are arbitrary, or whatever was written to the padding.
    #[inline]
    pub fn set_len(&mut self, len: usize) {
        if len > self.block.capacity() / size_of::<T>() {
            self.reallocate(len);
        }
        self.len = len;
    }

    #[cold]
    fn reallocate(&mut self, capacity: usize) {
        let mut larger = Self::with_len(capacity);
        larger[..self.len].copy_from_slice(self);
        self.block = larger.block;
    }

    /// Changes the length, with `value` in any new slots.
    pub fn resize(&mut self, len: usize, value: T) {
        let kept = self.len.min(len);
        self.set_len(len);
        self[kept..].fill(value);
    }

    /// Appends `count` arbitrary values, and lends them to be overwritten.
    #[inline]
    pub fn append(&mut self, count: usize) -> &mut [T] {
        let start = self.len;
        self.set_len(start + count);
        &mut self[start..]
    }

    /// Appends one value.
    #[inline]
    pub fn push(&mut self, value: T) {
        self.append(1)[0] = value;
    }

    /// Appends a copy of `values`.
    #[inline]
    pub fn extend_from_slice(&mut self, values: &[T]) {
        self.append(values.len()).copy_from_slice(values);
    }

    /// The values, and 64 more that may be overwritten freely.
    #[inline]
    pub fn padded_mut(&mut self) -> &mut [T] {
        cast_slice_mut(&mut self.block.as_mut()[..(self.len + BLOCK) * size_of::<T>()])
    }

    /// Shares the buffer. Its memory returns to the pool with the last reference.
    pub fn freeze(self) -> Buffer<T> {
        let mut bytes = Bytes::from_owner(self.block);
        bytes.truncate(self.len * size_of::<T>());
        Buffer { bytes, values: PhantomData }
    }
}

impl<T: Pod> Clone for BufferMut<T> {
    fn clone(&self) -> Self {
        Self::from_values(self.iter().copied())
    }
}

impl<T: Pod> Default for BufferMut<T> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T: Pod> Deref for BufferMut<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        cast_slice(&self.block.as_ref()[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for BufferMut<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        cast_slice_mut(&mut self.block.as_mut()[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> AsRef<[T]> for BufferMut<T> {
    #[inline]
    fn as_ref(&self) -> &[T] {
        self
    }
}
