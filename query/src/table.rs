//! The tables that a caller brings.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::SchemaRef;
use striate_expr::Schema;
use striate_scan::{ParquetFile, Source};

use crate::{Result, Store, source};

/// Records in files or in memory, divided into tablets. Clones share it.
#[derive(Clone)]
pub struct Table(pub(crate) Arc<source::Table>);

impl Table {
    /// What `FROM 'path'` reads: a file, a folder or a glob.
    pub fn open(path: &str) -> Result<Self> {
        Ok(Self(Arc::new(source::Table::open(path)?)))
    }

    /// As [`open`](Self::open), but a URL such as `s3://bucket/orders/` names Parquet files in `store`.
    pub fn open_in(path: &str, store: &Arc<dyn Store>) -> Result<Self> {
        Ok(Self(Arc::new(source::Table::open_in(path, store)?)))
    }

    /// Names the version of each of its files, and its tablets. A table in memory has none.
    pub fn manifest(&self) -> Result<String> {
        Ok(self.0.manifest()?)
    }

    /// The table whose [`manifest`](Self::manifest) this is, in any process that can reach its files.
    ///
    /// It opens one file of each schema now, and the others as they are read. A file that has changed is an error.
    pub fn from_manifest(manifest: &str, store: Option<&Arc<dyn Store>>) -> Result<Self> {
        Ok(Self(Arc::new(source::Table::from_manifest(manifest, store)?)))
    }

    /// A Parquet file that is read by blocking calls, such as [`Bytes`](bytes::Bytes). Errors give its `name`.
    pub fn from_source(name: &str, bytes: impl Source + 'static) -> Result<Self> {
        Ok(Self(Arc::new(source::Table::from_source(name, Arc::new(bytes))?)))
    }

    /// Parquet files, each with a name, whose pages the caller fetches for a [`Pipeline`](crate::Pipeline).
    pub fn from_footers(files: impl IntoIterator<Item = (String, ParquetFile)>) -> Result<Self> {
        Ok(Self(Arc::new(source::Table::from_footers(files)?)))
    }

    /// Arrow batches in memory, which are not copied.
    pub fn from_batches(schema: SchemaRef, batches: impl IntoIterator<Item = RecordBatch>) -> Self {
        Self(Arc::new(source::Table::from_batches(schema, batches)))
    }

    /// Arrow batches that are read as they are needed, once, on one thread.
    pub fn from_stream(batches: impl RecordBatchReader + Send + 'static) -> Self {
        Self(Arc::new(source::Table::from_stream(Box::new(batches))))
    }

    /// Its fields.
    pub fn schema(&self) -> &Arc<Schema> {
        self.0.schema()
    }

    /// For each tablet, the place of its row group in its file. A long row group may be several tablets.
    pub fn row_groups(&self) -> impl Iterator<Item = usize> {
        (0..self.0.tablets()).map(|tablet| self.0.row_group(tablet))
    }
}
