//! Whole queries, over Parquet files that the tests write.

mod damage;
mod differential;
mod errors;
mod explain;
mod key_value;
mod large;
mod limits;
mod sql;

use std::{
    env,
    io::{self, Write},
    ops::Range,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use regex::Regex;
use striate::Options;
use striate_tests::{arrow, model::Value};

/// The product's answer to `sql`.
fn answer(sql: &str, options: &Options) -> striate::Result<Vec<Value>> {
    let batches = striate::query(sql, options)?.collect::<striate::Result<Vec<_>>>()?;
    Ok(batches.iter().flat_map(arrow::records).collect())
}

/// Does `work`, and prints `what` if that takes so long that it may never end.
fn watched<T>(what: &str, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            if ended.recv_timeout(Duration::from_secs(10)) == Err(RecvTimeoutError::Timeout) {
                #[expect(clippy::explicit_write, reason = "the harness holds back `eprintln` until the test ends")]
                writeln!(io::stderr(), "still running: {what}").unwrap();
            }
        });
        work()
    })
}

/// `sql`, with each `$name` replaced by that table in `samples/`.
fn with_samples(sql: &str) -> String {
    Regex::new(r"\$(\w+)").unwrap().replace_all(sql, "'../samples/$1.parquet'").into()
}

/// The seeds of a random test: from `STRIATE_SEED` on, and enough for `STRIATE_CASES` cases, or else `cases`.
fn seeds(cases: u64, cases_per_seed: u64) -> Range<u64> {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect("a number"));
    let first = setting("STRIATE_SEED", 0);
    first..first + setting("STRIATE_CASES", cases).div_ceil(cases_per_seed)
}
