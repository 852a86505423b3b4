//! Prints the instructions and cycles per value of each operator and its twin, and says where they came from.
//!
//! With `check`, it compares the instructions with `baseline.tsv`, and with `record` it rewrites that.

mod baseline;
mod callgrind;
#[cfg(target_os = "linux")]
mod counters;

use std::error::Error;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What one run of an operator or a twin takes.
#[derive(Clone, Copy)]
struct Cost {
    instructions: f64,
    cycles: f64,
}

/// The cost of each case's operator and twin, and how it was measured.
struct Costs {
    source: String,
    by_case: Vec<[Cost; 2]>,
}

fn measure() -> Result<Costs> {
    #[cfg(target_os = "linux")]
    if let Ok(counters) = counters::Counters::open() {
        return counters.measure();
    }
    callgrind::measure()
}

fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        None => print_table(),
        Some("check") => baseline::check(),
        Some("record") => baseline::record(),
        Some(other) => Err(format!("{other} is neither check nor record").into()),
    }
}

fn print_table() -> Result<()> {
    if cfg!(debug_assertions) {
        return Err("measure a release build: cargo run --release -p striate-benches".into());
    }
    let costs = measure()?;
    println!("Per value, from {}.\n", costs.source);
    println!("| operator | instructions | twin's | cycles | twin's | ratio of cycles |\n|---|--:|--:|--:|--:|--:|");
    for ((name, case), [kernel, twin]) in striate_benches::all().into_iter().zip(costs.by_case) {
        let totals = [kernel.instructions, twin.instructions, kernel.cycles, twin.cycles];
        let cells = totals.map(|total| format!("{:6.2}", total / case.values as f64)).join(" | ");
        println!("| {name:22} | {cells} | {:5.1} |", twin.cycles / kernel.cycles);
    }
    Ok(())
}
