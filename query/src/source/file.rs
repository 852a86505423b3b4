//! One file of any format.

use std::{
    collections::HashMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use striate_expr::{FieldId, Schema, Value};
use striate_kernel::{Bitmap, Nesting, Vector};
use striate_scan::{
    Adapter, ArrowTablet, Error, ParquetFile, Request, Result, Source, Stop, Tablet, Tally, schema_from_arrow,
};

use super::{
    Object, Store,
    arrow_file::ArrowFile,
    csv::Csv,
    ipc::Ipc,
    json::Json,
    store::{Stored, is_url},
    version::{self, Pinned, Unchanged},
};

pub(super) struct DataFile {
    name: Arc<str>,
    schema: Arc<Schema>,
    format: Format,
    /// Where other processes can find it, and the version that was opened.
    object: Option<Object>,
}

pub(super) enum Format {
    Parquet(ParquetFile, Access),
    Arrow(Box<dyn ArrowFile>),
    Promised(Promise),
}

/// A file of a manifest, which is opened when it is first read.
pub(super) struct Promise {
    store: Option<Arc<dyn Store>>,
    /// Of each of its tablets, if they are row groups.
    records: Vec<Option<u64>>,
    opened: OnceLock<Box<DataFile>>,
}

/// How the pages of a Parquet file are got.
pub(super) enum Access {
    Open(Arc<dyn Source>),
    /// A folder may have more files than can be open at once.
    Closed(PathBuf, Object),
    Stored(Stored),
    /// Its tablets stop for them.
    Supplied,
}

impl DataFile {
    pub fn open(path: PathBuf, is_alone: bool) -> Result<Self> {
        let name = path.display().to_string();
        let open = || -> Result<_> {
            let object = version::current(&path)?;
            let format = match arrow_reader(&name) {
                Some(open) => Format::Arrow(open(&path)?),
                None => {
                    let file = Unchanged::open(&path, &object)?;
                    let footer = ParquetFile::open(&file)?;
                    let closed = || Access::Closed(path.clone(), object.clone());
                    Format::Parquet(footer, if is_alone { Access::Open(Arc::new(file)) } else { closed() })
                }
            };
            Ok(Self { object: Some(object), ..Self::new(&*name, format) })
        };
        open().map_err(|error| error.at(&name))
    }

    pub fn stored(object: Object, store: &Arc<dyn Store>) -> Result<Self> {
        if arrow_reader(&object.url).is_some() {
            return Err(Error::Unsupported("a format other than Parquet in an object store".into()).at(object.url));
        }
        let file = Stored::new(store, &object);
        let footer = file.footer().map_err(|error| error.at(&object.url))?;
        Ok(Self {
            object: Some(object.clone()),
            ..Self::new(object.url, Format::Parquet(footer, Access::Stored(file)))
        })
    }

    /// The file that another process has opened as `object`. It is opened now only if its `schema` is not known.
    pub fn promised(
        object: Object,
        store: Option<Arc<dyn Store>>,
        schema: Option<Arc<Schema>>,
        records: Vec<Option<u64>>,
    ) -> Result<Self> {
        let Some(schema) = schema else { return Self::reopen(&object, store.as_ref()) };
        let format = Format::Promised(Promise { store, records, opened: OnceLock::new() });
        Ok(Self { name: object.url.as_str().into(), schema, format, object: Some(object) })
    }

    fn keep<'a>(&self, promise: &'a Promise) -> Result<&'a Self> {
        if let Some(opened) = promise.opened.get() {
            return Ok(opened);
        }
        let file = Self::reopen(self.object().expect("a promise names its file"), promise.store.as_ref())?;
        if !(0..file.tablets()).map(|index| file.records(index)).eq(promise.records.iter().copied()) {
            return Err(Error::Invalid("its row groups are not those of the manifest".into()).at(self.name()));
        }
        Ok(promise.opened.get_or_init(|| Box::new(file)))
    }

    /// Opens this version of a file, or fails.
    fn reopen(object: &Object, store: Option<&Arc<dyn Store>>) -> Result<Self> {
        if let Some(store) = store.filter(|_| is_url(&object.url)) {
            return Self::stored(object.clone(), store);
        }
        let opened = Self::open(object.url.as_str().into(), false);
        version::check(object).map_err(|error| Error::from(error).at(&object.url))?;
        let mut file = opened?;
        if let Format::Arrow(reader) = file.format {
            file.format = Format::Arrow(Box::new(Pinned(reader, object.clone())));
        }
        Ok(file)
    }

    pub fn new(name: impl Into<Arc<str>>, format: Format) -> Self {
        let schema = match &format {
            Format::Parquet(footer, _) => footer.schema().clone(),
            Format::Arrow(file) => Arc::new(file.schema()),
            Format::Promised(_) => unreachable!("a promise comes with its schema"),
        };
        Self { name: name.into(), schema, format, object: None }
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
            Format::Promised(promise) => promise.records.len(),
        }
    }

    /// The records of one of its tablets, if that is a row group.
    pub fn records(&self, index: usize) -> Option<u64> {
        match &self.format {
            Format::Parquet(footer, _) => Some(footer.records(index)),
            Format::Arrow(_) => None,
            Format::Promised(promise) => promise.records[index],
        }
    }

    pub fn object(&self) -> Option<&Object> {
        self.object.as_ref()
    }

    /// One of its tablets, under the schema of its `table`.
    pub fn tablet(
        &self,
        index: usize,
        table: &Arc<Schema>,
        constants: &HashMap<FieldId, Value>,
        request: &Request,
    ) -> Result<Box<dyn Tablet>> {
        if let Format::Promised(promise) = &self.format {
            return self.keep(promise)?.tablet(index, table, constants, request);
        }
        let adapter = |schema| Adapter::new(table.clone(), schema, constants.clone());
        let open = || -> Result<(Box<dyn Tablet>, _)> {
            match &self.format {
                Format::Parquet(footer, access) => {
                    let open = |request: &Request| Ok(Box::new(footer.tablet(index, request)?) as _);
                    let mut tablet = if *table == self.schema {
                        open(request)
                    } else {
                        adapter(self.schema.clone()).tablet(request, open)
                    }?;
                    let source = match access {
                        Access::Open(source) => Some(source.clone()),
                        Access::Closed(path, object) => Some(Arc::new(Unchanged::open(path, object)?) as _),
                        Access::Stored(file) => Some(Arc::new(file.ready_for(&mut *tablet)?) as _),
                        Access::Supplied => None,
                    };
                    Ok((tablet, source))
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
                Format::Promised(_) => unreachable!("it has been kept"),
            }
        };
        let (tablet, source) = open().map_err(|error| error.at(self.name()))?;
        Ok(Box::new(Served { tablet, source, name: self.name.clone() }))
    }
}

type OpenArrow = fn(&Path) -> Result<Box<dyn ArrowFile>>;

/// Goes by the extension. Parquet files often have none, so any that is not known means Parquet.
fn arrow_reader(name: &str) -> Option<OpenArrow> {
    Some(match name.to_lowercase().trim_end_matches(".gz").rsplit('.').next()? {
        "csv" | "tsv" => |path| Ok(Box::new(Csv::open(path)?)),
        "jsonl" | "ndjson" | "json" => |path| Ok(Box::new(Json::open(path)?)),
        "arrow" | "arrows" | "feather" | "ipc" => |path| Ok(Box::new(Ipc::open(path)?)),
        _ => return None,
    })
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
