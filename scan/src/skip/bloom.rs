//! Split-block bloom filters, of which only the blocks that a look-up touches are read.

use std::ops::Range;

use half::f16;
use parquet::{basic::Type as Physical, bloom_filter::Sbbf};
use striate_expr::Type;
use striate_kernel::Native;
use twox_hash::XxHash64;

use super::set::{Key, Set};
use crate::{
    Stop,
    encoding::{Cursor, Format},
    page::{Window, thrift},
};

/// The bytes in a block. A header is shorter, and at least one block follows it.
pub(super) const BLOCK: u64 = 32;

/// The place of the blocks that follow `header`, counted from its start, if the filter is of the one known kind.
pub(super) fn blocks(header: &[u8]) -> Option<Range<u64>> {
    let (mut input, mut size) = (Cursor(header), 0);
    thrift::fields(&mut input, |input, id, wire| match id {
        1 => input.zigzag().map(|bytes| size = bytes),
        // The algorithm, the hash and the compression: each must be the first member of its union.
        2..=4 => thrift::fields(input, |input, id, wire| thrift::skip(input, wire).filter(|()| id == 1)),
        _ => thrift::skip(input, wire),
    })?;
    let (start, size) = ((header.len() - input.0.len()) as u64, u64::from(u32::try_from(size).ok()?));
    (size > 0 && size % BLOCK == 0).then_some(start..start + size)
}

/// Every stored form of every member of `values`, if they can be listed.
pub(super) fn stored_forms(values: &Set, format: &Format) -> Option<Vec<Vec<u8>>> {
    let mut forms = Vec::new();
    for key in values.points()? {
        match (key, format.ty, format.physical) {
            (Key::Bytes(bytes), ..) => forms.push(bytes.to_vec()),
            (&Key::Number(key), ty, _) if ty.is_float() => {
                let value = Some(f64::from_key(key as i64)).filter(|value| !value.is_nan())?;
                let signs = if value == 0.0 { &[1.0, -1.0][..] } else { &[1.0] };
                forms.extend(signs.iter().map(|sign| match ty {
                    Type::Half => f16::from_f64(sign * value).to_le_bytes().to_vec(),
                    Type::Float => ((sign * value) as f32).to_le_bytes().to_vec(),
                    _ => (sign * value).to_le_bytes().to_vec(),
                }));
            }
            // Writers differ on the spare bits of these.
            (_, Type::Int { bits: ..32, signed: false }, _) => return None,
            (Key::Number(number), _, Physical::INT32 | Physical::INT64) => {
                forms.push(number.to_le_bytes()[..format.width].to_vec());
            }
            (Key::Number(number), _, Physical::FIXED_LEN_BYTE_ARRAY) => {
                forms.push(number.to_be_bytes()[16usize.checked_sub(format.width)?..].to_vec());
            }
            _ => return None,
        }
    }
    Some(forms)
}

/// Whether the filter whose blocks lie at these bytes of the file may hold one of `forms`.
pub(super) fn may_hold(blocks: &Range<u64>, forms: &[Vec<u8>], supplied: &Window) -> Result<bool, Stop> {
    let count = (blocks.end - blocks.start) / BLOCK;
    let start = |form: &Vec<u8>| blocks.start + (((XxHash64::oneshot(0, form) >> 32) * count) >> 32) * BLOCK;
    let (Some(first), Some(last)) = (forms.iter().map(start).min(), forms.iter().map(start).max()) else {
        return Ok(false);
    };
    let bytes = supplied.get(first..last + BLOCK)?;
    // A block by itself is a filter too.
    Ok(forms.iter().any(|form| Sbbf::new(&bytes[(start(form) - first) as usize..][..BLOCK as usize]).check(form)))
}
