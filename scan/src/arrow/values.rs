//! A leaf's vector as an Arrow array.

use std::sync::Arc;

use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, NullArray, PrimitiveArray, downcast_primitive};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use bytes::Bytes;
use half::f16;
use striate_expr::Lane;
use striate_kernel::{Flat, Vector};

use super::{
    buffers::{boolean_buffer, typed},
    texts::{fixed_array, text_array},
};
use crate::{Result, numbers::map};

pub(super) fn leaf_array(vector: &Vector, data_type: &DataType, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    vector.check()?;
    macro_rules! numbers {
        ($type:ty) => {
            primitive::<$type>(&with_zeros(vector), data_type, nulls)
        };
    }
    Ok(downcast_primitive! {
        data_type => (numbers),
        DataType::Null => Arc::new(NullArray::new(vector.len())),
        DataType::Boolean => Arc::new(BooleanArray::new(boolean_buffer(&vector.truths()), nulls)),
        DataType::Binary | DataType::Utf8 => text_array(vector, data_type, nulls)?,
        DataType::FixedSizeBinary(width) => fixed_array(vector, *width, nulls)?,
        _ => unreachable!("{data_type} is no leaf's type"),
    })
}

/// A number for each slot. Null slots get zero, rather than whatever was there.
fn with_zeros(vector: &Vector) -> Flat {
    let packed = vector.packed().flatten();
    vector.validity().map_or_else(|| packed.clone(), |validity| packed.expand(validity))
}

fn primitive<T: ArrowPrimitiveType>(flat: &Flat, data_type: &DataType, nulls: Option<NullBuffer>) -> ArrayRef {
    let values = typed(native_bytes(flat, size_of::<T::Native>()));
    Arc::new(PrimitiveArray::<T>::new(values, nulls).with_data_type(data_type.clone()))
}

/// The numbers, in `width` bytes each. Unsigned ones are the low bits of their signed lane.
fn native_bytes(flat: &Flat, width: usize) -> Bytes {
    let lane = match (flat.lane(), width) {
        (float @ (Lane::F32 | Lane::F64), _) => float,
        (_, ..=4) => Lane::I32,
        (_, 8) => Lane::I64,
        _ => Lane::I128,
    };
    match (flat.in_lane(lane), width) {
        (Flat::I32(numbers), 1) => map(&numbers, |number| number as i8).into_bytes(),
        (Flat::I32(numbers), 2) => map(&numbers, |number| number as i16).into_bytes(),
        (Flat::F32(numbers), 2) => map(&numbers, |number| f16::from_f32(number).to_bits()).into_bytes(),
        (Flat::I32(numbers), _) => numbers.into_bytes(),
        (Flat::I64(numbers), _) => numbers.into_bytes(),
        (Flat::I128(numbers), _) => numbers.into_bytes(),
        (Flat::F32(numbers), _) => numbers.into_bytes(),
        (Flat::F64(numbers), _) => numbers.into_bytes(),
        (Flat::Bool(_) | Flat::Text(_), _) => unreachable!("not a lane of numbers"),
    }
}
