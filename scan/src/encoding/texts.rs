//! The encodings of byte strings. Views point into the page wherever it holds a whole value.

use bytes::Bytes;
use striate_kernel::{BufferMut, Texts, View, leading_bytes};
use wide::u8x16;

use super::{Cursor, MAX_DECODED, delta};

/// Up to `most` values, each after its length, for as long as they are whole.
pub(super) fn plain(bytes: Bytes, most: usize) -> Texts {
    let mut views = BufferMut::with_len(most.min(bytes.len() / 4));
    let (data, mut offset, mut count) = (&*bytes, 0, 0);
    for view in views.iter_mut() {
        let Some(rest) = data.get(offset..).filter(|rest| rest.len() >= 4) else { break };
        let len = u32::from_le_bytes([rest[0], rest[1], rest[2], rest[3]]) as usize;
        *view = match rest.first_chunk() {
            _ if len > rest.len() - 4 => break,
            Some(&stored) => View::with_length(stored, 0, offset + 4),
            None => View::new(data, 0, offset + 4, len),
        };
        (offset, count) = (offset + 4 + len, count + 1);
    }
    views.set_len(count);
    Texts::new(views.freeze(), [bytes])
}

/// Values of `width` bytes each.
pub(super) fn fixed(bytes: Bytes, width: usize) -> Texts {
    let views =
        BufferMut::from_values((0..bytes.len() / width).map(|index| View::new(&bytes, 0, index * width, width)));
    Texts::new(views.freeze(), [bytes])
}

/// DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes.
pub(super) fn delta_length(bytes: Bytes, most: usize) -> Option<Texts> {
    let mut input = Cursor(&bytes);
    let lengths = lengths(&mut input, most)?;
    let (data, mut end) = (bytes.slice_ref(input.0), 0);
    if lengths.iter().map(|&len| u64::from(len)).sum::<u64>() > data.len() as u64 {
        return None;
    }
    let views = BufferMut::from_values(lengths.iter().map(|&len| {
        end += len as usize;
        View::new(&data, 0, end - len as usize, len as usize)
    }));
    Some(Texts::new(views.freeze(), [data]))
}

/// DELTA_BYTE_ARRAY: how much of the value before each one shares, then the rest of each as in [`delta_length`].
pub(super) fn prefixed(bytes: &[u8], most: usize) -> Option<Texts> {
    let mut input = Cursor(bytes);
    let (shared, suffixes) = (lengths(&mut input, most)?, lengths(&mut input, most)?);
    let sum = |lengths: &[u32]| lengths.iter().map(|&len| u64::from(len)).sum::<u64>();
    let before = shared.iter().zip(suffixes.iter()).map(|(&shared, &suffix)| u64::from(shared) + u64::from(suffix));
    let shares_too_much = |too_much, (&shared, before)| too_much | (u64::from(shared) > before);
    let size = sum(&shared) + sum(&suffixes);
    if shared.len() != suffixes.len()
        || shared.iter().skip(1).zip(before).fold(shared.first() > Some(&0), shares_too_much)
        || size > MAX_DECODED as u64
        || sum(&suffixes) > input.0.len() as u64
    {
        return None;
    }

    let (mut data, mut views) = (BufferMut::<u8>::with_len(size as usize), BufferMut::with_len(shared.len()));
    let (out, mut read, mut previous) = (data.padded_mut(), bytes.len() - input.0.len(), 0..0);
    // The start of the value before stays in a register, since loading what has only just been stored in parts is slow.
    let mut head = u8x16::ZERO;
    for (view, (&shared, &suffix)) in views.iter_mut().zip(shared.iter().zip(suffixes.iter())) {
        let (shared, suffix) = (shared as usize, suffix as usize);
        let value = previous.end..previous.end + shared + suffix;
        match read.checked_sub(shared).and_then(|start| bytes[start..].first_chunk()) {
            Some(&placed) if shared <= 16 => {
                let kept = u8x16::from_array(leading_bytes(shared));
                head = head & kept | u8x16::from_array(placed) & !kept;
                out[value.start..][..16].copy_from_slice(head.as_array());
                if value.len() > 16 {
                    out[value.start + 16..value.end].copy_from_slice(&bytes[read + 16 - shared..read + suffix]);
                }
            }
            _ => {
                out.copy_within(previous.start..previous.start + shared, value.start);
                out[value.start + shared..value.end].copy_from_slice(&bytes[read..read + suffix]);
                if shared <= 16 {
                    head = u8x16::from_array(*out[value.start..].first_chunk()?);
                }
            }
        }
        *view = View::with_head(head.to_array(), value.len(), 0, value.start);
        (read, previous) = (read + suffix, value);
    }
    Some(Texts::new(views.freeze(), [data.freeze().into_bytes()]))
}

fn lengths(input: &mut Cursor, most: usize) -> Option<BufferMut<u32>> {
    delta::integers(input, most, |len| len as u32)
}
