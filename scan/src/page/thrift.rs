//! Just enough of Thrift's compact protocol to read page headers, without allocating.

use crate::encoding::Cursor;

/// Deeper structs than this are no part of Parquet, and skipping them could overflow the stack.
const MAX_DEPTH: usize = 32;

/// How a value is laid out: the low four bits of its field header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Wire(u8);

impl Wire {
    pub const TRUE: Self = Self(1);
    pub const FALSE: Self = Self(2);
    pub const BYTE: Self = Self(3);
    pub const I16: Self = Self(4);
    pub const I32: Self = Self(5);
    pub const I64: Self = Self(6);
    const DOUBLE: Self = Self(7);
    pub const BINARY: Self = Self(8);
    pub const LIST: Self = Self(9);
    const SET: Self = Self(10);
    const MAP: Self = Self(11);
    pub const STRUCT: Self = Self(12);
    const UUID: Self = Self(13);
}

/// Calls `visit` with the id of each field of a struct. It must read the field or [`skip`] it.
pub(crate) fn fields(input: &mut Cursor, mut visit: impl FnMut(&mut Cursor, i64, Wire) -> Option<()>) -> Option<()> {
    let mut id = 0i64;
    loop {
        let header = input.byte()?;
        id = match (header, header >> 4) {
            (0, _) => return Some(()),
            (_, 0) => input.zigzag()?,
            (_, step) => id.checked_add(step.into())?,
        };
        visit(input, id, Wire(header & 15))?;
    }
}

/// The length of the list that comes next, and how its elements are laid out.
pub(crate) fn list(input: &mut Cursor) -> Option<(usize, Wire)> {
    let header = input.byte()?;
    Some((if header >> 4 == 15 { input.length()? } else { usize::from(header >> 4) }, Wire(header & 15)))
}

/// Passes over a field's value.
pub(crate) fn skip(input: &mut Cursor, wire: Wire) -> Option<()> {
    skip_field(input, wire, MAX_DEPTH)
}

fn skip_field(input: &mut Cursor, wire: Wire, depth: usize) -> Option<()> {
    // A boolean field's value is in its header.
    if matches!(wire, Wire::TRUE | Wire::FALSE) { Some(()) } else { skip_value(input, wire, depth) }
}

fn skip_value(input: &mut Cursor, wire: Wire, depth: usize) -> Option<()> {
    let depth = depth.checked_sub(1)?;
    match wire {
        Wire::TRUE | Wire::FALSE | Wire::BYTE => input.byte().map(drop),
        Wire::I16 | Wire::I32 | Wire::I64 => input.varint().map(drop),
        Wire::DOUBLE => input.take(8).map(drop),
        Wire::UUID => input.take(16).map(drop),
        Wire::BINARY => input.length().and_then(|len| input.take(len)).map(drop),
        Wire::LIST | Wire::SET => {
            let (len, wire) = list(input)?;
            (0..len).try_for_each(|_| skip_value(input, wire, depth))
        }
        Wire::MAP => {
            let len = input.length()?;
            let wires = if len == 0 { 0 } else { input.byte()? };
            (0..len).flat_map(|_| [wires >> 4, wires & 15]).try_for_each(|wire| skip_value(input, Wire(wire), depth))
        }
        Wire::STRUCT => fields(input, |input, _, wire| skip_field(input, wire, depth)),
        _ => None,
    }
}
