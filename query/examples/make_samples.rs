//! Writes each Parquet file in `samples/` from its records and schema in `samples/source/`.
//!
//! Run it from the project's root, with `cargo run --example make_samples`.

use std::{
    error::Error,
    fs::{self, File},
    io::BufReader,
    sync::Arc,
};

use parquet::{
    arrow::{ArrowWriter, arrow_writer::ArrowWriterOptions, parquet_to_arrow_schema},
    schema::{parser::parse_message_type, types::SchemaDescriptor},
};

fn main() -> Result<(), Box<dyn Error>> {
    for name in ["collisions", "events", "orders", "traces"] {
        let message = parse_message_type(&fs::read_to_string(format!("samples/source/{name}.schema"))?)?;
        let schema = Arc::new(parquet_to_arrow_schema(&SchemaDescriptor::new(Arc::new(message)), None)?);
        let records = BufReader::new(File::open(format!("samples/source/{name}.jsonl"))?);

        let file = File::create(format!("samples/{name}.parquet"))?;
        let options = ArrowWriterOptions::new().with_skip_arrow_metadata(true);
        let mut writer = ArrowWriter::try_new_with_options(file, schema.clone(), options)?;
        for batch in arrow_json::ReaderBuilder::new(schema).with_strict_mode(true).build(records)? {
            writer.write(&batch?)?;
        }
        writer.close()?;
    }
    Ok(())
}
