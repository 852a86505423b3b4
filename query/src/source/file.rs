//! One file of any format.

use std::{collections::HashMap, fs::File, path::PathBuf, sync::Arc};

use arrow_array::RecordBatchReader;

use bytes::Bytes;
use striate_expr::{FieldId, Schema, Value};
use striate_kernel::{Bitmap, Nesting, Vector};
use striate_scan::{Adapter, ArrowTablet, ParquetFile, Request, Result, Source, Stop, Tablet, schema_from_arrow};

use super::{csv::Csv, ipc::Ipc, json::Json};

pub(super) struct DataFile {
    path: PathBuf,
    name: Arc<str>,
    schema: Arc<Schema>,
    format: Format,
}

enum Format {
    /// With the open file, if it is the table's only one. A folder may have more than can be open at once.
    Parquet(ParquetFile, Option<Arc<File>>),
    Arrow(Box<dyn ArrowFile>),
}

/// A file that is read as Arrow record batches.
pub(super) trait ArrowFile: Send + Sync {
    fn schema(&self) -> Schema;

    fn tablets(&self) -> usize {
        1
    }

    /// Reads these columns, which are in order, of a tablet.
    fn read(&self, tablet: usize, columns: Vec<usize>) -> Result<Box<dyn RecordBatchReader + Send>>;
}

impl DataFile {
    /// Goes by the extension. Parquet files often have none, so any that is not known means Parquet.
    pub fn open(path: PathBuf, is_alone: bool) -> Result<Self> {
        let name: Arc<str> = path.display().to_string().into();
        let lower = name.to_lowercase();
        let format = || -> Result<_> {
            Ok(match lower.trim_end_matches(".gz").rsplit('.').next() {
                Some("csv" | "tsv") => Format::Arrow(Box::new(Csv::open(&path)?)),
                Some("jsonl" | "ndjson" | "json") => Format::Arrow(Box::new(Json::open(&path)?)),
                Some("arrow" | "arrows" | "feather" | "ipc") => Format::Arrow(Box::new(Ipc::open(&path)?)),
                _ => {
                    let file = File::open(&path)?;
                    Format::Parquet(ParquetFile::open(&file)?, is_alone.then(|| Arc::new(file)))
                }
            })
        };
        let format = format().map_err(|error| error.at(&*name))?;
        let schema = match &format {
            Format::Parquet(footer, _) => footer.schema().clone(),
            Format::Arrow(file) => Arc::new(file.schema()),
        };
        Ok(Self { path, name, schema, format })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub fn parquet(&self) -> Option<&ParquetFile> {
        if let Format::Parquet(footer, _) = &self.format { Some(footer) } else { None }
    }

    pub fn tablets(&self) -> usize {
        match &self.format {
            Format::Parquet(footer, _) => footer.tablets(),
            Format::Arrow(file) => file.tablets(),
        }
    }

    /// One of its tablets, under the schema of its `table`.
    pub fn tablet(
        &self,
        index: usize,
        table: &Arc<Schema>,
        constants: &HashMap<FieldId, Value>,
        request: &Request,
    ) -> Result<Box<dyn Tablet>> {
        let adapter = |schema| Adapter::new(table.clone(), schema, constants.clone());
        let open = || -> Result<(Box<dyn Tablet>, Arc<dyn Source>)> {
            match &self.format {
                Format::Parquet(footer, file) => {
                    let open = |request: &Request| Ok(Box::new(footer.tablet(index, request)?) as _);
                    let tablet = if *table == self.schema {
                        open(request)
                    } else {
                        adapter(self.schema.clone()).tablet(request, open)
                    };
                    Ok((tablet?, file.clone().map_or_else(|| File::open(&self.path).map(Arc::new), Ok)?))
                }
                Format::Arrow(file) => {
                    let fields = request.wants.iter().map(|want| want.field()).chain(table.lists(request.base));
                    let names: Vec<_> =
                        fields.filter_map(|field| table.ancestry(field).last()).map(|root| &table[root].name).collect();
                    let columns = self
                        .schema
                        .roots()
                        .iter()
                        .enumerate()
                        .filter(|&(_, &root)| names.contains(&&self.schema[root].name));
                    let reader = file.read(index, columns.map(|(column, _)| column).collect())?;
                    // The adapter takes the columns that are not read to be NULL, which no filter may see.
                    let (schema, mut request) = (schema_from_arrow(&reader.schema()), request.clone());
                    request.filter.clear();
                    let tablet = adapter(Arc::new(schema))
                        .tablet(&request, |request| Ok(Box::new(ArrowTablet::new(reader, request))));
                    Ok((tablet?, Arc::new(Bytes::new())))
                }
            }
        };
        let (tablet, source) = open().map_err(|error| error.at(self.name()))?;
        Ok(Box::new(Served { tablet, source, name: self.name.clone() }))
    }
}

/// A tablet that reads its own bytes, and names its file in errors.
struct Served {
    tablet: Box<dyn Tablet>,
    source: Arc<dyn Source>,
    name: Arc<str>,
}

impl Served {
    fn serve<T>(&mut self, mut call: impl FnMut(&mut dyn Tablet) -> Result<T, Stop>) -> Result<T, Stop> {
        Ok(self.source.serve(&mut *self.tablet, |tablet| call(tablet)).map_err(|error| error.at(&*self.name))?)
    }
}

impl Tablet for Served {
    fn advance(&mut self) -> Result<Option<usize>, Stop> {
        self.serve(|tablet| tablet.advance())
    }

    fn values(&mut self, leaf: FieldId) -> Result<Vector, Stop> {
        self.serve(|tablet| tablet.values(leaf))
    }

    fn present(&mut self, field: FieldId) -> Result<Bitmap, Stop> {
        self.serve(|tablet| tablet.present(field))
    }

    fn nesting(&mut self, list: FieldId) -> Result<Nesting, Stop> {
        self.serve(|tablet| tablet.nesting(list))
    }

    fn supply(&mut self, offset: u64, bytes: Bytes) {
        self.tablet.supply(offset, bytes);
    }
}
