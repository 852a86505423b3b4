//! The kernel's buffers as Arrow's, with no copy.

use arrow_buffer::{ArrowNativeType, BooleanBuffer, ScalarBuffer};
use bytemuck::Pod;
use bytes::Bytes;
use striate_kernel::{Bitmap, Buffer};

pub(super) fn scalar_buffer<T: Pod + ArrowNativeType>(values: Buffer<T>) -> ScalarBuffer<T> {
    typed(values.into_bytes())
}

/// Aligned bytes as numbers.
pub(super) fn typed<T: ArrowNativeType>(bytes: Bytes) -> ScalarBuffer<T> {
    // An empty `Bytes` points anywhere.
    if bytes.is_empty() { Vec::new().into() } else { arrow_buffer::Buffer::from(bytes).into() }
}

pub(super) fn boolean_buffer(bits: &Bitmap) -> BooleanBuffer {
    BooleanBuffer::new(bits.words().clone().into_bytes().into(), 0, bits.len())
}
