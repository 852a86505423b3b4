//! JSON, where it differs from what `arrow-json` writes by itself.

use std::{
    io::Write,
    sync::{Arc, LazyLock},
};

use arrow_array::{Array, cast::AsArray, types::Float64Type};
use arrow_json::{
    Encoder, EncoderFactory, EncoderOptions, LineDelimitedWriter, WriterBuilder,
    writer::{NullableEncoder, make_encoder},
};
use arrow_schema::{ArrowError, DataType, FieldRef};

pub fn writer<W: Write>(out: W) -> LineDelimitedWriter<W> {
    WriterBuilder::new().with_explicit_nulls(true).with_encoder_factory(Arc::new(Lossless)).build(out)
}

/// The settings of [`writer`], for single values.
pub fn options() -> EncoderOptions {
    EncoderOptions::default().with_explicit_nulls(true).with_encoder_factory(Arc::new(Lossless))
}

/// Keeps what the defaults lose: floats that are not finite, and map keys that repeat or are not text.
#[derive(Debug)]
struct Lossless;

struct Encode<F>(F);

impl<F: FnMut(usize, &mut Vec<u8>)> Encoder for Encode<F> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        self.0(row, out);
    }
}

impl EncoderFactory for Lossless {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        options: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        let encoder: Box<dyn Encoder> = match array.data_type() {
            DataType::Map(entry, _) => {
                let (offsets, mut entries) =
                    (array.as_map().offsets(), make_encoder(entry, array.as_map().entries(), options)?);
                Box::new(Encode(move |row: usize, out: &mut Vec<u8>| {
                    out.push(b'[');
                    for entry in offsets[row]..offsets[row + 1] {
                        out.extend((entry > offsets[row]).then_some(b','));
                        entries.encode(entry as usize, out);
                    }
                    out.push(b']');
                }))
            }
            float if float.is_floating() => {
                static PLAIN: LazyLock<EncoderOptions> = LazyLock::new(EncoderOptions::default);
                let doubles =
                    arrow_cast::cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().values().clone();
                let mut finite = make_encoder(field, array, &PLAIN)?;
                Box::new(Encode(move |row: usize, out: &mut Vec<u8>| match doubles[row] {
                    f64::INFINITY => out.extend(br#""Infinity""#),
                    f64::NEG_INFINITY => out.extend(br#""-Infinity""#),
                    double if double.is_nan() => out.extend(br#""NaN""#),
                    _ => finite.encode(row, out),
                }))
            }
            _ => return Ok(None),
        };
        Ok(Some(NullableEncoder::new(encoder, array.nulls().cloned())))
    }
}
