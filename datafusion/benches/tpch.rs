//! The instructions that each TPC-H query takes, with and without the plug-in. It needs `valgrind`.
//!
//!     cargo bench -p striate-datafusion --bench tpch -- [SCALE]
//!
//! Each count is that of a process that plans and runs one query on one partition, less that of one that only
//! registers the tables.

#[path = "common/tpch.rs"]
mod tpch;

use std::{env, fs, path::Path, process::Command};

use datafusion::{
    error::Result,
    parquet::file::properties::DEFAULT_MAX_ROW_GROUP_ROW_COUNT,
    prelude::{SessionConfig, SessionContext},
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [folder, side, number] = &args[..] {
        return run(Path::new(folder), side == "with", number.parse().expect("a query's number"));
    }
    let folder = tempfile::tempdir()?;
    let scale = args.first().map_or(0.1, |scale| scale.parse().expect("a scale factor"));
    tpch::write(folder.path(), scale, DEFAULT_MAX_ROW_GROUP_ROW_COUNT);

    let count = |number| ["without", "with"].map(|side| millions(folder.path(), side, number));
    let idle = count(0);
    println!("| query | without (millions) | with | change |\n|---|--:|--:|--:|");
    for number in 1..=22 {
        let [without, with] = count(number);
        let (without, with) = (without - idle[0], with - idle[1]);
        println!("| {number} | {without:.1} | {with:.1} | {:+.1}% |", (with / without - 1.0) * 100.0);
    }
    Ok(())
}

fn millions(folder: &Path, side: &str, number: usize) -> f64 {
    let report = folder.join("cachegrind.out");
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=cachegrind", "--cache-sim=no", &format!("--cachegrind-out-file={}", report.display())]);
    valgrind.arg(env::current_exe().unwrap()).arg(folder).args([side, &number.to_string()]);
    let output = valgrind.output().expect("valgrind is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = fs::read_to_string(report).unwrap();
    report.lines().find_map(|line| line.strip_prefix("summary: ")).unwrap().trim().parse::<f64>().unwrap() / 1e6
}

/// Query 0 is none.
#[tokio::main(flavor = "current_thread")]
async fn run(folder: &Path, has_plug_in: bool, number: usize) -> Result<()> {
    let session = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1));
    if has_plug_in {
        striate_datafusion::install(&session);
    }
    for table in tpch::TABLES {
        let path = folder.join(format!("{table}.parquet"));
        session.register_parquet(table, path.to_string_lossy(), Default::default()).await?;
    }
    if number > 0 {
        session.sql(&tpch::query(number)).await?.collect().await?;
    }
    Ok(())
}
