//! A query's result.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use striate_kernel::{Batch, Schema, Tier};
use striate_scan::{arrow_schema, arrow_schema_in, assemble_as};

use crate::{
    Options, Result,
    plan::Relation,
    run::{Driver, Stream, records},
};

/// The records of a result, as Arrow batches. Dropping it stops the query.
pub struct Rows {
    fields: Arc<Schema>,
    schema: SchemaRef,
    /// Gone after an error.
    batches: Option<Stream>,
    tier: Tier,
}

impl Rows {
    pub(crate) fn new(relation: &Relation, options: &Options) -> Result<Self> {
        let driver = Driver::new(options);
        let batches = records(relation, &relation.fields.wants(), &driver);
        Ok(Self {
            fields: relation.schema().clone(),
            schema: Arc::new(arrow_schema(relation.schema())?),
            batches: Some(batches),
            tier: driver.tier(),
        })
    }

    /// A result that is already there.
    pub(crate) fn of_batch(batch: Batch) -> Result<Self> {
        let schema = Arc::new(arrow_schema(batch.schema())?);
        Ok(Self {
            fields: batch.schema().clone(),
            schema,
            batches: Some(Box::new([Ok(batch)].into_iter())),
            tier: Tier::current(),
        })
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
        let batches = self.batches.as_mut()?;
        let batch = self
            .tier
            .enter(|| Some(batches.next()?.and_then(|batch| Ok(assemble_as(&batch, self.schema.clone())?))))?;
        self.batches.take_if(|_| batch.is_err());
        Some(batch)
    }
}
