//! Aggregates that the footer answers.

use std::slice;

use striate_expr::{Expr, FieldId, Scope, Value};

use super::{
    condition::{Outcome, Test},
    set::Key,
    zone::Zone,
};
use crate::ParquetFile;

/// A row group in which every record passes a filter. Each method gives `None` where the statistics are not exact.
pub struct Summary<'a> {
    file: &'a ParquetFile,
    index: usize,
}

impl ParquetFile {
    /// The summary of a row group, if its statistics prove that every condition of `filter` is true throughout.
    pub fn summary(&self, index: usize, filter: &[Expr]) -> Option<Summary<'_>> {
        let never_fails = |condition| {
            let mut failure = Test::all(slice::from_ref(condition), Outcome::NOT_TRUE, self.records(index));
            failure.apply_statistics(self, index);
            failure.rows().is_empty()
        };
        filter.iter().all(never_fails).then_some(Summary { file: self, index })
    }
}

impl Summary<'_> {
    /// `COUNT(*)`.
    pub fn records(&self) -> u64 {
        self.file.records(self.index)
    }

    /// `COUNT(leaf)`. Inside a list, writers do not agree on what a null is.
    pub fn count(&self, leaf: FieldId) -> Option<u64> {
        let chunk = self.file.chunk(self.index, leaf);
        match chunk.column_descr().max_def_level() {
            _ if self.file.schema()[leaf].scope != Scope::Record => None,
            0 => Some(self.records()),
            _ => self.records().checked_sub(chunk.statistics()?.null_count_opt()?),
        }
    }

    /// `MIN(leaf)`, which is NULL if there are no values.
    pub fn min(&self, leaf: FieldId) -> Option<Value> {
        let is_exact = self.file.chunk(self.index, leaf).statistics()?.min_is_exact();
        self.extreme(leaf, |zone| zone.bounds.map(|(low, _)| low).filter(|_| is_exact))
    }

    /// `MAX(leaf)`, which is NULL if there are no values.
    pub fn max(&self, leaf: FieldId) -> Option<Value> {
        let is_exact = self.file.chunk(self.index, leaf).statistics()?.max_is_exact();
        self.extreme(leaf, |zone| zone.bounds.map(|(_, high)| high).filter(|_| is_exact && !zone.may_have_nans))
    }

    fn extreme(&self, leaf: FieldId, bound: impl FnOnce(Zone) -> Option<Value>) -> Option<Value> {
        let zone = self.file.zone(self.index, leaf)?;
        if !zone.may_have_values {
            return Some(Value::Null);
        }
        // Writers choose the sign of a zero bound without looking at the values.
        bound(zone)
            .filter(|value| !matches!(value, Value::F32(_) | Value::F64(_)) || Key::of(value) != Some(Key::float(0.0)))
    }
}
