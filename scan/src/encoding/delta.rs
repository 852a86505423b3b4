//! DELTA_BINARY_PACKED.

use bytemuck::Pod;
use striate_kernel::{BufferMut, unpack};

use super::{Cursor, MAX_DECODED};

/// Reads up to `most` integers, each as what `narrow` keeps of it, and leaves `input` after them. Those of 32 bits are
/// right in their low half.
pub(super) fn integers<T: Pod>(input: &mut Cursor, most: usize, narrow: impl Fn(i64) -> T) -> Option<BufferMut<T>> {
    let (block_len, miniblocks, count, mut last) = (input.length()?, input.length()?, input.length()?, input.zigzag()?);
    let miniblock_len = block_len.checked_div(miniblocks).filter(|&len| len > 0 && len % 8 == 0)?;
    if count > most.min(MAX_DECODED / size_of::<i64>()) {
        return None;
    }
    let (mut values, mut scratch) = (BufferMut::with_capacity(count.min(8 * input.0.len())), BufferMut::default());
    values.extend_from_slice(&[narrow(last)][..count.min(1)]);
    while values.len() < count {
        let least = input.zigzag()?;
        // Miniblocks of one width are unpacked as one.
        for widths in input.take(miniblocks)?.chunk_by(u8::eq) {
            // Those past the last value have no bytes, and any width.
            let len = (widths.len() * miniblock_len).min(count - values.len());
            if len == 0 {
                break;
            }
            map_packed(input.0, widths[0], values.append(len), &mut scratch, |delta| {
                last = last.wrapping_add(least.wrapping_add(delta as i64));
                narrow(last)
            })?;
            let groups = len.div_ceil(miniblock_len) * (miniblock_len / 8);
            input.take(groups.saturating_mul(widths[0].into()).min(input.0.len()))?;
        }
    }
    Some(values)
}

/// Fills `out` with a function of integers of `width` bits, up to 64, if `packed` has that many.
#[inline(always)]
pub(super) fn map_packed<T>(
    packed: &[u8],
    width: u8,
    out: &mut [T],
    scratch: &mut BufferMut<u32>,
    mut map: impl FnMut(u64) -> T,
) -> Option<()> {
    if width > 64 || (out.len() * usize::from(width)).div_ceil(8) > packed.len() {
        return None;
    }
    if width <= 32 {
        scratch.set_len(0);
        unpack(packed, width, out.len(), scratch);
        out.iter_mut().zip(scratch.iter()).for_each(|(out, &bits)| *out = map(bits.into()));
        return Some(());
    }
    for (out, bit) in out.iter_mut().zip((0..).step_by(width.into())) {
        let window = match packed[bit / 8..].first_chunk() {
            Some(&bytes) => u128::from_le_bytes(bytes),
            None => packed[bit / 8..].iter().rev().fold(0, |window, &byte| window << 8 | u128::from(byte)),
        };
        *out = map((window >> (bit % 8)) as u64 & u64::MAX >> (64 - width));
    }
    Some(())
}
