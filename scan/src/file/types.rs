//! What a Parquet column's values mean.

use parquet::{
    basic::{self, ConvertedType, LogicalType, Type as Physical},
    schema::types::Type as Node,
};
use striate_expr::{Kind, TimeUnit, Type};

/// The type of a primitive node: by its logical type, else its converted type, else its physical type.
///
/// The footer's parser has checked that each annotation suits the physical type.
pub(super) fn leaf_kind(node: &Node) -> Kind {
    let info = node.get_basic_info();
    let &Node::PrimitiveType { physical_type, type_length, precision, scale, .. } = node else {
        unreachable!("a group has no values")
    };
    if physical_type == Physical::FIXED_LEN_BYTE_ARRAY && type_length == 0 {
        return Kind::Unsupported("fixed-length binary of no bytes".into());
    }
    if info.converted_type() == ConvertedType::DECIMAL {
        return match precision <= Type::MAX_DIGITS.into() {
            true => Kind::Leaf(Type::Decimal { precision: precision as u8, scale: scale as u8 }),
            false => Kind::Unsupported(format!("a decimal of {precision} digits")),
        };
    }
    let annotated = info.logical_type_ref().and_then(logical).or_else(|| converted(info.converted_type()));
    Kind::Leaf(annotated.unwrap_or(match physical_type {
        Physical::BOOLEAN => Type::Bool,
        Physical::INT32 => Type::Int { bits: 32, signed: true },
        Physical::INT64 => Type::BIGINT,
        Physical::INT96 => Type::Timestamp { unit: TimeUnit::Nano, utc: false },
        Physical::FLOAT => Type::Float,
        Physical::DOUBLE => Type::Double,
        Physical::BYTE_ARRAY => Type::Binary,
        Physical::FIXED_LEN_BYTE_ARRAY => Type::FixedBinary(type_length as u32),
    }))
}

/// The logical types that say more than the converted type which the parser derives from them.
fn logical(logical: &LogicalType) -> Option<Type> {
    let unit = |unit: &basic::TimeUnit| match unit {
        basic::TimeUnit::MILLIS => TimeUnit::Milli,
        basic::TimeUnit::MICROS => TimeUnit::Micro,
        basic::TimeUnit::NANOS => TimeUnit::Nano,
    };
    Some(match logical {
        LogicalType::Time(time) => Type::Time(unit(&time.unit)),
        LogicalType::Timestamp(time) => Type::Timestamp { unit: unit(&time.unit), utc: time.is_adjusted_to_u_t_c },
        LogicalType::Float16 => Type::Half,
        LogicalType::Unknown => Type::Null,
        _ => return None,
    })
}

fn converted(converted: ConvertedType) -> Option<Type> {
    use ConvertedType::*;
    let int = |bits, signed| Type::Int { bits, signed };
    Some(match converted {
        UTF8 | ENUM | JSON => Type::Text,
        DATE => Type::Date,
        TIME_MILLIS => Type::Time(TimeUnit::Milli),
        TIME_MICROS => Type::Time(TimeUnit::Micro),
        TIMESTAMP_MILLIS => Type::Timestamp { unit: TimeUnit::Milli, utc: true },
        TIMESTAMP_MICROS => Type::Timestamp { unit: TimeUnit::Micro, utc: true },
        INT_8 => int(8, true),
        INT_16 => int(16, true),
        UINT_8 => int(8, false),
        UINT_16 => int(16, false),
        UINT_32 => int(32, false),
        UINT_64 => int(64, false),
        _ => return None,
    })
}
