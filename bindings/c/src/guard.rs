//! Turning errors and panics into messages, since neither may cross into C.

use std::{
    cell::RefCell,
    error::Error,
    ffi::{CString, c_char},
    panic::{self, AssertUnwindSafe},
};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use striate::{Rows, output::printable_lines};

pub type Outcome<T> = Result<T, Box<dyn Error>>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub fn last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|message| message.as_ptr())
}

/// What `call` gives. If it fails, the cause becomes the [`last_error`].
pub fn guarded<T>(call: impl FnOnce() -> Outcome<T>) -> Option<T> {
    caught(call).map_err(|message| LAST_ERROR.set(CString::new(message).expect("it has no NUL"))).ok()
}

/// A failure gives a message with no NUL in it, nor anything else that could drive a terminal.
fn caught<T>(call: impl FnOnce() -> Outcome<T>) -> Result<T, String> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("a fault in striate: {}", cause.unwrap_or("a panic")).into())
    });
    outcome.map_err(|error| printable_lines(&error.to_string()))
}

/// A result whose stream callbacks cannot panic.
pub struct Guarded {
    schema: SchemaRef,
    /// Gone after a failure.
    rows: Option<Rows>,
}

impl Guarded {
    pub fn new(rows: Rows) -> Outcome<Self> {
        let schema = rows.schema();
        // A C string cannot hold such a name, and Arrow's own callback would panic on it.
        if let Some(field) = schema.flattened_fields().iter().find(|field| field.name().contains('\0')) {
            return Err(format!("the name {:?} has a NUL in it: rename the field with AS", field.name()).into());
        }
        Ok(Self { schema, rows: Some(rows) })
    }
}

impl Iterator for Guarded {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = caught(|| {
            let Some(mut rows) = self.rows.take() else { return Ok(None) };
            let batch = rows.next().transpose()?;
            self.rows = Some(rows);
            Ok(batch)
        });
        batch.map_err(|message| ArrowError::ExternalError(message.into())).transpose()
    }
}

impl RecordBatchReader for Guarded {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use striate::{
        Options,
        kernel::{Type, user},
    };

    use super::*;

    #[test]
    fn a_panic_becomes_a_message() {
        assert_eq!(guarded::<()>(|| panic!("a \0 slip")), None);
        // SAFETY: `last_error` points into a `CString` that nothing has replaced.
        assert_eq!(unsafe { CStr::from_ptr(last_error()) }, c"a fault in striate: a \\u{0} slip");

        let mut options = Options::default();
        options
            .extensions
            .functions
            .push(user::scalar("slip", &[Type::BIGINT], Type::BIGINT, |_| panic!("in a batch")));
        let mut stream =
            Guarded::new(striate::query("SELECT slip(x) FROM (SELECT 1 AS x)", &options).unwrap()).unwrap();
        assert!(stream.next().unwrap().unwrap_err().to_string().ends_with("a fault in striate: in a batch"));
        assert!(stream.next().is_none());
    }
}
