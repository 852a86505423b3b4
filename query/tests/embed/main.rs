//! The surface that an engine builds on.

mod data;
mod memory;
mod pipelines;
mod plans;
mod processes;
mod states;

use arrow_json::{WriterBuilder, writer::JsonArray};
use serde_json::Value;
use striate::{Catalog, Options, Query, Result, Table};

/// `sql` over a table called `t`.
fn query(sql: &str, table: &Table, options: Options) -> Query {
    Catalog::new(options).table("t", table).prepare(sql).unwrap_or_else(|error| panic!("{sql}: {error}")).query()
}

fn one_thread() -> Options {
    Options { threads: 1, ..Options::default() }
}

/// A JSON object for each row.
fn records(batches: impl IntoIterator<Item = Result<arrow_array::RecordBatch>>) -> Vec<Value> {
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    batches.into_iter().for_each(|batch| writer.write(&batch.unwrap()).unwrap());
    writer.finish().unwrap();
    serde_json::from_slice(&writer.into_inner()).unwrap()
}

fn answer(query: &Query) -> Vec<Value> {
    records(query.run().unwrap())
}

fn message<T>(result: Result<T>) -> String {
    result.err().expect("it should fail").to_string()
}

/// Fails unless the rows are equal, but for fields named `float_...`, which may differ by one part in 10^9.
#[track_caller]
fn assert_close(got: &[Value], want: &[Value], case: &str) {
    assert_eq!(got.len(), want.len(), "{case}");
    for (got, want) in got.iter().zip(want) {
        for (name, wanted) in want.as_object().unwrap() {
            let is_close = match (got[name].as_f64(), wanted.as_f64()) {
                (Some(a), Some(b)) if name.starts_with("float_") => (a - b).abs() <= 1e-9 * b.abs(),
                _ => got[name] == *wanted,
            };
            assert!(is_close, "{case}: {name} is {}, not {wanted}", got[name]);
        }
    }
}
