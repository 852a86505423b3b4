//! Running a query, and handing its batches to any Arrow library.

use std::{
    ffi::CStr,
    ops::ControlFlow,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use arrow_array::{RecordBatch, RecordBatchIterator, ffi::FFI_ArrowSchema, ffi_stream::FFI_ArrowArrayStream};
use arrow_schema::SchemaRef;
use pyo3::{prelude::*, types::PyCapsule};
use striate::Query;

use crate::failure;

pub const STREAM: &CStr = c"arrow_array_stream";

/// The rows of a query. pyarrow, Polars, pandas and DuckDB take it as it is, any number of times.
#[pyclass(frozen, module = "striate", name = "Result")]
pub struct Answer {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
    /// The share of the table's tablets that it covers. It is 1 unless less was asked for.
    #[pyo3(get)]
    pub share: f64,
}

impl Answer {
    /// Runs `query` without the GIL, until it ends or a signal's handler raises.
    pub fn of(py: Python, query: Query) -> PyResult<Self> {
        /// Looking for a signal takes the GIL, which a busy thread gives up only after 5 ms.
        const CALLS_PER_LOOK: usize = 5;
        let (raised, calls) = (Arc::new(Mutex::new(None)), AtomicUsize::new(1));
        let note = raised.clone();
        let query = query.watch(move |_| {
            if calls.fetch_add(1, Relaxed).is_multiple_of(CALLS_PER_LOOK)
                && let Err(error) = Python::attach(|py| py.check_signals())
            {
                *note.lock().expect("nothing panics with it") = Some(error);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        let answer = py.detach(|| {
            let rows = query.run()?;
            let (schema, share) = (rows.schema(), rows.share());
            Ok::<_, striate::Error>(Self { schema, batches: rows.collect::<Result<_, _>>()?, share })
        });
        answer.map_err(|error| raised.lock().expect("nothing panics with it").take().unwrap_or_else(|| failure(error)))
    }

    fn exported_schema(&self) -> PyResult<FFI_ArrowSchema> {
        FFI_ArrowSchema::try_from(&*self.schema).map_err(failure)
    }
}

#[pymethods]
impl Answer {
    /// The batches, with no copy. Arrow's protocol lets `requested_schema` be passed over, and it is.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        // A name that C cannot hold fails here, where it can still be an exception.
        self.exported_schema()?;
        let reader = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        PyCapsule::new_with_value(py, self.exported_schema()?, c"arrow_schema")
    }

    fn __len__(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    fn __repr__(&self) -> String {
        let names: Vec<_> = self.schema.fields().iter().map(|field| field.name().as_str()).collect();
        format!("<striate.Result: {} rows of {}>", self.__len__(), names.join(", "))
    }
}
