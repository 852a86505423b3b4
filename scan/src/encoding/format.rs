//! From stored values to the lane and range of their type.

use bytes::Bytes;
use half::f16;
use parquet::{
    basic::{CompressionCodec, Type as Physical},
    file::metadata::ColumnChunkMetaData,
};
use striate_expr::{Lane, Type};
use striate_kernel::{Bitmap, Buffer, BufferMut, Flat, Texts};

use super::texts;
use crate::{Error, Result, error::corrupt, numbers::fitted};

/// How a column chunk stores its leaf.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub ty: Type,
    pub physical: Physical,
    /// The bytes in a value, if that is fixed.
    pub width: usize,
    pub codec: CompressionCodec,
    pub max_repetition: u8,
    pub max_definition: u8,
}

impl Format {
    pub fn new(ty: Type, chunk: &ColumnChunkMetaData) -> Self {
        let (column, physical) = (chunk.column_descr(), chunk.column_type());
        let width = match physical {
            Physical::BOOLEAN | Physical::BYTE_ARRAY => 0,
            Physical::INT32 | Physical::FLOAT => 4,
            Physical::INT64 | Physical::DOUBLE => 8,
            Physical::INT96 => 12,
            Physical::FIXED_LEN_BYTE_ARRAY => column.type_length() as usize,
        };
        let (max_repetition, max_definition) = (column.max_rep_level() as u8, column.max_def_level() as u8);
        Self { ty, physical, width, codec: chunk.compression_codec(), max_repetition, max_definition }
    }

    /// The PLAIN values in `bytes`, up to `most` of them.
    pub fn plain(&self, mut bytes: Bytes, most: usize) -> Result<Flat> {
        if let Some(whole) = bytes.len().checked_div(self.width) {
            bytes.truncate(most.min(whole) * self.width);
        }
        match (self.physical, self.ty) {
            (Physical::BOOLEAN, _) => Ok(Bitmap::from_bytes(&bytes, 0..most.min(8 * bytes.len())).into()),
            (Physical::INT32, _) => self.integers(Flat::I32(Buffer::from_bytes(bytes))),
            (Physical::INT64, _) => self.integers(Flat::I64(Buffer::from_bytes(bytes))),
            (Physical::INT96, _) => int96_timestamps(&bytes),
            (Physical::FLOAT, _) => Ok(Flat::F32(Buffer::from_bytes(bytes))),
            (Physical::DOUBLE, _) => Ok(Flat::F64(Buffer::from_bytes(bytes))),
            (Physical::BYTE_ARRAY, _) => self.texts(texts::plain(bytes, most)),
            (_, Type::Decimal { .. }) if self.width <= 8 => self.integers(short_decimals(&bytes, self.width)),
            _ => self.texts(texts::fixed(bytes, self.width)),
        }
    }

    /// Makes stored integers hold what their type says. Any bits beyond the type's are dropped.
    pub fn integers(&self, stored: Flat) -> Result<Flat> {
        let stored = if self.physical == Physical::INT32 { stored.in_lane(Lane::I32) } else { stored };
        fitted(&stored, self.ty).ok_or_else(|| self.too_many_digits())
    }

    /// Gives stored byte strings their meaning.
    pub fn texts(&self, stored: Texts) -> Result<Flat> {
        match self.ty {
            Type::Decimal { .. } => {
                let numbers: Option<Buffer<i128>> = stored.iter().map(big_endian).collect();
                self.integers(numbers.ok_or_else(|| self.too_many_digits())?.into())
            }
            Type::Half => {
                Ok(BufferMut::from_values(stored.iter().map(|half| f16::from_le_bytes([half[0], half[1]]).to_f32()))
                    .into())
            }
            _ => Ok(stored.into()),
        }
    }

    fn too_many_digits(&self) -> Error {
        corrupt(format!("a value has too many digits for {}", self.ty))
    }
}

/// A two's complement number of any length, if it fits.
fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = bytes.first().map_or(0, |&first| first as i8 >> 7);
    let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(16));
    let mut whole = [sign as u8; 16];
    whole[16 - digits.len()..].copy_from_slice(digits);
    (padding.iter().all(|&byte| byte == sign as u8) && whole[0] as i8 >> 7 == sign).then(|| i128::from_be_bytes(whole))
}

/// Two's complement numbers of `width` bytes, at most eight.
fn short_decimals(bytes: &[u8], width: usize) -> Flat {
    let number = |start: usize| match bytes[start..].first_chunk() {
        Some(&eight) => i64::from_be_bytes(eight) >> (64 - 8 * width),
        None => big_endian(&bytes[start..start + width]).unwrap_or_default() as i64,
    };
    BufferMut::from_values((0..bytes.len()).step_by(width).map(number)).into()
}

/// Each is the nanoseconds of its day, then its Julian day.
fn int96_timestamps(bytes: &[u8]) -> Result<Flat> {
    const JULIAN_1970: i128 = 2_440_588;
    const DAY: i128 = 86_400_000_000_000;
    let nanoseconds = bytes.as_chunks::<12>().0.iter().map(|&[time @ .., a, b, c, d]| {
        let days = i128::from(i32::from_le_bytes([a, b, c, d])) - JULIAN_1970;
        i64::try_from(days * DAY + i128::from(i64::from_le_bytes(time))).ok()
    });
    let refusal =
        || Error::Unsupported("an INT96 timestamp outside 64-bit nanoseconds (the years 1677 to 2262)".into());
    Ok(nanoseconds.collect::<Option<Buffer<i64>>>().ok_or_else(refusal)?.into())
}
