//! Arrow IPC files and streams.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_ipc::{
    Block,
    reader::{FileReader, StreamReader, read_footer_length},
    root_as_footer,
};
use arrow_schema::{DataType, FieldRef, SchemaRef};
use striate_expr::Schema;
use striate_scan::{Error, Result, Source, schema_from_arrow};

use super::arrow_file::ArrowFile;

/// Each tablet of a file reads the footer and the dictionaries again, so there are no more than this.
const TABLETS: usize = 32;

pub(super) struct Ipc {
    path: PathBuf,
    schema: SchemaRef,
    /// The number of record batches, which a stream does not give.
    batches: Option<usize>,
}

impl Ipc {
    pub fn open(path: &Path) -> Result<Self> {
        let mut magic = Vec::new();
        File::open(path)?.take(6).read_to_end(&mut magic)?;
        let (schema, batches) = if magic == b"ARROW1" {
            let reader = file_reader(File::open(path)?, None)?;
            (reader.schema(), Some(reader.num_batches()))
        } else {
            (StreamReader::try_new_buffered(File::open(path)?, None)?.schema(), None)
        };
        if let Some(field) = schema.fields().iter().find(|field| !is_well_formed(field.data_type())) {
            let error = Error::Invalid(format!("Arrow has no type {}", field.data_type()));
            return Err(error.at(format!("column {}", field.name())));
        }
        Ok(Self { path: path.to_owned(), schema, batches })
    }
}

impl ArrowFile for Ipc {
    fn schema(&self) -> Schema {
        schema_from_arrow(&self.schema)
    }

    fn tablets(&self) -> usize {
        self.batches.map_or(1, |batches| batches.min(TABLETS))
    }

    fn read(&self, tablet: usize, columns: Vec<usize>) -> Result<Box<dyn RecordBatchReader + Send>> {
        let (file, schema) = (File::open(&self.path)?, Arc::new(self.schema.project(&columns)?));
        let Some(batches) = self.batches else {
            return Ok(Box::new(RecordBatchIterator::new(
                StreamReader::try_new_buffered(file, Some(columns))?,
                schema,
            )));
        };
        let [start, end] = [tablet, tablet + 1].map(|tablet| batches * tablet / self.tablets());
        let mut reader = file_reader(file, Some(columns))?;
        reader.set_index(start)?;
        Ok(Box::new(RecordBatchIterator::new(reader.take(end - start), schema)))
    }
}

/// arrow-rs reads some nested types that Arrow does not allow, and then panics on their arrays.
fn is_well_formed(data_type: &DataType) -> bool {
    use DataType::*;
    let is_sound = |field: &FieldRef| is_well_formed(field.data_type());
    match data_type {
        Struct(fields) => fields.iter().all(is_sound),
        Union(fields, _) => !fields.is_empty() && fields.iter().all(|(_, field)| is_sound(field)),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => is_sound(item),
        FixedSizeList(item, len) => *len >= 0 && is_sound(item),
        Map(entry, _) => matches!(entry.data_type(), Struct(parts) if parts.len() == 2) && is_sound(entry),
        RunEndEncoded(ends, values) => ends.data_type().is_run_ends_type() && is_sound(values),
        Dictionary(_, values) => is_well_formed(values),
        _ => true,
    }
}

/// First checks the sizes that the footer declares, since arrow-rs allocates them all and panics on some.
fn file_reader(file: File, columns: Option<Vec<usize>>) -> Result<FileReader<BufReader<File>>> {
    /// The footer's length, and the magic bytes.
    const TRAILER: u64 = 10;
    /// A marker and a length start each message.
    const PREFIX: i32 = 8;

    let damaged = || Error::Invalid("the Arrow file's footer is damaged".into());
    let end = file.size()?.checked_sub(TRAILER).ok_or_else(damaged)?;
    let trailer = file.read_range(end..end + TRAILER)?;
    let len = read_footer_length(*trailer.first_chunk().expect("that many were read"))?;
    let start = end.checked_sub(len as u64).ok_or_else(damaged)?;
    let footer = file.read_range(start..end)?;
    let footer = root_as_footer(&footer).map_err(|_| damaged())?;
    let fits = |block: &Block| {
        let sizes = [block.offset(), block.metaDataLength().into(), block.bodyLength()];
        let room = sizes.into_iter().try_fold(start, |room, size| room.checked_sub(size.try_into().ok()?));
        room.is_some() && block.metaDataLength() >= PREFIX
    };
    if !footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten().all(fits) {
        return Err(damaged());
    }
    Ok(FileReader::try_new_buffered(file, columns)?)
}
