//! Kinds of type, unit and lane that the rules ask about.

use crate::{Lane, TimeUnit, Type, calendar::DAY_SECONDS};

impl Type {
    /// The one integer type that a BIGINT cannot hold.
    pub const UBIGINT: Self = Self::Int { bits: 64, signed: false };

    /// Whether it is an integer type that a BIGINT holds.
    pub(crate) fn fits_bigint(self) -> bool {
        matches!(self, Self::Int { .. }) && self != Self::UBIGINT
    }

    /// Whether it is an integer or a decimal.
    pub fn is_exact_number(self) -> bool {
        matches!(self, Self::Int { .. } | Self::Decimal { .. })
    }

    /// Whether it is a float of any width.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    /// Whether arithmetic works on it.
    pub fn is_number(self) -> bool {
        self.is_exact_number() || self.is_float()
    }

    /// Whether it is text or binary.
    pub fn is_bytes(self) -> bool {
        self.lane() == Lane::Text
    }
}

impl TimeUnit {
    /// How many make a second.
    pub(crate) fn per_second(self) -> i64 {
        10i64.pow(self.digits())
    }

    /// How many make a day.
    pub(crate) fn per_day(self) -> i64 {
        self.per_second() * DAY_SECONDS
    }
}

impl Lane {
    /// Whether it holds exact values.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I64 | Self::I128)
    }

    /// Whether `wider` holds each of its values unchanged. A boolean widens to 0 or 1.
    pub fn widens_to(self, wider: Self) -> bool {
        self == wider || self < wider && wider.is_integer() || (self, wider) == (Self::F32, Self::F64)
    }
}
