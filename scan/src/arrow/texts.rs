//! Views as Arrow's texts, which lie end to end between offsets.
#![allow(unsafe_code)]

use std::{hint::select_unpredictable, sync::Arc};

use arrow_array::{ArrayRef, BinaryArray, FixedSizeBinaryArray, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::DataType;
use bytemuck::{bytes_of, cast, cast_slice};
use striate_kernel::{Bitmap, BufferMut, Texts, Values, Vector, View, vectorize};

use super::buffers::scalar_buffer;
use crate::{Error, Result};

/// A text is copied with what follows it, in one step of a fixed size, so that no branch depends on its length.
const SHORT: usize = 32;
const LONG: usize = 160;

/// Bounds on the sizes of some texts.
pub(super) struct Extent {
    pub total: usize,
    longest: usize,
}

impl Extent {
    pub fn of(texts: &Values) -> Self {
        let views = &**texts.entries().texts().views();
        let each = |longest: usize| Self { total: longest * texts.len(), longest };
        match texts {
            Values::Flat(_) => Self::exact(views.iter().copied()),
            Values::Constant(..) => each(views[0].size()),
            // A few short entries bound the total well enough, and spare a pass over the codes.
            Values::Coded(coded) => match (views.len() < texts.len()).then(|| Self::exact(views.iter().copied())) {
                Some(entries) if entries.longest <= SHORT => each(entries.longest),
                _ => Self::exact(coded.codes().iter().map(|&code| views[code as usize])),
            },
        }
    }

    fn exact(views: impl Iterator<Item = View>) -> Self {
        let (total, longest) =
            views.fold((0, 0), |(total, longest), view| (total + view.size(), view.size().max(longest)));
        Self { total, longest }
    }
}

/// Text or binary. Null slots are empty.
pub(super) fn text_array(vector: &Vector, data_type: &DataType, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let texts = vector.packed();
    let extent = Extent::of(&texts);
    if i32::try_from(extent.total).is_err() {
        return Err(Error::Unsupported("over 2 GiB of text in one batch".into()));
    }
    let (data, ends) = match &texts {
        Values::Coded(coded) => {
            end_to_end(texts.entries().texts(), coded.codes().iter().map(|&code| code as usize), &extent)
        }
        _ => end_to_end(texts.flatten().texts(), 0..texts.len(), &extent),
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

/// The bytes of the texts at `places`, and zero followed by where each ends.
fn end_to_end(
    texts: &Texts,
    places: impl ExactSizeIterator<Item = usize>,
    extent: &Extent,
) -> (BufferMut<u8>, BufferMut<i32>) {
    let views = &**texts.views();
    if extent.longest <= View::INLINE {
        return join::<{ View::INLINE }>(places, extent, |place| (&bytes_of(&views[place])[4..], views[place].size()));
    }
    // A short text lies in the views themselves, which then count as one more buffer.
    let buffers = texts.buffers().iter().map(|bytes| &**bytes);
    let sources: Vec<&[u8]> = [cast_slice(views)].into_iter().chain(buffers).collect();
    let onward = |place: usize| {
        let [len, _, buffer, offset] = cast::<View, [u32; 4]>(views[place]).map(|part| part as usize);
        let source = select_unpredictable(len <= View::INLINE, 0, buffer + 1);
        let start = select_unpredictable(len <= View::INLINE, size_of::<View>() * place + 4, offset);
        (&sources[source][start..], len)
    };
    if extent.longest <= SHORT || extent.total <= places.len() * SHORT / 2 {
        join::<SHORT>(places, extent, onward)
    } else {
        join::<LONG>(places, extent, onward)
    }
}

/// `onward` gives a text with whatever follows it, and its length.
#[inline(always)]
fn join<'a, const STEP: usize>(
    places: impl ExactSizeIterator<Item = usize>,
    extent: &Extent,
    onward: impl Fn(usize) -> (&'a [u8], usize),
) -> (BufferMut<u8>, BufferMut<i32>) {
    let (mut data, mut ends) = (BufferMut::<u8>::with_len(extent.total + STEP), BufferMut::with_len(places.len() + 1));
    let (out, noted) = (&mut *data, &mut *ends);
    noted[0] = 0;
    let size = vectorize(
        #[inline(always)]
        move || {
            let mut end = 0;
            for (noted, place) in noted[1..].iter_mut().zip(places) {
                let (bytes, len) = onward(place);
                match bytes.first_chunk::<STEP>() {
                    Some(step) if len <= STEP => out[end..end + STEP].copy_from_slice(step),
                    _ => out[end..end + len].copy_from_slice(&bytes[..len]),
                }
                end += len;
                *noted = end as i32;
            }
            end
        },
    );
    assert!(size <= extent.total);
    data.set_len(size);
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
