//! Types, scopes, the function table and the type checker of striate.

mod error;
mod schema;
#[cfg(feature = "sql")]
pub mod syntax;
mod types;
mod value;

pub use error::{Error, Result, Span};
pub use schema::{Field, FieldId, FieldTree, Kind, Schema, Scope};
pub use types::{Lane, TimeUnit, Type};
pub use value::Value;
