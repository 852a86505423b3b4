//! Literals, and the conversions that need no CAST.

use crate::{Error, Expr, Result, Type, Value, notation};

impl Expr {
    /// A number as SQL writes it: `7` is a BIGINT, `0.1` a decimal and `1e-1` a DOUBLE.
    pub fn number(text: &str) -> Result<Self> {
        let (whole, fraction) =
            text.trim_start_matches('-').split_once('.').unwrap_or((text.trim_start_matches('-'), ""));
        let digits = (whole.trim_start_matches('0').len() + fraction.len()).max(1);
        let decimal = Type::Decimal { precision: digits as u8, scale: fraction.len() as u8 };
        let types: &[Type] = match () {
            _ if text.contains(['e', 'E']) || digits > Type::MAX_DIGITS.into() => &[],
            _ if text.contains('.') => &[decimal],
            _ => &[Type::BIGINT, Type::UBIGINT, decimal],
        };
        let exact = types.iter().find_map(|&ty| Some(Self::literal(notation::parse_exact(text, ty)?, ty)));
        let number = exact.or_else(|| text.parse::<f64>().ok().filter(|double| double.is_finite()).map(Self::from));
        number.ok_or_else(|| Error::new(format!("{text} is not a number that a DOUBLE can hold")))
    }

    /// Its text, if it is a text literal.
    pub fn text(&self) -> Option<&str> {
        match self.value() {
            Some(Value::Bytes(bytes)) if self.ty == Type::Text => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// It as a BOOLEAN, for the clause or operator `name`.
    pub fn condition(self, name: &str) -> Result<Self> {
        super::Param::Bool.fit(name, self)
    }

    /// Converts it to a type that [`Expr::common_type`] chose. A literal stays a literal.
    pub fn coerce(self, to: Type) -> Result<Self> {
        match (self.literal_as(to), self.text()) {
            (Some(value), _) => Ok(Self::literal(value, to)),
            (None, Some(text)) => Err(Error::new(format!("'{text}' is not a valid {to}"))),
            (None, None) => self.cast(to),
        }
    }

    /// Its value as a `to`, if it is a literal that needs no rounding, or `to` is a float.
    pub(super) fn literal_as(&self, to: Type) -> Option<Value> {
        let text = match *self.value()? {
            ref value if *value == Value::Null || self.ty == to || self.ty.is_bytes() && to == Type::Binary => {
                return Some(value.clone());
            }
            Value::F64(bits) if to == Type::Float => return Some((f64::from_bits(bits) as f32).into()),
            Value::F32(bits) if to == Type::Double => return Some(f64::from(f32::from_bits(bits)).into()),
            Value::Exact(value) if self.ty.is_number() && (to.is_float() || to.scale() >= self.ty.scale()) => {
                notation::exact(value, self.ty)
            }
            _ => self.text()?.trim_ascii().to_owned(),
        };
        match to {
            Type::Bool => notation::parse_bool(&text).map(Value::from),
            Type::Float => text.parse::<f32>().ok().map(Value::from),
            Type::Double => text.parse::<f64>().ok().map(Value::from),
            _ => notation::parse_exact(&text, to).map(Value::from),
        }
    }

    /// How many digits an exact number can have before the point.
    pub(super) fn whole_digits(&self) -> u8 {
        let greatest = match self.value() {
            Some(Value::Exact(value)) => value.abs(),
            _ => self.ty.range().map_or(0, |range| *range.end()),
        };
        (greatest.checked_ilog10().map_or(0, |log| log + 1) as u8).saturating_sub(self.ty.scale())
    }

    /// The type to which all of `values` convert. `name` is what needs one, for the error.
    pub fn common_type(name: &str, values: &[Self]) -> Result<Type> {
        let known: Vec<_> = values.iter().filter(|value| value.ty != Type::Null).collect();
        // A text literal is read as whatever stands beside it.
        let typed: Vec<_> = known.iter().copied().filter(|value| value.text().is_none()).collect();
        let Some(first) = typed.first() else { return Ok(if known.is_empty() { Type::Null } else { Type::Text }) };
        if typed.iter().all(|value| value.ty.is_number()) {
            let number = |value: &&Self| value.text().and_then(|text| Self::number(text.trim_ascii()).ok());
            let written: Vec<_> = known.iter().filter_map(number).collect();
            return Ok(common_number(&typed.into_iter().chain(&written).collect::<Vec<_>>()));
        }
        let start = if first.ty.is_bytes() && typed.len() < known.len() { Type::Text } else { first.ty };
        typed.iter().try_fold(start, |a, value| match (a, value.ty) {
            (a, b) if a == b => Ok(a),
            (a, b) if a.is_bytes() && b.is_bytes() => Ok(Type::Binary),
            (Type::Time(a), Type::Time(b)) => Ok(Type::Time(a.max(b))),
            (Type::Date, moment @ Type::Timestamp { .. }) | (moment @ Type::Timestamp { .. }, Type::Date) => Ok(moment),
            (Type::Timestamp { unit, utc }, Type::Timestamp { unit: other, utc: other_utc }) => {
                Ok(Type::Timestamp { unit: unit.max(other), utc: utc || other_utc })
            }
            (a, b) => Err(Error::new(format!("{name} cannot mix {a} and {b}: CAST one of them"))),
        })
    }
}

fn common_number(values: &[&Expr]) -> Type {
    let all = |test: fn(&Expr) -> bool| values.iter().all(|value| test(value));
    if values.iter().any(|value| value.ty.is_float()) {
        let is_single = |value: &&Expr| matches!(value.ty, Type::Half | Type::Float);
        let adapts = |value: &&Expr| match value.value() {
            Some(&Value::F64(bits)) => f64::from_bits(bits).abs() <= f32::MAX.into(),
            literal => literal.is_some(),
        };
        let stays_single = values.iter().any(is_single) && values.iter().all(|value| is_single(value) || adapts(value));
        return if stays_single { Type::Float } else { Type::Double };
    }
    if values.iter().all(|value| value.ty == values[0].ty) {
        values[0].ty
    } else if all(|value| value.ty.fits_bigint()) {
        Type::BIGINT
    } else if all(|value| matches!(value.ty, Type::Int { signed: false, .. }) || is_natural(value)) {
        Type::UBIGINT
    } else {
        let whole = values.iter().map(|value| value.whole_digits()).max().unwrap_or(0);
        decimal(whole, values.iter().map(|value| value.ty.scale()).max().unwrap_or(0))
    }
}

fn is_natural(value: &Expr) -> bool {
    value.ty.fits_bigint() && matches!(value.value(), Some(Value::Exact(0..)))
}

/// The decimal with these digits before and after the point, or as many as there can be.
pub(super) fn decimal(whole: u8, scale: u8) -> Type {
    Type::Decimal { precision: (whole + scale).clamp(1, Type::MAX_DIGITS), scale }
}

/// Gives `values` one type.
pub(super) fn unify(name: &str, values: Vec<Expr>) -> Result<Vec<Expr>> {
    let ty = Expr::common_type(name, &values)?;
    values.into_iter().map(|value| value.coerce(ty)).collect()
}

/// Makes `values` comparable. This is [`unify`], less the casts that would change no stored value.
pub(super) fn align(name: &str, values: Vec<Expr>) -> Result<Vec<Expr>> {
    let ty = Expr::common_type(name, &values)?;
    let aligned = |value: Expr| match (value.ty, ty) {
        (Type::Half, Type::Float) => Ok(value),
        (own, _) if own.is_bytes() && ty.is_bytes() => Ok(value),
        (own, _) if own.is_exact_number() && ty.is_exact_number() => {
            let rescaled = decimal(value.whole_digits(), ty.scale());
            if own.scale() == ty.scale() { Ok(value) } else { value.coerce(rescaled) }
        }
        _ => value.coerce(ty),
    };
    values.into_iter().map(aligned).collect()
}
