//! BYTE_STREAM_SPLIT: the first bytes of all values, then their second bytes, and so on.

use std::array;

use bytes::Bytes;
use striate_kernel::{BufferMut, vectorize};

/// The PLAIN form of values of `width` bytes.
pub(super) fn join(streams: &[u8], width: usize) -> Option<Bytes> {
    let count = Some(streams.len() / width).filter(|count| count * width == streams.len())?;
    let mut plain = BufferMut::<u8>::with_len(streams.len());
    match width {
        4 => interleave::<4>(streams, plain.as_chunks_mut().0),
        8 => interleave::<8>(streams, plain.as_chunks_mut().0),
        _ => {
            for (index, value) in plain.chunks_exact_mut(width).enumerate() {
                value.iter_mut().zip(streams[index..].iter().step_by(count)).for_each(|(out, &byte)| *out = byte);
            }
        }
    }
    Some(plain.freeze().into_bytes())
}

/// With the width known, the compiler makes this a few shuffles.
fn interleave<const WIDTH: usize>(streams: &[u8], values: &mut [[u8; WIDTH]]) {
    vectorize(
        #[inline(always)]
        || {
            let count = values.len();
            let streams: [&[u8]; WIDTH] = array::from_fn(|stream| &streams[stream * count..][..count]);
            for (index, value) in values.iter_mut().enumerate() {
                *value = array::from_fn(|stream| streams[stream][index]);
            }
        },
    );
}
