//! Writing a result out.

mod file;
mod json;
mod table;

use std::{io::Write, path::Path};

use arrow_array::{RecordBatch, RecordBatchWriter};
use parquet::{arrow::ArrowWriter, basic::Compression, file::properties::WriterProperties};

pub use file::save;

pub use crate::printable::{printable, printable_lines};
use crate::{Result, Rows};

/// How a result is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Format {
    /// Aligned columns, for people
    Table,
    /// One JSON object a line
    Jsonl,
    /// Comma-separated values with a header, for flat results
    Csv,
    /// An Arrow IPC stream
    Arrow,
    /// A Parquet file
    Parquet,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "txt" => Self::Table,
            "jsonl" | "ndjson" | "json" => Self::Jsonl,
            "csv" => Self::Csv,
            "arrow" | "arrows" | "ipc" => Self::Arrow,
            "parquet" | "parq" | "pq" => Self::Parquet,
            _ => return None,
        })
    }
}

/// Runs the query, and writes its result as it comes.
pub fn write(rows: Rows, format: Format, mut out: impl Write + Send) -> Result<()> {
    let rows = if matches!(format, Format::Arrow | Format::Parquet) { rows } else { rows.printable()? };
    let schema = rows.schema();
    match format {
        Format::Table => table::write(rows, &mut out)?,
        Format::Jsonl => drain(rows, json::writer(&mut out))?,
        Format::Csv => {
            if let Some(nested) = schema.fields().iter().find(|field| field.data_type().is_nested()) {
                let message =
                    format!("CSV is flat, but {} is nested: use FLATTEN and aliases, or jsonl", nested.name());
                return Err(striate_expr::Error::new(message).into());
            }
            // The empty batch brings the header even to a result with no rows.
            let mut bytes = Vec::new();
            for (place, batch) in [Ok(RecordBatch::new_empty(schema))].into_iter().chain(rows).enumerate() {
                arrow_csv::WriterBuilder::new().with_header(place == 0).build(&mut bytes).write(&batch?)?;
                out.write_all(&bytes)?;
                bytes.clear();
            }
        }
        Format::Arrow => drain(rows, arrow_ipc::writer::StreamWriter::try_new(&mut out, &schema)?)?,
        Format::Parquet => {
            let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            let writer = ArrowWriter::try_new(&mut out, schema, Some(properties));
            drain(rows, writer.map_err(arrow_schema::ArrowError::from)?)?;
        }
    }
    Ok(out.flush()?)
}

fn drain(rows: Rows, mut writer: impl RecordBatchWriter) -> Result<()> {
    for batch in rows {
        writer.write(&batch?)?;
    }
    Ok(writer.close()?)
}
