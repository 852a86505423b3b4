//! Fuses the expressions of some seeded samples. `FUSED_SEEDS=100..200` takes others.

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

use striate_codegen::Generator;
use striate_scan::ParquetFile;
use striate_tests::{parquet, random::Sample};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=FUSED_SEEDS");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("set by Cargo"));
    let seeds = env::var("FUSED_SEEDS").unwrap_or("0..40".into());
    let (first, end) = seeds.split_once("..").ok_or("FUSED_SEEDS is a range, such as 0..40")?;

    let (mut modules, mut list) = (String::new(), String::new());
    for seed in first.parse()?..end.parse()? {
        let (sample, file) = (Sample::new(seed), out_dir.join(format!("{seed}.parquet")));
        parquet::write(&file, &sample.table, parquet::Layout::default())?;
        let mut generator = Generator::new((**ParquetFile::open(&fs::File::open(file)?)?.schema()).clone());
        let (mut programs, mut totals) = (String::new(), String::new());
        for (number, expr) in sample.projections.iter().enumerate() {
            generator.projection(&format!("projection{number}"), [expr.to_string().as_str()])?;
            write!(programs, "seed_{seed}::projection{number}, ")?;
        }
        for (number, expr) in sample.totals.iter().enumerate() {
            generator.totals(&format!("total{number}"), [expr.to_string().as_str()])?;
            write!(totals, "seed_{seed}::total{number}, ")?;
        }
        writeln!(modules, "mod seed_{seed} {{\n{}}}", generator.finish())?;
        let parts = format!("schema: seed_{seed}::schema, kernels: seed_{seed}::KERNELS");
        writeln!(list, "Generated {{ seed: {seed}, {parts}, programs: &[{programs}], totals: &[{totals}] }},")?;
    }
    Ok(fs::write(out_dir.join("samples.rs"), format!("{modules}static GENERATED: &[Generated] = &[\n{list}];\n"))?)
}
