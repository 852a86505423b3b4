//! An Arrow array's values in a lane.

use arrow_array::{
    Array, ArrayRef, GenericByteArray, GenericByteViewArray,
    cast::AsArray,
    types::{ByteArrayType, ByteViewType},
};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use bytes::Bytes;
use half::f16;
use striate_expr::Type;
use striate_kernel::{Bitmap, Buffer, BufferMut, Flat, Texts, View};

use crate::{
    Error, Result,
    numbers::{fitted, map},
};

/// A value of type `ty` for each slot of `array`, null or not.
pub(super) fn flat(array: &ArrayRef, ty: Type) -> Result<Flat> {
    Ok(match array.data_type() {
        DataType::Boolean => {
            let bits = array.as_boolean().values();
            Bitmap::from_bytes(bits.values(), bits.offset()..bits.offset() + bits.len()).into()
        }
        DataType::Utf8 => between_offsets(array.as_string::<i32>())?,
        DataType::LargeUtf8 => between_offsets(array.as_string::<i64>())?,
        DataType::Binary => between_offsets(array.as_binary::<i32>())?,
        DataType::LargeBinary => between_offsets(array.as_binary::<i64>())?,
        DataType::Utf8View => views(array.as_string_view()),
        DataType::BinaryView => views(array.as_binary_view()),
        &DataType::FixedSizeBinary(width) => {
            let data = shared(array.as_fixed_size_binary().values());
            spans(data, (0..array.len()).map(|slot| (slot * width as usize, width as usize)))?
        }
        _ => numbers(array, ty)?,
    })
}

fn shared(buffer: &arrow_buffer::Buffer) -> Bytes {
    Bytes::from_owner(buffer.clone())
}

fn numbers(array: &ArrayRef, ty: Type) -> Result<Flat> {
    const DAY: i64 = 86_400_000;
    let (data, width) = (array.to_data(), array.data_type().primitive_width().expect("the other leaves are numbers"));
    let bytes = shared(&data.buffers()[0]).slice(data.offset() * width..(data.offset() + data.len()) * width);
    let stored = match (ty, width) {
        (Type::Half, _) => return Ok(map(&Buffer::from_bytes(bytes), |bits| f16::from_bits(bits).to_f32()).into()),
        (Type::Float, _) => return Ok(Flat::F32(Buffer::from_bytes(bytes))),
        (Type::Double, _) => return Ok(Flat::F64(Buffer::from_bytes(bytes))),
        (Type::Date, 8) => map(&Buffer::from_bytes(bytes), |millis: i64| millis.div_euclid(DAY) as i32).into(),
        (_, 1) => map(&Buffer::<i8>::from_bytes(bytes), i32::from).into(),
        (_, 2) => map(&Buffer::<i16>::from_bytes(bytes), i32::from).into(),
        (_, 4) => Flat::I32(Buffer::from_bytes(bytes)),
        (_, 8) => Flat::I64(Buffer::from_bytes(bytes)),
        _ => Flat::I128(Buffer::from_bytes(bytes)),
    };
    // A null slot may hold anything, so it must not be what fails the check.
    let with_zeros_for_nulls = |nulls: &arrow_buffer::NullBuffer| {
        let present = nulls.iter().collect::<Bitmap>();
        fitted(&stored.filter(&striate_kernel::Selection::new(present.clone())).expand(&present), ty)
    };
    let fitted = fitted(&stored, ty).or_else(|| array.nulls().and_then(with_zeros_for_nulls));
    fitted.ok_or_else(|| Error::Invalid(format!("a value has too many digits for {ty}")))
}

fn between_offsets<T: ByteArrayType>(array: &GenericByteArray<T>) -> Result<Flat> {
    let offsets = array.value_offsets();
    let (start, end) = (offsets[0].as_usize(), offsets[array.len()].as_usize());
    let each = offsets.windows(2).map(|pair| (pair[0].as_usize() - start, (pair[1] - pair[0]).as_usize()));
    spans(shared(array.values()).slice(start..end), each)
}

/// Views of the values that have these offsets and lengths in `data`.
fn spans(data: Bytes, spans: impl ExactSizeIterator<Item = (usize, usize)>) -> Result<Flat> {
    if i32::try_from(data.len()).is_err() {
        return Err(Error::Unsupported("over 2 GiB of text in one batch".into()));
    }
    let views = BufferMut::from_values(spans.map(|(offset, len)| View::new(&data, 0, offset, len)));
    Ok(Texts::new(views.freeze(), [data]).into())
}

fn views<T: ByteViewType>(array: &GenericByteViewArray<T>) -> Flat {
    let buffers: Vec<_> = array.data_buffers().iter().map(shared).collect();
    Texts::new(Buffer::from_bytes(shared(array.views().inner())), buffers).into()
}
