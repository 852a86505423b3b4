//! Several files as one table, with their fields matched by name.

mod adapter;
mod merge;

pub use adapter::Adapter;
pub use merge::{merge_schemas, wider_type};
