//! Dates and timestamps to and from text, by formats such as `%Y-%m-%d`.

use std::io::Write;

use chrono::{
    DateTime,
    format::{self, Item, Parsed, StrftimeItems},
};

use crate::function::pattern::Pattern;

pub struct Format(Vec<Item<'static>>);

impl Pattern for Format {
    fn compile(source: &[u8]) -> Result<Self, String> {
        // Elsewhere in SQL `%f` is microseconds, where chrono has nanoseconds.
        let source =
            String::from_utf8_lossy(source).split("%%").map(|part| part.replace("%f", "%6f")).collect::<Vec<_>>();
        StrftimeItems::new(&source.join("%%"))
            .parse_to_owned()
            .map(Self)
            .map_err(|_| "an unknown % in the format".into())
    }
}

/// Writes a moment that is counted in ticks of so many nanoseconds.
pub fn write(ticks: i64, format: &Format, tick: i64, out: &mut Vec<u8>) -> Option<()> {
    const SECOND: i128 = 1_000_000_000;
    let nanos = i128::from(ticks) * i128::from(tick);
    let moment = DateTime::from_timestamp(nanos.div_euclid(SECOND).try_into().ok()?, nanos.rem_euclid(SECOND) as u32)?;
    let mut text = String::new();
    moment.format_with_items(format.0.iter()).write_to(&mut text).ok()?;
    out.write_all(text.as_bytes()).ok()
}

/// Microseconds since 1970-01-01 00:00.
pub fn parse(text: &[u8], format: &Format) -> Option<i64> {
    let mut parts = Parsed::new();
    format::parse(&mut parts, str::from_utf8(text.trim_ascii()).ok()?, format.0.iter()).ok()?;
    if parts.timestamp().is_none() {
        fill_missing(&mut parts);
    }
    let offset = parts.offset().unwrap_or(0);
    let local = parts.to_naive_datetime_with_offset(offset).ok()?;
    Some(local.and_utc().timestamp_micros() - i64::from(offset) * 1_000_000)
}

/// Gives each part that the format lacks its earliest value. A part that has a value refuses another.
fn fill_missing(parts: &mut Parsed) {
    if parts.year().or(parts.year_mod_100()).or(parts.isoyear()).is_none() {
        parts.set_year(1900).ok();
    }
    if parts.to_naive_date().is_err() && parts.ordinal().is_none() {
        parts.set_month(1).ok();
        parts.set_day(1).ok();
    }
    parts.set_hour12(12).ok();
    parts.set_ampm(false).ok();
    parts.set_minute(0).ok();
}
