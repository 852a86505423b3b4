//! CSV with a header. Each column has the type that all its values share, else it is text.

mod column;
mod rows;

use std::{
    iter,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::{
    ArrayRef, NullArray, RecordBatch, RecordBatchIterator, RecordBatchOptions, RecordBatchReader,
    builder::StringBuilder,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, SchemaRef};
use striate_expr::{FieldTree, Schema, Type};
use striate_scan::{BATCH_SLOTS, Error, Result};

use self::{
    column::{Column, NULLS, with_point},
    rows::{Row, Rows},
};
use super::{arrow_file::ArrowFile, text::parsed_schema};

pub(super) struct Csv {
    path: PathBuf,
    fields: Vec<FieldTree>,
    places: Vec<Place>,
}

/// Where a column is in a row, and whether its numbers have decimal commas.
#[derive(Clone, Copy)]
struct Place {
    index: usize,
    has_commas: bool,
}

impl Csv {
    pub fn open(path: &Path) -> Result<Self> {
        let mut rows = Rows::open(path)?;
        let may_have_commas = rows.separator == b';';
        let header = rows.next()?.ok_or_else(|| Error::Invalid("the file is empty: CSV needs a header line".into()))?;
        let mut columns: Vec<_> = header.fields().map(|name| Column::new(name, may_have_commas)).collect();
        let (header_line, mut totals) = (header.line, None);
        while let Some(row) = rows.next()? {
            if row.fields().len() != columns.len() {
                return Err(Error::Invalid(format!(
                    "line {} has {} fields, but the header on line {header_line} has {}: remove any lines around the table, \
                     and quote any value that holds a separator",
                    row.line,
                    row.fields().len(),
                    columns.len()
                )));
            }
            totals = is_total(&row, &columns).then_some(row.line);
            columns.iter_mut().zip(row.fields()).for_each(|(column, value)| column.see(value));
        }
        if let Some(line) = totals {
            return Err(Error::Invalid(format!(
                "line {line} looks like a row of totals, which would be counted twice: remove it"
            )));
        }

        let (mut fields, mut places) = (Vec::<FieldTree>::new(), Vec::new());
        let (commas, points) = (columns.iter().any(Column::needs_commas), columns.iter().any(Column::needs_points));
        for (place, column) in columns.into_iter().enumerate() {
            let ((ty, has_commas), name) = (column.reading((commas != points).then_some(commas)), column.name);
            let fault =
                |fault: String| Err(Error::Invalid(format!("line {header_line} must be the header, but {fault}")));
            let name = match (name.is_empty(), ty, place) {
                (false, ..) if fields.iter().any(|field| field.name == name) => {
                    return fault(format!("it names two columns {name}"));
                }
                (false, ..) => name,
                // A separator at the end of each line makes no column, and R and pandas give row labels no name.
                (true, Type::Null, _) => continue,
                (true, _, 0) => "column1".into(),
                (true, ..) => return fault(format!("it has no name for column {}", place + 1)),
            };
            fields.push(FieldTree::leaf(name, ty));
            places.push(Place { index: place, has_commas });
        }
        Ok(Self { path: path.to_owned(), fields, places })
    }
}

/// Whether `row` is labelled as a total, and is unlike a record: the label is not its column's type, or it has gaps.
fn is_total(row: &Row, columns: &[Column]) -> bool {
    let Some((label, column)) = row.fields().zip(columns).find(|(value, _)| !value.is_empty()) else { return false };
    ["total", "totals", "grand total"].iter().any(|word| label.trim_end_matches(':').eq_ignore_ascii_case(word))
        && (!matches!(column.ty, Type::Text | Type::Null) || row.fields().any(str::is_empty))
}

impl ArrowFile for Csv {
    fn schema(&self) -> Schema {
        Schema::new(self.fields.clone())
    }

    fn read(&self, _: usize, columns: Vec<usize>) -> Result<Box<dyn RecordBatchReader + Send>> {
        let schema = parsed_schema(&self.fields, &columns)?;
        let places: Vec<_> = columns.iter().map(|&column| self.places[column]).collect();
        let mut rows = Rows::open(&self.path)?;
        rows.next()?;
        let batches = iter::from_fn({
            let schema = schema.clone();
            move || {
                read_batch(&mut rows, &schema, &places)
                    .map_err(|error| ArrowError::CsvError(error.to_string()))
                    .transpose()
            }
        });
        Ok(Box::new(RecordBatchIterator::new(batches, schema)))
    }
}

fn read_batch(rows: &mut Rows, schema: &SchemaRef, places: &[Place]) -> Result<Option<RecordBatch>> {
    /// A batch ends once it has this much text, far below what its 32-bit offsets allow.
    const BATCH_BYTES: usize = 32 << 20;
    let mut texts: Vec<_> = places.iter().map(|_| StringBuilder::new()).collect();
    let (mut len, mut bytes) = (0, 0);
    while len < BATCH_SLOTS
        && bytes < BATCH_BYTES
        && let Some(row) = rows.next()?
    {
        for ((texts, &place), field) in texts.iter_mut().zip(places).zip(schema.fields()) {
            let value = row.field(place.index);
            let is_null = value.is_empty() || *field.data_type() != DataType::Utf8 && NULLS.contains(&value);
            let number = place.has_commas.then(|| with_point(value)).flatten();
            texts.append_option((!is_null).then(|| number.as_deref().unwrap_or(value)));
            bytes += value.len();
        }
        len += 1;
    }
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    let arrays = texts.iter_mut().zip(schema.fields()).map(|(texts, field)| match field.data_type() {
        DataType::Null => Ok(Arc::new(NullArray::new(len)) as ArrayRef),
        data_type => cast_with_options(&texts.finish(), data_type, &strict),
    });
    let options = RecordBatchOptions::new().with_row_count(Some(len));
    let batch = RecordBatch::try_new_with_options(schema.clone(), arrays.collect::<Result<_, _>>()?, &options)?;
    Ok((len > 0).then_some(batch))
}
