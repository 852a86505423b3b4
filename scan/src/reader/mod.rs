//! A Parquet file as Arrow record batches.

mod builder;
mod filter;

use std::{mem, ops::Range, sync::Arc};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use striate_expr::{FieldTree, Schema, Scope, Type};
use striate_kernel::{Batch, Bitmap, BufferMut, Column, Vector};

pub use self::builder::ReaderBuilder;
use self::filter::Condition;
use crate::{
    Error, Projection, Request, Result, RowGroup, Tablet,
    arrow::{arrow_size, assemble_as},
    arrow_schema,
    projection::read_into,
};

/// Reads a Parquet file as Arrow record batches. Make one with a [`ReaderBuilder`].
///
/// ```
/// # use std::sync::Arc;
/// # use arrow_array::{Int64Array, RecordBatch};
/// use striate_expr::Expr;
/// use striate_scan::ReaderBuilder;
///
/// # let batch = RecordBatch::try_from_iter([("amount", Arc::new(Int64Array::from(vec![5, 50, 500])) as _)])?;
/// # let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None)?;
/// # writer.write(&batch)?;
/// # let file = bytes::Bytes::from(writer.into_inner()?);
/// // The file holds the amounts 5, 50 and 500.
/// let builder = ReaderBuilder::new(file)?.select_paths(["amount"])?;
/// let large = Expr::call(">", vec![Expr::path(builder.schema(), "amount")?, 10.into()])?;
/// let batches: Vec<_> = builder.filter(large).deleted([2]).row_numbers("row").build()?.collect::<Result<_, _>>()?;
/// assert_eq!(*batches[0]["amount"], Int64Array::from(vec![50]));
/// assert_eq!(*batches[0]["row"], Int64Array::from(vec![1]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader {
    settings: ReaderBuilder,
    projection: Projection,
    /// The projection's fields, then any row numbers.
    schema: Arc<Schema>,
    arrow_schema: SchemaRef,
    conditions: Vec<Condition>,
    request: Request,
    /// One for each of the file's fields. A wide file has too many to make them anew for each batch.
    columns: Vec<Column>,
    /// The row groups that are not yet open, from the last, each with its first row number.
    row_groups: Vec<(usize, u64)>,
    current: Option<(RowGroup, u64)>,
    /// What is left of a batch that was too large, from the last part.
    parts: Vec<Batch>,
}

impl Reader {
    fn new(settings: ReaderBuilder) -> Result<Self> {
        let ReaderBuilder { file, filter, .. } = &settings;
        let projection = Projection::new(file.schema(), &settings.fields);
        let numbers = settings
            .row_numbers
            .iter()
            .map(|name| FieldTree { nullable: false, ..FieldTree::leaf(name, Type::BIGINT) });
        let fields = projection.schema().roots().iter().map(|&root| projection.schema().tree(root));
        let schema = Arc::new(Schema::new(fields.chain(numbers).collect()));

        let conditions = filter.iter().map(|condition| Condition::new(condition, file)).collect::<Result<Vec<_>>>()?;
        let wants = conditions.iter().flat_map(|condition| condition.wants.clone()).chain(projection.wants()).collect();
        let request =
            Request { filter: filter.clone(), skipping: settings.skipping, ..Request::new(Scope::Record, wants) };

        let first_rows = (0..file.tablets())
            .scan(0, |end: &mut u64, index| Some(mem::replace(end, end.saturating_add(file.records(index)))));
        let first_rows: Vec<_> = first_rows.collect();
        let locate = |&index: &usize| {
            Ok((index, *first_rows.get(index).ok_or_else(|| Error::Invalid(format!("there is no row group {index}")))?))
        };
        let row_groups = settings.row_groups.iter().rev().map(locate).collect::<Result<_>>()?;
        let arrow_schema = Arc::new(arrow_schema(&schema)?);
        Ok(Self {
            columns: vec![Column::default(); file.schema().ids().len()],
            settings,
            projection,
            schema,
            arrow_schema,
            conditions,
            request,
            row_groups,
            current: None,
            parts: Vec::new(),
        })
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let ReaderBuilder { batch_rows, batch_bytes, .. } = self.settings;
        loop {
            let batch = match self.parts.pop() {
                Some(part) => part,
                None if let Some(batch) = self.next_records()? => batch,
                None => return Ok(None),
            };
            let cut = match batch.len() {
                len if len > batch_rows => batch_rows,
                len if len > 1 && arrow_size(&batch) > batch_bytes => len / 2,
                _ => return assemble_as(&batch, self.arrow_schema.clone()).map(Some),
            };
            self.parts.extend([batch.slice(cut..batch.len()), batch.slice(0..cut)]);
        }
    }

    /// The next records that are neither deleted nor filtered out.
    fn next_records(&mut self) -> Result<Option<Batch>> {
        let ReaderBuilder { source, file, deleted, .. } = &self.settings;
        loop {
            let Some((tablet, first_row)) = &mut self.current else {
                let Some((index, first_row)) = self.row_groups.pop() else { return Ok(None) };
                let records = file.records(index);
                if (within(deleted, first_row..first_row.saturating_add(records)).len() as u64) < records {
                    self.current = Some((file.tablet(index, &self.request)?, first_row));
                }
                continue;
            };
            let Some(len) = source.serve(tablet, RowGroup::advance)? else {
                self.current = None;
                continue;
            };
            let first_row = *first_row + tablet.rows().start;
            let mut kept = visible(deleted, first_row, len);

            self.request.wants.iter().for_each(|want| self.columns[want.field().0] = Column::default());
            self.conditions.sort_by(|a, b| a.price().total_cmp(&b.price()));
            for condition in &mut self.conditions {
                if kept.any() {
                    read_into(&mut self.columns, &condition.wants, tablet, &**source)?;
                    let batch = Batch::new(file.schema().clone(), len, mem::take(&mut self.columns));
                    kept = condition.test(&batch, &kept)?;
                    self.columns = batch.into_columns();
                }
            }
            if kept.any() {
                let mut columns = self.projection.complete(&mut self.columns, tablet, &**source)?;
                let number = |row| (first_row + row as u64) as i64;
                columns.extend(
                    self.settings
                        .row_numbers
                        .iter()
                        .map(|_| Vector::new(BufferMut::from_values((0..len).map(number))).into()),
                );
                let batch = Batch::new(self.schema.clone(), len, columns);
                return Ok(Some(if kept.all() { batch } else { batch.filter(&kept) }));
            }
        }
    }
}

impl Iterator for Reader {
    type Item = Result<RecordBatch, ArrowError>;

    /// After an error, which wraps an [`Error`], there is nothing more.
    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.next_batch().inspect_err(|_| (self.row_groups, self.current, self.parts) = Default::default());
        batch.map_err(|error| ArrowError::ExternalError(error.into())).transpose()
    }
}

impl RecordBatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        self.arrow_schema.clone()
    }
}

/// The part of the ascending `rows` that lies in `range`.
fn within(rows: &[u64], range: Range<u64>) -> &[u64] {
    &rows[rows.partition_point(|&row| row < range.start)..rows.partition_point(|&row| row < range.end)]
}

/// Which of the `len` records from `first_row` on are not `deleted`.
fn visible(deleted: &[u64], first_row: u64, len: usize) -> Bitmap {
    let mut words = BufferMut::filled(u64::MAX, len.div_ceil(64));
    for row in within(deleted, first_row..first_row + len as u64).iter().map(|row| (row - first_row) as usize) {
        words[row / 64] &= !(1 << (row % 64));
    }
    Bitmap::from_words(words, len)
}
