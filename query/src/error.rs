//! Why a query fails.

use std::io;

use arrow_schema::ArrowError;
use striate_expr::Span;

/// A value, or an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with a query, its files or its values.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The query cannot be parsed, typed or planned.
    #[error(transparent)]
    Query(#[from] striate_expr::Error),
    /// A file cannot be read.
    #[error(transparent)]
    Scan(#[from] striate_scan::Error),
    /// A value that the result depends on cannot be computed.
    #[error(transparent)]
    Kernel(#[from] striate_kernel::Error),
    /// A [key-value source](crate::KeyValueSource) failed.
    #[error("a key-value source failed: {0}")]
    Source(Box<dyn std::error::Error + Send + Sync>),
    /// The result cannot be put in the format asked for.
    #[error(transparent)]
    Format(ArrowError),
    /// The result cannot be written, or a thread cannot be started.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// The message, with the place marked in `sql` if the error has one.
    pub fn render(&self, sql: &str) -> String {
        if let Self::Query(error) = self { error.render(sql) } else { self.to_string() }
    }

    /// Places an error in the query, unless it has a place already.
    pub(crate) fn at(self, span: Span) -> Self {
        if let Self::Query(error) = self { Self::Query(error.at(span)) } else { self }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        if let ArrowError::IoError(_, error) = error { Self::Io(error) } else { Self::Format(error) }
    }
}
