//! Costs from the `instructions` benchmark, which needs valgrind and `iai-callgrind-runner`.

use std::process::{Command, Stdio};

use serde_json::Value;
use striate_kernel::Tier;

use crate::{Cost, Costs, Result};

pub fn measure() -> Result<Costs> {
    // Valgrind hides AVX-512 from the program.
    let tier = Tier::current().name().replace("avx512", "avx2");
    let output = Command::new(env!("CARGO"))
        .args(["bench", "--quiet", "--package", env!("CARGO_PKG_NAME"), "--bench", "instructions"])
        .args(["--", "--output-format=json"])
        .env("STRIATE_SIMD", &tier)
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err("the `instructions` benchmark failed".into());
    }

    let summaries: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<serde_json::Result<_>>()?;
    let cost = |name: &str, side: &str| {
        let summary = summaries.iter().find(|summary| summary["id"] == name && summary["function_name"] == side)?;
        Some(Cost { instructions: metric(summary, "Ir")?, cycles: metric(summary, "EstimatedCycles")? })
    };
    let by_case =
        striate_benches::all().into_iter().map(|(name, _)| Some([cost(name, "kernel")?, cost(name, "twin")?]));
    Ok(Costs {
        source: format!("callgrind on the {tier} tier, with its estimate of cycles, since no hardware counter opens"),
        by_case: by_case.collect::<Option<_>>().ok_or("a case is missing from iai-callgrind's output")?,
    })
}

fn metric(summary: &Value, name: &str) -> Option<f64> {
    let runs = &summary["profiles"][0]["summaries"]["total"]["summary"]["Callgrind"][name]["metrics"];
    // The new figure comes alone, or first in a pair with that of the run before.
    runs.get("Left").unwrap_or(&runs["Both"][0])["Int"].as_f64()
}
