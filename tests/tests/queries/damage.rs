//! A damaged file or query gives an error or some answer, and never a panic.
//!
//! Run it under `ulimit -d` to bound its memory too. If that ends the process, the damaged file is left behind.

use std::{
    fs,
    panic::{self, AssertUnwindSafe},
    path::Path,
    rc::Rc,
    sync::Arc,
};

use arrow_ipc::{
    CompressionType,
    reader::read_footer_length,
    root_as_footer,
    writer::{FileWriter, IpcWriteOptions},
};
use arrow_schema::{DataType, Field, Fields, Schema};
use regex::Regex;
use striate::{
    Options, Rows,
    output::{self, Format},
};
use striate_tests::{
    model::{File, Table},
    parquet,
    random::{Author, Dice},
};
use tempfile::NamedTempFile;

use crate::{answer, seeds, watched};

const DAMAGES_PER_FILE: u64 = 25;

/// Changes a few bytes, to values that lengths and counts are the least ready for.
fn damage(dice: &mut Dice, bytes: &mut Vec<u8>) {
    let place = dice.range(0..=bytes.len() - 1);
    let old = bytes[place];
    match dice.range(0..=9) {
        // The greatest 32-bit length, as Thrift writes it and as a page does. The first keeps what follows in step.
        0 => drop(bytes.splice(place..=place, [0xfe, 0xff, 0xff, 0xff, 0x0f])),
        1 => bytes.iter_mut().skip(place).zip(i32::MAX.to_le_bytes()).for_each(|(byte, new)| *byte = new),
        2 => bytes.iter_mut().skip(place).take(dice.range(2..=40)).for_each(|byte| *byte = old),
        _ => bytes[place] = dice.pick(&[0, 0x7f, 0xff, old ^ 1, old ^ 2, old ^ 0x80, old.wrapping_add(2)]),
    }
}

fn damaged_parquet(dice: &mut Dice, intact: &[u8]) -> Vec<u8> {
    let (rest, trailer) = intact.split_at(intact.len() - 8);
    let footer = u32::from_le_bytes(trailer[..4].try_into().unwrap());
    let (pages, footer) = rest.split_at(rest.len() - footer as usize);
    let mut parts = [pages.to_vec(), footer.to_vec()];
    for _ in 0..dice.pick(&[1, 1, 2, 8]) {
        let part = dice.pick(&[0, 0, 1]);
        damage(dice, &mut parts[part]);
    }
    // The pages keep their length and the footer declares its own, so that most damage gets past the first check.
    let [mut bytes, footer] = parts;
    bytes.truncate(pages.len());
    [&bytes, &footer, &(footer.len() as u32).to_le_bytes()[..], b"PAR1"].concat()
}

/// Counts how queries end.
#[derive(Debug, Default)]
struct Outcomes {
    answers: usize,
    errors: usize,
}

impl Outcomes {
    /// Runs `sql`, which must not panic.
    fn run(&mut self, seed: u64, sql: &str) {
        let (title, options) = (format!("STRIATE_SEED={seed}: {sql}"), Options { threads: 1, ..Options::default() });
        let run = || striate::query(sql, &options)?.try_for_each(|batch| batch.map(drop));
        match watched(&title, || panic::catch_unwind(AssertUnwindSafe(run))).expect(&title) {
            Ok(()) => self.answers += 1,
            Err(_) => self.errors += 1,
        }
    }

    /// Reads all of `file`, which once held `table`, and then some of its leaves.
    fn read(&mut self, seed: u64, dice: &mut Dice, file: &Path, table: &Table) {
        let [a, b] = [(); 2].map(|()| dice.pick(&table.ty.leaves()).named());
        let from = format!("FROM '{}'", file.display());
        let others = [
            format!("SELECT MAX({a}), COUNT({b}) {from}"),
            format!("SELECT MIN({a}) WITHIN RECORD {from} WHERE {b} IS NOT NULL"),
            format!("SELECT {a}, COUNT(*) {from} GROUP BY 1"),
        ];
        self.run(seed, &format!("SELECT * {from}"));
        self.run(seed, &dice.pick(&others));
    }

    fn report(self) {
        println!("{self:?}");
        assert!(self.answers > self.errors / 20, "too few queries get as far as running");
    }
}

#[test]
fn damaged_files_never_cause_a_panic() {
    let (file, mut outcomes) = (NamedTempFile::with_suffix(".parquet").unwrap(), Outcomes::default());
    for seed in seeds(500, DAMAGES_PER_FILE) {
        let mut dice = Dice::new(seed);
        let table = dice.table(40);
        parquet::write(file.path(), &table, dice.layout(&table)).unwrap();
        let intact = fs::read(&file).unwrap();
        for _ in 0..DAMAGES_PER_FILE {
            fs::write(&file, damaged_parquet(&mut dice, &intact)).unwrap();
            outcomes.read(seed, &mut dice, file.path(), &table);
        }
    }
    outcomes.report();
}

/// The records of `rows` in a format that a library parses for us, with the extension that names it.
fn written(dice: &mut Dice, rows: Rows) -> (&'static str, Vec<u8>) {
    let mut bytes = Vec::new();
    let (extension, format) =
        dice.pick(&[("arrow", None), ("arrows", Some(Format::Arrow)), ("jsonl", Some(Format::Jsonl))]);
    if let Some(format) = format {
        output::write(rows, format, &mut bytes).unwrap();
        return (extension, bytes);
    }
    let codec = dice.pick(&[None, Some(CompressionType::LZ4_FRAME), Some(CompressionType::ZSTD)]);
    let options = IpcWriteOptions::default().try_with_compression(codec).unwrap();
    let mut writer = FileWriter::try_new_with_options(bytes, &rows.schema(), options).unwrap();
    rows.for_each(|batch| writer.write(&batch.unwrap()).unwrap());
    (extension, writer.into_inner().unwrap())
}

#[test]
fn damaged_arrow_and_json_never_cause_a_panic() {
    let (folder, mut outcomes) = (tempfile::tempdir().unwrap(), Outcomes::default());
    for seed in seeds(500, DAMAGES_PER_FILE) {
        let (mut dice, source) = (Dice::new(seed), folder.path().join("t.parquet"));
        let table = dice.table(6);
        parquet::write(&source, &table, parquet::Layout::default()).unwrap();
        let rows = striate::query(&format!("SELECT * FROM '{}'", source.display()), &Options::default()).unwrap();
        let (extension, intact) = written(&mut dice, rows);
        let file = source.with_extension(extension);
        for _ in 0..DAMAGES_PER_FILE {
            let mut bytes = intact.clone();
            (0..dice.pick(&[1, 1, 2, 8])).for_each(|_| damage(&mut dice, &mut bytes));
            fs::write(&file, bytes).unwrap();
            outcomes.read(seed, &mut dice, &file, &table);
        }
    }
    outcomes.report();
}

#[test]
fn the_sizes_in_an_arrow_footer_must_lie_in_the_file() {
    let rows = striate::query("SELECT 1 AS x", &Options::default()).unwrap();
    let mut writer = FileWriter::try_new(Vec::new(), &rows.schema()).unwrap();
    rows.for_each(|batch| writer.write(&batch.unwrap()).unwrap());
    let intact = writer.into_inner().unwrap();
    let end = intact.len() - 10;
    let footer = &intact[end - read_footer_length(intact[end..].try_into().unwrap()).unwrap()..end];
    let block = root_as_footer(footer).unwrap().recordBatches().unwrap().get(0).0;
    let block = intact.windows(block.len()).rposition(|bytes| bytes == block).unwrap();

    let file = NamedTempFile::with_suffix(".arrow").unwrap();
    // A block is an offset, the length of its header, padding, and the length of its body.
    for (place, size) in
        [(end, i32::MAX), (block + 4, -1), (block + 8, -1), (block + 8, 0), (block + 20, -1), (block + 20, 99)]
    {
        let mut bytes = intact.clone();
        bytes[place..place + 4].copy_from_slice(&size.to_le_bytes());
        fs::write(&file, bytes).unwrap();
        let error = answer(&format!("SELECT x FROM '{}'", file.path().display()), &Options::default()).unwrap_err();
        assert!(error.to_string().contains("the Arrow file's footer is damaged"), "{error}");
    }
}

#[test]
fn a_type_that_arrow_does_not_allow_is_refused_by_name() {
    let field = |data_type| Arc::new(Field::new("x", data_type, false));
    for data_type in [
        DataType::Decimal128(39, 0),
        DataType::Decimal128(0, 0),
        DataType::Decimal128(5, 99),
        DataType::Map(field(DataType::Int32), false),
        DataType::List(field(DataType::Map(field(DataType::Struct(Fields::empty())), false))),
        DataType::FixedSizeList(field(DataType::Int32), -1),
        DataType::RunEndEncoded(field(DataType::Utf8), field(DataType::Int32)),
    ] {
        let file = NamedTempFile::with_suffix(".arrow").unwrap();
        FileWriter::try_new(&file, &Schema::new([field(data_type.clone())])).unwrap().finish().unwrap();
        let error = answer(&format!("SELECT x FROM '{}'", file.path().display()), &Options::default()).unwrap_err();
        assert!(error.to_string().contains(&data_type.to_string()), "{error}");
    }
}

/// Swaps names between the parts of valid queries, which breaks the rules of scopes and types in every way.
#[test]
fn damaged_queries_never_cause_a_panic() {
    let tokens = Regex::new(r"'[^']*'|[\w.]+|[^\w' ]+").unwrap();
    let mut outcomes = Outcomes::default();
    for seed in seeds(1000, 200) {
        let (mut dice, folder) = (Dice::new(seed), tempfile::tempdir().unwrap());
        let files = ["0.parquet", "1.parquet"].map(|name| {
            let (table, path) = (dice.table(5), folder.path().join(name));
            parquet::write(&path, &table, parquet::Layout::default()).unwrap();
            Rc::new(File { path, table })
        });
        let paths: Vec<_> = files[0].table.ty.paths().iter().map(ToString::to_string).collect();
        for _ in 0..20 {
            let valid = Author::new(&mut dice, files.clone()).query().to_string();
            let valid: Vec<_> = tokens.find_iter(&valid).map(|token| token.as_str()).collect();
            let is_name = |token: &str| token.starts_with(char::is_lowercase) && token.ends_with(char::is_numeric);
            let names: Vec<_> = (0..valid.len()).filter(|&place| is_name(valid[place])).collect();
            for _ in 0..10 {
                let mut words = valid.clone();
                let place = dice.any(&names).copied().filter(|_| dice.percent(85));
                let place = place.unwrap_or_else(|| dice.range(0..=words.len() - 1));
                words[place] = match dice.range(0..=5) {
                    0..=2 => dice.any(&paths).unwrap(),
                    3 => dice.any(&names).map_or("", |&name| valid[name]),
                    4 => dice.pick(&["NULL", "1", "*", "COUNT(*)", "''", "TRUE", ""]),
                    _ => dice.pick(&valid),
                };
                outcomes.run(seed, &words.join(" "));
            }
        }
    }
    outcomes.report();
}
