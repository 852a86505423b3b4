//! Random scalar expressions. They grow outwards from `atoms`: scalar inputs that lie on one chain of scopes.

use super::Dice;
use crate::model::{Expr, Function, Type, Value};

const COMPARISONS: [Function; 8] = {
    use Function::*;
    [Equal, NotEqual, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, GreaterOrEqual]
};

/// Whether values of these types can be compared, or be results of one CASE.
pub(super) fn are_alike(a: &Type, b: &Type) -> bool {
    a == b || (a.is_number() && b.is_number())
}

fn text(text: &str) -> Expr {
    Expr::literal(Value::bytes(text), Type::Text)
}

impl Dice {
    /// An expression of any type.
    pub(super) fn expr(&mut self, atoms: &[Expr]) -> Expr {
        let seed = self.pick(atoms);
        self.grown(seed, atoms)
    }

    /// `seed` under up to three functions.
    pub(super) fn grown(&mut self, seed: Expr, atoms: &[Expr]) -> Expr {
        (0..self.pick(&[0, 0, 0, 1, 1, 2, 3])).fold(seed, |inner, _| self.wrapped(inner, atoms))
    }

    /// A condition, perhaps of several tests.
    pub(super) fn condition(&mut self, atoms: &[Expr]) -> Expr {
        match self.range(0..=11) {
            0 => Expr::call(Function::And, [self.condition(atoms), self.condition(atoms)]),
            1..=2 => Expr::call(Function::Or, [self.condition(atoms), self.condition(atoms)]),
            3 => {
                let function = self.pick(&[Function::Not, Function::IsNotTrue, Function::IsTrue, Function::IsFalse]);
                Expr::call(function, [self.condition(atoms)])
            }
            _ => {
                let subject = self.expr(atoms);
                self.test(subject, atoms)
            }
        }
    }

    /// One test of `x`.
    pub(super) fn test(&mut self, x: Expr, atoms: &[Expr]) -> Expr {
        match (self.range(0..=15), &x.ty) {
            (0, _) => Expr::call(Function::IsNull, [x]),
            (1, _) => Expr::call(Function::IsNotNull, [x]),
            (2..=11, Type::Bool) => x,
            (2..=3, Type::Text) => Expr::call(Function::Contains, [x, text(self.pick(&["", "b", "e b", "語"]))]),
            (4..=5, Type::Text) => Expr::call(Function::Regexp, [x, text(self.pick(&["^t", "a|7", "s.?$", "[0-9]"]))]),
            (6..=7, Type::Text) => Expr::call(Function::Like, [x, text(self.pick(&["t%", "%s", "_", "%e_b%", "%"]))]),
            (8, _) => {
                // The model compares all three in one type, so a float must not round two values that are exact.
                let low = self.literal(&x.ty);
                let high = if low.ty.is_float() { self.literal(&x.ty) } else { self.partner(&x, atoms) };
                Expr::call(Function::Between, [x, low, high])
            }
            (9, ty) => {
                let most = self.pick(&[5, 5, 30]);
                let mut args = self.several(1..=most, |dice| dice.literal(ty));
                args.extend(self.percent(15).then(|| Expr::literal(Value::Null, ty.clone())));
                Expr::call(Function::In, [vec![x], args].concat())
            }
            (10, _) if self.percent(40) => self.either_way(&[Function::IsDistinct], x, atoms),
            _ => self.either_way(&COMPARISONS, x, atoms),
        }
    }

    /// Some function of `x`.
    fn wrapped(&mut self, x: Expr, atoms: &[Expr]) -> Expr {
        match (self.range(0..=15), &x.ty) {
            (0, _) => self.test(x, atoms),
            (1, _) => Expr::call(Function::Coalesce, [x.clone(), self.partner(&x, atoms)]),
            (2, _) => {
                let otherwise = self.percent(70).then(|| self.partner(&x, atoms));
                Expr::call(Function::Case, [self.condition(atoms), x].into_iter().chain(otherwise).collect::<Vec<_>>())
            }
            (3, ty) if !ty.is_float() => Expr::call(Function::NullIf, [x.clone(), self.literal(ty)]),
            (4..=5, ty) if ty.is_number() => self.cast(x),
            (_, ty) if ty.is_number() => self.arithmetic(x, atoms),
            (4, Type::Text | Type::Bool) => Expr::call(Function::Cast(Type::BIGINT), [x]),
            (6..=10, Type::Text) => self.either_way(&[Function::Concat], x, atoms),
            (_, Type::Text) => Expr::call(self.pick(&[Function::Length, Function::CountWords]), [x]),
            _ => x,
        }
    }

    fn arithmetic(&mut self, x: Expr, atoms: &[Expr]) -> Expr {
        use Function::*;
        match self.range(0..=11) {
            0..=1 => Expr::call(self.pick(&[Negate, Abs, Floor, Ceil]), [x]),
            2 => Expr::call(Sqrt, [Expr::call(Abs, [x])]),
            3 if x.ty.is_integer() => {
                Expr::call(Remainder, [x, Expr::literal(Value::int(self.range(2..=7)), Type::BIGINT)])
            }
            4..=5 => {
                // Equal zeros of either sign may come out of MIN or GROUP BY, and a quotient would tell them apart.
                let divisor = self.partner(&x, atoms);
                let divisor = if divisor.ty.is_float() { Expr::call(Abs, [divisor]) } else { divisor };
                Expr::call(Divide, [x, divisor])
            }
            _ => self.either_way(&[Add, Subtract, Multiply], x, atoms),
        }
    }

    fn cast(&mut self, x: Expr) -> Expr {
        let narrow = Type::Int { bits: self.pick(&[8, 16, 32]), signed: true };
        let decimal = Type::Decimal { precision: self.pick(&[6, 18, 30]), scale: self.range(0..=3) };
        let targets = [Type::BIGINT, Type::Double, Type::Float, narrow, decimal, Type::Text];
        // How a float rounds to decimals, and how it is spelt, are left open.
        let target = self.pick(if x.ty.is_float() { &targets[..4] } else { &targets });
        Expr::call(if self.percent(25) { Function::TryCast(target) } else { Function::Cast(target) }, [x])
    }

    /// One of `functions` of `x` and a partner, which is sometimes on the left.
    fn either_way(&mut self, functions: &[Function], x: Expr, atoms: &[Expr]) -> Expr {
        let partner = self.partner(&x, atoms);
        Expr::call(self.pick(functions), if self.percent(25) { [partner, x] } else { [x, partner] })
    }

    /// A literal or another atom that goes with `x`.
    fn partner(&mut self, x: &Expr, atoms: &[Expr]) -> Expr {
        let alike = atoms.iter().filter(|atom| are_alike(&atom.ty, &x.ty));
        match self.any(alike) {
            Some(atom) if self.percent(40) => atom.clone(),
            _ => self.literal(&x.ty),
        }
    }

    /// A literal of type `ty`, but that a time is in microseconds unless it needs more digits.
    fn plain_literal(&mut self, ty: &Type) -> Expr {
        let (value, mut ty) = (self.common_value(ty), ty.clone());
        let (Type::Time { digits } | Type::Timestamp { digits, .. }) = &mut ty else { return Expr::literal(value, ty) };
        let nanoseconds = value.units_at(9).expect("a time in range");
        *digits = if nanoseconds % 1000 == 0 { 6 } else { 9 };
        Expr::literal(Value::Exact { units: nanoseconds / 10i128.pow(9 - *digits), scale: *digits }, ty)
    }

    /// A literal to go with a value of type `beside`. A number may be of another kind.
    pub(super) fn literal(&mut self, beside: &Type) -> Expr {
        let ty = match self.range(0..=9) {
            _ if !beside.is_number() => return self.plain_literal(beside),
            0 => Type::Double,
            1..=2 => Type::decimal(self.range(1..=2)),
            _ if beside.scale() > 0 => Type::decimal(beside.scale().min(4)),
            _ => Type::BIGINT,
        };
        Expr::literal(self.common_value(&ty), ty)
    }
}
