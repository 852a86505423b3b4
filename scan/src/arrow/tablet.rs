//! Arrow record batches as a tablet.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use bytes::Bytes;
use striate_expr::{FieldId, Scope};
use striate_kernel::{Batch, Bitmap, Nesting, Vector};

use super::{import::Importer, schema_from_arrow};
use crate::{Error, Request, Stop, Tablet};

/// The [`Tablet`] of a series of Arrow record batches. Its fields are those of their [`schema_from_arrow`].
///
/// ```
/// use std::sync::Arc;
/// use arrow_array::{Int64Array, RecordBatch, RecordBatchIterator};
/// use striate_kernel::{FieldId, Scope, Vector};
/// use striate_scan::{ArrowTablet, Request, Tablet, Want};
///
/// let batch = RecordBatch::try_from_iter([("x", Arc::new(Int64Array::from(vec![4, 5])) as _)]).unwrap();
/// let request = Request::new(Scope::Record, vec![Want::Values(FieldId(0))]);
/// let mut tablet = ArrowTablet::new(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()), &request);
/// assert_eq!(tablet.advance()?, Some(2));
/// assert_eq!(tablet.values(FieldId(0))?, Vector::new(vec![4, 5]));
/// # Ok::<(), striate_scan::Stop>(())
/// ```
pub struct ArrowTablet<R> {
    reader: R,
    importer: Importer,
    base: Scope,
    /// The last record batch, and how many of its records have been given.
    last: RecordBatch,
    given: usize,
    /// A batch's budget of slots.
    slots: usize,
    /// How many records like those of the last batch would fill it.
    step: usize,
    batch: Option<Batch>,
}

impl<R: RecordBatchReader> ArrowTablet<R> {
    /// Starts to read.
    pub fn new(reader: R, request: &Request) -> Self {
        // The first step is short, since nothing is known yet of how long the lists are.
        let (slots, step) = (request.batch_slots, request.batch_slots.div_ceil(32).max(1));
        let schema = Arc::new(schema_from_arrow(&reader.schema()));
        let fields = request.wants.iter().map(|want| want.field()).chain(schema.lists(request.base));
        let (importer, last) = (Importer::new(schema.clone(), fields), RecordBatch::new_empty(reader.schema()));
        Self { reader, importer, base: request.base, last, given: 0, slots, step, batch: None }
    }

    fn batch(&self) -> &Batch {
        self.batch.as_ref().expect("a batch has been cut")
    }
}

impl<R: RecordBatchReader + Send> Tablet for ArrowTablet<R> {
    fn advance(&mut self) -> Result<Option<usize>, Stop> {
        while self.given == self.last.num_rows() {
            let Some(next) = self.reader.next().transpose()? else { return Ok(None) };
            if !next.columns().iter().map(|array| array.data_type()).eq(self
                .last
                .columns()
                .iter()
                .map(|array| array.data_type()))
            {
                return Err(Error::Invalid("a record batch does not have its reader's schema".into()).into());
            }
            (self.last, self.given) = (next, 0);
        }
        let len = self.step.min(self.last.num_rows() - self.given);
        let batch = self.batch.insert(self.importer.import(&self.last.slice(self.given, len))?);
        self.given += len;

        let elements = batch.schema().ids().filter_map(|id| batch[id].nesting.as_ref()).map(Nesting::elements);
        self.step = (len.saturating_mul(self.slots) / elements.fold(len, usize::max)).max(1);
        Ok(Some(batch.occurrences(self.base)))
    }

    fn values(&mut self, leaf: FieldId) -> Result<Vector, Stop> {
        Ok(self.batch()[leaf].values.clone().expect("the request wants these values"))
    }

    fn present(&mut self, field: FieldId) -> Result<Bitmap, Stop> {
        Ok(self.batch().present(field))
    }

    fn nesting(&mut self, list: FieldId) -> Result<Nesting, Stop> {
        Ok(self.batch()[list].nesting.clone().expect("the request wants this nesting"))
    }

    fn supply(&mut self, _: u64, _: Bytes) {}
}
