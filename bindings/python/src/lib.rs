//! striate's Python module. `striate.pyi` has its types.

mod result;
mod settings;
mod table;

use pyo3::{
    create_exception,
    exceptions::PyException,
    prelude::*,
    types::{PyDict, PyMapping},
};
use striate::{Catalog, Query};

use crate::{
    result::Answer,
    settings::{Size, literal, options, type_of},
    table::Table,
};

/// Its arenas outlive a `free`, so a query spends little on page faults. Python keeps its own allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

create_exception!(striate, Error, PyException, "A query, a table or a value is wrong, or the memory or disk is short.");

fn failure(error: impl ToString) -> PyErr {
    Error::new_err(error.to_string())
}

/// Runs `sql`, in which each keyword names a table and `$name` is one of `parameters`.
///
/// A table is a path, a folder, a glob, the bytes of a Parquet file, or anything with `__arrow_c_stream__`.
/// `memory_limit` is in bytes, or a text such as "256MB". Other Python threads run meanwhile.
#[pyfunction]
#[pyo3(signature = (sql, parameters = None, /, *, threads = None, memory_limit = None, **tables))]
fn query(
    py: Python,
    sql: &str,
    parameters: Option<&Bound<PyMapping>>,
    threads: Option<usize>,
    memory_limit: Option<Size>,
    tables: Option<&Bound<PyDict>>,
) -> PyResult<Answer> {
    let (mut catalog, values) = (catalog(threads, memory_limit, tables)?, named(parameters, literal)?);
    for (name, value) in &values {
        catalog = catalog.parameter(name, value.ty);
    }
    Plan::new(py, &catalog, sql)?.answer(py, values, Vec::new())
}

/// Plans `sql` once, to be run many times. `parameters` gives the type of each: bool, int, float, str or bytes.
#[pyfunction]
#[pyo3(signature = (sql, parameters = None, /, *, threads = None, memory_limit = None, **tables))]
fn prepare(
    py: Python,
    sql: &str,
    parameters: Option<&Bound<PyMapping>>,
    threads: Option<usize>,
    memory_limit: Option<Size>,
    tables: Option<&Bound<PyDict>>,
) -> PyResult<Plan> {
    let mut catalog = catalog(threads, memory_limit, tables)?;
    for (name, ty) in named(parameters, type_of)? {
        catalog = catalog.parameter(&name, ty);
    }
    Plan::new(py, &catalog, sql)
}

/// A query that has been planned. Any number of threads may run it at once.
#[pyclass(frozen, module = "striate")]
struct Plan(striate::Plan);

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
        self.answer(py, named(parameters, literal)?, named(tables.map(|tables| tables.as_mapping()), Table::new)?)
    }
}

impl Plan {
    fn new(py: Python, catalog: &Catalog, sql: &str) -> PyResult<Self> {
        py.detach(|| catalog.prepare(sql)).map(Self).map_err(|error| failure(error.render(sql)))
    }

    fn answer(&self, py: Python, values: Named<striate::expr::Expr>, tables: Named<Table>) -> PyResult<Answer> {
        let bind = || -> striate::Result<Query> {
            let query =
                values.into_iter().try_fold(self.0.query(), |query, (name, value)| query.parameter(&name, value))?;
            tables.iter().try_fold(query, |query, (name, table)| query.table(name, &table.0))
        };
        Answer::of(py, bind().map_err(failure)?)
    }
}

type Named<T> = Vec<(String, T)>;

fn named<T>(items: Option<&Bound<PyMapping>>, convert: fn(&Bound<PyAny>) -> PyResult<T>) -> PyResult<Named<T>> {
    let Some(items) = items else { return Ok(Vec::new()) };
    let item = |item: Bound<PyAny>| {
        let (name, value): (String, Bound<PyAny>) = item.extract()?;
        Ok((name, convert(&value)?))
    };
    items.items()?.iter().map(item).collect()
}

fn catalog(threads: Option<usize>, memory_limit: Option<Size>, tables: Option<&Bound<PyDict>>) -> PyResult<Catalog> {
    let (catalog, tables) = (Catalog::new(options(threads, memory_limit)?), tables.map(|tables| tables.as_mapping()));
    Ok(named(tables, Table::new)?.iter().fold(catalog, |catalog, (name, table)| catalog.table(name, &table.0)))
}

/// Dremel's SQL over nested Parquet and Arrow.
#[pymodule(name = "striate")]
mod module {
    #[pymodule_export]
    use super::{Answer, Error, Plan, Table, prepare, query};
}
