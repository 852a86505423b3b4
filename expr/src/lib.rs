//! Types, scopes, the function table and the type checker of striate.
//!
//! An [`Expr`] is built by its own constructors, or with the `sql` feature from text, by `syntax` and `Binder`.

mod aggregate;
#[cfg(feature = "sql")]
mod bind;
pub mod calendar;
mod display;
mod error;
pub mod function;
mod join;
mod lookup;
mod names;
pub mod notation;
mod schema;
#[cfg(feature = "sql")]
pub mod syntax;
mod tree;
mod types;
mod typing;
mod value;

pub use aggregate::{Aggregate, AggregateFunction};
#[cfg(feature = "sql")]
pub use bind::{Binder, Clause, Place, Subqueries};
pub use error::{Error, Result, Span};
pub use function::Function;
pub use join::JoinKind;
pub use lookup::{Lookup, Pick};
pub use names::suggest;
pub use schema::{Field, FieldId, FieldTree, Kind, Schema, Scope};
pub use tree::{Expr, Logic, Node};
pub use types::{Lane, TimeUnit, Type};
pub use value::Value;
