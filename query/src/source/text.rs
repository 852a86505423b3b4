//! What CSV and JSON Lines share: reading a file as text, and telling a value's type from how it is written.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    path::Path,
};

use arrow_array::types::{Date32Type, Time64MicrosecondType, TimestampMicrosecondType, TimestampNanosecondType};
use arrow_cast::parse::Parser;
use arrow_schema::SchemaRef;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use striate_expr::{FieldTree, Schema, TimeUnit, Type};
use striate_scan::{Result, arrow_schema_in};

pub(super) type Text = BufReader<Box<dyn Read + Send>>;

/// The type of integers that are too long for a BIGINT.
pub(super) const WHOLE: Type = Type::Decimal { precision: Type::MAX_DIGITS, scale: 0 };

/// The file as UTF-8, which it must be unless a byte-order mark says otherwise.
pub(super) fn open(path: &Path) -> io::Result<Text> {
    let file = File::open(path)?;
    let is_gzip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let bytes: Box<dyn Read + Send> = if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(BufReader::with_capacity(1 << 16, Box::new(text)))
}

/// The Arrow schema into which these `columns` of `fields` are parsed.
pub(super) fn parsed_schema(fields: &[FieldTree], columns: &[usize]) -> Result<SchemaRef> {
    Ok(arrow_schema_in(&Schema::new(columns.iter().map(|&column| fields[column].clone()).collect()), "+00:00")?.into())
}

/// The type of a value that is written in the one way that means the same everywhere. Anything else is text.
pub(super) fn type_of(text: &str) -> Type {
    let is_bool = text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false");
    if is_bool { Type::Bool } else { number_type(text).or_else(|| time_type(text)).unwrap_or(Type::Text) }
}

fn number_type(text: &str) -> Option<Type> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    match unsigned.as_bytes() {
        // A number would lose the zeros of a postal code.
        [b'0', b'0'..=b'9', ..] => None,
        digits @ [_, ..] if digits.iter().all(u8::is_ascii_digit) => match text.parse::<i64>() {
            Ok(_) => Some(Type::BIGINT),
            Err(_) => (digits.len() <= Type::MAX_DIGITS.into()).then_some(WHOLE),
        },
        [b'0'..=b'9' | b'.', ..] => text.parse::<f64>().is_ok_and(f64::is_finite).then_some(Type::Double),
        _ => is_not_finite(text).then_some(Type::Double),
    }
}

pub(super) fn is_not_finite(text: &str) -> bool {
    matches!(text.strip_prefix('-').unwrap_or(text), "NaN" | "nan" | "Infinity" | "inf" | "Inf")
}

/// The type of a date, a time or a timestamp in ISO 8601.
pub(super) fn time_type(text: &str) -> Option<Type> {
    let fraction = || text.split_once('.').map_or(0, |(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
    match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _] => Date32Type::parse(text).map(|_| Type::Date),
        [_, _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', clock @ ..] => {
            let utc = clock.iter().any(|byte| b"Zz+-".contains(byte));
            match fraction() {
                ..=6 => TimestampMicrosecondType::parse(text).map(|_| Type::Timestamp { unit: TimeUnit::Micro, utc }),
                _ => TimestampNanosecondType::parse(text).map(|_| Type::Timestamp { unit: TimeUnit::Nano, utc }),
            }
        }
        [_, _, b':', _, _, b':', _, _, ..] if fraction() <= 6 => {
            Time64MicrosecondType::parse(text).map(|_| Type::Time(TimeUnit::Micro))
        }
        _ => None,
    }
}
