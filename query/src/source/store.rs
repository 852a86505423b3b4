//! Parquet files in an object store.

use std::{io, ops::Range, sync::Arc};

use bytes::Bytes;
use striate_scan::{ParquetFile, Result, Source, Tablet};

/// Most footers lie within this many bytes of the end, and so take one request.
const TAIL: u64 = 64 << 10;

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// Such as `s3://bucket/key`, with nothing escaped.
    pub url: String,
    /// In bytes.
    pub size: u64,
    /// Any text that changes when the bytes do, such as an ETag.
    pub version: String,
}

/// Blocking access to the files that URLs name. Its errors are shown to users, so they must hold no credentials.
pub trait Store: Send + Sync {
    /// The file at `url`, if there is one.
    fn find(&self, url: &str) -> io::Result<Option<Object>>;

    /// Every file at any depth beneath `folder`, which ends in a slash.
    fn list(&self, folder: &str) -> io::Result<Vec<Object>>;

    /// Exactly the bytes of each range, best fetched side by side. It must fail if the file has another version by now.
    fn read(&self, object: &Object, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>>;
}

/// Whether `path` starts with a scheme.
pub fn is_url(path: &str) -> bool {
    path.split_once("://").is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// A file in a store, with some of its bytes at hand.
pub(super) struct Stored {
    store: Arc<dyn Store>,
    object: Object,
    /// By offset.
    held: Vec<(u64, Bytes)>,
}

impl Stored {
    pub fn new(store: &Arc<dyn Store>, object: &Object) -> Self {
        Self { store: store.clone(), object: object.clone(), held: Vec::new() }
    }

    pub fn footer(&self) -> Result<ParquetFile> {
        let tail = self.object.size.saturating_sub(TAIL)..self.object.size;
        ParquetFile::open(&self.holding(vec![tail])?)
    }

    /// Fetches at once all the pages that `tablet` expects to read, since a request takes long to start.
    pub fn ready_for(&self, tablet: &mut dyn Tablet) -> Result<Self> {
        self.holding((self as &dyn Source).serve(tablet, |tablet| tablet.ranges())?)
    }

    fn holding(&self, mut ranges: Vec<Range<u64>>) -> Result<Self> {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        let held = ranges.iter().map(|range| range.start).zip(self.fetch(&ranges)?).collect();
        Ok(Self { held, ..Self::new(&self.store, &self.object) })
    }

    fn fetch(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
        let pieces = self.store.read(&self.object, ranges)?;
        if !pieces.iter().map(|piece| piece.len() as u64).eq(ranges.iter().map(|range| range.end - range.start)) {
            return Err(io::Error::other("the store gave other bytes than were asked for"));
        }
        Ok(pieces)
    }
}

impl Source for Stored {
    fn size(&self) -> io::Result<u64> {
        Ok(self.object.size)
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        match self.held[..self.held.partition_point(|&(offset, _)| offset <= range.start)].last() {
            Some((offset, bytes)) if range.end - offset <= bytes.len() as u64 => {
                bytes.read_range(range.start - offset..range.end - offset)
            }
            _ => Ok(self.fetch(&[range])?.remove(0)),
        }
    }
}
