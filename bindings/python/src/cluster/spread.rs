//! The work of each kind of task. States and rows come and go as bytes, and the GIL is free meanwhile.

use std::time::{Duration, Instant};

use arrow_array::RecordBatch;
use arrow_ipc::{reader::StreamDecoder, writer::StreamWriter};
use arrow_schema::SchemaRef;
use bytes::Bytes;
use pyo3::{prelude::*, pybacked::PyBackedBytes};
use striate::{
    Event, Partial, Query,
    output::{self, Format},
};

use crate::failure;

/// The time between two checks of a scan. Each takes the GIL.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// A job as this process has planned it.
#[pyclass(frozen, module = "striate._native")]
#[derive(Clone)]
pub struct Spread(striate::Spread);

impl Spread {
    pub fn new(query: &Query) -> striate::Result<Self> {
        query.spread().map(Self)
    }

    pub fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn states(&self, states: Vec<PyBackedBytes>) -> striate::Result<Vec<Partial>> {
        states.into_iter().map(|state| self.0.state_from_bytes(Bytes::from_owner(state))).collect()
    }
}

#[pymethods]
impl Spread {
    #[getter]
    fn tablets(&self) -> usize {
        self.0.tablets()
    }

    /// The fewest tablets that an answer may come from.
    #[getter]
    fn enough(&self) -> usize {
        self.0.enough()
    }

    /// Whether a scan gives a state, not rows.
    #[getter]
    fn has_groups(&self) -> bool {
        self.0.has_groups()
    }

    /// The build sides of its joins.
    fn broadcast(&self, py: Python) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.broadcast()).map_err(failure)
    }

    /// The state or the rows of the tablets from `first` up to `stop`. It calls `check` now and then, which may raise.
    fn scan(&self, py: Python, sides: PyBackedBytes, first: usize, stop: usize, check: Py<PyAny>) -> PyResult<Vec<u8>> {
        py.detach(|| {
            self.0.receive(Bytes::from_owner(sides)).map_err(failure)?;
            let mut pipeline = self.0.pipeline(first..stop).map_err(failure)?;
            let mut rows = StreamWriter::try_new(Vec::new(), &self.schema()).map_err(failure)?;
            let mut checked = Instant::now();
            loop {
                match pipeline.step().map_err(failure)? {
                    Event::State(state) => return state.to_bytes().map_err(failure),
                    Event::Rows(_, batch) => rows.write(&batch).map_err(failure)?,
                    Event::Done => return rows.into_inner().map_err(failure),
                    Event::Working => {}
                    Event::Fetch(_) | Event::Waiting => unreachable!("the tables of a job read their own bytes"),
                }
                if checked.elapsed() >= CHECK_INTERVAL {
                    Python::attach(|py| check.call0(py).map(drop))?;
                    checked = Instant::now();
                }
            }
        })
    }

    fn partition(&self, py: Python, state: PyBackedBytes, count: u32) -> PyResult<Vec<Vec<u8>>> {
        let parts = || self.0.partition(self.0.state_from_bytes(Bytes::from_owner(state))?, count);
        py.detach(|| parts()?.iter().map(Partial::to_bytes).collect::<striate::Result<_>>()).map_err(failure)
    }

    fn merge(&self, py: Python, states: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.merge(self.states(states)?)?.to_bytes()).map_err(failure)
    }

    /// The rows of the result.
    fn finish(&self, py: Python, states: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        let mut rows = Vec::new();
        py.detach(|| output::write(self.0.finish(self.states(states)?)?, Format::Arrow, &mut rows)).map_err(failure)?;
        Ok(rows)
    }
}

/// The batches in what `scan` or `finish` gave, which share its memory.
pub fn read_rows(pieces: Vec<PyBackedBytes>) -> striate::Result<Vec<RecordBatch>> {
    let mut batches = Vec::new();
    for piece in pieces {
        let (mut decoder, mut rest) = (StreamDecoder::new(), Bytes::from_owner(piece).into());
        while let Some(batch) = decoder.decode(&mut rest)? {
            batches.push(batch);
        }
        decoder.finish()?;
    }
    Ok(batches)
}
