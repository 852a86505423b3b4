//! Values to and from text. Literals and casts both come here, so they cannot disagree.

use std::fmt::{self, Debug, Display};

use crate::{
    TimeUnit, Type,
    calendar::{Civil, DAY_SECONDS},
};

/// A boolean or a value of an exact type, as text.
///
/// ```
/// use striate_expr::{Type, notation};
///
/// assert_eq!(notation::exact(-5, Type::Decimal { precision: 4, scale: 2 }), "-0.05");
/// assert_eq!(notation::exact(59, Type::Date), "1970-03-01");
/// ```
pub fn exact(value: i128, ty: Type) -> String {
    let mut text = Vec::new();
    write_exact(value, ty, &mut text);
    String::from_utf8(text).expect("it is ASCII")
}

/// Appends what [`exact`] gives. `fmt` takes several times as long.
#[inline]
pub fn write_exact(value: i128, ty: Type, out: &mut Vec<u8>) {
    // Dates and times have no more than 64 bits.
    let ticks = value as i64;
    match ty {
        Type::Bool => out.extend_from_slice(if value != 0 { b"true" } else { b"false" }),
        Type::Date => write_date(ticks, out),
        Type::Time(unit) => {
            out.extend((ticks < 0).then_some(b'-'));
            write_time(ticks.unsigned_abs(), unit, out);
        }
        Type::Timestamp { unit, utc } => {
            write_date(ticks.div_euclid(unit.per_day()), out);
            out.push(b' ');
            write_time(ticks.rem_euclid(unit.per_day()) as u64, unit, out);
            out.extend_from_slice(if utc { b"+00" } else { b"" });
        }
        _ => {
            let scale = usize::from(ty.scale());
            out.extend((value < 0).then_some(b'-'));
            write_digits(value.unsigned_abs(), scale + 1, out);
            if scale > 0 {
                out.insert(out.len() - scale, b'.');
            }
        }
    }
}

/// Appends `number`, with zeros before it to make at least `width` digits.
#[inline(always)]
pub fn write_digits(number: impl Into<u128>, width: usize, out: &mut Vec<u8>) {
    let (number, mut buffer) = (number.into(), itoa::Buffer::new());
    let pair = |number: u16| [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8];
    match (width, number) {
        (2, ..100) => out.extend_from_slice(&pair(number as u16)),
        (4, ..10_000) => out.extend_from_slice([pair(number as u16 / 100), pair(number as u16 % 100)].as_flattened()),
        _ => {
            let digits =
                if let Ok(short) = u64::try_from(number) { buffer.format(short) } else { buffer.format(number) };
            out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
            out.extend_from_slice(digits.as_bytes());
        }
    }
}

fn write_date(days: i64, out: &mut Vec<u8>) {
    // Seconds reach further than a DATE, and the calendar repeats every 400 years.
    let Civil { year, month, day } = Civil::from_days((days % 146_097) as i32);
    let year = i64::from(year) + days / 146_097 * 400;
    out.extend((year < 0).then_some(b'-'));
    write_digits(year.unsigned_abs(), 4, out);
    for part in [month, day] {
        out.push(b'-');
        write_digits(part as u32, 2, out);
    }
}

fn write_time(ticks: u64, unit: TimeUnit, out: &mut Vec<u8>) {
    let (seconds, fraction) = (ticks / unit.per_second() as u64, ticks % unit.per_second() as u64);
    write_digits(seconds / 3600, 2, out);
    for part in [seconds / 60 % 60, seconds % 60] {
        out.push(b':');
        write_digits(part, 2, out);
    }
    if fraction > 0 {
        out.push(b'.');
        write_digits(fraction, unit.digits() as usize, out);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

/// A float in the fewest digits that read back as it: `1.0`, `1e+20`, `nan`, `-inf`.
pub fn float(value: impl Debug) -> impl Display {
    fmt::from_fn(move |f| {
        let shortest = format!("{value:?}").to_lowercase();
        match shortest.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
            Some((digits, power)) => write!(f, "{digits}e{power:+03}"),
            None => f.write_str(&shortest),
        }
    })
}

/// Reads `true`, `t`, `yes`, `y`, `1` or their opposites, in any letter case.
pub fn parse_bool(text: &str) -> Option<bool> {
    let is_one_of = |words: [&str; 5]| words.iter().any(|word| text.trim_ascii().eq_ignore_ascii_case(word));
    let is_true = is_one_of(["true", "t", "yes", "y", "1"]);
    (is_true || is_one_of(["false", "f", "no", "n", "0"])).then_some(is_true)
}

/// Reads a value of an exact type: a number, rounded half away from zero, or a date or a time in ISO 8601.
///
/// ```
/// use striate_expr::{Type, notation};
///
/// assert_eq!(notation::parse_exact("1.255", Type::Decimal { precision: 4, scale: 2 }), Some(126));
/// assert_eq!(notation::parse_exact("2023-02-29", Type::Date), None);
/// ```
pub fn parse_exact(text: &str, ty: Type) -> Option<i128> {
    let text = text.trim_ascii();
    let with_time =
        || text.bytes().position(|byte| byte == b' ' || byte == b'T').map(|at| (&text[..at], &text[at + 1..]));
    let value = match ty {
        Type::Date if let Some((date, time)) = with_time() => {
            parse_zoned_time(time, TimeUnit::Second).and(parse_date(date))?
        }
        Type::Date => parse_date(text)?,
        Type::Time(unit) => parse_time(text, unit)?,
        Type::Timestamp { unit, utc } => {
            let (date, time) = with_time().unwrap_or((text, "00:00"));
            let (ticks, offset) = parse_zoned_time(time, unit)?;
            parse_date(date)? * i128::from(unit.per_day()) + ticks - if utc { offset } else { 0 }
        }
        Type::Int { .. } if let Ok(whole) = text.parse::<i64>() => whole.into(),
        _ => parse_scaled(text, ty.scale().into())?,
    };
    ty.range()?.contains(&value).then_some(value)
}

/// A number times `10^scale`.
fn parse_scaled(text: &str, scale: i64) -> Option<i128> {
    let (digits, power) = match text.split_once(['e', 'E']) {
        Some((digits, power)) => (digits, power.parse::<i32>().ok()?),
        None => (text, 0),
    };
    let unsigned = digits.strip_prefix(['-', '+']).unwrap_or(digits);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.len() + fraction.len() == 0 {
        return None;
    }
    // How many digits are still to come before the point.
    let mut places = whole.len() as i64 + i64::from(power) + scale;
    let mut size = 0i128;
    for byte in whole.bytes().chain(fraction.bytes()) {
        let digit = char::from(byte).to_digit(10)?;
        size = match places {
            1.. => size.checked_mul(10)?.checked_add(digit.into())?,
            0 => size.checked_add((digit >= 5).into())?,
            _ => size,
        };
        places -= 1;
    }
    if size != 0 && places > 0 {
        size = size.checked_mul(10i128.checked_pow(places.try_into().ok()?)?)?;
    }
    Some(if digits.starts_with('-') { -size } else { size })
}

/// Up to 18 digits, and nothing else.
#[inline]
pub fn parse_digits(text: impl AsRef<[u8]>) -> Option<i64> {
    let digits = Some(text.as_ref()).filter(|digits| (1..=18).contains(&digits.len()))?;
    digits.iter().try_fold(0, |number, byte| byte.is_ascii_digit().then(|| number * 10 + i64::from(byte - b'0')))
}

fn parse_date(text: &str) -> Option<i128> {
    let mut parts = text.as_bytes().rsplitn(3, |&byte| byte == b'-');
    let (day, month) = (parse_digits(parts.next()?)?, parse_digits(parts.next()?)?);
    Civil::checked_days(text[..parts.next()?.len()].parse().ok()?, month, day).map(i128::from)
}

/// `HH:MM[:SS[.fraction]]`. Digits finer than `unit` are dropped.
fn parse_time(text: &str, unit: TimeUnit) -> Option<i128> {
    let point = text.bytes().position(|byte| byte == b'.');
    let (clock, fraction) = point.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
    let mut parts = clock.as_bytes().splitn(3, |&byte| byte == b':').map(parse_digits);
    let (hour, minute, second) = (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?);
    if hour > 24 || minute > 59 || second > 59 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let digits = fraction.bytes().chain([b'0'; 9]).take(unit.digits() as usize);
    let ticks = digits.fold((hour * 60 + minute) * 60 + second, |ticks, digit| ticks * 10 + i64::from(digit - b'0'));
    (ticks <= DAY_SECONDS * unit.per_second()).then_some(ticks.into())
}

/// A time, and how far ahead of UTC its `Z`, `+HH`, `+HHMM` or `+HH:MM` puts it.
fn parse_zoned_time(text: &str, unit: TimeUnit) -> Option<(i128, i128)> {
    let (time, zone) = text.split_at(text.find(['Z', 'U', '+', '-']).unwrap_or(text.len()));
    let minutes = match zone {
        "" | "Z" | "UTC" => 0,
        _ => {
            let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_at_checked(2)?;
            let minutes = if minutes.is_empty() { "0" } else { minutes.strip_prefix(':').unwrap_or(minutes) };
            let minutes = parse_digits(hours)? * 60 + parse_digits(minutes).filter(|&minutes| minutes < 60)?;
            if zone.starts_with('-') { -minutes } else { minutes }
        }
    };
    Some((parse_time(time.trim_ascii(), unit)?, (minutes * 60 * unit.per_second()).into()))
}
