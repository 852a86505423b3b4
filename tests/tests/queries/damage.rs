//! A damaged file or query gives an error or some answer, and never a panic.
//!
//! Run it under `ulimit -d` to bound its memory too. If that ends the process, the damaged file is left behind.

use std::{
    fs,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
};

use regex::Regex;
use striate::Options;
use striate_tests::{
    model::File,
    parquet,
    random::{Author, Dice},
};

use crate::{seeds, watched};

const DAMAGES_PER_FILE: u64 = 25;

/// Changes a few bytes, to values that lengths and counts are the least ready for.
fn damaged(dice: &mut Dice, intact: &[u8]) -> Vec<u8> {
    let (rest, trailer) = intact.split_at(intact.len() - 8);
    let footer = u32::from_le_bytes(trailer[..4].try_into().unwrap());
    let (pages, footer) = rest.split_at(rest.len() - footer as usize);
    let mut parts = [pages.to_vec(), footer.to_vec()];
    for _ in 0..dice.pick(&[1, 1, 2, 8]) {
        let bytes = &mut parts[dice.pick(&[0, 0, 1])];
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
    // The pages keep their length and the footer declares its own, so that most damage gets past the first check.
    let [mut bytes, footer] = parts;
    bytes.truncate(pages.len());
    [&bytes, &footer, &(footer.len() as u32).to_le_bytes()[..], b"PAR1"].concat()
}

#[test]
fn damaged_files_never_cause_a_panic() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    let (options, mut answers, mut errors) = (Options { threads: 1, ..Options::default() }, 0, 0);
    for seed in seeds(500, DAMAGES_PER_FILE) {
        let mut dice = Dice::new(seed);
        let table = dice.table(40);
        parquet::write(file.path(), &table, dice.layout(&table)).unwrap();
        let intact = fs::read(&file).unwrap();

        for _ in 0..DAMAGES_PER_FILE {
            fs::write(&file, damaged(&mut dice, &intact)).unwrap();
            let [a, b] = [(); 2].map(|()| dice.pick(&table.ty.leaves()).named());
            let from = format!("FROM '{}'", file.path().display());
            let others = [
                format!("SELECT MAX({a}), COUNT({b}) {from}"),
                format!("SELECT MIN({a}) WITHIN RECORD {from} WHERE {b} IS NOT NULL"),
                format!("SELECT {a}, COUNT(*) {from} GROUP BY 1"),
            ];
            for sql in [format!("SELECT * {from}"), dice.pick(&others)] {
                let title = format!("STRIATE_SEED={seed}: {sql}");
                let run = || striate::query(&sql, &options)?.try_for_each(|batch| batch.map(drop));
                match watched(&title, || panic::catch_unwind(AssertUnwindSafe(run))).expect(&title) {
                    Ok(()) => answers += 1,
                    Err(_) => errors += 1,
                }
            }
        }
    }
    println!("{answers} answers and {errors} errors, from two queries of each damaged file");
}

/// Swaps names between the parts of valid queries, which breaks the rules of scopes and types in every way.
#[test]
fn damaged_queries_never_cause_a_panic() {
    let tokens = Regex::new(r"'[^']*'|[\w.]+|[^\w' ]+").unwrap();
    let (options, mut answers, mut errors) = (Options { threads: 1, ..Options::default() }, 0, 0);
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
                let sql = words.join(" ");
                let run = || striate::query(&sql, &options)?.try_for_each(|batch| batch.map(drop));
                match panic::catch_unwind(AssertUnwindSafe(run))
                    .unwrap_or_else(|_| panic!("STRIATE_SEED={seed}: {sql}"))
                {
                    Ok(()) => answers += 1,
                    Err(_) => errors += 1,
                }
            }
        }
    }
    println!("{answers} answers and {errors} errors");
    assert!(answers > errors / 20, "too few queries get as far as running");
}
