//! Numbering the values of one key, by the cheapest route that their encoding allows.

use std::{ops::RangeInclusive, sync::Arc};

use striate_expr::{Lane, Type};

use super::{
    Unknown,
    keys::{Ints, OwnedTexts},
    memo::Memo,
    table::Table,
};
use crate::{
    Bitmap, Buffer, BufferMut, Flat, Values, Vector,
    moves::{self, Bounded},
    simd::dispatch,
    vector::with_codes,
};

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
            Lane::Text => FlatIds::Text(Table::default()),
            Lane::I128 => FlatIds::Wide(Table::default()),
            lane => FlatIds::Narrow(NarrowIds { lane, table: Table::default(), window: None }),
        };
        Self { flat, coded: None }
    }

    /// One more than the last number given.
    pub(super) fn end(&self) -> usize {
        match &self.flat {
            FlatIds::Narrow(narrow) => narrow.table.end(),
            FlatIds::Wide(table) => table.end(),
            FlatIds::Text(table) => table.end(),
        }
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
            FlatIds::Text(table) => table.into_keys().0.freeze().into(),
        };
        Vector::with_validity(values, validity)
    }
}

#[derive(Clone)]
enum FlatIds {
    Narrow(NarrowIds),
    Wide(Table<Ints<i128>>),
    Text(Table<OwnedTexts>),
}

impl FlatIds {
    fn numbers(&mut self, values: &Flat, unknown: Unknown) -> Buffer<u32> {
        match self {
            Self::Narrow(narrow) => narrow.numbers(&values.keys(), unknown),
            Self::Wide(table) => table.numbers(values.in_lane(Lane::I128).numbers(), unknown),
            Self::Text(table) => table.numbers(values.texts(), unknown),
        }
    }
}

/// Keys of at most 64 bits. While they lie close together they are their own codes, and are not hashed.
#[derive(Clone)]
struct NarrowIds {
    lane: Lane,
    table: Table<Ints<i64>>,
    window: Option<(RangeInclusive<i128>, Memo)>,
}

impl NarrowIds {
    fn numbers(&mut self, keys: &Flat, unknown: Unknown) -> Buffer<u32> {
        let keys = keys.in_lane(keys.lane().min(Lane::I64));
        let Some((window, memo)) = keys.bounds().and_then(|bounds| cover(&mut self.window, bounds, keys.len())) else {
            return self.table.numbers(keys.in_lane(Lane::I64).numbers(), unknown);
        };
        let (first, size) = (*window.start() as i64, (window.end() - window.start()) as usize + 1);
        let codes = match &keys {
            Flat::I32(keys) => offsets(keys, first),
            keys => offsets(keys.numbers::<i64>(), first),
        };
        memo.numbers(&Bounded::new(&*codes), size, |codes| {
            self.table
                .numbers(&BufferMut::from_values(codes.iter().map(|&code| first.wrapping_add(code.into()))), unknown)
        })
    }

    fn into_values(self) -> Flat {
        Flat::from(self.table.into_keys().0).keyed_values(self.lane)
    }
}

/// Grows `window` to cover `bounds`, unless that makes it too large to be worth filling for `slots` keys.
fn cover(
    window: &mut Option<(RangeInclusive<i128>, Memo)>,
    bounds: RangeInclusive<i128>,
    slots: usize,
) -> Option<&mut (RangeInclusive<i128>, Memo)> {
    let old = window.as_ref().map_or(bounds.clone(), |(old, _)| old.clone());
    let (low, high) = (*old.start().min(bounds.start()), *old.end().max(bounds.end()));
    if window.is_none() || old != (low..=high) {
        // With slack on both sides, keys that drift start a new memo only now and then.
        let slack = (high - low) / 4;
        let (low, high) = (low - if low < *old.start() { slack } else { 0 }, high + slack);
        if high - low >= Memo::MOST.min(slots * 256) as i128 {
            return None;
        }
        *window = Some((low..=high, Memo::default()));
    }
    window.as_mut()
}

fn offsets<T: Copy + Into<i64>>(keys: &[T], first: i64) -> BufferMut<u32> {
    dispatch!(|simd| BufferMut::from_values(keys.iter().map(|&key| Into::<i64>::into(key).wrapping_sub(first) as u32)))
}
