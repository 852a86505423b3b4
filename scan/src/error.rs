//! Why a scan fails.

use std::io;

use arrow_schema::ArrowError;

/// The result of anything that reads a table.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with a table, or with what was asked of it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The bytes are not what the format allows.
    #[error("corrupt Parquet: {0}")]
    Corrupt(String),
    /// The data is valid, but this cannot be read.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The request does not suit the table, or a value does not suit its type.
    #[error("{0}")]
    Invalid(String),
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Arrow refused some arrays.
    #[error(transparent)]
    Arrow(#[from] ArrowError),
    /// Another error, and the file or field where it arose.
    #[error("{place}: {cause}")]
    At {
        /// The file or field.
        place: String,
        /// What is wrong there.
        cause: Box<Error>,
    },
}

impl Error {
    /// Says where this arose.
    pub fn at(self, place: impl Into<String>) -> Self {
        Self::At { place: place.into(), cause: Box::new(self) }
    }
}

impl From<striate_kernel::Error> for Error {
    fn from(error: striate_kernel::Error) -> Self {
        match error {
            striate_kernel::Error::Corrupt(cause) => Self::Corrupt(cause),
            other => Self::Invalid(other.to_string()),
        }
    }
}

impl From<striate_expr::Error> for Error {
    fn from(error: striate_expr::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

#[cold]
pub(crate) fn corrupt(cause: impl ToString) -> Error {
    Error::Corrupt(cause.to_string())
}
