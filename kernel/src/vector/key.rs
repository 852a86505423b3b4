//! Values as integers that order and equate as they do, so that grouping and MIN are written for integers alone.

use striate_expr::Lane;

use crate::{Bitmap, BufferMut, Flat, Native, moves, simd::dispatch};

impl Flat {
    /// The [key](Native::key) of each value, which must not be text. FALSE and TRUE are 0 and 1.
    pub(crate) fn keys(&self) -> Self {
        fn keys<T: Native>(numbers: &[T]) -> Flat {
            dispatch!(|simd| BufferMut::from_values(numbers.iter().map(|number| number.key()))).into()
        }
        match self {
            Self::Bool(bits) => moves::expand(&BufferMut::filled(1, bits.count_ones()), bits).into(),
            Self::F32(numbers) => keys(numbers),
            Self::F64(numbers) => keys(numbers),
            exact => exact.clone(),
        }
    }

    /// The values in `lane` that these are the keys of.
    pub(crate) fn keyed_values(&self, lane: Lane) -> Self {
        fn values<T: Native>(keys: &Flat) -> Flat {
            BufferMut::from_values(keys.in_lane(T::Key::LANE).numbers().iter().map(|&key| T::from_key(key))).into()
        }
        match lane {
            Lane::Bool => Bitmap::test(self.in_lane(Lane::I32).numbers(), |key: i32| key != 0).into(),
            Lane::F32 => values::<f32>(self),
            Lane::F64 => values::<f64>(self),
            _ => self.narrowed(),
        }
    }
}
