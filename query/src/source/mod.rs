//! What `FROM 'path'` reads: a file, a folder or a glob, of Parquet, Arrow IPC, JSON Lines or CSV.

mod arrow_file;
mod conform;
mod csv;
mod file;
mod hive;
mod ipc;
mod json;
mod listing;
mod manifest;
mod memory;
mod split;
mod store;
mod text;
mod version;

use std::{collections::HashMap, ops::Range, sync::Arc};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::SchemaRef;
#[cfg(feature = "threads")]
use rayon::prelude::*;
use striate_expr::{Expr, FieldId, Schema, Value};
use striate_scan::{Adapter, ParquetFile, Request, Result, Source, Tablet, merge_schemas};

pub use self::store::{Object, Store};
use self::{
    file::{Access, DataFile, Format},
    listing::Listing,
};

/// Some files, as one table.
#[derive(Clone)]
pub struct Table {
    schema: Arc<Schema>,
    parts: Vec<Part>,
    /// In file order.
    tablets: Vec<Place>,
}

#[derive(Clone)]
struct Part {
    file: Arc<DataFile>,
    /// The `key=value` folders that it lies in, and the values that they give to columns.
    keys: Vec<hive::Key>,
    constants: HashMap<FieldId, Value>,
}

/// Where a tablet lies.
#[derive(Clone)]
struct Place {
    part: usize,
    /// Among the file's own tablets.
    index: usize,
    /// Its records, if it is only some of a row group's.
    rows: Option<Range<u64>>,
}

impl Table {
    /// Reads the schema of each file. For JSON Lines and CSV that takes a pass over the whole file.
    pub fn open(path: &str) -> Result<Self> {
        match listing::list(path)? {
            Listing::One(path) => Self::of_file(DataFile::open(path, true)?),
            Listing::Many(paths) => {
                let keys = paths.iter().map(|path| hive::keys(path)).collect();
                Self::of_files(open_all(paths, |path| DataFile::open(path, false))?, keys)
            }
        }
    }

    /// As [`open`](Self::open), but a URL names Parquet files in `store`.
    pub fn open_in(path: &str, store: &Arc<dyn Store>) -> Result<Self> {
        if !store::is_url(path) {
            return Self::open(path);
        }
        match listing::list_in(&**store, path)? {
            Listing::One(object) => Self::of_file(DataFile::stored(object, store)?),
            Listing::Many(objects) => {
                let keys = objects.iter().map(|object| hive::keys(object.url.as_ref())).collect();
                Self::of_files(open_all(objects, |object| DataFile::stored(object, store))?, keys)
            }
        }
    }

    pub fn from_source(name: &str, source: Arc<dyn Source>) -> Result<Self> {
        let footer = ParquetFile::open(&*source).map_err(|error| error.at(name))?;
        Self::of_file(DataFile::new(name, Format::Parquet(footer, Access::Open(source))))
    }

    pub fn from_footers(files: impl IntoIterator<Item = (String, ParquetFile)>) -> Result<Self> {
        let file = |(name, footer): (String, _)| {
            let keys = hive::keys(name.as_ref());
            (DataFile::new(name, Format::Parquet(footer, Access::Supplied)), keys)
        };
        let (files, keys) = files.into_iter().map(file).unzip();
        Self::of_files(files, keys)
    }

    pub fn from_batches(schema: SchemaRef, batches: impl IntoIterator<Item = RecordBatch>) -> Self {
        Self::of_arrow("an Arrow table", memory::Batches::new(schema, batches))
    }

    pub fn from_stream(batches: Box<dyn RecordBatchReader + Send>) -> Self {
        Self::of_arrow("an Arrow stream", memory::Stream::new(batches))
    }

    fn of_arrow(name: &str, batches: impl arrow_file::ArrowFile + 'static) -> Self {
        Self::of_file(DataFile::new(name, Format::Arrow(Box::new(batches)))).expect("one file has nothing to merge")
    }

    fn of_file(file: DataFile) -> Result<Self> {
        Self::of_files(vec![file], vec![Vec::new()])
    }

    fn of_files(files: Vec<DataFile>, keys: Vec<Vec<hive::Key>>) -> Result<Self> {
        let may_split = files.iter().map(DataFile::tablets).sum::<usize>() < split::ENOUGH_TABLETS;
        let mut tablets = Vec::new();
        for (part, file) in files.iter().enumerate() {
            for index in 0..file.tablets() {
                let ranges = file.parquet().filter(|_| may_split).map_or(Vec::new(), |file| split::parts(file, index));
                tablets.extend(ranges.is_empty().then_some(Place { part, index, rows: None }));
                tablets.extend(ranges.into_iter().map(|rows| Place { part, index, rows: Some(rows) }));
            }
        }
        Self::of_tablets(files, keys, tablets)
    }

    fn of_tablets(files: Vec<DataFile>, keys: Vec<Vec<hive::Key>>, tablets: Vec<Place>) -> Result<Self> {
        let schema = match (&files[..], &keys[..]) {
            ([only], [keys]) if keys.is_empty() => only.schema().clone(),
            _ => {
                let named: Vec<_> = files.iter().map(|file| (file.name(), &**file.schema())).collect();
                Arc::new(hive::with_columns(&merge_schemas(&named)?, &keys))
            }
        };
        let parts = files.into_iter().zip(keys).map(|(file, keys)| {
            Ok(Part {
                constants: hive::constants(&schema, &keys).map_err(|error| error.at(file.name()))?,
                keys,
                file: Arc::new(file),
            })
        });
        Ok(Self { parts: parts.collect::<Result<_>>()?, schema, tablets })
    }

    /// The same records with the fields of `schema`, which must all be here and hold their values.
    pub fn conformed(&self, schema: &Arc<Schema>) -> Result<Self> {
        let mut table = Self { schema: schema.clone(), ..self.clone() };
        if *schema != self.schema {
            conform::check((schema, schema.roots()), (&self.schema, self.schema.roots()))?;
            for Part { constants, .. } in &mut table.parts {
                let moved = |(old, value): (FieldId, Value)| {
                    let new = *schema.roots().iter().find(|&&new| schema[new].name == self.schema[old].name)?;
                    let value = Expr::literal(value, Expr::field(&self.schema, old).ok()?.ty);
                    Some((new, value.coerce(Expr::field(schema, new).ok()?.ty).ok()?.value()?.clone()))
                };
                *constants = constants.drain().filter_map(moved).collect();
            }
        }
        Ok(table)
    }

    /// The fields of all the files, then a column for each kind of `key=value` folder.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The number of tablets.
    pub fn tablets(&self) -> usize {
        self.tablets.len()
    }

    /// Starts to read a tablet. Its errors name the file. It stops for bytes only if that [is supplied](Self::supplied).
    pub fn tablet(&self, tablet: usize, request: &Request) -> Result<Box<dyn Tablet>> {
        let (Part { file, constants, .. }, Place { index, rows, .. }) = self.part(tablet);
        let narrowed = rows.clone().map(|rows| {
            let mut request = request.clone();
            request.rows = Some(rows);
            request
        });
        file.tablet(*index, &self.schema, constants, narrowed.as_ref().unwrap_or(request))
    }

    /// The name of a tablet's file, if its bytes must come from the caller.
    pub fn supplied(&self, tablet: usize) -> Option<&str> {
        Some(&self.part(tablet).0.file).filter(|file| file.is_supplied()).map(|file| file.name())
    }

    /// The place of a tablet's row group among its file's.
    pub fn row_group(&self, tablet: usize) -> usize {
        self.tablets[tablet].index
    }

    /// The records of a tablet's row group, if it has one.
    pub fn records(&self, tablet: usize) -> Option<u64> {
        let (Part { file, .. }, place) = self.part(tablet);
        file.records(place.index)
    }

    /// What the footer says of a tablet, if it proves that every record passes `filter`.
    pub fn summary(&self, tablet: usize, filter: &[Expr]) -> Option<Summary<'_>> {
        let (Part { file, constants, .. }, Place { index, rows, .. }) = self.part(tablet);
        let adapter = Adapter::new(self.schema.clone(), file.schema().clone(), constants.clone());
        let footer = file.parquet()?.summary(*index, &adapter.filter(filter).ok()?)?;
        Some(Summary { footer, adapter, counts: rows.as_ref().is_none_or(|rows| rows.start == 0) })
    }

    fn part(&self, tablet: usize) -> (&Part, &Place) {
        let place = &self.tablets[tablet];
        (&self.parts[place.part], place)
    }
}

fn open_all<T: Send>(files: Vec<T>, open: impl Fn(T) -> Result<DataFile> + Send + Sync) -> Result<Vec<DataFile>> {
    // Even one item would start all of rayon's threads.
    #[cfg(feature = "threads")]
    if files.len() > 1 {
        // Collecting them all first makes the error that of the first bad file, on any number of threads.
        return files.into_par_iter().map(open).collect::<Vec<_>>().into_iter().collect();
    }
    files.into_iter().map(open).collect()
}

/// Aggregates of a whole tablet that need none of its pages. Each is `None` if the footer does not have it exactly.
pub struct Summary<'a> {
    footer: striate_scan::Summary<'a>,
    adapter: Adapter,
    /// The first tablet of a row group counts for all of it, and any others for nothing.
    counts: bool,
}

impl Summary<'_> {
    /// `COUNT(*)`.
    pub fn records(&self) -> u64 {
        self.footer.records() * u64::from(self.counts)
    }

    /// `COUNT(leaf)`.
    pub fn count(&self, leaf: FieldId) -> Option<u64> {
        Some(self.footer.count(self.adapter.unchanged(leaf)?)? * u64::from(self.counts))
    }

    /// `MIN(leaf)`.
    pub fn min(&self, leaf: FieldId) -> Option<Value> {
        self.footer.min(self.adapter.unchanged(leaf)?)
    }

    /// `MAX(leaf)`.
    pub fn max(&self, leaf: FieldId) -> Option<Value> {
        self.footer.max(self.adapter.unchanged(leaf)?)
    }
}
