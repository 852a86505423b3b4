//! striate's Python module. `striate/_native.pyi` has its types.

mod cluster;
mod result;
mod settings;
mod store;
mod table;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use pyo3::{
    create_exception,
    exceptions::PyException,
    prelude::*,
    types::{PyDict, PyMapping},
};
use striate::{Catalog, Query, expr::Expr};

use crate::{
    cluster::{Files, Recipe},
    result::Answer,
    settings::{Size, literal, options, type_of},
    store::Stores,
    table::Table,
};

/// Its arenas outlive a `free`, so a query spends little on page faults. Python keeps its own allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

create_exception!(striate, Error, PyException, "A query, a table or a value is wrong, or the memory or disk is short.");

fn failure(error: impl ToString) -> PyErr {
    Error::new_err(striate::output::printable_lines(&error.to_string()))
}

/// Runs `sql`, in which each keyword names a table and `$name` is one of `parameters`.
///
/// A table is a path, a folder, a glob, a URL, the bytes of a Parquet file, or anything with `__arrow_c_stream__`.
/// `memory_limit` is in bytes, or a text such as "256MB". Other Python threads run meanwhile.
///
/// Given a `client` of Dask's, it runs on that cluster. An aggregate may answer from a `share` of the tablets.
/// `storage_options` are for the object stores that URLs name.
#[pyfunction]
#[pyo3(signature = (
    sql, parameters = None, /, *,
    threads = None, memory_limit = None, client = None, share = 1.0, storage_options = None, **tables
))]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
fn query(
    py: Python,
    sql: &str,
    parameters: Option<&Bound<PyMapping>>,
    threads: Option<usize>,
    memory_limit: Option<Size>,
    client: Option<&Bound<PyAny>>,
    share: f64,
    storage_options: Option<&Bound<PyMapping>>,
    tables: Option<&Bound<PyDict>>,
) -> PyResult<Answer> {
    let (stores, memory_limit) = (Stores::of(storage_options)?, memory_limit.map(Size::bytes).transpose()?);
    let options = options(threads, memory_limit.map(Size::Bytes), share)?;
    let (tables, values, paths) = (open_all(tables, &stores)?, named(parameters, literal)?, Paths::default());
    let catalog = catalog(options, &tables, &stores, &paths);
    let query = py.detach(|| bound_query(catalog, sql, values)).map_err(|error| failure(error.render(sql)))?;
    let Some(client) = client else { return Answer::of(py, query) };

    let files = |(name, table): (String, Table)| Ok((name, Files::of(&table).map_err(failure)?));
    let paths = std::mem::take(&mut *paths.lock().expect("nothing panics with it"));
    let values = PyDict::new(py);
    parameters.map(|parameters| values.update(parameters)).transpose()?;
    let recipe = Recipe {
        release: Recipe::RELEASE.into(),
        sql: sql.into(),
        parameters: values.unbind(),
        threads,
        memory_limit,
        share,
        tables: tables.into_iter().map(files).collect::<PyResult<_>>()?,
        paths: paths.into_iter().map(files).collect::<PyResult<_>>()?,
    };
    cluster::run(client, &query, recipe)
}

/// Plans `sql` once, to be run many times. `parameters` gives the type of each: bool, int, float, str or bytes.
#[pyfunction]
#[pyo3(signature = (sql, parameters = None, /, *, threads = None, memory_limit = None, storage_options = None, **tables))]
fn prepare(
    py: Python,
    sql: &str,
    parameters: Option<&Bound<PyMapping>>,
    threads: Option<usize>,
    memory_limit: Option<Size>,
    storage_options: Option<&Bound<PyMapping>>,
    tables: Option<&Bound<PyDict>>,
) -> PyResult<Plan> {
    let (stores, options) = (Stores::of(storage_options)?, options(threads, memory_limit, 1.0)?);
    let mut catalog = catalog(options, &open_all(tables, &stores)?, &stores, &Paths::default());
    for (name, ty) in named(parameters, type_of)? {
        catalog = catalog.parameter(&name, ty);
    }
    let plan = py.detach(|| catalog.prepare(sql)).map_err(|error| failure(error.render(sql)))?;
    Ok(Plan { plan, stores })
}

/// A query that has been planned. Any number of threads may run it at once.
#[pyclass(frozen, module = "striate")]
struct Plan {
    plan: striate::Plan,
    stores: Arc<Stores>,
}

#[pymethods]
impl Plan {
    /// Runs it with these values, and with any of its tables replaced by another that has the same fields.
    #[pyo3(signature = (parameters = None, /, **tables))]
    fn run(
        &self,
        py: Python,
        parameters: Option<&Bound<PyMapping>>,
        tables: Option<&Bound<PyDict>>,
    ) -> PyResult<Answer> {
        let (values, tables) = (named(parameters, literal)?, open_all(tables, &self.stores)?);
        let replace = |query: Query, (name, table): &(String, Table)| query.table(name, &table.records);
        let query = with_values(&self.plan, values).and_then(|query| tables.iter().try_fold(query, replace));
        Answer::of(py, query.map_err(failure)?)
    }
}

/// Plans `sql` for these values of its parameters.
fn bound_query(catalog: Catalog, sql: &str, values: Named<Expr>) -> striate::Result<Query> {
    let catalog = values.iter().fold(catalog, |catalog, (name, value)| catalog.parameter(name, value.ty));
    with_values(&catalog.prepare(sql)?, values)
}

fn with_values(plan: &striate::Plan, values: Named<Expr>) -> striate::Result<Query> {
    values.into_iter().try_fold(plan.query(), |query, (name, value)| query.parameter(&name, value))
}

type Named<T> = Vec<(String, T)>;

fn named<T>(items: Option<&Bound<PyMapping>>, convert: impl Fn(&Bound<PyAny>) -> PyResult<T>) -> PyResult<Named<T>> {
    let Some(items) = items else { return Ok(Vec::new()) };
    let item = |item: Bound<PyAny>| {
        let (name, value): (String, Bound<PyAny>) = item.extract()?;
        Ok((name, convert(&value)?))
    };
    items.items()?.iter().map(item).collect()
}

fn open_all(tables: Option<&Bound<PyDict>>, stores: &Arc<Stores>) -> PyResult<Named<Table>> {
    named(tables.map(|tables| tables.as_mapping()), |source| Table::of(source, stores))
}

/// The table of each `FROM 'path'` that has been planned.
type Paths = Arc<Mutex<BTreeMap<String, Table>>>;

fn catalog(options: striate::Options, tables: &Named<Table>, stores: &Arc<Stores>, paths: &Paths) -> Catalog {
    let (stores, paths) = (stores.clone(), paths.clone());
    let catalog = Catalog::new(options).opener(move |path| {
        let mut paths = paths.lock().expect("nothing panics with it");
        if !paths.contains_key(path) {
            paths.insert(path.into(), Table { records: stores.open(path)?, stores: stores.clone() });
        }
        Ok(paths[path].records.clone())
    });
    tables.iter().fold(catalog, |catalog, (name, table)| catalog.table(name, &table.records))
}

/// The compiled part of the package `striate`.
#[pymodule(name = "_native")]
mod module {
    #[pymodule_export]
    use super::{
        Answer, Error, Plan, Table,
        cluster::{Job, Spread},
        prepare, query,
    };
}
