//! A leaf's vector as an Arrow array.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, FixedSizeBinaryArray, NullArray, PrimitiveArray,
    StringArray, downcast_primitive,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::DataType;
use bytemuck::Pod;
use bytes::Bytes;
use half::f16;
use striate_expr::Lane;
use striate_kernel::{Bitmap, Buffer, BufferMut, Flat, Texts, Vector};

use crate::{Error, Result, numbers::map};

pub(super) fn scalar_buffer<T: Pod + ArrowNativeType>(values: Buffer<T>) -> ScalarBuffer<T> {
    typed(values.into_bytes())
}

/// Aligned bytes as numbers.
fn typed<T: ArrowNativeType>(bytes: Bytes) -> ScalarBuffer<T> {
    // An empty `Bytes` points anywhere.
    if bytes.is_empty() { Vec::new().into() } else { arrow_buffer::Buffer::from(bytes).into() }
}

pub(super) fn boolean_buffer(bits: &Bitmap) -> BooleanBuffer {
    BooleanBuffer::new(bits.words().clone().into_bytes().into(), 0, bits.len())
}

pub(super) fn leaf_array(vector: &Vector, data_type: &DataType, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    vector.check()?;
    if data_type.is_null() {
        return Ok(Arc::new(NullArray::new(vector.len())));
    }
    // Null slots get zeros and empty texts, rather than whatever was there.
    let packed = vector.packed().flatten();
    let flat = vector.validity().map_or_else(|| packed.clone(), |validity| packed.expand(validity));
    macro_rules! numbers {
        ($type:ty) => {
            primitive::<$type>(&flat, data_type, nulls)
        };
    }
    Ok(downcast_primitive! {
        data_type => (numbers),
        DataType::Boolean => Arc::new(BooleanArray::new(boolean_buffer(flat.bits()), nulls)),
        DataType::Binary => Arc::new(binary(flat.texts(), nulls)?),
        DataType::Utf8 => {
            let not_utf8 = |_| Error::Invalid("a text is not valid UTF-8".into());
            Arc::new(StringArray::try_from_binary(binary(flat.texts(), nulls)?).map_err(not_utf8)?)
        }
        DataType::FixedSizeBinary(width) => Arc::new(fixed_binary(flat.texts(), *width, nulls)?),
        _ => unreachable!("{data_type} is no leaf's type"),
    })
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

fn binary(texts: &Texts, nulls: Option<NullBuffer>) -> Result<BinaryArray> {
    let size: usize = texts.views().iter().map(|view| view.size()).sum();
    if i32::try_from(size).is_err() {
        return Err(Error::Unsupported("over 2 GiB of text in one batch".into()));
    }
    let (mut data, mut offsets, mut end) = (BufferMut::<u8>::with_len(size), BufferMut::with_len(texts.len() + 1), 0);
    offsets[0] = 0;
    for (offset, text) in offsets[1..].iter_mut().zip(texts.iter()) {
        data[end..end + text.len()].copy_from_slice(text);
        end += text.len();
        *offset = end as i32;
    }
    Ok(BinaryArray::try_new(
        OffsetBuffer::new(scalar_buffer(offsets.freeze())),
        data.freeze().into_bytes().into(),
        nulls,
    )?)
}

fn fixed_binary(texts: &Texts, width: i32, nulls: Option<NullBuffer>) -> Result<FixedSizeBinaryArray> {
    let mut data = BufferMut::<u8>::with_capacity(texts.len() * width as usize);
    for (slot, text) in texts.iter().enumerate() {
        data.extend_from_slice(text);
        data.resize((slot + 1) * width as usize, 0);
    }
    Ok(FixedSizeBinaryArray::try_new_with_len(width, data.freeze().into_bytes().into(), nulls, texts.len())?)
}
