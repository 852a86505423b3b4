//! Types, records and queries as plain trees. Nothing here comes from the product.

mod expr;
mod path;
mod query;
mod sql;
mod types;
mod value;

pub use expr::{Aggregate, Expr, Function, Kind, Lookup, Reduction};
pub use path::{Path, Step};
pub use query::{File, Join, JoinKind, Output, Query, Select, SortKey, Source, Table};
pub use types::{Field, ListStyle, Type};
pub use value::Value;

/// The name of a field.
pub type Name = std::rc::Rc<str>;
