//! DataFusion's meaning for floats, where it is not ours.
//!
//! It orders floats as IEEE 754's totalOrder does: a NaN with its sign set, which `0.0 / 0.0` gives on x86, comes before
//! every number, and NaNs with different bits differ. So floats are compared, grouped and ranked as integer keys.

use std::sync::LazyLock;

use striate::{
    expr::{AggregateFunction, Expr, Type, Value},
    kernel::{
        Accumulate, Bitmap, BufferMut, Groups, Native, State, Vector,
        user::{self, UserFunction},
        vectorize,
    },
};

const INT: Type = Type::Int { bits: 32, signed: true };

/// What a key makes of -0.0.
#[derive(Clone, Copy)]
pub enum Zeros {
    /// It is 0.0, as in comparisons and groups.
    Equal,
    /// It comes just before, as in MIN, MAX and `array_has`.
    Apart,
}

struct Keys {
    equal_zeros: &'static UserFunction,
    zeros_apart: &'static UserFunction,
    inverse: &'static UserFunction,
}

macro_rules! keys {
    ($float:ty: $float_type:expr, $key:ty: $key_type:expr) => {
        LazyLock::new(|| {
            // Flipping the other bits of a negative number puts it in order, and flipping them again undoes that.
            let flip = |bits: $key| bits ^ ((bits >> (<$key>::BITS - 1)) & <$key>::MAX);
            let key = move |value: $float| flip(value.to_bits().cast_signed());
            Keys {
                equal_zeros: map("ORDER_KEY", $float_type, $key_type, move |x| if x == 0.0 { 0 } else { key(x) }),
                zeros_apart: map("TOTAL_ORDER_KEY", $float_type, $key_type, key),
                inverse: map("FROM_KEY", $key_type, $float_type, move |key| {
                    <$float>::from_bits(flip(key).cast_unsigned())
                }),
            }
        })
    };
}

static FLOAT: LazyLock<Keys> = keys!(f32: Type::Float, i32: INT);
static DOUBLE: LazyLock<Keys> = keys!(f64: Type::Double, i64: Type::BIGINT);

fn map<A: Native, B: Native>(
    name: &str,
    from: Type,
    to: Type,
    each: impl Fn(A) -> B + Send + Sync + 'static,
) -> &'static UserFunction {
    user::scalar(name, &[from], to, move |args| {
        let values = args[0].numbers::<A>();
        let mut results = BufferMut::with_len(values.len());
        let pairs = results.iter_mut().zip(values);
        vectorize(
            #[inline(always)]
            || pairs.for_each(|(result, &value)| *result = each(value)),
        );
        Vector::new(results)
    })
}

fn keys(ty: Type) -> Option<&'static Keys> {
    match ty {
        Type::Float => Some(&FLOAT),
        Type::Double => Some(&DOUBLE),
        _ => None,
    }
}

/// Something that we order as DataFusion orders `value`: itself, unless it is a float.
pub fn key(value: Expr, zeros: Zeros) -> Option<Expr> {
    match (keys(value.ty), zeros) {
        (None, _) => Some(value),
        (Some(keys), Zeros::Equal) => keys.equal_zeros.call(vec![value]).ok(),
        (Some(keys), Zeros::Apart) => keys.zeros_apart.call(vec![value]).ok(),
    }
}

/// The value of type `ty` that has this [`key`].
pub fn from_key(key: Expr, ty: Type) -> Option<Expr> {
    if let Some(keys) = keys(ty) { keys.inverse.call(vec![key]).ok() } else { Some(key) }
}

/// Whether it is a literal that both engines find equal to the same values.
pub fn is_plain_literal(value: &Expr) -> bool {
    match value.value() {
        Some(&Value::F32(bits)) => !f32::from_bits(bits).is_nan(),
        Some(&Value::F64(bits)) => !f64::from_bits(bits).is_nan(),
        other => other.is_some(),
    }
}

/// The sum of doubles from first to last, which rounds as `array_sum` does. Our own SUM adds them in pairs.
pub fn sum_in_order() -> AggregateFunction {
    static SUM: LazyLock<&UserFunction> =
        LazyLock::new(|| user::aggregate("SUM_IN_ORDER", &[Type::Double], Type::Double, SumInOrder::default));
    AggregateFunction::User(*SUM)
}

#[derive(Default)]
struct SumInOrder {
    sums: BufferMut<f64>,
    /// Not zero for a group that has a value.
    seen: BufferMut<u8>,
}

impl SumInOrder {
    fn reach(&mut self, end: usize) {
        self.sums.resize(end.max(self.sums.len()), 0.0);
        self.seen.resize(self.sums.len(), 0);
    }
}

impl Accumulate for SumInOrder {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        self.reach(groups.end());
        let (sums, seen, values) = (&mut *self.sums, &mut *self.seen, args[0].packed().flatten());
        for (&group, value) in groups.ids().iter().zip(values.numbers::<f64>()) {
            sums[group as usize] += value;
            seen[group as usize] = 1;
        }
    }

    fn state(self: Box<Self>, end: usize) -> State {
        State::by_group(vec![self.finish(end)])
    }

    fn finish(mut self: Box<Self>, end: usize) -> Vector {
        self.reach(end);
        let validity = Bitmap::test(&self.seen, |seen| seen != 0);
        Vector::with_validity(self.sums, validity)
    }
}
