//! Noticing that a local file has changed. Its new pages under its old footer could give a wrong answer.

use std::{
    fs::{self, File, Metadata},
    io,
    ops::Range,
    path::{self, Path},
};

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use bytes::Bytes;
use striate_expr::Schema;
use striate_scan::{Result, Source};

use super::{Object, arrow_file::ArrowFile};

/// The file at `path` as it is now, by a name that holds in any working folder.
pub(super) fn current(path: &Path) -> io::Result<Object> {
    let found = fs::metadata(path)?;
    Ok(Object { url: path::absolute(path)?.display().to_string(), size: found.len(), version: version(&found) })
}

/// Fails unless the file is still the same.
pub(super) fn check(object: &Object) -> io::Result<()> {
    same(object, &fs::metadata(&object.url)?)
}

fn same(object: &Object, found: &Metadata) -> io::Result<()> {
    if found.len() == object.size && version(found) == object.version { Ok(()) } else { Err(changed()) }
}

/// A copy can keep its time of modification, but nothing can keep the time of the last change of status.
#[cfg(unix)]
fn version(found: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{}.{:09}", found.ctime(), found.ctime_nsec())
}

#[cfg(not(unix))]
fn version(found: &Metadata) -> String {
    format!("{:?}", found.modified().ok())
}

fn changed() -> io::Error {
    io::Error::other("the file has changed since its table was opened")
}

/// An open file whose reads fail once it has been written to. It may be renamed, replaced or deleted.
pub(super) struct Unchanged {
    file: File,
    at_first: Metadata,
}

impl Unchanged {
    pub fn open(path: &Path, object: &Object) -> io::Result<Self> {
        let file = File::open(path)?;
        let at_first = file.metadata()?;
        same(object, &at_first).map(|()| Self { file, at_first })
    }
}

impl Source for Unchanged {
    fn size(&self) -> io::Result<u64> {
        Ok(self.at_first.len())
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        let (bytes, now) = (self.file.read_range(range), self.file.metadata()?);
        let is_same = now.len() == self.at_first.len() && now.modified().ok() == self.at_first.modified().ok();
        if is_same { bytes } else { Err(changed()) }
    }
}

/// A file that is read by its path, and must be the same after each batch and at the end.
pub(super) struct Pinned(pub Box<dyn ArrowFile>, pub Object);

impl ArrowFile for Pinned {
    fn schema(&self) -> Schema {
        self.0.schema()
    }

    fn tablets(&self) -> usize {
        self.0.tablets()
    }

    fn read(&self, tablet: usize, columns: Vec<usize>) -> Result<Box<dyn RecordBatchReader + Send>> {
        let (mut batches, object) = (check(&self.1).map(|()| self.0.read(tablet, columns))??, self.1.clone());
        let schema = batches.schema();
        let checked = std::iter::from_fn(move || {
            let batch = batches.next();
            check(&object).map_or_else(|error| Some(Err(error.into())), |()| batch)
        });
        Ok(Box::new(RecordBatchIterator::new(checked, schema)))
    }
}
