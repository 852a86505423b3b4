//! Fuses each expression twice: over required fields, and over nullable ones.

#[path = "src/expressions.rs"]
mod expressions;

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

use striate_codegen::Generator;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/expressions.rs");
    let (mut modules, mut list) = (String::new(), String::new());
    for expression in &expressions::EXPRESSIONS {
        for nullable in [false, true] {
            let (mut generator, module) =
                (Generator::new(expression.schema(nullable)), format!("{}_{nullable}", expression.name));
            if expression.is_total {
                generator.totals(expression.name, [expression.sql])?;
            } else {
                generator.projection(expression.name, [expression.sql])?;
            }
            writeln!(modules, "#[allow(dead_code)]\nmod {module} {{\n{}}}", generator.finish())?;
            write!(list, "{module}::KERNELS, ")?;
        }
    }
    let source = format!("{modules}static KERNELS: &[&[&Kernel]] = &[{list}];\n");
    Ok(fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("set by Cargo")).join("fused.rs"), source)?)
}
