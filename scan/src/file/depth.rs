//! Refuses a schema that is too deep before anything recurses over it.
//!
//! The footer's parser reads a field that it knows by its id alone, whatever type the field claims. So the two of us
//! see the same schema only if every such field claims its true type, and a footer in which one does not is refused.

use crate::{
    Error, Result,
    encoding::Cursor,
    error::corrupt,
    page::thrift::{self, Wire},
};

/// The most groups around a leaf. It allows 255 lists of two groups each, which is the most that levels can tell apart.
const MAX_GROUPS: usize = 512;

/// The type of a field in `parquet.thrift`. A struct has its fields in the order of their ids, from 1.
#[derive(Clone, Copy)]
enum Shape {
    Plain(Wire),
    Bool,
    Struct(&'static [Shape]),
    List(&'static Shape),
    /// An id that is not in use.
    Unknown,
}
use Shape::*;

const BYTE: Shape = Plain(Wire::BYTE);
const INT: Shape = Plain(Wire::I32);
const TEXT: Shape = Plain(Wire::BINARY);
const EMPTY: Shape = Struct(&[]);
const TIME: Shape = Struct(&[Bool, Struct(&[EMPTY; 3])]);

#[rustfmt::skip]
const LOGICAL_TYPE: Shape = Struct(&[
    EMPTY, EMPTY, EMPTY, EMPTY, Struct(&[INT, INT]), EMPTY, TIME, TIME, Unknown, Struct(&[BYTE, Bool]),
    EMPTY, EMPTY, EMPTY, EMPTY, EMPTY, Struct(&[BYTE]), Struct(&[TEXT]), Struct(&[TEXT, INT]), EMPTY,
]);
const SCHEMA_ELEMENT: &[Shape] = &[INT, INT, INT, TEXT, INT, INT, INT, INT, INT, LOGICAL_TYPE];
const NUM_CHILDREN: i64 = 5;

/// The fields that may come before the schema. Row groups may not.
const FILE_METADATA: &[Shape] =
    &[INT, Unknown, Plain(Wire::I64), Unknown, List(&Struct(&[TEXT, TEXT])), TEXT, List(&Struct(&[EMPTY; 3]))];
const SCHEMA: i64 = 2;

/// Checks the schema in `footer`.
pub(super) fn check(footer: &[u8]) -> Result<()> {
    let mut depth = None;
    thrift::fields(&mut Cursor(footer), |input, id, wire| {
        if id != SCHEMA {
            return skip_field(input, FILE_METADATA, id, wire);
        }
        depth = read_depth(input);
        // The rest of the footer is far longer, and the parser passes over any second schema in it.
        None
    });
    match depth {
        Some(..=MAX_GROUPS) => Ok(()),
        Some(_) => Err(Error::Unsupported(format!("a schema more than {MAX_GROUPS} groups deep"))),
        None => Err(corrupt("the footer cannot be read (its schema is missing or malformed)")),
    }
}

/// The most groups around any element of the list that comes next.
fn read_depth(input: &mut Cursor) -> Option<usize> {
    // For each group around the next element, how many children it has still to come.
    let (mut open, mut deepest) = (Vec::<i64>::new(), 0);
    for _ in 0..thrift::list(input)?.0 {
        while open.pop_if(|children| *children == 0).is_some() {}
        open.last_mut().into_iter().for_each(|children| *children -= 1);
        let mut children = 0;
        thrift::fields(input, |input, id, wire| match id {
            NUM_CHILDREN => input.zigzag().map(|count| children = count),
            _ => skip_field(input, SCHEMA_ELEMENT, id, wire),
        })?;
        open.extend((children > 0).then_some(children));
        deepest = deepest.max(open.len());
    }
    Some(deepest)
}

fn skip_field(input: &mut Cursor, fields: &[Shape], id: i64, wire: Wire) -> Option<()> {
    let shape = usize::try_from(id).ok().and_then(|id| fields.get(id.checked_sub(1)?));
    skip_as(input, *shape.unwrap_or(&Unknown), wire)
}

fn skip_as(input: &mut Cursor, shape: Shape, wire: Wire) -> Option<()> {
    match (shape, wire) {
        (Unknown, _) | (Bool, Wire::TRUE | Wire::FALSE) => thrift::skip(input, wire),
        // Integers of all widths are laid out alike, and some writers mix them up.
        (Plain(Wire::I32 | Wire::I64), Wire::I16 | Wire::I32 | Wire::I64) => thrift::skip(input, wire),
        (Plain(expected), _) if wire == expected => thrift::skip(input, wire),
        (Struct(fields), Wire::STRUCT) => thrift::fields(input, |input, id, wire| skip_field(input, fields, id, wire)),
        (List(&element), Wire::LIST) => {
            let (len, wire) = thrift::list(input)?;
            (0..len).try_for_each(|_| skip_as(input, element, wire))
        }
        _ => None,
    }
}
