//! Parquet bytes and Arrow arrays in, kernel vectors and Arrow arrays out.
//!
//! A table is read as [`Tablet`]s, which do no I/O: they name the bytes that they need. A [`Source`] serves them for
//! callers that may block.

mod arrow;
mod encoding;
mod error;
mod file;
mod numbers;
mod page;
mod projection;
mod reader;
mod row_group;
mod skip;
mod source;
mod stripe;
mod tablet;
mod union;

pub use arrow::{ArrowTablet, arrow_schema, arrow_schema_in, assemble, assemble_as, import, schema_from_arrow};
pub use error::{Error, Result};
pub use file::ParquetFile;
pub use projection::Projection;
pub use reader::{Reader, ReaderBuilder};
pub use row_group::RowGroup;
pub use skip::{Sieve, Skipping, Summary};
pub use source::Source;
pub use stripe::Stripe;
pub use tablet::{BATCH_SLOTS, MaxLevels, Request, Stop, Tablet, Tally, Want};
pub use union::{Adapter, merge_schemas, wider_type};
