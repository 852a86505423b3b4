//! Single values.

use std::sync::Arc;

/// One value, as it is stored. A [`Type`](crate::Type) beside it says what it means.
///
/// Floats are kept as bits, so that values can be compared and hashed as parts of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// NULL, of any type.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer, an unscaled decimal, a date, a time or a timestamp.
    Exact(i128),
    /// The bits of an `f32`.
    F32(u32),
    /// The bits of an `f64`.
    F64(u64),
    /// Text or binary.
    Bytes(Arc<[u8]>),
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i32> for Value {
    fn from(value: i32) -> Self {
        Self::Exact(value.into())
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::Exact(value.into())
    }
}

impl From<i128> for Value {
    fn from(value: i128) -> Self {
        Self::Exact(value)
    }
}

impl From<f32> for Value {
    fn from(value: f32) -> Self {
        Self::F32(value.to_bits())
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::F64(value.to_bits())
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::Bytes(value.as_bytes().into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
