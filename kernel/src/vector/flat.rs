//! Values side by side in one lane.

use std::ops::{Range, RangeInclusive};

use striate_expr::{Lane, Value};

use crate::{
    Bitmap, Buffer, BufferMut, Native, Selection, Texts,
    moves::{self, Bounded, Frozen, Index},
    simd::dispatch,
};

/// One value after another, with no nulls.
///
/// ```
/// use striate_kernel::{Flat, Lane};
///
/// let numbers = Flat::from(vec![7i64, -2, 9]).narrowed();
/// assert_eq!((numbers.lane(), numbers.bounds()), (Lane::I32, Some(-2..=9)));
/// assert_eq!(numbers.gather(&[2, 0]).numbers::<i32>(), [9, 7]);
/// ```
#[derive(Clone, Debug)]
pub enum Flat {
    /// Booleans.
    Bool(Bitmap),
    /// Exact values that fit in 32 bits.
    I32(Buffer<i32>),
    /// Exact values that fit in 64 bits.
    I64(Buffer<i64>),
    /// Any exact values.
    I128(Buffer<i128>),
    /// Single-precision floats.
    F32(Buffer<f32>),
    /// Double-precision floats.
    F64(Buffer<f64>),
    /// Text or binary.
    Text(Texts),
}

/// Matches on a [`Flat`], with one arm for all the numeric lanes.
macro_rules! with_numbers {
    ($flat:expr, |$numbers:ident| $body:expr, $($rest:tt)*) => {
        match $flat {
            $crate::Flat::I32($numbers) => $body,
            $crate::Flat::I64($numbers) => $body,
            $crate::Flat::I128($numbers) => $body,
            $crate::Flat::F32($numbers) => $body,
            $crate::Flat::F64($numbers) => $body,
            $($rest)*
        }
    };
}
pub(crate) use with_numbers;

/// Moves values of any lane, given how to move a buffer and how to move bits.
macro_rules! rearranged {
    ($flat:expr, |$buffer:ident| $moved:expr, |$bits:ident| $moved_bits:expr) => {
        with_numbers!($flat, |$buffer| $moved.into(),
            Flat::Bool($bits) => Flat::Bool($moved_bits),
            Flat::Text(texts) => {
                let $buffer = texts.views();
                Flat::Text(texts.with_views($moved))
            }
        )
    };
}

impl Flat {
    /// No values.
    pub fn empty(lane: Lane) -> Self {
        match lane {
            Lane::Bool => Self::Bool(Bitmap::filled(false, 0)),
            Lane::I32 => Self::I32(Buffer::from_iter([])),
            Lane::I64 => Self::I64(Buffer::from_iter([])),
            Lane::I128 => Self::I128(Buffer::from_iter([])),
            Lane::F32 => Self::F32(Buffer::from_iter([])),
            Lane::F64 => Self::F64(Buffer::from_iter([])),
            Lane::Text => Self::Text(Texts::from_iter([""; 0])),
        }
    }

    /// Just `value`, in the narrowest lane that holds it, unless it is NULL.
    pub fn one(value: &Value) -> Option<Self> {
        Some(match *value {
            Value::Null => return None,
            Value::Bool(bit) => Self::Bool(Bitmap::filled(bit, 1)),
            Value::Exact(number) => Self::I128(Buffer::from_iter([number])).in_lane(Lane::holding(number)),
            Value::F32(bits) => Self::F32(Buffer::from_iter([f32::from_bits(bits)])),
            Value::F64(bits) => Self::F64(Buffer::from_iter([f64::from_bits(bits)])),
            Value::Bytes(ref bytes) => Self::Text(Texts::from_iter([bytes])),
        })
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        with_numbers!(self, |numbers| numbers.len(), Self::Bool(bits) => bits.len(), Self::Text(texts) => texts.len())
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How the values are stored.
    pub fn lane(&self) -> Lane {
        fn lane_of<T: Native>(_: &Buffer<T>) -> Lane {
            T::LANE
        }
        with_numbers!(self, |numbers| lane_of(numbers), Self::Bool(_) => Lane::Bool, Self::Text(_) => Lane::Text)
    }

    /// The numbers, which must be of this type.
    pub fn numbers<T: Native>(&self) -> &[T] {
        T::buffer(self).unwrap_or_else(|| panic!("wanted {:?}, got {:?}", T::LANE, self.lane()))
    }

    /// The bits, which these must be.
    pub fn bits(&self) -> &Bitmap {
        if let Self::Bool(bits) = self { bits } else { panic!("wanted Bool, got {:?}", self.lane()) }
    }

    /// The texts, which these must be.
    pub fn texts(&self) -> &Texts {
        if let Self::Text(texts) = self { texts } else { panic!("wanted Text, got {:?}", self.lane()) }
    }

    /// One value, for messages and tests.
    pub fn value(&self, index: usize) -> Value {
        with_numbers!(self, |numbers| numbers[index].into(),
            Self::Bool(bits) => bits[index].into(),
            Self::Text(texts) => Value::Bytes(texts.get(index).into()),
        )
    }

    /// The least and greatest value, if they are exact and there are any.
    pub fn bounds(&self) -> Option<RangeInclusive<i128>> {
        fn bounds<T: Native + Ord + Into<i128>>(numbers: &[T]) -> Option<RangeInclusive<i128>> {
            let first = *numbers.first()?;
            let (low, high) =
                dispatch!(|simd| numbers.iter().fold((first, first), |(low, high), &n| (low.min(n), high.max(n))));
            Some(low.into()..=high.into())
        }
        match self {
            Self::I32(numbers) => bounds(numbers),
            Self::I64(numbers) => bounds(numbers),
            Self::I128(numbers) => bounds(numbers),
            _ => None,
        }
    }

    /// The fewest bits that hold each exact value with its sign. It costs less than [`bounds`](Self::bounds).
    pub(crate) fn significant_bits(&self) -> Option<u32> {
        // A bit differs from the one below it only as far up as the sign.
        macro_rules! bits {
            ($numbers:ident: $lane:ty) => {
                dispatch!(|simd| $numbers.iter().fold(1, |changes: $lane, &n| changes | (n ^ n << 1)))
                    .cast_unsigned()
                    .ilog2()
                    + 1
            };
        }
        match self {
            Self::I32(numbers) => Some(bits!(numbers: i32)),
            Self::I64(numbers) => Some(bits!(numbers: i64)),
            Self::I128(numbers) => Some(bits!(numbers: i128)),
            _ => None,
        }
    }

    /// The same values in `lane`, which must be their own or, for exact values, any integer lane.
    /// Values that do not fit are truncated.
    pub fn in_lane(&self, lane: Lane) -> Self {
        macro_rules! convert {
            ($numbers:ident as $to:ty) => {
                dispatch!(|simd| BufferMut::from_values($numbers.iter().map(|&number| number as $to))).freeze().into()
            };
        }
        match (self, lane) {
            _ if self.lane() == lane => self.clone(),
            (Self::I32(numbers), Lane::I64) => convert!(numbers as i64),
            (Self::I32(numbers), Lane::I128) => convert!(numbers as i128),
            (Self::I64(numbers), Lane::I32) => convert!(numbers as i32),
            (Self::I64(numbers), Lane::I128) => convert!(numbers as i128),
            (Self::I128(numbers), Lane::I32) => convert!(numbers as i32),
            (Self::I128(numbers), Lane::I64) => convert!(numbers as i64),
            _ => panic!("{:?} is not stored as {lane:?}", self.lane()),
        }
    }

    /// The same values in the narrowest lane that holds them.
    pub fn narrowed(&self) -> Self {
        self.in_lane(match if self.lane() == Lane::I32 { None } else { self.significant_bits() } {
            Some(..=32) => Lane::I32,
            Some(..=64) => Lane::I64,
            _ => self.lane(),
        })
    }

    /// The numbers as doubles, where exact ones have `scale` digits after the point.
    pub(crate) fn doubles(&self, scale: u8) -> BufferMut<f64> {
        let unit = 10i128.pow(scale.into()) as f64;
        let scaled = move |n: f64| if scale == 0 { n } else { n / unit };
        #[allow(clippy::unnecessary_cast, reason = "one arm of the macro is of doubles already")]
        let doubles = with_numbers!(self, |numbers| dispatch!(move |simd| BufferMut::from_values(numbers.iter().map(|&n| scaled(n as f64)))),
            _ if self.is_empty() => BufferMut::default(),
            _ => panic!("{:?} is not a number", self.lane()),
        );
        doubles
    }

    /// A range of the values.
    pub fn slice(&self, range: Range<usize>) -> Self {
        rearranged!(self, |buffer| buffer.slice(range), |bits| bits.slice(range))
    }

    /// The selected values.
    pub fn filter(&self, selection: &Selection) -> Self {
        rearranged!(self, |buffer| selection.filter(buffer), |bits| selection.filter_bits(bits))
    }

    /// The values moved apart to the ones of `mask`, with zeros or empty texts between.
    pub fn expand(&self, mask: &Bitmap) -> Self {
        rearranged!(self, |buffer| moves::expand(buffer, mask), |bits| bits.expand(mask))
    }

    /// The values at `indices`.
    pub fn gather(&self, indices: &[u32]) -> Self {
        self.gather_bounded(&Bounded::new(indices))
    }

    pub(crate) fn gather_bounded<I: Index>(&self, indices: &Bounded<impl Frozen<Target = [I]>>) -> Self {
        rearranged!(self, |buffer| indices.gather(buffer), |bits| bits.gather_bounded(indices))
    }

    /// `len` copies of the first value.
    pub fn repeat(&self, len: usize) -> Self {
        rearranged!(self, |buffer| BufferMut::filled(buffer[0], len).freeze(), |bits| Bitmap::filled(bits[0], len))
    }

    /// One or more parts end to end, in the widest of their lanes.
    pub fn concat(parts: &[Self]) -> Self {
        fn join<T: Native>(_: &Buffer<T>, parts: &[Flat]) -> Flat {
            let mut whole = BufferMut::<T>::with_capacity(parts.iter().map(Flat::len).sum());
            parts.iter().for_each(|part| whole.extend_from_slice(part.in_lane(T::LANE).numbers()));
            whole.freeze().into()
        }
        let widest = parts.iter().max_by_key(|part| part.lane()).expect("one or more parts");
        with_numbers!(widest, |numbers| join(numbers, parts),
            Self::Bool(_) => Self::Bool(Bitmap::concat(parts.iter().map(Self::bits))),
            Self::Text(_) => Self::Text(Texts::concat(parts.iter().map(Self::texts))),
        )
    }
}

impl<T: Native> From<Buffer<T>> for Flat {
    fn from(numbers: Buffer<T>) -> Self {
        T::flat(numbers)
    }
}

impl<T: Native> From<BufferMut<T>> for Flat {
    fn from(numbers: BufferMut<T>) -> Self {
        T::flat(numbers.freeze())
    }
}

impl<T: Native> From<Vec<T>> for Flat {
    fn from(numbers: Vec<T>) -> Self {
        T::flat(numbers.into())
    }
}

impl From<Bitmap> for Flat {
    fn from(bits: Bitmap) -> Self {
        Self::Bool(bits)
    }
}

impl From<Texts> for Flat {
    fn from(texts: Texts) -> Self {
        Self::Text(texts)
    }
}
