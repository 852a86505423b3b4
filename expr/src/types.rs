//! Logical types, and the lanes that hold them.

use std::{fmt, ops::RangeInclusive};

/// What a value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Holds only NULL.
    Null,
    /// True or false.
    Bool,
    /// A whole number.
    Int {
        /// 8, 16, 32 or 64.
        bits: u8,
        /// Whether it can be negative.
        signed: bool,
    },
    /// A whole number of `10^-scale`.
    Decimal {
        /// Digits in all, at most [`Type::MAX_DIGITS`].
        precision: u8,
        /// Digits after the point.
        scale: u8,
    },
    /// IEEE 754 binary16, computed on as a [`Type::Float`].
    Half,
    /// IEEE 754 binary32.
    Float,
    /// IEEE 754 binary64.
    Double,
    /// UTF-8.
    Text,
    /// Any bytes.
    Binary,
    /// Exactly this many bytes.
    FixedBinary(u32),
    /// Days since 1970-01-01.
    Date,
    /// Units since midnight.
    Time(TimeUnit),
    /// Units since 1970-01-01 00:00.
    Timestamp {
        /// What is counted.
        unit: TimeUnit,
        /// Whether it is an instant, not the reading of some local clock.
        utc: bool,
    },
}

/// The resolution of a time or a timestamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TimeUnit {
    /// Seconds.
    Second,
    /// Milliseconds.
    Milli,
    /// Microseconds.
    Micro,
    /// Nanoseconds.
    Nano,
}

/// How a vector stores its values.
///
/// An [exact](Type::range) type has no fixed lane: each vector takes any of the three integer lanes that holds its
/// own values, so a `BIGINT` column of small numbers runs at the speed of 32-bit ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lane {
    /// One bit.
    Bool,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// `i128`.
    I128,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// A 16-byte view of bytes.
    Text,
}

impl Type {
    /// The most digits in a decimal.
    pub const MAX_DIGITS: u8 = 38;
    /// The type of integer arithmetic and of counts.
    pub const BIGINT: Self = Self::Int { bits: 64, signed: true };

    /// The integers that stand for this type's values, if it is exact.
    pub fn range(self) -> Option<RangeInclusive<i128>> {
        let signed = |bits: u8| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        match self {
            Self::Int { bits, signed: true } => Some(signed(bits)),
            Self::Int { bits, signed: false } => Some(0..=(1 << bits) - 1),
            Self::Decimal { precision, .. } => {
                let limit = 10i128.pow(precision.into()) - 1;
                Some(-limit..=limit)
            }
            Self::Date => Some(signed(32)),
            Self::Time(_) | Self::Timestamp { .. } => Some(signed(64)),
            _ => None,
        }
    }

    /// The narrowest lane that holds every value of this type.
    pub fn lane(self) -> Lane {
        match (self, self.range()) {
            (_, Some(range)) => Lane::holding(*range.start()).max(Lane::holding(*range.end())),
            (Self::Null | Self::Bool, _) => Lane::Bool,
            (Self::Half | Self::Float, _) => Lane::F32,
            (Self::Double, _) => Lane::F64,
            _ => Lane::Text,
        }
    }

    /// Digits after the point: zero for anything but a decimal.
    pub fn scale(self) -> u8 {
        if let Self::Decimal { scale, .. } = self { scale } else { 0 }
    }
}

impl TimeUnit {
    /// Decimal digits in a fraction of a second.
    pub fn digits(self) -> u32 {
        3 * self as u32
    }
}

impl Lane {
    /// The narrowest lane that a type with this one may be stored in.
    pub fn narrowest(self) -> Self {
        if matches!(self, Self::I64 | Self::I128) { Self::I32 } else { self }
    }

    /// The narrowest integer lane that holds `value`.
    pub fn holding(value: i128) -> Self {
        match (i32::try_from(value), i64::try_from(value)) {
            (Ok(_), _) => Self::I32,
            (_, Ok(_)) => Self::I64,
            _ => Self::I128,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Null => f.write_str("NULL"),
            Self::Bool => f.write_str("BOOLEAN"),
            Self::Int { bits, signed } => write!(f, "{}INT{bits}", if signed { "" } else { "U" }),
            Self::Decimal { precision, scale } => write!(f, "DECIMAL({precision}, {scale})"),
            Self::Half => f.write_str("FLOAT16"),
            Self::Float => f.write_str("FLOAT"),
            Self::Double => f.write_str("DOUBLE"),
            Self::Text => f.write_str("TEXT"),
            Self::Binary => f.write_str("BINARY"),
            Self::FixedBinary(len) => write!(f, "BINARY({len})"),
            Self::Date => f.write_str("DATE"),
            Self::Time(unit) => write!(f, "TIME({})", unit.digits()),
            Self::Timestamp { unit, utc } => write!(f, "TIMESTAMP{}({})", if utc { "TZ" } else { "" }, unit.digits()),
        }
    }
}
