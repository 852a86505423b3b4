//! Arrow batches that the caller holds.

use std::sync::{Arc, Mutex};

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use striate_expr::Schema;
use striate_scan::{Error, Result, schema_from_arrow};

use super::arrow_file::ArrowFile;

type Reader = Box<dyn RecordBatchReader + Send>;

/// The records of a tablet: enough to spread the cost of starting it, and few enough to share a table among threads.
const TABLET_RECORDS: usize = 1 << 18;

pub(super) struct Batches {
    schema: SchemaRef,
    tablets: Vec<Vec<RecordBatch>>,
}

impl Batches {
    pub fn new(schema: SchemaRef, batches: impl IntoIterator<Item = RecordBatch>) -> Self {
        let (mut tablets, mut room) = (Vec::<Vec<_>>::new(), 0);
        for batch in batches {
            let mut start = 0;
            while start < batch.num_rows() {
                if room == 0 {
                    tablets.push(Vec::new());
                    room = TABLET_RECORDS;
                }
                let len = room.min(batch.num_rows() - start);
                tablets.last_mut().expect("there is room in one").push(batch.slice(start, len));
                (start, room) = (start + len, room - len);
            }
        }
        Self { schema, tablets }
    }
}

impl ArrowFile for Batches {
    fn schema(&self) -> Schema {
        schema_from_arrow(&self.schema)
    }

    fn tablets(&self) -> usize {
        self.tablets.len()
    }

    fn read(&self, tablet: usize, columns: Vec<usize>) -> Result<Reader> {
        projected(&self.schema, self.tablets[tablet].clone().into_iter().map(Ok), columns)
    }
}

pub(super) struct Stream {
    schema: SchemaRef,
    unread: Mutex<Option<Reader>>,
}

impl Stream {
    pub fn new(reader: Reader) -> Self {
        Self { schema: reader.schema(), unread: Mutex::new(Some(reader)) }
    }
}

impl ArrowFile for Stream {
    fn schema(&self) -> Schema {
        schema_from_arrow(&self.schema)
    }

    fn read(&self, _: usize, columns: Vec<usize>) -> Result<Reader> {
        let spent = || Error::Invalid("it can be read only once: collect it into a table first".into());
        let reader = self.unread.lock().expect("taking it cannot panic").take().ok_or_else(spent)?;
        projected(&self.schema, reader, columns)
    }
}

fn projected(
    schema: &SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static,
    columns: Vec<usize>,
) -> Result<Reader> {
    let schema = Arc::new(schema.project(&columns)?);
    Ok(Box::new(RecordBatchIterator::new(batches.map(move |batch| batch?.project(&columns)), schema)))
}
