//! The committed instruction counts, which a change may not raise.

use std::{collections::HashMap, fs};

use crate::{Result, callgrind};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/baseline.tsv");

/// Hash tables are seeded at random, so their counts wander a little. This is well above that.
const MOST_RISE: f64 = 0.03;

/// Each operator's instructions for one batch, under callgrind.
fn counts() -> Result<Vec<(&'static str, f64)>> {
    let (names, costs) = (striate_benches::all().into_iter().map(|(name, _)| name), callgrind::measure()?.by_case);
    Ok(names.zip(costs).map(|(name, [kernel, _])| (name, kernel.instructions)).collect())
}

pub fn record() -> Result<()> {
    Ok(fs::write(FILE, counts()?.iter().map(|(name, count)| format!("{name}\t{count}\n")).collect::<String>())?)
}

pub fn check() -> Result<()> {
    let text = fs::read_to_string(FILE)?;
    let recorded: HashMap<_, _> = text.lines().filter_map(|line| line.split_once('\t')).collect();
    let mut risen = Vec::new();
    for (name, count) in counts()? {
        let before: f64 = recorded.get(name).ok_or_else(|| format!("{name} has no baseline: record one"))?.parse()?;
        println!("{name:22} {count:>10} instructions {:+6.1}%", 100.0 * (count / before - 1.0));
        risen.extend((count > before * (1.0 + MOST_RISE)).then_some(name));
    }
    if risen.is_empty() {
        return Ok(());
    }
    Err(format!("more instructions in {}: if that is meant, record a new baseline", risen.join(", ")).into())
}
