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

mod describe;
mod error;
mod extend;
mod key_value;
pub mod output;
mod plan;
mod rows;
mod run;
mod source;
mod sql;

use std::{num::NonZero, thread};

pub use describe::describe;
pub use error::{Error, Result};
pub use extend::{Batches, Extensions, TableFunction};
pub use key_value::KeyValueSource;
pub use rows::Rows;
use striate_expr::syntax::{self, Explain};
pub use striate_scan::Skipping;

/// How a query is run. No option changes its answer, but for the rounding of float sums under another batch size.
#[derive(Clone, Debug)]
pub struct Options {
    /// The most threads that scan at once. The default is one for each core.
    pub threads: usize,
    /// The most slots that a leaf has in a batch, unless one record alone has more.
    pub batch_slots: usize,
    /// Which of a Parquet file's metadata may be used to skip records that fail WHERE. The default is all.
    pub skipping: Skipping,
    /// The functions and fused kernels that the embedder adds.
    pub extensions: Extensions,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: thread::available_parallelism().map_or(1, NonZero::get),
            batch_slots: striate_scan::BATCH_SLOTS,
            skipping: Skipping::ALL,
            extensions: Extensions::default(),
        }
    }
}

/// Plans a query. It runs as its rows are read.
pub fn query(sql: &str, options: &Options) -> Result<Rows> {
    let statement = syntax::parse(sql)?;
    let relation = sql::Planner::new(sql, &options.extensions).query(&statement.query)?;
    match statement.explain {
        None => Rows::new(&relation, options),
        Some(Explain::Plan) => describe::lines("plan", run::explain(&relation, options)),
        Some(Explain::Analyze) => Err(striate_expr::Error::new("EXPLAIN ANALYZE is not supported").into()),
    }
}
