//! Reading Parquet to Arrow: beside the `parquet` crate's reader, under a filter, and from a wide file.
//!
//! `cargo bench -p striate-benches --bench scan -- FOLDER [arrow] [filter] [wide]`, where `FOLDER` has the race's
//! tables. Each time is the best of several, and the rivals take turns.

use std::{
    env,
    error::Error,
    fs::File,
    hint::black_box,
    io,
    ops::Range,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Instant,
};

use arrow_array::{
    ArrayRef, BooleanArray, Int64Array, ListArray, RecordBatch, RecordBatchReader, StringArray, cast::AsArray,
    types::Int64Type,
};
use arrow_select::filter::filter_record_batch;
use bytes::Bytes;
use parquet::{
    arrow::{ArrowWriter, arrow_reader::ParquetRecordBatchReaderBuilder},
    basic::Compression,
    file::properties::WriterProperties,
};
use rand::prelude::*;
use striate_expr::Expr;
use striate_scan::{ParquetFile, ReaderBuilder, Source};
use tempfile::NamedTempFile;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let (folder, parts) = args.split_first().ok_or("name the folder that has the race's tables")?;
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|wanted| wanted == part);
    if is_wanted("arrow") {
        beside_arrow_rs(Path::new(folder))?;
    }
    if is_wanted("filter") {
        filtered()?;
    }
    if is_wanted("wide") {
        wide()?;
    }
    Ok(())
}

/// The best milliseconds of two ways to read the same number of records.
fn duel(runs: usize, rivals: [&dyn Fn() -> Result<usize>; 2]) -> Result<[f64; 2]> {
    let (mut best, mut records) = ([f64::INFINITY; 2], [0; 2]);
    for turn in (0..2 * runs).map(|run| run % 2) {
        let start = Instant::now();
        records[turn] = rivals[turn]()?;
        best[turn] = best[turn].min(start.elapsed().as_secs_f64() * 1e3);
    }
    assert_eq!(records[0], records[1]);
    Ok(best)
}

fn drain(reader: impl RecordBatchReader) -> Result<usize> {
    reader.map(|batch| Ok(black_box(batch?).num_rows())).sum()
}

fn beside_arrow_rs(folder: &Path) -> Result<()> {
    println!("{:<10} {:>11} {:>11} {:>8}", "table", "striate ms", "arrow-rs ms", "speed-up");
    let mut product = 1.0;
    for table in ["orders", "deep", "documents"] {
        let open = || File::open(folder.join(table).with_extension("parquet"));
        let ours = || drain(ReaderBuilder::new(open()?)?.build()?);
        let theirs = || drain(ParquetRecordBatchReaderBuilder::try_new(open()?)?.with_batch_size(8192).build()?);
        let [ours, theirs] = duel(5, [&ours, &theirs])?;
        println!("{table:<10} {ours:>11.1} {theirs:>11.1} {:>7.2}x", theirs / ours);
        product *= theirs / ours;
    }
    println!("geometric mean {:.2}x\n", f64::cbrt(product));
    Ok(())
}

/// Writes a file with the `parquet` crate's defaults, which include a page index, and Snappy.
fn write(columns: impl IntoIterator<Item = (String, ArrayRef)>) -> Result<NamedTempFile> {
    let (batch, file) = (RecordBatch::try_from_iter(columns)?, NamedTempFile::new()?);
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(file.reopen()?, batch.schema(), Some(properties))?;
    writer.write(&batch)?;
    writer.close()?;
    Ok(file)
}

fn integers(values: impl Iterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

/// A file that counts the bytes read from it.
struct Counted(File, Arc<AtomicU64>);

impl Source for Counted {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.1.fetch_add(range.end - range.start, Relaxed);
        self.0.read_range(range)
    }
}

fn filtered() -> Result<()> {
    const RECORDS: i64 = 5_000_000;
    let mut rng = StdRng::seed_from_u64(1);
    let shuffled = integers((0..RECORDS).map(|_| rng.random_range(0..RECORDS)));
    let countries = StringArray::from_iter_values((0..RECORDS).map(|_| format!("country{}", rng.random_range(0..200))));
    let amounts = (0..RECORDS)
        .map(|_| Some((0..rng.random_range(0..8)).map(|_| Some(rng.random_range(0..10_000))).collect::<Vec<_>>()));
    let amounts = ListArray::from_iter_primitive::<Int64Type, _, _>(amounts);
    let columns = [integers(0..RECORDS), shuffled, Arc::new(countries), Arc::new(amounts)];
    let file = write(["sorted", "shuffled", "country", "amounts"].map(String::from).into_iter().zip(columns))?;
    let footer = ParquetFile::open(file.as_file())?;
    let stored: i64 = footer.metadata().row_groups().iter().map(|group| group.compressed_size()).sum();

    println!(
        "{:<9} {:>7} {:>10} {:>11} {:>15} {:>6}",
        "key", "kept", "bytes read", "filtered ms", "then filter ms", "ratio"
    );
    for key in ["sorted", "shuffled"] {
        for percent in [0.01, 0.1, 1.0, 10.0, 50.0, 90.0, 99.0, 100.0] {
            let len = (RECORDS as f64 * percent / 100.0) as i64;
            let kept = (RECORDS - len) / 2..(RECORDS + len) / 2;
            let condition = Expr::path(footer.schema(), key)?.between(kept.start.into(), (kept.end - 1).into())?;
            let bytes = Arc::new(AtomicU64::new(0));
            let during = || {
                bytes.store(0, Relaxed);
                drain(ReaderBuilder::new(Counted(file.reopen()?, bytes.clone()))?.filter(condition.clone()).build()?)
            };
            let filter = |batch: RecordBatch| {
                let mask = BooleanArray::from_unary(batch[key].as_primitive::<Int64Type>(), |key| kept.contains(&key));
                Ok(black_box(filter_record_batch(&batch, &mask)?).num_rows())
            };
            let after = || ReaderBuilder::new(file.reopen()?)?.build()?.map(|batch| filter(batch?)).sum();
            let [during, after] = duel(7, [&during, &after])?;
            let read = 100.0 * bytes.load(Relaxed) as f64 / stored as f64;
            println!("{key:<9} {percent:>6}% {read:>9.2}% {during:>11.1} {after:>15.1} {:>6.2}", during / after);
        }
    }
    println!();
    Ok(())
}

fn wide() -> Result<()> {
    const RECORDS: i64 = 1_000_000;
    let mut rng = StdRng::seed_from_u64(1);
    let values = integers((0..RECORDS).map(|_| rng.random_range(0..1000)));
    let column = |number| (format!("c{number}"), values.clone());
    let (wide, alone) = (write((1..=400).map(column))?, write([column(399)])?);
    let reader = |file: &NamedTempFile| -> Result<_> {
        let (footer, file) = (ParquetFile::open(file.as_file())?, file.reopen()?);
        Ok(move || {
            drain(ReaderBuilder::with_footer(file.try_clone()?, footer.clone()).select_paths(["c399"])?.build()?)
        })
    };
    let [among, alone] = duel(50, [&reader(&wide)?, &reader(&alone)?])?;
    println!("one column of 400: {among:.2} ms, alone: {alone:.2} ms, ratio {:.2}", among / alone);
    let start = Instant::now();
    black_box(ParquetFile::open(wide.as_file())?);
    println!("the footer of 400 columns: {:.2} ms", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
