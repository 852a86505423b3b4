//! Arrow IPC files and streams.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;
use striate_expr::Schema;
use striate_scan::{Result, schema_from_arrow};

use super::arrow_file::ArrowFile;

/// Each tablet of a file reads the footer and the dictionaries again, so there are no more than this.
const TABLETS: usize = 32;

pub(super) struct Ipc {
    path: PathBuf,
    schema: SchemaRef,
    /// The number of record batches, which a stream does not give.
    batches: Option<usize>,
}

impl Ipc {
    pub fn open(path: &Path) -> Result<Self> {
        let mut magic = Vec::new();
        File::open(path)?.take(6).read_to_end(&mut magic)?;
        let (schema, batches) = if magic == b"ARROW1" {
            let reader = FileReader::try_new_buffered(File::open(path)?, None)?;
            (reader.schema(), Some(reader.num_batches()))
        } else {
            (StreamReader::try_new_buffered(File::open(path)?, None)?.schema(), None)
        };
        Ok(Self { path: path.to_owned(), schema, batches })
    }
}

impl ArrowFile for Ipc {
    fn schema(&self) -> Schema {
        schema_from_arrow(&self.schema)
    }

    fn tablets(&self) -> usize {
        self.batches.map_or(1, |batches| batches.min(TABLETS))
    }

    fn read(&self, tablet: usize, columns: Vec<usize>) -> Result<Box<dyn RecordBatchReader + Send>> {
        let (file, schema) = (File::open(&self.path)?, Arc::new(self.schema.project(&columns)?));
        let Some(batches) = self.batches else {
            return Ok(Box::new(RecordBatchIterator::new(
                StreamReader::try_new_buffered(file, Some(columns))?,
                schema,
            )));
        };
        let [start, end] = [tablet, tablet + 1].map(|tablet| batches * tablet / self.tablets());
        let mut reader = FileReader::try_new_buffered(file, Some(columns))?;
        reader.set_index(start)?;
        Ok(Box::new(RecordBatchIterator::new(reader.take(end - start), schema)))
    }
}
