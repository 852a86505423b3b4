//! Arrow arrays, out and in.

mod assemble;
mod schema;
mod values;

pub use assemble::assemble;
pub use schema::{arrow_schema, schema_from_arrow};
