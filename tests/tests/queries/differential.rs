//! Random queries give the scalar reference's answers, on every tier and with any number of threads.

use std::{
    collections::BTreeMap,
    panic::{self, AssertUnwindSafe},
    path::Path,
    rc::Rc,
};

use striate::{
    MemoryLimit, Options,
    output::{self, Format},
};
use striate_kernel::Tier;
use striate_tests::{
    compare::difference,
    model::{File, Query, Table, Value},
    parquet,
    random::{Author, Dice},
    reference::{self, Expected},
};

use crate::{answer, seeds, watched};

/// Writing files costs more than querying them, so each pair serves this many queries.
const CASES_PER_SEED: u64 = 25;

/// The label of the cases that test the most: those whose one right answer has records in it.
const RECORDS: &str = "give records";

/// The product's answer, or its error message.
type Outcome = Result<Vec<Value>, String>;

/// Many schemas and queries, with batches and pages so small that records straddle them.
#[test]
fn small_tables() {
    compare(500, &[1, 40, 64, 200, Options::default().batch_slots], |dice| {
        let records = [dice.pick(&[0, 1, 9, 30, 30, 63, 64, 65, 65, 100, 100, 129, 200, 200, 520]), dice.range(1..=30)];
        records.map(|records| dice.table(records))
    });
}

/// The paths that only size reaches: full batches, many groups, large dictionaries and lists longer than a batch.
#[test]
fn large_tables() {
    let usual = Options::default().batch_slots;
    compare(25, &[1000, usual, usual, usual], |dice| {
        [dice.pick(&[100_000, 200_000, 600_000]), dice.pick(&[1000, 10_000, 100_000])]
            .map(|size| dice.large_table(size))
    });
}

fn compare(cases: u64, batch_sizes: &[usize], tables: impl Fn(&mut Dice) -> [Table; 2]) {
    let (mut tally, mut failures) = (BTreeMap::<_, usize>::new(), 0);
    for seed in seeds(cases, CASES_PER_SEED) {
        let (mut dice, mut folder) = (Dice::new(seed), tempfile::tempdir().unwrap());
        let [first, second] = tables(&mut dice);
        // More batches than this would take time and show nothing new.
        let batch_sizes = Vec::from_iter(batch_sizes.iter().copied().filter(|size| size * 70 > first.records.len()));
        let files = [(first, "0.parquet"), (second, "1.parquet")]
            .map(|(table, name)| write_file(&mut dice, table, &folder.path().join(name)));
        for case in 0..CASES_PER_SEED {
            let (query, expected) = draw(&mut dice, &files);
            *tally.entry(label(&expected)).or_default() += 1;
            // Dice of its own, so that the later queries are the same on any CPU and after any failure.
            let settings = &mut Dice::new(seed * CASES_PER_SEED + case);
            let title = format!("STRIATE_SEED={seed}, case {case}:\n  {query}");
            if let Err(fault) = watched(&title, || check(&query.to_string(), &expected, &batch_sizes, settings)) {
                println!("{title}\n  {fault}");
                failures += 1;
                // The files stay, so that the query can be run again by hand.
                folder.disable_cleanup(true);
            }
        }
    }

    let (cases, tiers) = (tally.values().sum::<usize>(), Vec::from_iter(Tier::available().map(Tier::name)));
    println!("{cases} cases on each of {tiers:?}: {tally:?}");
    assert_eq!(failures, 0);
    assert!(cases < 1000 || tally[RECORDS] > cases / 2, "too few cases give records");
}

fn write_file(dice: &mut Dice, table: Table, path: &Path) -> Rc<File> {
    parquet::write(path, &table, dice.layout(&table)).expect("a writable folder");
    let mut file = File { path: path.into(), table };
    if dice.percent(8) {
        // The same records as Arrow arrays, which reach the kernel by another way.
        let records = striate::query(&format!("SELECT * FROM '{}'", path.display()), &Options::default()).unwrap();
        file.path.set_extension("arrow");
        output::save(records, Format::Arrow, &file.path).expect("a writable folder");
    }
    Rc::new(file)
}

/// A query, drawn again more often than not if its answer would show little.
fn draw(dice: &mut Dice, files: &[Rc<File>; 2]) -> (Query, Expected) {
    loop {
        let query = Author::new(dice, files.clone()).query();
        let expected = reference::expect(&query);
        if label(&expected) == RECORDS || dice.percent(40) {
            return (query, expected);
        }
    }
}

fn label(expected: &Expected) -> &'static str {
    match expected {
        Expected::Answer(table) if table.records.is_empty() => "give no records",
        Expected::Answer(_) => RECORDS,
        Expected::AnswerOrError(_) => "may fail",
        Expected::Error => "must fail",
        Expected::Open => "have several right answers",
    }
}

/// Runs `sql` on each tier, on one of them again with more threads, and sometimes with so little memory that groups spill.
fn check(sql: &str, expected: &Expected, batch_sizes: &[usize], dice: &mut Dice) -> Result<(), String> {
    let tiers: Vec<_> = Tier::available().collect();
    let (twice, threads) = (dice.pick(&tiers), dice.range(2..=4));
    let sizes: Vec<_> = tiers.iter().map(|_| dice.pick(batch_sizes)).collect();
    for (tier, batch_slots) in tiers.into_iter().zip(sizes) {
        let run = |threads| tier.enter(|| outcome(sql, &Options { threads, batch_slots, ..Options::default() }));
        let context = |fault| format!("on {tier}, with batches of {batch_slots} slots: {fault}");
        let alone = run(1).map_err(context)?;
        judge(&alone, expected).map_err(context)?;
        if tier == twice {
            let shared = run(threads).map_err(context)?;
            judge(&shared, expected).map_err(context)?;
            if matches!((&alone, &shared), (Ok(alone), Ok(shared)) if format!("{alone:?}") != format!("{shared:?}")) {
                return Err(context(format!("{threads} threads change the answer")));
            }
        }
    }
    if dice.percent(15) {
        let memory = MemoryLimit::new(dice.pick(&[0, 2 << 20]));
        let short = outcome(sql, &Options { threads: dice.range(1..=3), memory, ..Options::default() });
        match short.map_err(|fault| format!("when short of memory: {fault}"))? {
            Err(message) if message.contains("does not fit in the memory limit") => {}
            short => judge(&short, expected).map_err(|fault| format!("when short of memory: {fault}"))?,
        }
    }
    Ok(())
}

/// The product's outcome, unless it panics.
fn outcome(sql: &str, options: &Options) -> Result<Outcome, String> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| answer(sql, options))).map_err(|_| "a panic")?;
    Ok(outcome.map_err(|error| error.to_string()))
}

fn judge(outcome: &Outcome, expected: &Expected) -> Result<(), String> {
    match (outcome, expected) {
        (Ok(records), Expected::Answer(table) | Expected::AnswerOrError(table)) => {
            difference(records, table).map_or(Ok(()), Err)
        }
        (Ok(_), Expected::Error) => Err("an answer, where a bad value should have raised an error".into()),
        (Ok(_), Expected::Open) => Ok(()),
        (Err(message), Expected::Answer(_)) => Err(format!("an error: {message}")),
        (Err(message), _) if names_a_bad_value(message) => Ok(()),
        (Err(message), _) => Err(format!("an error of the wrong kind: {message}")),
    }
}

fn names_a_bad_value(message: &str) -> bool {
    ["overflow", "zero", "cast"].iter().any(|cause| message.to_lowercase().contains(cause))
}
