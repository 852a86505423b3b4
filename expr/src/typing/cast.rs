//! CAST, as one call of the row that fits the two types.

use std::cmp::Ordering;

use crate::{Error, Expr, Function, Logic, Node, Result, Type, Value};

impl Expr {
    /// `CAST(self AS to)`.
    pub fn cast(self, to: Type) -> Result<Self> {
        use Type::{Binary, Bool, Date, Double, Float, Half, Null, Text, Time, Timestamp};
        let from = self.ty;
        // A number that is given a type is no longer a literal, which would take the type of a float beside it.
        if let Some(value) =
            self.literal_as(to).filter(|value| !to.is_number() && !from.is_number() || *value == Value::Null)
        {
            return Ok(Self::literal(value, to));
        }
        let power = |scale: u8| Self::from(10i128.pow(scale.into()) as f64);
        Ok(match (from, to) {
            _ if from == to && self.value().is_none() => self,
            _ if from == to || from.is_bytes() && to == Binary => self.retype(to),
            (Null, _) | (Half, Float) => self.retype(to),
            (_, Text) => self.convert(to),
            (Text, _) if to.range().is_some() || matches!(to, Bool | Float | Double) => self.convert(to),
            (Bool, _) if to.is_number() => self.retype(Type::Int { bits: 8, signed: true }).cast(to)?,
            (_, Bool) if from.is_number() => Self::call("<>", vec![self, 0.into()])?,
            (Type::Decimal { scale: scale @ 1.., .. }, Double) => {
                Self::typed(Function::CastScaled, vec![self, power(scale)], to)
            }
            (Type::Decimal { scale: 1.., .. }, Float) => self.cast(Double)?.convert(to),
            (_, Float | Double) if from.is_number() => self.convert(to),
            (_, Type::Int { .. }) if from.is_float() => self.convert(to),
            (_, Type::Decimal { scale, .. }) if from.is_float() => {
                Self::typed(Function::CastScaled, vec![self, power(scale)], to)
            }
            _ if from.is_exact_number() && to.is_exact_number() => {
                self.rescale(from.scale().into(), to.scale().into(), to)
            }
            (Time(from), Time(unit)) | (Timestamp { unit: from, .. }, Timestamp { unit, .. }) => {
                self.rescale(from.digits(), unit.digits(), to)
            }
            (Date, Timestamp { unit, .. }) => self.with_factor(Function::CastScaled, unit.per_day(), to),
            (Timestamp { unit, .. }, Date) => self.with_factor(Function::DivideDown, unit.per_day(), to),
            (Timestamp { unit, .. }, Time(_)) => {
                self.with_factor(Function::Modulo, unit.per_day(), Time(unit)).cast(to)?
            }
            _ => return Err(Error::new(format!("there is no CAST from {from} to {to}"))),
        })
    }

    /// `TRY_CAST(self AS to)`: NULL where the cast fails, but still an error where `self` does.
    pub fn try_cast(self, to: Type) -> Result<Self> {
        let tried = Self::typed(Function::Try, vec![self.clone().cast(to)?], to);
        Ok(match self.node {
            Node::Field(_) | Node::Literal(_) => tried,
            _ => Self::logic(Logic::If, vec![self.is_null(), Self::null(to), tried]),
        })
    }

    pub(super) fn retype(self, to: Type) -> Self {
        Self::typed(Function::Retype, vec![self], to)
    }

    fn convert(self, to: Type) -> Self {
        Self::typed(Function::Cast, vec![self], to)
    }

    /// Goes from units of `10^-from` to units of `10^-to`.
    fn rescale(self, from: u32, to: u32, ty: Type) -> Self {
        match from.cmp(&to) {
            Ordering::Equal => self.retype(ty),
            Ordering::Less => self.with_factor(Function::CastScaled, 10i128.pow(to - from), ty),
            Ordering::Greater => self.with_factor(Function::CastRounded, 10i128.pow(from - to), ty),
        }
    }

    /// `function(self, factor)`, on the integers that stand for its values.
    pub(super) fn with_factor(self, function: Function, factor: impl Into<i128>, ty: Type) -> Self {
        let factor = factor.into();
        let holder =
            if i64::try_from(factor).is_ok() { Type::BIGINT } else { super::coerce::decimal(Type::MAX_DIGITS, 0) };
        Self::typed(function, vec![self, Self::literal(factor, holder)], ty)
    }
}
