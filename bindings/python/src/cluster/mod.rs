//! A query on a Dask cluster. `striate/_tree.py` submits the tasks, and each of them calls in here.

mod job;
mod spread;

use pyo3::{exceptions::PyImportError, prelude::*, pybacked::PyBackedBytes};
use striate::Query;

pub use self::{
    job::{Files, Job, Recipe},
    spread::Spread,
};
use crate::{failure, result::Answer};

/// Has the workers of `client` run the query, which they plan from `recipe`.
pub fn run(client: &Bound<PyAny>, query: &Query, recipe: Recipe) -> PyResult<Answer> {
    let py = client.py();
    let spread = Spread::new(query).map_err(failure)?;
    let schema = spread.schema();
    py.import("distributed")
        .map_err(|_| PyImportError::new_err("a client needs Dask: install striate[distributed]"))?;
    let answer = py.import("striate._tree")?.call_method1("run", (client, Job::new(recipe), spread))?;
    let (pieces, share): (Vec<PyBackedBytes>, f64) = answer.extract()?;
    let batches = py.detach(|| spread::read_rows(pieces)).map_err(failure)?;
    Ok(Answer { schema, batches, share })
}
