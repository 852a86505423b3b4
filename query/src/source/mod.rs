//! What `FROM 'path'` reads.

use std::{fs::File, sync::Arc};

use striate_expr::Schema;
use striate_scan::{Error, ParquetFile, Request, Result, Source, Tablet};

/// A Parquet file.
pub struct Table {
    footer: ParquetFile,
    file: Arc<File>,
}

impl Table {
    pub fn open(path: &str) -> Result<Self> {
        let file = Arc::new(File::open(path).map_err(|error| Error::from(error).at(path))?);
        Ok(Self { footer: ParquetFile::open(&*file).map_err(|error| error.at(path))?, file })
    }

    pub fn schema(&self) -> &Arc<Schema> {
        self.footer.schema()
    }

    pub fn tablets(&self) -> usize {
        self.footer.tablets()
    }

    pub fn tablet(&self, index: usize, request: &Request) -> Result<(Box<dyn Tablet>, Arc<dyn Source>)> {
        Ok((Box::new(self.footer.tablet(index, request)?), self.file.clone()))
    }
}
