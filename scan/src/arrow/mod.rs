//! Arrow arrays, out and in.

mod assemble;
mod import;
mod lanes;
mod schema;
mod tablet;
mod values;

pub use assemble::assemble;
pub(crate) use assemble::{arrow_size, assemble_as};
pub use import::import;
pub use schema::{arrow_schema, schema_from_arrow};
pub use tablet::ArrowTablet;
