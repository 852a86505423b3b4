//! The settings of a reader.

use std::sync::Arc;

use striate_expr::{Expr, FieldId, Schema};

use super::Reader;
use crate::{BATCH_SLOTS, Error, ParquetFile, Result, Skipping, Source};

/// Says what a [`Reader`] is to read. With no settings, that is every record whole.
pub struct ReaderBuilder {
    pub(super) source: Box<dyn Source>,
    pub(super) file: ParquetFile,
    pub(super) fields: Vec<FieldId>,
    pub(super) filter: Vec<Expr>,
    pub(super) skipping: Skipping,
    pub(super) row_groups: Vec<usize>,
    /// In order, each once.
    pub(super) deleted: Vec<u64>,
    pub(super) row_numbers: Option<String>,
    pub(super) batch_rows: usize,
    pub(super) batch_bytes: usize,
}

impl ReaderBuilder {
    /// Reads the footer of a Parquet file.
    pub fn new(source: impl Source + 'static) -> Result<Self> {
        let file = ParquetFile::open(&source)?;
        Ok(Self::with_footer(source, file))
    }

    /// Starts from a footer that has been read before.
    pub fn with_footer(source: impl Source + 'static, file: ParquetFile) -> Self {
        Self {
            source: Box::new(source),
            fields: file.schema().roots().to_vec(),
            filter: Vec::new(),
            skipping: Skipping::ALL,
            row_groups: (0..file.tablets()).collect(),
            deleted: Vec::new(),
            row_numbers: None,
            batch_rows: BATCH_SLOTS,
            batch_bytes: 32 << 20,
            file,
        }
    }

    /// The file's fields.
    pub fn schema(&self) -> &Arc<Schema> {
        self.file.schema()
    }

    /// Reads only these fields, with all that is beneath them and the structs and lists around them, in file order.
    pub fn select(self, fields: impl IntoIterator<Item = FieldId>) -> Self {
        Self { fields: fields.into_iter().collect(), ..self }
    }

    /// [Selects](Self::select) the fields at these dotted paths.
    pub fn select_paths<'a>(self, paths: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let fields = paths.into_iter().map(|path| self.schema().find(path)).collect::<Result<Vec<_>, _>>()?;
        Ok(self.select(fields))
    }

    /// [Selects](Self::select) the fields that have these Parquet field ids.
    pub fn select_ids(self, ids: impl IntoIterator<Item = i32>) -> Result<Self> {
        let field = |id| self.file.field_with_id(id).ok_or_else(|| Error::Invalid(format!("no field has the id {id}")));
        let fields = ids.into_iter().map(field).collect::<Result<Vec<_>>>()?;
        Ok(self.select(fields))
    }

    /// Keeps only the records in which `condition` is true, or, if it lies in a list, is true for some element.
    ///
    /// Records are kept whole. Several conditions run in the order that rejects records most cheaply.
    pub fn filter(mut self, condition: Expr) -> Self {
        self.filter.push(condition);
        self
    }

    /// Says which metadata may be used to skip records that fail the filter. By default, all.
    pub fn skipping(self, skipping: Skipping) -> Self {
        Self { skipping, ..self }
    }

    /// Reads only these row groups, in this order.
    pub fn row_groups(self, row_groups: impl IntoIterator<Item = usize>) -> Self {
        Self { row_groups: row_groups.into_iter().collect(), ..self }
    }

    /// Leaves out the records that have these row numbers, counted from 0 at the start of the file.
    pub fn deleted(mut self, rows: impl IntoIterator<Item = u64>) -> Self {
        self.deleted.extend(rows);
        self.deleted.sort_unstable();
        self.deleted.dedup();
        self
    }

    /// Adds a last column of this name, with each record's row number in the file.
    pub fn row_numbers(self, name: impl Into<String>) -> Self {
        Self { row_numbers: Some(name.into()), ..self }
    }

    /// The most records in a batch. There are never more than [`BATCH_SLOTS`].
    pub fn batch_rows(self, rows: usize) -> Self {
        Self { batch_rows: rows.max(1), ..self }
    }

    /// The most bytes in a batch's arrays, unless one record has more. By default, 32 MiB.
    pub fn batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// Starts to read.
    pub fn build(self) -> Result<Reader> {
        Reader::new(self)
    }
}
