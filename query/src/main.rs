//! The `striate` command.

use std::{
    io::{self, BufWriter, ErrorKind},
    num::NonZero,
    path::PathBuf,
    process::ExitCode,
};

use clap::{CommandFactory, Parser};
use striate::{
    Error, Options, Result, Rows,
    output::{self, Format, printable},
};

/// Dremel's SQL over nested Parquet files
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run a query
    Query {
        /// The most threads that scan at once [default: one for each core]
        #[arg(long, value_name = "N")]
        threads: Option<NonZero<usize>>,
        /// How to write the result [default: by the extension of --output, or else a table]
        #[arg(long)]
        format: Option<Format>,
        /// Write the result to this file, which changes only if the query succeeds
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// The query, such as "SELECT country, SUM(item.amount) FROM 'orders.parquet' GROUP BY country"
        sql: String,
    },
    /// Show each path of a table, with its type, scope and greatest levels
    Schema {
        /// A file, a folder or a glob
        file: String,
    },
}

fn main() -> ExitCode {
    let command = Command::parse();
    let (result, sql) = match &command {
        Command::Query { threads, format, output, sql } => {
            (query(sql, *threads, *format, output.as_ref()), sql.as_str())
        }
        Command::Schema { file } => (striate::describe(file).and_then(|rows| print(rows, Format::Table)), ""),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", error.render(sql).lines().map(printable).collect::<Vec<_>>().join("\n"));
            ExitCode::FAILURE
        }
    }
}

fn query(sql: &str, threads: Option<NonZero<usize>>, format: Option<Format>, file: Option<&PathBuf>) -> Result<()> {
    let format =
        format.or_else(|| file.map_or(Some(Format::Table), |file| Format::of_file(file))).unwrap_or_else(|| {
            let message = "the extension of --output names no format: give --format too";
            Command::command().error(clap::error::ErrorKind::ValueValidation, message).exit()
        });
    let mut options = Options::default();
    options.threads = threads.map_or(options.threads, NonZero::get);
    let rows = striate::query(sql, &options)?;
    match file {
        Some(file) => output::save(rows, format, file),
        None => print(rows, format),
    }
}

fn print(rows: Rows, format: Format) -> Result<()> {
    output::write(rows, format, BufWriter::with_capacity(1 << 16, io::stdout()))
}
