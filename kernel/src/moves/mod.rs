//! Moving fixed-size values: compress, expand and gather.

mod bounded;

use bytemuck::Pod;

use crate::{
    Bitmap, Buffer, BufferMut,
    simd::{BLOCK, block_at, dispatch, first_block},
};
pub(crate) use bounded::{Bounded, Frozen, Index, greatest};

/// The values under `mask`, moved together.
pub(crate) fn compress<T: Pod>(values: &[T], mask: &Bitmap) -> Buffer<T> {
    assert_eq!(values.len(), mask.len(), "a mask of another length");
    let mut kept = BufferMut::with_len(mask.count_ones());
    let out = kept.padded_mut();
    dispatch!(move |simd| {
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
    dispatch!(move |simd| {
        let mut read = 0;
        for (out, &mask) in blocks.iter_mut().zip(mask.words().iter()) {
            simd.expand(first_block(&values[read..], &mut None), mask, out);
            read += mask.count_ones() as usize;
        }
    });
    spread.freeze()
}

/// Zero, and then the wrapping sum of `values` up to each one.
pub(crate) fn running_sums(values: &[i32]) -> Buffer<i32> {
    let mut sums = BufferMut::with_len(values.len() + 1);
    sums[0] = 0;
    let blocks = sums.padded_mut()[1..].as_chunks_mut().0;
    dispatch!(move |simd| {
        let mut sum = 0;
        for (out, values) in blocks.iter_mut().zip(values.chunks(BLOCK)) {
            sum = simd.running_sums(first_block(values, &mut None), sum, out);
        }
    });
    sums.freeze()
}

/// The entries of `table` at `indices`.
pub(crate) fn gather<T: Pod, I: Index>(table: &[T], indices: &[I]) -> Buffer<T> {
    Bounded::new(indices).gather(table)
}
