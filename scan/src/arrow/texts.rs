//! Views as Arrow's texts, which lie end to end between offsets.
#![allow(unsafe_code)]

use std::{hint::select_unpredictable, sync::Arc};

use arrow_array::{ArrayRef, BinaryArray, FixedSizeBinaryArray, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::DataType;
use bytemuck::{cast, cast_slice};
use striate_kernel::{Bitmap, BufferMut, Texts, Values, Vector, View, vectorize};

use super::buffers::scalar_buffer;
use crate::{Error, Result};

/// A text of up to this many bytes is copied with what follows it, in one step that has no branch on its length.
const STEP: usize = 32;

/// The bytes in all of `texts`.
pub(super) fn size(texts: &Values) -> usize {
    let views = &**texts.entries().texts().views();
    match texts {
        Values::Flat(_) => views.iter().map(|view| view.size()).sum(),
        Values::Constant(_, len) => views[0].size() * len,
        Values::Coded(coded) => coded.codes().iter().map(|&code| views[code as usize].size()).sum(),
    }
}

/// Text or binary. Null slots are empty.
pub(super) fn text_array(vector: &Vector, data_type: &DataType, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let texts = vector.packed();
    let size = size(&texts);
    if i32::try_from(size).is_err() {
        return Err(Error::Unsupported("over 2 GiB of text in one batch".into()));
    }
    let (data, ends) = match &texts {
        Values::Coded(coded) => {
            end_to_end(texts.entries().texts(), coded.codes().iter().map(|&code| code as usize), size)
        }
        _ => end_to_end(texts.flatten().texts(), 0..texts.len(), size),
    };
    if *data_type == DataType::Utf8 && !is_utf8(&data, &ends) {
        return Err(Error::Invalid("a text is not valid UTF-8".into()));
    }
    let offsets = match vector.validity() {
        Some(validity) => around_nulls(&ends, validity),
        None => ends,
    };
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() + 1 == offsets.len()));
    // SAFETY: `end_to_end` gives at least one end, and they ascend from zero. `around_nulls` only repeats them.
    let offsets = unsafe { OffsetBuffer::new_unchecked(scalar_buffer(offsets.freeze())) };
    let data = data.freeze().into_bytes().into();
    Ok(match data_type {
        // SAFETY: the offsets end with the data, the nulls have their length, and `is_utf8` passed each text.
        DataType::Utf8 => Arc::new(unsafe { StringArray::new_unchecked(offsets, data, nulls) }),
        _ => Arc::new(BinaryArray::try_new(offsets, data, nulls)?),
    })
}

/// The bytes of the texts at `places`, of which there are `size`, and zero followed by where each ends.
fn end_to_end(
    texts: &Texts,
    places: impl ExactSizeIterator<Item = usize>,
    size: usize,
) -> (BufferMut<u8>, BufferMut<i32>) {
    let (mut data, mut ends) = (BufferMut::<u8>::with_len(size), BufferMut::with_len(places.len() + 1));
    let views = &**texts.views();
    // A short text lies in the views themselves, which then count as one more buffer.
    let sources: Vec<&[u8]> =
        [cast_slice(views)].into_iter().chain(texts.buffers().iter().map(|bytes| &**bytes)).collect();
    let out = data.padded_mut();
    ends[0] = 0;
    let written = vectorize(
        #[inline(always)]
        || {
            let mut end = 0;
            for (noted, place) in ends[1..].iter_mut().zip(places) {
                let [len, _, buffer, offset] = cast::<View, [u32; 4]>(views[place]).map(|part| part as usize);
                let source = select_unpredictable(len <= View::INLINE, 0, buffer + 1);
                let start = select_unpredictable(len <= View::INLINE, size_of::<View>() * place + 4, offset);
                match sources[source].get(start..start + STEP) {
                    Some(step) if len <= STEP => out[end..end + STEP].copy_from_slice(step),
                    _ => out[end..end + len].copy_from_slice(&sources[source][start..start + len]),
                }
                end += len;
                *noted = end as i32;
            }
            end
        },
    );
    assert_eq!(written, size);
    (data, ends)
}

/// Whether each text is UTF-8: all of them together are, and none starts within a character.
fn is_utf8(data: &[u8], ends: &[i32]) -> bool {
    data.is_ascii()
        || simdutf8::basic::from_utf8(data).is_ok_and(|all| ends.iter().all(|&end| all.is_char_boundary(end as usize)))
}

/// The offsets of all slots, from the `ends` of those that are not null.
fn around_nulls(ends: &[i32], validity: &Bitmap) -> BufferMut<i32> {
    let mut offsets = BufferMut::with_len(validity.len() + 1);
    offsets[0] = 0;
    for (offset, rank) in offsets[1..].iter_mut().zip(validity.ranks().iter()) {
        *offset = ends[rank.wrapping_add(1) as usize];
    }
    offsets
}

/// Binary values of one width. Null slots are zeros.
pub(super) fn fixed_array(vector: &Vector, width: i32, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let texts = vector.packed().flatten().expand(&vector.non_null());
    let mut data = BufferMut::<u8>::with_capacity(texts.len() * width as usize);
    for (slot, text) in texts.texts().iter().enumerate() {
        data.extend_from_slice(text);
        data.resize((slot + 1) * width as usize, 0);
    }
    Ok(Arc::new(FixedSizeBinaryArray::try_new_with_len(width, data.freeze().into_bytes().into(), nulls, texts.len())?))
}
