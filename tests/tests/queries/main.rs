//! Whole queries, over Parquet files that the tests write.

mod damage;
mod differential;
mod large;
mod sql;

use std::{env, ops::Range};

use striate::Options;
use striate_tests::{arrow, model::Value};

/// The product's answer to `sql`.
fn answer(sql: &str, options: &Options) -> striate::Result<Vec<Value>> {
    let batches = striate::query(sql, options)?.collect::<striate::Result<Vec<_>>>()?;
    Ok(batches.iter().flat_map(arrow::records).collect())
}

/// The seeds of a random test: from `STRIATE_SEED` on, and enough for `STRIATE_CASES` cases.
fn seeds(cases_per_seed: u64) -> Range<u64> {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect("a number"));
    let first = setting("STRIATE_SEED", 0);
    first..first + setting("STRIATE_CASES", 1000u64).div_ceil(cases_per_seed)
}
