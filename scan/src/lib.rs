//! Parquet bytes and Arrow arrays in, kernel vectors and Arrow arrays out.
//!
//! A table is read as [`Tablet`]s, which do no I/O: they name the bytes that they need. A [`Source`] serves them for
//! callers that may block.

mod arrow;
mod encoding;
mod error;
mod file;
mod page;
mod projection;
mod row_group;
mod source;
mod tablet;

pub use arrow::{arrow_schema, assemble, schema_from_arrow};
pub use error::{Error, Result};
pub use file::ParquetFile;
pub use projection::Projection;
pub use row_group::RowGroup;
pub use source::Source;
pub use tablet::{BATCH_SLOTS, MaxLevels, Request, Stop, Tablet, Want};
