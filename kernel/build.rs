//! Writes the loops that `src/function/loops.rs` includes.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("set by Cargo"));
    fs::write(out_dir.join("loops.rs"), striate_codegen::kernel_loops())
}
