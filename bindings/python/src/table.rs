//! Tables, from paths and from Arrow's capsules.

use std::{path::PathBuf, sync::Arc};

use arrow_array::{
    RecordBatchReader,
    ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader},
};
use bytes::Bytes;
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    pybacked::PyBackedBytes,
    types::{PyCapsule, PyMapping},
};

use crate::{failure, result::STREAM, store::Stores};

/// A table that has been opened, so that many queries can use it without reading its footers again.
///
/// It is made of a path, a folder, a glob, a URL, the bytes of a Parquet file, or anything with `__arrow_c_stream__`.
/// Such an object with no length is a stream, which is read as it is needed, and only once.
#[pyclass(frozen, module = "striate")]
#[derive(Clone)]
pub struct Table {
    pub records: striate::Table,
    pub stores: Arc<Stores>,
}

#[pymethods]
impl Table {
    #[new]
    #[pyo3(signature = (source, *, storage_options = None))]
    fn new(source: &Bound<PyAny>, storage_options: Option<&Bound<PyMapping>>) -> PyResult<Self> {
        Self::of(source, &Stores::of(storage_options)?)
    }
}

impl Table {
    pub fn of(source: &Bound<PyAny>, stores: &Arc<Stores>) -> PyResult<Self> {
        let (py, with_stores) = (source.py(), |records| Self { records, stores: stores.clone() });
        let table = if let Ok(opened) = source.cast::<Self>() {
            return Ok(opened.get().clone());
        } else if let Ok(file) = source.extract::<PyBackedBytes>() {
            striate::Table::from_source("a file in memory", Bytes::from_owner(file))
        } else if source.hasattr("__arrow_c_stream__")? {
            return from_arrow(source).map(with_stores);
        } else if let Ok(path) = source.extract::<PathBuf>() {
            let path = path.to_str().ok_or_else(|| failure(format!("the path {path:?} is not UTF-8")))?;
            py.detach(|| stores.open(path))
        } else {
            let kind = source.get_type().name()?;
            let message = format!("a table is a path, Parquet bytes or an object with __arrow_c_stream__, not {kind}");
            return Err(PyTypeError::new_err(message));
        };
        table.map(with_stores).map_err(failure)
    }
}

#[allow(unsafe_code, reason = "this is the C boundary")]
fn from_arrow(source: &Bound<PyAny>) -> PyResult<striate::Table> {
    let capsule = source.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: by Arrow's protocol a capsule of this name, which has just been checked, holds a stream for us to move out.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
    let is_whole = source.hasattr("__len__")?;
    let read = || {
        let reader = RecordBatchStreamReader::try_new(stream)?;
        if !is_whole {
            return Ok(striate::Table::from_stream(reader));
        }
        let schema = reader.schema();
        reader.collect::<Result<Vec<_>, _>>().map(|batches| striate::Table::from_batches(schema, batches))
    };
    source.py().detach(read).map_err(failure)
}
