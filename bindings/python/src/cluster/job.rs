//! A query as it travels to the workers.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
};

use pyo3::{
    prelude::*,
    types::{PyDict, PyType},
};
use striate::{Catalog, MemoryLimit};

use super::Spread;
use crate::{
    Named, bound_query, failure, named,
    settings::{Size, literal, options},
    store::Stores,
    table::Table,
};

/// All that another process needs to make the same plan, as plain values that Python can pickle.
#[derive(FromPyObject, IntoPyObjectRef)]
#[pyo3(from_item_all)]
pub struct Recipe {
    pub release: String,
    pub sql: String,
    pub parameters: Py<PyDict>,
    pub threads: Option<usize>,
    pub memory_limit: Option<usize>,
    pub share: f64,
    /// The tables that keywords name.
    pub tables: Named<Files>,
    /// Those of `FROM 'path'`.
    pub paths: Named<Files>,
}

/// A table's manifest, and the options for its store.
#[derive(FromPyObject, IntoPyObjectRef)]
pub struct Files(String, BTreeMap<String, String>);

impl Files {
    pub fn of(table: &Table) -> striate::Result<Self> {
        Ok(Self(table.records.manifest()?, table.stores.options.clone()))
    }

    fn open(&self) -> striate::Result<striate::Table> {
        Stores::new(self.1.clone()).reopen(&self.0)
    }
}

/// A query for a cluster. Its `repr`, which Dask may log, says nothing of the query or its credentials.
#[pyclass(frozen, module = "striate._native")]
pub struct Job {
    recipe: Recipe,
    planned: Mutex<Option<Spread>>,
}

#[pymethods]
impl Job {
    #[new]
    pub fn new(recipe: Recipe) -> Self {
        Self { recipe, planned: Mutex::new(None) }
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyDict>,))> {
        Ok((py.get_type::<Self>(), ((&self.recipe).into_pyobject(py)?,)))
    }

    /// The plan, which is made once. `threads` and `memory` are the worker's, for a query that does not set its own.
    fn plan(&self, py: Python, threads: usize, memory: Option<usize>) -> PyResult<Spread> {
        let Recipe { release, sql, parameters, tables, paths, share, memory_limit, .. } = &self.recipe;
        if release != Recipe::RELEASE {
            return Err(failure(format!("the client has striate {release}, but a worker has {}", Recipe::RELEASE)));
        }
        let values = named(Some(parameters.bind(py).as_mapping()), literal)?;
        let mut options = options(self.recipe.threads.or(Some(threads)), memory_limit.map(Size::Bytes), *share)?;
        if let (None, Some(memory)) = (memory_limit, memory) {
            options.memory = MemoryLimit::new(memory);
        }
        let plan = || -> striate::Result<_> {
            let opened = |(name, files): &(String, Files)| Ok((name.clone(), files.open()?));
            let paths = paths.iter().map(opened).collect::<striate::Result<HashMap<_, _>>>()?;
            let mut catalog = Catalog::new(options).opener(move |path| Ok(paths[path].clone()));
            for (name, files) in tables {
                catalog = catalog.table(name, &files.open()?);
            }
            Spread::new(&bound_query(catalog, sql, values)?)
        };
        let planned = py.detach(|| match &mut *self.planned.lock().unwrap_or_else(|poisoned| poisoned.into_inner()) {
            Some(spread) => Ok(spread.clone()),
            absent => plan().map(|spread| absent.insert(spread).clone()),
        });
        planned.map_err(failure)
    }
}

impl Recipe {
    pub const RELEASE: &str = env!("CARGO_PKG_VERSION");
}
