//! Moving fixed-size values: compress, expand and gather.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::{
    Bitmap, Buffer, BufferMut,
    simd::{BLOCK, Simd, block_at, dispatch, first_block},
};

/// The values under `mask`, moved together.
pub(crate) fn compress<T: Pod>(values: &[T], mask: &Bitmap) -> Buffer<T> {
    assert_eq!(values.len(), mask.len(), "a mask of another length");
    let mut kept = BufferMut::with_len(mask.count_ones());
    let out = kept.padded_mut();
    dispatch!(|simd| {
        let mut written = 0;
        for (values, &mask) in values.chunks(BLOCK).zip(mask.words().iter()) {
            simd.compress(first_block(values, &mut None), mask, block_at(out, written));
            written += mask.count_ones() as usize;
        }
    });
    kept.freeze()
}

/// The values moved apart to the ones of `mask`, with zeros between.
pub(crate) fn expand<T: Pod>(values: &[T], mask: &Bitmap) -> Buffer<T> {
    assert_eq!(values.len(), mask.count_ones(), "a mask with another number of ones");
    let mut spread = BufferMut::with_len(mask.len());
    let blocks = spread.padded_mut().as_chunks_mut().0;
    dispatch!(|simd| {
        let mut read = 0;
        for (out, &mask) in blocks.iter_mut().zip(mask.words().iter()) {
            simd.expand(first_block(&values[read..], &mut None), mask, out);
            read += mask.count_ones() as usize;
        }
    });
    spread.freeze()
}

/// The greatest of `indices`.
pub(crate) fn greatest(indices: &[u32]) -> Option<usize> {
    let greatest = dispatch!(|simd| indices.iter().fold(0, |greatest, &index| index.max(greatest)));
    (!indices.is_empty()).then_some(greatest as usize)
}

/// The entries of `table` at `indices`.
pub(crate) fn gather<T: Pod>(table: &[T], indices: &[u32]) -> Buffer<T> {
    let reach = greatest(indices).map_or(0, |greatest| greatest + 1);
    let table = &table[..reach];
    let mut gathered = BufferMut::with_len(indices.len());
    if !dispatch!(|simd| permute(simd, table, indices, gathered.padded_mut())) {
        // A scalar loop: gather instructions are no faster on AMD, nor on Intel since the Downfall microcode.
        for (slot, &index) in gathered.iter_mut().zip(indices) {
            // SAFETY: `table` was sliced to end after the greatest index.
            #[allow(unsafe_code)]
            let entry = unsafe { table.get_unchecked(index as usize) };
            *slot = *entry;
        }
    }
    gathered.freeze()
}

/// Gathers from a table that fits in registers, if this one does.
#[inline(always)]
fn permute<S: Simd, T: Pod>(simd: S, table: &[T], indices: &[u32], out: &mut [T]) -> bool {
    let fits = size_of::<T>() == 4 && align_of::<T>() == 4 && table.len() < S::PERMUTE_REACH + 1;
    if fits {
        let table = *first_block(cast_slice(table), &mut None);
        for (out, codes) in cast_slice_mut(out).as_chunks_mut().0.iter_mut().zip(indices.chunks(BLOCK)) {
            simd.permute(&table, first_block(codes, &mut None), out);
        }
    }
    fits
}
