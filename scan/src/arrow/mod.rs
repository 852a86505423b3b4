//! Arrow arrays, out and in.

mod assemble;
mod buffers;
mod import;
mod lanes;
mod schema;
mod tablet;
mod texts;
mod values;

pub(crate) use assemble::arrow_size;
pub use assemble::{assemble, assemble_as};
pub use import::import;
pub use schema::{arrow_schema, arrow_schema_in, schema_from_arrow};
pub use tablet::ArrowTablet;
