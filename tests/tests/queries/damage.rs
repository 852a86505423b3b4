//! A damaged file gives an error or some answer, and never a panic.

use std::{fs, panic};

use striate::Options;
use striate_tests::{parquet, random::Dice};

use crate::{answer, seeds};

const DAMAGES_PER_FILE: u64 = 25;

/// Changes a few bytes, to values that lengths and counts are the least ready for.
fn damaged(dice: &mut Dice, intact: &[u8]) -> Vec<u8> {
    let mut bytes = intact.to_vec();
    for _ in 0..dice.pick(&[1, 1, 2, 8]) {
        let place = dice.range(0..=bytes.len() - 1);
        let old = bytes[place];
        bytes[place] = dice.pick(&[0, 0x7f, 0xff, old ^ 1, old ^ 2, old ^ 0x80, old.wrapping_add(2)]);
    }
    bytes
}

#[test]
fn damaged_files_never_cause_a_panic() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    for seed in seeds(1000, DAMAGES_PER_FILE) {
        let mut dice = Dice::new(seed);
        let table = dice.table(40);
        parquet::write(file.path(), &table, dice.layout(&table)).unwrap();
        let intact = fs::read(&file).unwrap();

        for _ in 0..DAMAGES_PER_FILE {
            fs::write(&file, damaged(&mut dice, &intact)).unwrap();
            let [a, b] = [(); 2].map(|()| dice.pick(&table.ty.leaves()).named());
            let from = format!("FROM '{}'", file.path().display());
            for sql in [
                format!("SELECT * {from}"),
                format!("SELECT MAX({a}), COUNT({b}) {from}"),
                format!("SELECT MIN({a}) WITHIN RECORD {from} WHERE {b} IS NOT NULL"),
                format!("SELECT {a}, COUNT(*) {from} GROUP BY 1"),
            ] {
                let outcome = panic::catch_unwind(|| answer(&sql, &Options::default()).is_ok());
                assert!(outcome.is_ok(), "STRIATE_SEED={seed}: {sql}");
            }
        }
    }
}
