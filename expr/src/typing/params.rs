//! What a function may ask of an argument.

use std::fmt;

use crate::{Error, Expr, Result, Type};

/// The types that one argument may have, and what it is converted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// Anything, as it is.
    Any,
    /// A boolean.
    Bool,
    /// Any integer, which must fit a BIGINT.
    Integer,
    /// Any integer, as it is.
    Bits,
    /// Any number, as it is.
    Number,
    /// Any number, as a DOUBLE.
    Double,
    /// Text.
    Text,
    /// Text or binary.
    Bytes,
    /// A date or a timestamp, as a date.
    Date,
    /// A date or a timestamp, as it is.
    Moment,
}

impl Param {
    /// The type that NULL takes.
    pub(crate) fn default_type(self) -> Type {
        match self {
            Self::Any => Type::Null,
            Self::Bool => Type::Bool,
            Self::Integer | Self::Bits | Self::Number => Type::BIGINT,
            Self::Double => Type::Double,
            Self::Text | Self::Bytes => Type::Text,
            Self::Date => Type::Date,
            Self::Moment => super::time::TIMESTAMP,
        }
    }

    pub(crate) fn accepts(self, arg: &Expr) -> bool {
        let ty = arg.ty;
        ty == Type::Null
            || match self {
                Self::Any => true,
                Self::Bool => ty == Type::Bool,
                Self::Integer | Self::Bits => ty.is_exact_number() && ty.scale() == 0,
                Self::Number | Self::Double => ty.is_number(),
                Self::Text => ty == Type::Text,
                Self::Bytes => ty.is_bytes(),
                Self::Date | Self::Moment => matches!(ty, Type::Date | Type::Timestamp { .. }) || arg.text().is_some(),
            }
    }

    /// Converts an argument of the function `name`.
    pub(crate) fn fit(self, name: &str, arg: Expr) -> Result<Expr> {
        if !self.accepts(&arg) {
            return Err(Error::new(format!("{name} needs {self}, not {}", arg.ty)));
        }
        let is_kept = match self {
            Self::Any => true,
            Self::Integer => arg.ty.fits_bigint(),
            Self::Double | Self::Date => false,
            Self::Moment => arg.ty.range().is_some(),
            _ => arg.ty != Type::Null,
        };
        if is_kept { Ok(arg) } else { arg.coerce(self.default_type()) }
    }

    pub(crate) fn fit_all(name: &str, params: &[Self], args: Vec<Expr>) -> Result<Vec<Expr>> {
        if args.len() != params.len() {
            let (wanted, plural) = (params.len(), if params.len() == 1 { "" } else { "s" });
            return Err(Error::new(format!("{name} takes {wanted} argument{plural}, not {}", args.len())));
        }
        params.iter().zip(args).map(|(param, arg)| param.fit(name, arg)).collect()
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "a value",
            Self::Bool => "a BOOLEAN",
            Self::Integer | Self::Bits => "an integer",
            Self::Number | Self::Double => "a number",
            Self::Text => "TEXT",
            Self::Bytes => "TEXT or BINARY",
            Self::Date | Self::Moment => "a DATE or a TIMESTAMP",
        })
    }
}
