//! A query's result.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use striate_kernel::{Batch, Schema};
use striate_scan::{arrow_schema, arrow_schema_in, assemble_as};

use crate::{
    Result,
    plan::Relation,
    run::{Driver, Stream, records},
};

/// The records of a result, as Arrow batches. Dropping it stops the query.
pub struct Rows {
    fields: Arc<Schema>,
    schema: SchemaRef,
    /// Gone after the last batch or an error, so that the memory goes back to its pool.
    running: Option<Running>,
    pub(crate) share: f64,
}

struct Running {
    batches: Stream,
    driver: Option<Driver>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.driver.iter().for_each(|driver| driver.watch.cancel());
    }
}

impl Rows {
    /// `schema` is the relation's, in Arrow.
    pub(crate) fn new(relation: &Relation, schema: SchemaRef, driver: Driver) -> Self {
        let running = Running { batches: records(relation, &relation.fields.wants(), &driver), driver: Some(driver) };
        Self { fields: relation.schema().clone(), schema, running: Some(running), share: 1.0 }
    }

    /// A result that is already there.
    pub(crate) fn of_batch(batch: Batch) -> Result<Self> {
        let (fields, schema) = (batch.schema().clone(), Arc::new(arrow_schema(batch.schema())?));
        let running = Running { batches: Box::new([Ok(batch)].into_iter()), driver: None };
        Ok(Self { fields, schema, running: Some(running), share: 1.0 })
    }

    /// The share of the table's tablets that the result covers. It is 1 unless [less was asked](crate::Options::share).
    pub fn share(&self) -> f64 {
        self.share
    }

    /// The same rows, with their instants in a zone that Arrow can print.
    pub(crate) fn printable(self) -> Result<Self> {
        Ok(Self { schema: Arc::new(arrow_schema_in(&self.fields, "+00:00")?), ..self })
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl Iterator for Rows {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let Running { batches, driver } = self.running.as_mut()?;
        let mut next = || Some(batches.next()?.and_then(|batch| Ok(assemble_as(&batch, self.schema.clone())?)));
        let batch = if let Some(driver) = driver { driver.enter(next) } else { next() };
        self.running.take_if(|_| !matches!(batch, Some(Ok(_))));
        batch
    }
}
