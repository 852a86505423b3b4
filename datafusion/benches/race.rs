//! DataFusion with and without the plug-in, on the race's nested queries and one thread.
//!
//!     cargo bench -p striate-datafusion --bench race -- FOLDER [RUNS]
//!
//! `benches/race/make_tables.py` writes the folder. Each side has its fastest spelling and setting of
//! `pushdown_filters`, and each of those its best time, planning included, after a run that warms it up.

#[path = "common/answer.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod answer;
#[path = "common/race.rs"]
mod race;

use std::{env, path::Path, time::Instant};

use datafusion::{
    error::Result,
    prelude::{SessionConfig, SessionContext},
};

use self::answer::Answer;

// As in DataFusion's own command and benchmarks.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let folder = Path::new(args.first().expect("give the folder of the race's tables"));
    let runs = args.get(1).map_or(3, |runs| runs.parse().expect("a number of runs"));
    let (stock, ours) = (sessions(folder).await?, sessions(folder).await?);
    ours.iter().for_each(striate_datafusion::install);

    println!("| query | without (ms) | with (ms) | times as fast |\n|---|--:|--:|--:|");
    let mut product = 1.0;
    for (name, spellings) in race::QUERIES {
        let expected = Answer::of(stock[0].sql(spellings[0]).await?).await?.rows();
        let without = fastest(&stock, spellings, runs, &expected).await?;
        let with = fastest(&ours, spellings, runs, &expected).await?;
        println!("| {name} | {without:.0} | {with:.0} | {:.1} |", without / with);
        product *= without / with;
    }
    println!("| geometric mean | | | {:.1} |", product.powf(1.0 / race::QUERIES.len() as f64));
    Ok(())
}

async fn sessions(folder: &Path) -> Result<[SessionContext; 2]> {
    let config = SessionConfig::new().with_target_partitions(1).set_str("datafusion.sql_parser.dialect", "databricks");
    let with_pushdown = |on| config.clone().set_bool("datafusion.execution.parquet.pushdown_filters", on);
    let sessions = [false, true].map(|on| SessionContext::new_with_config(with_pushdown(on)));
    for (session, table) in sessions.iter().flat_map(|session| race::TABLES.map(|table| (session, table))) {
        let path = folder.join(format!("{table}.parquet"));
        session.register_parquet(table, path.to_string_lossy(), Default::default()).await?;
    }
    Ok(sessions)
}

/// In milliseconds. Every answer is checked.
async fn fastest(
    sessions: &[SessionContext],
    spellings: &[&str],
    runs: usize,
    expected: &[Vec<String>],
) -> Result<f64> {
    let mut best = f64::INFINITY;
    for (session, sql) in sessions.iter().flat_map(|session| spellings.iter().map(move |sql| (session, sql))) {
        for run in 0..=runs {
            let start = Instant::now();
            let answer = Answer::of(session.sql(sql).await?).await?;
            if run > 0 {
                best = best.min(start.elapsed().as_secs_f64() * 1e3);
            }
            let rows = answer.rows();
            let is_right = rows.len() == expected.len() && rows.concat().iter().zip(&expected.concat()).all(agree);
            assert!(is_right, "{sql} gave {rows:?}, not {expected:?}");
        }
    }
    Ok(best)
}

/// Means are added up in another order, and one spelling sums integers as doubles.
fn agree((given, expected): (&String, &String)) -> bool {
    match (given.parse::<f64>(), expected.parse::<f64>()) {
        (Ok(a), Ok(b)) => a == b || b.fract() != 0.0 && (a - b).abs() <= 1e-9 * b.abs(),
        _ => given == expected,
    }
}
