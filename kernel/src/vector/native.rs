//! The Rust types behind the numeric lanes.

use std::{fmt::Debug, hash::Hash};

use bytemuck::Pod;
use striate_expr::{Lane, Value};

use crate::{Buffer, Flat};

/// A number that a [`Flat`] vector can hold.
pub trait Native: Pod + Debug + Default + PartialOrd + Send + Sync + Into<Value> {
    /// Its lane.
    const LANE: Lane;

    /// An integer that orders and equates as the language does.
    type Key: Native + Ord + Hash + Into<i128>;

    /// Its key. For floats, every NaN is one value above all others, and the zeros are equal.
    fn key(self) -> Self::Key;

    /// A number that has this key.
    fn from_key(key: Self::Key) -> Self;

    /// Wraps a buffer of this type.
    fn flat(values: Buffer<Self>) -> Flat;

    /// The buffer inside `flat`, if it is of this type.
    fn buffer(flat: &Flat) -> Option<&Buffer<Self>>;
}

macro_rules! native {
    ($type:ty, $lane:ident, $key:ty, |$value:ident| $to_key:expr, |$bits:ident| $from_key:expr) => {
        impl Native for $type {
            const LANE: Lane = Lane::$lane;
            type Key = $key;

            #[inline(always)]
            fn key(self) -> $key {
                let $value = self;
                $to_key
            }

            #[inline(always)]
            fn from_key($bits: $key) -> Self {
                $from_key
            }

            fn flat(values: Buffer<Self>) -> Flat {
                Flat::$lane(values)
            }

            fn buffer(flat: &Flat) -> Option<&Buffer<Self>> {
                if let Flat::$lane(values) = flat { Some(values) } else { None }
            }
        }
    };
}

/// A float's key is its magnitude's bits, negated if it is negative.
macro_rules! float {
    ($type:ty, $lane:ident, $key:ty) => {
        native!(
            $type,
            $lane,
            $key,
            |value| {
                let magnitude = (value.abs().to_bits() as $key).min(<$type>::INFINITY.to_bits() as $key + 1);
                if value < 0.0 { -magnitude } else { magnitude }
            },
            |key| match <$type>::from_bits(key.unsigned_abs()) {
                magnitude if magnitude.is_nan() => <$type>::NAN,
                magnitude if key < 0 => -magnitude,
                magnitude => magnitude,
            }
        );
    };
}

native!(i32, I32, i32, |value| value, |key| key);
native!(i64, I64, i64, |value| value, |key| key);
native!(i128, I128, i128, |value| value, |key| key);
float!(f32, F32, i32);
float!(f64, F64, i64);
