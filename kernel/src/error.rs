//! What can go wrong in the kernel.

/// Bad data. A caller's mistake, such as operands of different lengths, panics instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Encoded levels or codes break the format.
    #[error("{0}")]
    Corrupt(String),
    /// A value that the result depends on could not be computed.
    #[error("{0}")]
    Value(String),
}

/// A value, or an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
