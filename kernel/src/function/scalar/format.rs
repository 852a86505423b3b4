//! Dates and timestamps to and from text, by formats such as `%Y-%m-%d`.

use chrono::{
    DateTime, Datelike, Timelike,
    format::{self, Item, Numeric, Pad, Parsed, StrftimeItems},
};
use striate_expr::{
    calendar::{Civil, DAY_SECONDS},
    notation::{parse_digits, write_digits},
};

use crate::function::pattern::Pattern;

/// The parts that most formats are made of, each with its digits. They are several times as fast without chrono.
const PARTS: [(Numeric, usize); 6] = [
    (Numeric::Year, 4),
    (Numeric::Month, 2),
    (Numeric::Day, 2),
    (Numeric::Hour, 2),
    (Numeric::Minute, 2),
    (Numeric::Second, 2),
];

pub struct Format {
    items: Vec<Item<'static>>,
    /// Present if there are only `PARTS`, each at most once, and literals.
    layout: Option<Layout>,
}

/// A text of fixed length.
struct Layout {
    /// With zeros where the parts go.
    template: Vec<u8>,
    /// Each part's place in `PARTS`, and where its digits start.
    parts: Vec<(usize, usize)>,
}

impl Pattern for Format {
    fn compile(source: &[u8]) -> Result<Self, String> {
        // Elsewhere in SQL `%f` is microseconds, where chrono has nanoseconds.
        let source =
            String::from_utf8_lossy(source).split("%%").map(|part| part.replace("%f", "%6f")).collect::<Vec<_>>();
        let items =
            StrftimeItems::new(&source.join("%%")).parse_to_owned().map_err(|_| "an unknown % in the format")?;
        Ok(Self { layout: Layout::of(&items), items })
    }
}

impl Layout {
    fn of(items: &[Item]) -> Option<Self> {
        let (mut template, mut parts) = (Vec::new(), Vec::<(usize, usize)>::new());
        for item in items {
            match item {
                Item::OwnedLiteral(text) | Item::OwnedSpace(text) => template.extend(text.bytes()),
                Item::Numeric(numeric, Pad::Zero) => {
                    let part = PARTS.iter().position(|(known, _)| known == numeric)?;
                    parts.iter().all(|&(earlier, _)| earlier != part).then(|| parts.push((part, template.len())))?;
                    template.resize(template.len() + PARTS[part].1, b'0');
                }
                _ => return None,
            }
        }
        Some(Self { template, parts })
    }

    fn write(&self, values: [u32; 6], out: &mut Vec<u8>) {
        let mut written = 0;
        for &(part, start) in &self.parts {
            self.template[written..start].iter().for_each(|&byte| out.push(byte));
            write_digits(values[part], PARTS[part].1, out);
            written = start + PARTS[part].1;
        }
        self.template[written..].iter().for_each(|&byte| out.push(byte));
    }

    /// The seconds since 1970 of a text that has every digit and space in its place, and is an ordinary moment.
    fn parse(&self, text: &[u8]) -> Option<i64> {
        let (mut values, mut read) = ([1900, 1, 1, 0, 0, 0], 0);
        for &(part, start) in &self.parts {
            text.get(read..start).filter(|literal| literal.iter().eq(&self.template[read..start]))?;
            read = start + PARTS[part].1;
            values[part] = parse_digits(text.get(start..read)?)?;
        }
        let [year, month, day, hour, minute, second] = values;
        let is_ordinary = text[read..].iter().eq(&self.template[read..]) && hour < 24 && minute < 60 && second < 60;
        let days = Civil::checked_days(year, month, day).filter(|_| is_ordinary)?;
        Some(i64::from(days) * DAY_SECONDS + (hour * 60 + minute) * 60 + second)
    }
}

/// Writes a moment that is counted in ticks of so many nanoseconds.
pub fn write(ticks: i64, format: &Format, tick: i64, out: &mut Vec<u8>) -> Option<()> {
    const SECOND: i64 = 1_000_000_000;
    let moment = match SECOND / tick {
        0 => DateTime::from_timestamp(ticks.checked_mul(tick / SECOND)?, 0),
        rate => DateTime::from_timestamp(ticks.div_euclid(rate), (ticks.rem_euclid(rate) * tick) as u32),
    }?;
    match (&format.layout, moment.naive_utc()) {
        (Some(layout), at) if (0..10_000).contains(&at.year()) => {
            layout.write([at.year() as u32, at.month(), at.day(), at.hour(), at.minute(), at.second()], out);
        }
        _ => {
            let mut text = String::new();
            moment.format_with_items(format.items.iter()).write_to(&mut text).ok()?;
            out.extend_from_slice(text.as_bytes());
        }
    }
    Some(())
}

/// Microseconds since 1970-01-01 00:00.
pub fn parse(text: &[u8], format: &Format) -> Option<i64> {
    if let Some(seconds) = format.layout.as_ref().and_then(|layout| layout.parse(text)) {
        return Some(seconds * 1_000_000);
    }
    let mut parts = Parsed::new();
    format::parse(&mut parts, str::from_utf8(text.trim_ascii()).ok()?, format.items.iter()).ok()?;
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
