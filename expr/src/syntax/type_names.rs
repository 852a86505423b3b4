//! The names of types.

use super::cursor::Parser;
use crate::{Error, Result, TimeUnit, Type};

impl Parser<'_> {
    pub fn type_name(&mut self) -> Result<Type> {
        let name = self.name()?;
        let int = |bits, signed| Type::Int { bits, signed };
        Ok(match name.text.to_ascii_uppercase().as_str() {
            "BOOLEAN" | "BOOL" => Type::Bool,
            "TINYINT" | "INT8" => int(8, true),
            "SMALLINT" | "INT16" => int(16, true),
            "INTEGER" | "INT" | "INT32" => int(32, true),
            "BIGINT" | "INT64" => int(64, true),
            "UTINYINT" | "UINT8" => int(8, false),
            "USMALLINT" | "UINT16" => int(16, false),
            "UINTEGER" | "UINT32" => int(32, false),
            "UBIGINT" | "UINT64" => int(64, false),
            "FLOAT" | "REAL" | "FLOAT32" => Type::Float,
            "DOUBLE" | "FLOAT64" => {
                self.eat("PRECISION");
                Type::Double
            }
            "DECIMAL" | "NUMERIC" => self.decimal().map_err(|error| error.at(self.since(name.span)))?,
            "TEXT" | "VARCHAR" | "STRING" => {
                // As in DuckDB, a stated length limits nothing.
                self.sees("(").then(|| self.enclosed(Self::natural::<u32>)).transpose()?;
                Type::Text
            }
            "BINARY" | "VARBINARY" | "BLOB" | "BYTES" => Type::Binary,
            "DATE" => Type::Date,
            "TIME" => Type::Time(self.time_unit()?),
            "TIMESTAMPTZ" => Type::Timestamp { unit: self.time_unit()?, utc: true },
            "TIMESTAMP" | "DATETIME" => Type::Timestamp {
                unit: self.time_unit()?,
                utc: !self.eat("WITHOUT TIME ZONE") && self.eat("WITH TIME ZONE"),
            },
            _ => return Err(Error::new(format!("there is no type named {}", name.text)).at(name.span)),
        })
    }

    fn decimal(&mut self) -> Result<Type> {
        let (precision, scale) = if self.sees("(") {
            self.enclosed(|p| Ok((p.natural()?, p.after(",", Self::natural)?.unwrap_or(0))))?
        } else {
            (18, 3)
        };
        if !(scale.max(1)..=Type::MAX_DIGITS).contains(&precision) {
            return Err(Error::new("a DECIMAL has 1 to 38 digits, and no more than that after the point"));
        }
        Ok(Type::Decimal { precision, scale })
    }

    fn time_unit(&mut self) -> Result<TimeUnit> {
        if !self.sees("(") {
            return Ok(TimeUnit::Micro);
        }
        let units = [TimeUnit::Second, TimeUnit::Milli, TimeUnit::Micro, TimeUnit::Nano];
        let unit = units.into_iter().find(|unit| self.eat(&format!("( {} )", unit.digits())));
        unit.ok_or_else(|| self.error("a time has 0, 3, 6 or 9 digits after the point"))
    }
}
