//! Running a query that may be endless.

use std::{io, ops::ControlFlow};

use striate::{
    Catalog, MemoryLimit, Options, Result,
    output::{self, Format},
};

pub fn options() -> Options {
    Options { threads: 1, memory: MemoryLimit::new(256 << 20), ..Options::default() }
}

/// A few bytes can stand for billions of records, so the query is cancelled when its watcher is first called.
pub fn run(catalog: &Catalog, sql: &str, format: Format) -> Result<()> {
    output::write(catalog.prepare(sql)?.query().watch(|_| ControlFlow::Break(())).run()?, format, io::sink())
}
