//! Types, scopes, the function table and the type checker of striate.

mod schema;
mod types;
mod value;

pub use schema::{Field, FieldId, FieldTree, Kind, Schema, Scope};
pub use types::{Lane, TimeUnit, Type};
pub use value::Value;
