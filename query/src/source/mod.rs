//! What `FROM 'path'` reads: a file, a folder or a glob, of Parquet, Arrow IPC, JSON Lines or CSV.

mod csv;
mod file;
mod hive;
mod ipc;
mod json;
mod listing;
mod text;

use std::{collections::HashMap, sync::Arc};

use rayon::prelude::*;
use striate_expr::{Expr, FieldId, Schema, Value};
use striate_scan::{Adapter, Request, Result, Tablet, merge_schemas};

use self::{file::DataFile, listing::Listing};

/// The files that a path names, as one table.
pub struct Table {
    schema: Arc<Schema>,
    parts: Vec<Part>,
    /// In file order, each tablet's part and its place there.
    tablets: Vec<(usize, usize)>,
}

struct Part {
    file: DataFile,
    /// The values of the `key=value` folders that it lies in.
    constants: HashMap<FieldId, Value>,
}

impl Table {
    /// Reads the schema of each file. For JSON Lines and CSV that takes a pass over the whole file.
    pub fn open(path: &str) -> Result<Self> {
        let (files, keys) = match listing::list(path)? {
            Listing::One(path) => (vec![DataFile::open(path, true)?], vec![Vec::new()]),
            Listing::Many(paths) => {
                let keys = paths.iter().map(|path| hive::keys(path)).collect();
                // Collecting them all first makes the error that of the first bad file, on any number of threads.
                let files: Vec<_> = paths.into_par_iter().map(|path| DataFile::open(path, false)).collect();
                (files.into_iter().collect::<Result<_>>()?, keys)
            }
        };
        let schema = match (&files[..], &keys[..]) {
            ([only], [keys]) if keys.is_empty() => only.schema().clone(),
            _ => {
                let named: Vec<_> = files.iter().map(|file| (file.name(), &**file.schema())).collect();
                Arc::new(hive::with_columns(&merge_schemas(&named)?, &keys))
            }
        };
        let tablets = files
            .iter()
            .enumerate()
            .flat_map(|(part, file)| (0..file.tablets()).map(move |place| (part, place)))
            .collect();
        let parts = files.into_iter().zip(&keys).map(|(file, keys)| {
            Ok(Part { constants: hive::constants(&schema, keys).map_err(|error| error.at(file.name()))?, file })
        });
        Ok(Self { parts: parts.collect::<Result<_>>()?, schema, tablets })
    }

    /// The fields of all the files, then a column for each kind of `key=value` folder.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The number of tablets.
    pub fn tablets(&self) -> usize {
        self.tablets.len()
    }

    /// Starts to read a tablet. It does its own reading, so it never stops for bytes, and its errors name the file.
    pub fn tablet(&self, index: usize, request: &Request) -> Result<Box<dyn Tablet>> {
        let (Part { file, constants }, place) = self.part(index);
        file.tablet(place, &self.schema, constants, request)
    }

    /// What the footer says of a tablet, if it proves that every record passes `filter`.
    pub fn summary(&self, index: usize, filter: &[Expr]) -> Option<Summary<'_>> {
        let (Part { file, constants }, place) = self.part(index);
        let adapter = Adapter::new(self.schema.clone(), file.schema().clone(), constants.clone());
        Some(Summary { footer: file.parquet()?.summary(place, &adapter.filter(filter).ok()?)?, adapter })
    }

    fn part(&self, index: usize) -> (&Part, usize) {
        let (part, place) = self.tablets[index];
        (&self.parts[part], place)
    }
}

/// Aggregates of a whole tablet that need none of its pages. Each is `None` if the footer does not have it exactly.
pub struct Summary<'a> {
    footer: striate_scan::Summary<'a>,
    adapter: Adapter,
}

impl Summary<'_> {
    /// `COUNT(*)`.
    pub fn records(&self) -> u64 {
        self.footer.records()
    }

    /// `COUNT(leaf)`.
    pub fn count(&self, leaf: FieldId) -> Option<u64> {
        self.footer.count(self.adapter.unchanged(leaf)?)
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
