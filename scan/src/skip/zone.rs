//! What statistics can be trusted to say of a column chunk or a page.

use bytes::Bytes;
use parquet::{
    basic::{ColumnOrder, SortOrder, Type as Physical},
    data_type::AsBytes,
    file::{
        metadata::ColumnChunkMetaData,
        page_index::column_index::{ColumnIndexMetaData, PrimitiveColumnIndex},
    },
};
use striate_expr::{FieldId, Type, Value};

use super::{condition::Atom, set::Key};
use crate::{ParquetFile, encoding::Format};

/// Some slots of a leaf. What is not known may be anything.
pub(super) struct Zone {
    /// They hold between them every value but NaN.
    pub bounds: Option<(Value, Value)>,
    pub may_have_values: bool,
    pub may_have_nulls: bool,
    pub may_have_nans: bool,
}

impl ParquetFile {
    /// The zone of a column chunk that can be read.
    pub(super) fn zone(&self, index: usize, leaf: FieldId) -> Option<Zone> {
        Some(Zone::of_chunk(self.chunk(index, leaf), &self.format(index, leaf).ok()?, self.order(leaf)))
    }
}

impl Zone {
    fn of_chunk(chunk: &ColumnChunkMetaData, format: &Format, order: ColumnOrder) -> Self {
        let Some(statistics) = chunk.statistics() else { return Self::new(format, None, None, None) };
        // The old fields were compared as signed, whatever the type.
        let is_signed = matches!(format.physical, Physical::BOOLEAN | Physical::FLOAT | Physical::DOUBLE)
            || matches!(format.physical, Physical::INT32 | Physical::INT64)
                && chunk.column_descr().sort_order() == SortOrder::SIGNED;
        let is_ordered = if statistics.is_min_max_deprecated() { is_signed } else { is_known(order) };
        let bounds = statistics.min_bytes_opt().zip(statistics.max_bytes_opt()).filter(|_| is_ordered);
        let nulls = statistics.null_count_opt();
        let zone = Self::new(format, bounds, nulls, statistics.nan_count_opt());
        Self {
            may_have_values: !is_all_null(format, nulls, chunk.num_values() as u64) || zone.bounds.is_some(),
            ..zone
        }
    }

    /// The zone of a page that starts `records` records.
    pub fn of_page(
        index: &ColumnIndexMetaData,
        page: usize,
        records: u64,
        format: &Format,
        order: ColumnOrder,
    ) -> Self {
        let count = |count: Option<i64>| u64::try_from(count?).ok();
        let nulls = count(index.null_count(page));
        if index.is_null_page(page) {
            // Writers that kept no statistics have marked every page so, but without a count to match.
            let slots = if format.max_repetition == 0 { records } else { nulls.unwrap_or(0).max(1) };
            return Self { may_have_values: !is_all_null(format, nulls, slots), ..Self::new(format, None, None, None) };
        }
        Self::new(format, page_bounds(index, page).filter(|_| is_known(order)), nulls, count(index.nan_count(page)))
    }

    fn new(format: &Format, bounds: Option<(&[u8], &[u8])>, nulls: Option<u64>, nans: Option<u64>) -> Self {
        let bounds = bounds.and_then(|(low, high)| bound(low, format).zip(bound(high, format)));
        Self {
            bounds: bounds.filter(|(low, high)| Key::of(low) <= Key::of(high)),
            may_have_values: true,
            // Writers differ on whether an empty list counts as a null, and to a condition it is one.
            may_have_nulls: format.max_repetition > 0 || format.max_definition > 0 && nulls != Some(0),
            may_have_nans: format.ty.is_float() && nans != Some(0),
        }
    }

    pub fn may_pass(&self, atom: &Atom) -> bool {
        let bounds = self.bounds.as_ref().and_then(|(low, high)| Key::of(low).zip(Key::of(high)));
        let in_bounds = bounds.map_or(!atom.values.is_empty(), |(low, high)| atom.values.meets(&low, &high));
        let by_nan = self.may_have_nans && atom.values.contains(&Key::float(f64::NAN));
        atom.or_null && self.may_have_nulls || self.may_have_values && (in_bounds || by_nan)
    }
}

fn is_known(order: ColumnOrder) -> bool {
    use SortOrder::{SIGNED, UNSIGNED};
    matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(SIGNED | UNSIGNED) | ColumnOrder::IEEE_754_TOTAL_ORDER)
}

fn is_all_null(format: &Format, nulls: Option<u64>, slots: u64) -> bool {
    format.max_definition > 0 && nulls == Some(slots)
}

/// The value of a bound, unless it bounds nothing.
fn bound(bytes: &[u8], format: &Format) -> Option<Value> {
    match (format.ty, format.physical) {
        (ty, _) if ty.is_bytes() => Some(Value::Bytes(bytes.into())),
        // A decimal of no fixed length may have been cut short, as if it were text.
        (Type::Null, _) | (_, Physical::INT96 | Physical::BYTE_ARRAY) => None,
        _ if bytes.len() != format.width.max(1) => None,
        // Reading wraps a small integer that is out of its range, which would break the order.
        (Type::Int { bits: ..32, .. }, _) => {
            let stored = i32::from_le_bytes(bytes.try_into().ok()?).into();
            format.ty.range()?.contains(&stored).then_some(Value::Exact(stored))
        }
        _ => {
            let value = format.plain(Bytes::copy_from_slice(bytes), 1).ok()?.value(0);
            (!format.ty.is_float() || Key::of(&value)? != Key::float(f64::NAN)).then_some(value)
        }
    }
}

fn page_bounds(index: &ColumnIndexMetaData, page: usize) -> Option<(&[u8], &[u8])> {
    fn plain<T: AsBytes>(index: &PrimitiveColumnIndex<T>, page: usize) -> Option<(&[u8], &[u8])> {
        Some((index.min_value(page)?.as_bytes(), index.max_value(page)?.as_bytes()))
    }
    use ColumnIndexMetaData::*;
    match index {
        BOOLEAN(index) => plain(index, page),
        INT32(index) => plain(index, page),
        INT64(index) => plain(index, page),
        FLOAT(index) => plain(index, page),
        DOUBLE(index) => plain(index, page),
        BYTE_ARRAY(index) | FIXED_LEN_BYTE_ARRAY(index) => index.min_value(page).zip(index.max_value(page)),
        INT96(_) => None,
    }
}
