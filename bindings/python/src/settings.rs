//! Options and parameters, from Python's values.

use bytesize::ByteSize;
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::{PyBool, PyBytes, PyFloat, PyInt, PyString},
};
use striate::{
    MemoryLimit, Options,
    expr::{Expr, Type, Value},
};

#[derive(FromPyObject)]
pub enum Size {
    #[pyo3(annotation = "int")]
    Bytes(usize),
    #[pyo3(annotation = "str")]
    Text(String),
}

impl Size {
    pub fn bytes(self) -> PyResult<usize> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Text(text) => match text.parse::<ByteSize>() {
                Ok(size) => Ok(usize::try_from(size.as_u64()).unwrap_or(usize::MAX)),
                Err(why) => Err(PyValueError::new_err(format!("memory_limit: {why}"))),
            },
        }
    }
}

pub fn options(threads: Option<usize>, memory_limit: Option<Size>, share: f64) -> PyResult<Options> {
    let mut options = Options { share, ..Options::default() };
    options.threads = threads.unwrap_or(options.threads);
    if options.threads == 0 {
        return Err(PyValueError::new_err("threads must be at least 1"));
    }
    if let Some(limit) = memory_limit {
        options.memory = MemoryLimit::new(limit.bytes()?);
        // As in the command, or the freed pages that wait for reuse would be resident beyond the limit.
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    }
    Ok(options)
}

const KINDS: &str = "bool, int, float, str or bytes: give any other as a str, and CAST it";

/// The type that a Python class stands for.
pub fn type_of(class: &Bound<PyAny>) -> PyResult<Type> {
    let py = class.py();
    let known = [
        (py.get_type::<PyBool>(), Type::Bool),
        (py.get_type::<PyInt>(), Type::BIGINT),
        (py.get_type::<PyFloat>(), Type::Double),
        (py.get_type::<PyString>(), Type::Text),
        (py.get_type::<PyBytes>(), Type::Binary),
    ];
    let found = known.into_iter().find(|(known, _)| known.is(class));
    found.map(|(_, ty)| ty).ok_or_else(|| PyTypeError::new_err(format!("a parameter's type is {KINDS}")))
}

pub fn literal(value: &Bound<PyAny>) -> PyResult<Expr> {
    Ok(if value.is_none() {
        Expr::null(Type::Null)
    } else if value.is_instance_of::<PyBool>() {
        value.extract::<bool>()?.into()
    } else if value.is_instance_of::<PyFloat>() {
        value.extract::<f64>()?.into()
    } else if let Ok(text) = value.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Expr::literal(Value::Bytes(bytes.as_bytes().into()), Type::Binary)
    } else if value.is_instance_of::<PyInt>() || value.hasattr("__index__")? {
        value.extract::<i64>()?.into()
    } else {
        return Err(PyTypeError::new_err(format!("a parameter is None, {KINDS}")));
    })
}
