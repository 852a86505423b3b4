//! The `striate` command.

use std::{
    io::{self, BufWriter, ErrorKind, IsTerminal, Write},
    num::NonZero,
    ops::ControlFlow,
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use bytesize::ByteSize;
use clap::{Args, CommandFactory, Parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use striate::{
    Catalog, Error, MemoryLimit, Options, Progress, Result, Rows,
    output::{self, Format},
};

/// Its arenas use huge pages and outlive a `free`, so a query spends little on page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Dremel's SQL over nested Parquet files
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Run a query
    Query(Query),
    /// Show each path of a table, with its type, scope and greatest levels
    Schema {
        /// A file, a folder or a glob
        file: String,
    },
}

#[derive(Args)]
struct Query {
    /// The most threads that scan at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// Such as 256MB. Past it, groups go to temporary files in $TMPDIR [default: 80% of the machine's or container's]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
    /// How to write the result [default: by the extension of --output, or else a table]
    #[arg(long)]
    format: Option<Format>,
    /// Write the result to this file, which changes only if the query succeeds
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The query, such as "SELECT country, SUM(item.amount) FROM 'orders.parquet' GROUP BY country"
    sql: String,
}

fn main() -> ExitCode {
    let command = Command::parse();
    let (result, sql) = match &command {
        Command::Query(arguments) => (query(arguments), arguments.sql.as_str()),
        Command::Schema { file } => (striate::describe(file).and_then(|rows| print(rows, Format::Table, None)), ""),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", error.render(sql));
            ExitCode::FAILURE
        }
    }
}

fn query(Query { threads, memory_limit, format, output, sql }: &Query) -> Result<()> {
    let file = output.as_ref();
    let format =
        format.or_else(|| file.map_or(Some(Format::Table), |file| Format::of_file(file))).unwrap_or_else(|| {
            let message = "the extension of --output names no format: give --format too";
            Command::command().error(clap::error::ErrorKind::ValueValidation, message).exit()
        });
    let mut options = Options::default();
    options.threads = threads.map_or(options.threads, NonZero::get);
    if let Some(limit) = memory_limit {
        // Freed pages that waited for reuse would double the resident memory of a query that spills.
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
        options.memory = MemoryLimit::new(usize::try_from(limit.as_u64()).unwrap_or(usize::MAX));
    }
    let mut query = Catalog::new(options).prepare(sql)?.query();
    let bar = io::stderr().is_terminal().then(ProgressBar::hidden);
    if let Some(bar) = &bar {
        query = query.watch(show_progress(bar.clone().with_finish(ProgressFinish::AndClear)));
    }
    let rows = query.run()?;
    match file {
        Some(file) => output::save(rows, format, file),
        None => print(rows, format, bar.filter(|_| io::stdout().is_terminal())),
    }
}

/// Draws `bar` once the query has proved to be a long one.
fn show_progress(bar: ProgressBar) -> impl Fn(Progress) -> ControlFlow<()> {
    const PATIENCE: Duration = Duration::from_secs(1);
    let start = Instant::now();
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} tablets, {elapsed}").expect("it is valid"));
    move |Progress { done, tablets }| {
        if start.elapsed() >= PATIENCE && !bar.is_finished() {
            if bar.is_hidden() {
                bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
            }
            bar.set_length(tablets as u64);
            bar.set_position(done as u64);
        }
        ControlFlow::Continue(())
    }
}

fn print(rows: Rows, format: Format, bar: Option<ProgressBar>) -> Result<()> {
    output::write(rows, format, BufWriter::with_capacity(1 << 16, Screen(bar)))
}

/// Standard output, with a bar that must be gone before anything is written there.
struct Screen(Option<ProgressBar>);

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.take().inspect(ProgressBar::finish_and_clear);
        io::stdout().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
