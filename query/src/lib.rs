//! Dremel's SQL over nested records, on a SIMD kernel.
//!
//! ```
//! use striate::{Options, output::{self, Format}};
//!
//! let rows = striate::query("SELECT 6 * 7 AS answer", &Options::default())?;
//! let mut text = Vec::new();
//! output::write(rows, Format::Jsonl, &mut text)?;
//! assert_eq!(text, b"{\"answer\":42}\n");
//! # Ok::<(), striate::Error>(())
//! ```
//!
//! To embed it, name tables in a [`Catalog`], make a [`Plan`] from SQL or with a [`Builder`], and run a [`Query`] of
//! it. A host with its own threads, I/O or machines takes the query's [`Spread`] instead.

mod builder;
mod catalog;
mod describe;
mod error;
mod extend;
mod ipc;
mod key_value;
mod memory;
mod options;
pub mod output;
// Some of what can be planned has a spelling only in SQL.
#[cfg_attr(not(feature = "sql"), allow(dead_code, unused_imports))]
mod plan;
mod prepared;
mod printable;
mod rows;
mod run;
mod source;
mod spill;
mod spread;
#[cfg(feature = "sql")]
mod sql;
mod table;

pub use builder::Builder;
pub use catalog::Catalog;
pub use describe::describe;
pub use error::{Error, Result};
pub use extend::{Batches, Extensions, TableFunction};
pub use key_value::KeyValueSource;
pub use memory::{MemoryLimit, MemoryPool};
pub use options::Options;
pub use plan::Shape;
pub use prepared::{Plan, Query};
pub use rows::Rows;
pub use run::Progress;
pub use source::{Object, Store};
pub use spill::{Spill, Spilled, TemporaryFiles};
pub use spread::{Event, Fetch, Partial, Pipeline, Queue, STATE_VERSION, Spread, partition_rows};
pub use striate_expr as expr;
pub use striate_kernel as kernel;
pub use striate_scan::{self as scan, Skipping};
pub use table::Table;

#[cfg(all(doctest, feature = "sql"))]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingGuide;

/// Plans a query. It runs as its rows are read.
#[cfg(feature = "sql")]
pub fn query(sql: &str, options: &Options) -> Result<Rows> {
    Catalog::new(options.clone()).prepare(sql)?.query().run()
}
