//! One file of any format.

use std::{collections::HashMap, fs::File, ops::Range, path::PathBuf, sync::Arc};

use arrow_array::RecordBatchReader;

use bytes::Bytes;
use striate_expr::{FieldId, Schema, Value};
use striate_kernel::{Bitmap, Nesting, Vector};
use striate_scan::{
    Adapter, ArrowTablet, ParquetFile, Request, Result, Source, Stop, Tablet, Tally, schema_from_arrow,
};

use super::{csv::Csv, ipc::Ipc, json::Json};

pub(super) struct DataFile {
    name: Arc<str>,
    schema: Arc<Schema>,
    format: Format,
}

pub(super) enum Format {
    Parquet(ParquetFile, Access),
    Arrow(Box<dyn ArrowFile>),
}

/// How the pages of a Parquet file are got.
pub(super) enum Access {
    Open(Arc<dyn Source>),
    /// A folder may have more files than can be open at once.
    Closed(PathBuf),
    /// Its tablets stop for them.
    Supplied,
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
                    let footer = ParquetFile::open(&file)?;
                    Format::Parquet(
                        footer,
                        if is_alone { Access::Open(Arc::new(file)) } else { Access::Closed(path.clone()) },
                    )
                }
            })
        };
        let format = format().map_err(|error| error.at(&*name))?;
        Ok(Self::new(name, format))
    }

    pub fn new(name: impl Into<Arc<str>>, format: Format) -> Self {
        let schema = match &format {
            Format::Parquet(footer, _) => footer.schema().clone(),
            Format::Arrow(file) => Arc::new(file.schema()),
        };
        Self { name: name.into(), schema, format }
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

    pub fn is_supplied(&self) -> bool {
        matches!(self.format, Format::Parquet(_, Access::Supplied))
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
        let open = || -> Result<(Box<dyn Tablet>, _)> {
            match &self.format {
                Format::Parquet(footer, access) => {
                    let open = |request: &Request| Ok(Box::new(footer.tablet(index, request)?) as _);
                    let tablet = if *table == self.schema {
                        open(request)
                    } else {
                        adapter(self.schema.clone()).tablet(request, open)
                    };
                    let source = match access {
                        Access::Open(source) => Some(source.clone()),
                        Access::Closed(path) => Some(Arc::new(File::open(path)?) as Arc<dyn Source>),
                        Access::Supplied => None,
                    };
                    Ok((tablet?, source))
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
                    Ok((tablet?, None))
                }
            }
        };
        let (tablet, source) = open().map_err(|error| error.at(self.name()))?;
        Ok(Box::new(Served { tablet, source, name: self.name.clone() }))
    }
}

/// A tablet that reads its own bytes if it has a source, and names its file in errors.
struct Served {
    tablet: Box<dyn Tablet>,
    source: Option<Arc<dyn Source>>,
    name: Arc<str>,
}

impl Served {
    fn serve<T>(&mut self, mut call: impl FnMut(&mut dyn Tablet) -> Result<T, Stop>) -> Result<T, Stop> {
        let answer = match &self.source {
            Some(source) => source.serve(&mut *self.tablet, |tablet| call(tablet)).map_err(Stop::Failed),
            None => call(&mut *self.tablet),
        };
        answer.map_err(|stop| if let Stop::Failed(error) = stop { error.at(&*self.name).into() } else { stop })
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

    fn ranges(&mut self) -> Result<Vec<Range<u64>>, Stop> {
        self.serve(|tablet| tablet.ranges())
    }

    fn tallies(&self) -> Vec<(FieldId, Tally)> {
        self.tablet.tallies()
    }
}
