//! A scalar reference for the query language, and the means to test the product against it.
//!
//! [`random`] draws tables and queries as [`model`] trees, [`reference`](mod@reference) answers them with plain loops,
//! and [`compare`] checks that the product agrees.

#![expect(missing_docs, reason = "only this workspace's tests use these items, and their names say enough")]

pub mod arrow;
pub mod compare;
pub mod model;
pub mod parquet;
pub mod random;
pub mod reference;
