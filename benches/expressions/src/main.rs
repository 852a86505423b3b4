//! Prints the instructions per value that `iai-callgrind` counts. It needs valgrind and `iai-callgrind-runner`.

use std::{
    env,
    error::Error,
    process::{Command, Stdio},
};

use serde_json::{Deserializer, Value};
use striate_expression_benches::{EXPRESSIONS, VALUES};

fn main() -> Result<(), Box<dyn Error>> {
    let bench = ["bench", "--quiet", "--package", env!("CARGO_PKG_NAME"), "--bench", "expression_instructions"];
    let output = Command::new(env::var("CARGO")?)
        .args(bench)
        .args(["--", "--output-format=json"])
        .stderr(Stdio::inherit())
        .output()?;
    let summaries = Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<Vec<Value>, _>>()?;

    println!("| instructions a value | fused | ad hoc | arrow-rs | interpreter |\n|---|--:|--:|--:|--:|");
    for case in
        EXPRESSIONS.iter().flat_map(|expression| ["", "_nulls"].map(|nulls| format!("{}{nulls}", expression.name)))
    {
        let cell = |summary: &Value| {
            let counts = summary.pointer("/profiles/0/summaries/total/summary/Callgrind/Ir/metrics")?;
            // After a first run, the count comes in a pair with the one before.
            let count = counts.pointer("/Left/Int").or(counts.pointer("/Both/0/Int"))?.as_f64()?;
            Some(format!("{:6.2}", count / *VALUES as f64))
        };
        let cells: Vec<_> = summaries.iter().filter(|summary| summary["id"] == *case).filter_map(cell).collect();
        if cells.len() != 4 {
            return Err(format!("iai-callgrind gave no count for {case}").into());
        }
        println!("| {case:13} | {} |", cells.join(" | "));
    }
    Ok(())
}
