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

/// DELTA_BYTE_ARRAY: how much of the value before each one shares, then the rest of each as in [`delta_length`].
pub(super) fn prefixed(bytes: &[u8], most: usize) -> Option<Texts> {
    let mut input = Cursor(bytes);
    let (shared, mut lengths) = (lengths(&mut input, most)?, lengths(&mut input, most)?);
    if shared.len() != lengths.len() {
        return None;
    }
    let (mut data, mut previous) = (BufferMut::<u8>::with_capacity(bytes.len()), 0..0);
    for (&shared, len) in shared.iter().zip(lengths.iter_mut()) {
        let (shared, suffix) = (shared as usize, input.take(*len as usize)?);
        let value = previous.end..previous.end + shared + suffix.len();
        if shared > previous.len() || value.end > MAX_DECODED {
            return None;
        }
        data.set_len(value.end);
        data.copy_within(previous.start..previous.start + shared, value.start);
        data[value.start + shared..].copy_from_slice(suffix);
        (*len, previous) = (value.len() as u32, value);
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
