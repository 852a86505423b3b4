//! The encodings of byte strings. Views point into the page wherever it holds a whole value.

use bytes::Bytes;
use striate_kernel::{BufferMut, Texts, View};

use super::{Cursor, MAX_DECODED, delta};

/// Up to `most` values, each after its length, for as long as they are whole.
pub(super) fn plain(bytes: Bytes, most: usize) -> Texts {
    let mut views = BufferMut::with_len(most.min(bytes.len() / 4));
    let (data, mut offset, mut count) = (&*bytes, 0, 0);
    for view in views.iter_mut() {
        let Some((&len, rest)) = data[offset..].split_first_chunk() else { break };
        let len = u32::from_le_bytes(len) as usize;
        if len > rest.len() {
            break;
        }
        *view = View::new(data, 0, offset + 4, len);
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
    end_to_end(bytes.slice_ref(input.0), &lengths)
}

/// For each count, a mask of that many low bytes.
static LOW_BYTES: [u128; 17] = {
    let (mut masks, mut count) = ([u128::MAX; 17], 0);
    while count < 16 {
        masks[count] = (1 << (8 * count)) - 1;
        count += 1;
    }
    masks
};

/// DELTA_BYTE_ARRAY: how much of the value before each one shares, then the rest of each as in [`delta_length`].
pub(super) fn prefixed(bytes: &[u8], most: usize) -> Option<Texts> {
    let mut input = Cursor(bytes);
    let (shared, mut lengths) = (lengths(&mut input, most)?, lengths(&mut input, most)?);
    if shared.len() != lengths.len() {
        return None;
    }
    let sum = |lengths: &[u32]| lengths.iter().map(|&len| u64::from(len)).sum::<u64>();
    let mut longest_shared = 0;
    for (&shared, &suffix) in shared.iter().zip(lengths.iter()) {
        longest_shared = (shared <= longest_shared).then_some(shared)?.checked_add(suffix)?;
    }
    let size = Some(sum(&shared) + sum(&lengths))
        .filter(|&size| size <= MAX_DECODED as u64 && sum(&lengths) <= input.0.len() as u64)?;

    let mut data = BufferMut::<u8>::with_len(size as usize);
    let (out, mut read, mut previous) = (data.padded_mut(), bytes.len() - input.0.len(), 0..0);
    // The start of the value before stays in registers, since loading what has only just been stored in parts is slow.
    let mut head = 0;
    for (&shared, len) in shared.iter().zip(lengths.iter_mut()) {
        let (shared, suffix) = (shared as usize, *len as usize);
        let value = previous.end..previous.end + shared + suffix;
        if value.len() <= 16
            && let Some(&placed) = read.checked_sub(shared).and_then(|start| bytes[start..].first_chunk())
        {
            head = head & LOW_BYTES[shared] | u128::from_le_bytes(placed) & !LOW_BYTES[shared];
            out[value.start..][..16].copy_from_slice(&head.to_le_bytes());
        } else {
            out.copy_within(previous.start..previous.start + shared, value.start);
            out[value.start + shared..value.end].copy_from_slice(&bytes[read..read + suffix]);
            head = u128::from_le_bytes(*out[value.start..].first_chunk()?);
        }
        (read, *len, previous) = (read + suffix, value.len() as u32, value);
    }
    end_to_end(data.freeze().into_bytes(), &lengths)
}

fn lengths(input: &mut Cursor, most: usize) -> Option<BufferMut<u32>> {
    delta::integers(input, most).map(|lengths| BufferMut::from_values(lengths.iter().map(|&len| len as u32)))
}

/// Views of values that follow each other in `data`, if it holds them all.
fn end_to_end(data: Bytes, lengths: &[u32]) -> Option<Texts> {
    if lengths.iter().map(|&len| u64::from(len)).sum::<u64>() > data.len() as u64 {
        return None;
    }
    let mut end = 0;
    let views = BufferMut::from_values(lengths.iter().map(|&len| {
        end += len as usize;
        View::new(&data, 0, end - len as usize, len as usize)
    }));
    Some(Texts::new(views.freeze(), [data]))
}
