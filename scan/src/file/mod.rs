//! A Parquet file's footer.

mod depth;
mod schema;
mod types;

use std::{ops::Range, sync::Arc};

use bytes::Bytes;
use parquet::basic::ColumnOrder;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use striate_expr::{FieldId, Kind, Schema};

use self::schema::Origin;
use crate::{
    Error, Request, Result, RowGroup, Source, Stop,
    encoding::{Cursor, Format},
    error::corrupt,
    page::{Window, thrift},
};

/// The bytes after the metadata: its length, and the magic number.
const TRAILER: u64 = 8;

/// Parsing takes many times the memory of the footer itself.
const MAX_FOOTER: u32 = 256 << 20;

/// What the footer of a Parquet file says. Clones share it.
#[derive(Clone)]
pub struct ParquetFile(Arc<Footer>);

struct Footer {
    schema: Arc<Schema>,
    /// By field.
    origins: Vec<Origin>,
    metadata: Arc<ParquetMetaData>,
    encoded: Window,
}

impl ParquetFile {
    /// Reads the footer of `source`.
    pub fn open(source: &dyn Source) -> Result<Self> {
        let (len, mut tail) = (source.size()?, Bytes::new());
        loop {
            match Self::from_tail(len, tail) {
                Ok(file) => return Ok(file),
                Err(Stop::Needs(range)) => tail = source.read_range(range)?,
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
    }

    /// Reads the footer from `tail`, the last bytes of a file of `len` bytes, or names the longer tail that it needs.
    pub fn from_tail(len: u64, tail: Bytes) -> Result<Self, Stop> {
        let tail = Window { offset: len.saturating_sub(tail.len() as u64), bytes: tail };
        let not_parquet = || Error::Invalid("not a Parquet file, or a truncated one: it does not end in PAR1".into());
        let end = len.checked_sub(TRAILER).ok_or_else(not_parquet)?;
        let size = match *tail.get(end..len)? {
            [a, b, c, d, b'P', b'A', b'R', b'1'] => u32::from_le_bytes([a, b, c, d]),
            [.., b'P', b'A', b'R', b'E'] => return Err(encrypted().into()),
            _ => return Err(not_parquet().into()),
        };
        let offset = end.checked_sub(size.into()).ok_or_else(|| corrupt("the footer is longer than the file"))?;
        if size > MAX_FOOTER {
            return Err(Error::Unsupported(format!("a footer of over {} MiB", MAX_FOOTER >> 20)).into());
        }
        let bytes = tail.get(offset..len)?.slice(..size as usize);
        depth::check(&bytes)?;

        let metadata = ParquetMetaDataReader::decode_metadata(&bytes)
            .map_err(|error| corrupt(format!("the footer cannot be read ({error})")))?;
        Ok(Self::new(Arc::new(metadata), Window { offset, bytes })?)
    }

    /// The footer of a file of `len` bytes, which the caller has parsed already.
    pub fn from_metadata(len: u64, metadata: Arc<ParquetMetaData>) -> Result<Self> {
        Self::new(metadata, Window { offset: len.saturating_sub(TRAILER), bytes: Bytes::new() })
    }

    fn new(metadata: Arc<ParquetMetaData>, encoded: Window) -> Result<Self> {
        let root = metadata.file_metadata().schema();
        if !root.is_group() || metadata.row_groups().iter().any(|group| group.num_rows() < 0) {
            return Err(corrupt("the footer describes no valid table"));
        }
        let (schema, origins) = schema::convert(root);
        Ok(Self(Arc::new(Footer { schema: Arc::new(schema), origins, metadata, encoded })))
    }

    /// The fields.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.0.schema
    }

    /// The field to which the writer gave this Parquet field id.
    pub fn field_with_id(&self, id: i32) -> Option<FieldId> {
        self.0.origins.iter().position(|origin| origin.id == Some(id)).map(FieldId)
    }

    /// The number of row groups.
    pub fn tablets(&self) -> usize {
        self.0.metadata.num_row_groups()
    }

    /// The number of records in a row group.
    pub fn records(&self, index: usize) -> u64 {
        self.0.metadata.row_group(index).num_rows() as u64
    }

    /// Starts to read a row group.
    pub fn tablet(&self, index: usize, request: &Request) -> Result<RowGroup> {
        RowGroup::new(self.clone(), index, request)
    }

    /// The footer, as the `parquet` crate parsed it.
    pub fn metadata(&self) -> &ParquetMetaData {
        &self.0.metadata
    }

    pub(crate) fn chunk(&self, index: usize, leaf: FieldId) -> &ColumnChunkMetaData {
        self.0.metadata.row_group(index).column(self.0.origins[leaf.0].column)
    }

    pub(crate) fn format(&self, index: usize, leaf: FieldId) -> Result<Format> {
        match &self.schema()[leaf].kind {
            &Kind::Leaf(ty) => Ok(Format::new(ty, self.chunk(index, leaf))),
            Kind::Unsupported(what) => Err(Error::Unsupported(what.clone())),
            _ => panic!("{} is not a leaf", self.schema().path(leaf)),
        }
    }

    /// The order in which the writer compared a leaf's values.
    pub(crate) fn order(&self, leaf: FieldId) -> ColumnOrder {
        let orders = self.0.metadata.file_metadata().column_orders();
        orders.and_then(|orders| orders.get(self.0.origins[leaf.0].column)).copied().unwrap_or(ColumnOrder::UNDEFINED)
    }

    /// The place of a column chunk's pages.
    pub(crate) fn pages(&self, index: usize, leaf: FieldId) -> Result<Range<u64>> {
        let chunk = self.chunk(index, leaf);
        if let Some(path) = chunk.file_path().filter(|path| !path.is_empty()) {
            return Err(Error::Unsupported(format!("data kept in another file ({path})")));
        }
        // Some writers give an offset of zero for a kind of page that the chunk does not have.
        let offsets = [chunk.dictionary_page_offset(), Some(chunk.data_page_offset())];
        let start = offsets.into_iter().flatten().filter(|&offset| offset > 0).min().unwrap_or(0);
        self.locate(start, chunk.compressed_size()).ok_or_else(|| corrupt("a column chunk lies outside the file"))
    }

    /// The place of `len` bytes at `offset`, if they lie before the footer.
    pub(crate) fn locate(&self, offset: i64, len: i64) -> Option<Range<u64>> {
        let (start, len) = (u64::try_from(offset).ok()?, u64::try_from(len).ok()?);
        Some(start..start + len).filter(|range| range.end <= self.0.encoded.offset)
    }

    /// Says which leaf failed. A readable footer can describe encrypted pages, which look corrupt.
    pub(crate) fn blame_error(&self, leaf: FieldId, error: Error) -> Error {
        if self.names_a_cipher() { encrypted() } else { error }.at(format!("column {}", self.schema().path(leaf)))
    }

    /// Says which leaf failed, if one did.
    pub(crate) fn blame(&self, leaf: FieldId, stop: Stop) -> Stop {
        if let Stop::Failed(error) = stop { self.blame_error(leaf, error).into() } else { stop }
    }

    fn names_a_cipher(&self) -> bool {
        const ENCRYPTION_ALGORITHM: i64 = 8;
        let mut found = false;
        thrift::fields(&mut Cursor(&self.0.encoded.bytes), |input, id, wire| {
            found |= id == ENCRYPTION_ALGORITHM;
            thrift::skip(input, wire)
        });
        found
    }
}

fn encrypted() -> Error {
    Error::Unsupported("encrypted Parquet".into())
}
