//! Indices that have been checked once, and looking them up.

use std::ops::{Deref, Range};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::{
    Bitmap, Buffer, BufferMut, Selection,
    simd::{BLOCK, Simd, dispatch, first_block},
};

/// An index of one byte or of four.
pub(crate) trait Index: Pod + Ord + Into<u32> {
    #[inline(always)]
    fn place(self) -> usize {
        self.into() as usize
    }
}

impl Index for u8 {}
impl Index for u32 {}

/// The greatest of `indices`.
pub(crate) fn greatest<I: Index>(indices: &[I]) -> Option<usize> {
    let greatest = dispatch!(|simd| indices.iter().fold(I::zeroed(), |greatest, &index| index.max(greatest)));
    (!indices.is_empty()).then(|| greatest.place())
}

/// Indices, with proof that they are all below some end. Loops over them need no bounds checks.
#[derive(Clone, Debug)]
pub(crate) struct Bounded<S> {
    indices: S,
    end: usize,
}

/// What holds indices that cannot change.
pub(crate) trait Frozen: Deref {}
impl<I> Frozen for &[I] {}
impl<I: Pod> Frozen for Buffer<I> {}

impl<I: Index, S: Frozen<Target = [I]>> Bounded<S> {
    pub(crate) fn new(indices: S) -> Self {
        Self { end: greatest(&indices).map_or(0, |greatest| greatest + 1), indices }
    }

    pub(crate) fn indices(&self) -> &S {
        &self.indices
    }

    /// A number above every index.
    pub(crate) fn end(&self) -> usize {
        self.end
    }

    /// The entry of `table` at each index.
    ///
    /// These are scalar loads: gather instructions are no faster on AMD, nor on Intel since the Downfall microcode.
    #[inline(always)]
    pub(crate) fn entries<'a, T: Copy>(&'a self, table: &'a [T]) -> impl ExactSizeIterator<Item = T> {
        let table = &table[..self.end];
        #[allow(unsafe_code)]
        // SAFETY: every index is below `end`, which is the length of `table`.
        self.indices.iter().map(move |index| unsafe { *table.get_unchecked(index.place()) })
    }

    /// The entries of `table`, collected.
    pub(crate) fn gather<T: Pod>(&self, table: &[T]) -> Buffer<T> {
        let (table, mut gathered) = (&table[..self.end], BufferMut::with_len(self.indices.len()));
        if !dispatch!(|simd| permute(simd, table, &self.indices, gathered.padded_mut())) {
            gathered.iter_mut().zip(self.entries(table)).for_each(|(slot, entry)| *slot = entry);
        }
        gathered.freeze()
    }
}

/// Each of these gives some of the same indices, or zeros.
impl<I: Index> Bounded<Buffer<I>> {
    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        Self { indices: self.indices.slice(range), end: self.end }
    }

    pub(crate) fn filter(&self, selection: &Selection) -> Self {
        Self { indices: selection.filter(&self.indices), end: self.end }
    }

    pub(crate) fn expand(&self, mask: &Bitmap) -> Self {
        Self { indices: super::expand(&self.indices, mask), end: self.end.max(1) }
    }

    pub(crate) fn take(&self, slots: &[u32]) -> Self {
        Self { indices: super::gather(&self.indices, slots), end: self.end }
    }
}

/// Gathers from a table that fits in registers, if this one does.
#[inline(always)]
fn permute<S: Simd, T: Pod, I: Index>(simd: S, table: &[T], indices: &[I], out: &mut [T]) -> bool {
    let fits = size_of::<T>() == 4 && align_of::<T>() == 4 && table.len() < S::PERMUTE_REACH + 1;
    if fits {
        let table = *first_block(cast_slice(table), &mut None);
        for (out, codes) in cast_slice_mut(out).as_chunks_mut().0.iter_mut().zip(indices.chunks(BLOCK)) {
            let (mut wide, spare) = ([0; BLOCK], &mut None);
            wide.iter_mut().zip(first_block::<I, BLOCK>(codes, spare)).for_each(|(wide, &code)| *wide = code.into());
            simd.permute(&table, &wide, out);
        }
    }
    fits
}
