//! Why a query fails.

use std::{io, ops::Range};

use arrow_schema::ArrowError;
use striate_scan::Stop;

use crate::printable::printable_lines;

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
    /// Something that cannot be spilled does not fit in memory.
    #[error("{what} does not fit in the memory limit: it had reached {:.1} MB, and needs room for two copies", *held as f64 / 1e6)]
    Memory {
        /// The operation.
        what: String,
        /// The bytes that it held.
        held: usize,
    },
    /// The [spill](crate::Spill) failed, as on a full disk.
    #[error("groups that do not fit in the memory limit cannot be spilled: {0}")]
    Spill(io::Error),
    /// A [partial state](crate::Partial) cannot be used.
    #[error("a partial state is refused: {0}")]
    State(String),
    /// A table [of footers](crate::Table::from_footers) was read by something other than a [`Pipeline`](crate::Pipeline).
    #[error("bytes {0:?} of a file are needed, and only a stepped pipeline can ask the caller for them")]
    Needs(Range<u64>),
    /// Its [watcher](crate::Query::watch) stopped it.
    #[error("the query was cancelled")]
    Cancelled,
    /// The result cannot be put in the format asked for.
    #[error(transparent)]
    Format(ArrowError),
    /// The result cannot be written, or a thread cannot be started.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// The message, with the place marked in `sql` if the error has one. It is [safe to print](printable_lines).
    pub fn render(&self, sql: &str) -> String {
        printable_lines(&if let Self::Query(error) = self { error.render(sql) } else { self.to_string() })
    }

    /// Places an error in the query, unless it has a place already.
    #[cfg(feature = "sql")]
    pub(crate) fn at(self, span: striate_expr::Span) -> Self {
        if let Self::Query(error) = self { Self::Query(error.at(span)) } else { self }
    }
}

/// A query that cannot be planned or run as it was asked.
pub(crate) fn refusal(message: impl Into<String>) -> Error {
    striate_expr::Error::new(message).into()
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Needs(range) => Self::Needs(range),
            Stop::Failed(error) => error.into(),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        if let ArrowError::IoError(_, error) = error { Self::Io(error) } else { Self::Format(error) }
    }
}
