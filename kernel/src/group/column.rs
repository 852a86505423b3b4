//! Numbering the values of one key, by the cheapest route that their encoding allows.

use std::sync::Arc;

use striate_expr::{Lane, Type};

use super::{Unknown, keys::Ints, memo::Memo, narrow::NarrowIds, table::Table, text::TextIds};
use crate::{Bitmap, Buffer, BufferMut, Flat, Values, Vector, moves, vector::with_codes};

/// The distinct values of one key. NULL is number 0.
#[derive(Clone)]
pub(super) struct ColumnIds {
    flat: FlatIds,
    /// By the codes of the last dictionary seen.
    coded: Option<(Arc<Flat>, Memo)>,
}

impl ColumnIds {
    pub(super) fn new(ty: Type) -> Self {
        let flat = match ty.lane() {
            Lane::Text => FlatIds::Text(TextIds::default()),
            Lane::I128 => FlatIds::Wide(Table::default()),
            lane => FlatIds::Narrow(NarrowIds::new(lane)),
        };
        Self { flat, coded: None }
    }

    /// One more than the last number given.
    pub(super) fn end(&self) -> usize {
        match &self.flat {
            FlatIds::Narrow(narrow) => narrow.end(),
            FlatIds::Wide(table) => table.end(),
            FlatIds::Text(texts) => texts.table.end(),
        }
    }

    /// How far apart the least and greatest key are, if they have at most 64 bits.
    pub(super) fn span(&self) -> Option<u64> {
        if let FlatIds::Narrow(narrow) = &self.flat { Some(narrow.span()) } else { None }
    }

    pub(super) fn numbers(&mut self, key: &Vector, unknown: Unknown) -> Buffer<u32> {
        let ids = match key.packed() {
            values if values.is_empty() => Buffer::from_iter([]),
            Values::Flat(flat) => self.flat.numbers(&flat, unknown),
            Values::Constant(value, len) => BufferMut::filled(self.flat.numbers(&value, unknown)[0], len).freeze(),
            // A long dictionary of numbers would be learnt for few uses of each entry.
            ref values @ Values::Coded(ref coded)
                if values.lane() != Lane::Text && coded.dictionary().len() > values.len() =>
            {
                self.flat.numbers(&values.flatten(), unknown)
            }
            Values::Coded(coded) => {
                self.coded.take_if(|(dictionary, _)| !Arc::ptr_eq(dictionary, coded.dictionary()));
                let (dictionary, memo) =
                    self.coded.get_or_insert_with(|| (coded.dictionary().clone(), Memo::default()));
                with_codes!(coded, |codes| memo.numbers(codes, dictionary.len(), |codes| {
                    self.flat.numbers(&dictionary.gather(codes), unknown)
                }))
            }
        };
        key.validity().map_or_else(|| ids.clone(), |validity| moves::expand(&ids, validity))
    }

    /// The value of each number.
    pub(super) fn into_keys(self) -> Vector {
        let validity = Bitmap::concat([&Bitmap::filled(false, 1), &Bitmap::filled(true, self.end() - 1)]);
        let values = match self.flat {
            FlatIds::Narrow(narrow) => narrow.into_values(),
            FlatIds::Wide(table) => table.into_keys().0.into(),
            FlatIds::Text(texts) => texts.table.into_keys().0.freeze().into(),
        };
        Vector::with_validity(values, validity)
    }
}

#[derive(Clone)]
enum FlatIds {
    Narrow(NarrowIds),
    Wide(Table<Ints<i128>>),
    Text(TextIds),
}

impl FlatIds {
    fn numbers(&mut self, values: &Flat, unknown: Unknown) -> Buffer<u32> {
        match self {
            Self::Narrow(narrow) => narrow.numbers(&values.keys(), unknown),
            Self::Wide(table) => table.numbers(values.in_lane(Lane::I128).numbers(), unknown),
            Self::Text(texts) => texts.numbers(values.texts(), unknown),
        }
    }
}
