//! Reading: Parquet of every shape, Arrow of every layout, skipping, and the other inputs of FROM.

mod arrow;
mod by_hand;
mod damage;
mod pages;
mod random;
mod reader;
mod schemas;
mod skipping;
mod sources;
mod texts;

use std::{
    fs,
    panic::{self, AssertUnwindSafe},
    path::Path,
};

use arrow_array::RecordBatch;
use bytes::Bytes;
use parquet::{arrow::ArrowWriter, file::properties::WriterProperties};
use striate::{Options, output::Format};
use striate_scan::ReaderBuilder;
use striate_tests::{
    arrow::records,
    model::{Table, Value},
    random::Dice,
};

/// Runs `test` with each seed, and says which if it fails.
fn with_seeds(seeds: u64, test: impl Fn(&mut Dice)) {
    for seed in 0..seeds {
        assert!(panic::catch_unwind(AssertUnwindSafe(|| test(&mut Dice::new(seed)))).is_ok(), "with seed {seed}");
    }
}

/// A random table, and a file that holds it.
fn random_file(dice: &mut Dice, records: usize) -> (Table, Bytes) {
    let (table, file) = (dice.table(records), tempfile::NamedTempFile::new().unwrap());
    striate_tests::parquet::write(file.path(), &table, dice.layout(&table)).unwrap();
    (table, fs::read(file).unwrap().into())
}

fn file_of(batch: &RecordBatch, properties: WriterProperties) -> Bytes {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap().into()
}

/// The records that a reader gives, or its error.
fn read(builder: ReaderBuilder) -> Result<Vec<Value>, String> {
    let batches: Result<Vec<_>, _> = builder.build().map_err(|error| error.to_string())?.collect();
    Ok(batches.map_err(|error| error.to_string())?.iter().flat_map(records).collect())
}

/// All the records of a file, spelt out, or else the error.
fn spelt(file: Bytes) -> String {
    let records = ReaderBuilder::new(file).map_err(|error| error.to_string()).and_then(read);
    records.map_or_else(|error| error, |records| format!("{records:?}"))
}

/// The JSON Lines that a query gives, or its error. In both, `@` stands for `folder`.
fn answer(sql: &str, folder: &Path) -> String {
    let (folder, mut text) = (folder.to_str().unwrap(), Vec::new());
    let rows = striate::query(&sql.replace('@', folder), &Options::default());
    match rows.and_then(|rows| striate::output::write(rows, Format::Jsonl, &mut text)) {
        Ok(()) => String::from_utf8(text).unwrap().trim_end().into(),
        Err(error) => error.to_string().replace(folder, "@"),
    }
}

#[track_caller]
fn assert_mentions(message: &str, cause: &str) {
    assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
}
