//! Buffers for pages.

use bytes::Bytes;
use striate_kernel::BufferMut;

/// The `len` bytes that `fill` writes, placed so that they end at a multiple of 16.
///
/// PLAIN values end where their page does, so whatever lies before them, they can be used without a copy.
pub(crate) fn page_buffer<E>(len: usize, fill: impl FnOnce(&mut [u8]) -> Result<(), E>) -> Result<Bytes, E> {
    let start = len.wrapping_neg() % 16;
    let mut buffer = BufferMut::<u8>::with_len(start + len);
    fill(&mut buffer[start..])?;
    Ok(buffer.freeze().into_bytes().slice(start..))
}
