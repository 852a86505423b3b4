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
/// assert_eq!(notation::exact(-5, Type::Decimal { precision: 4, scale: 2 }).to_string(), "-0.05");
/// assert_eq!(notation::exact(59, Type::Date).to_string(), "1970-03-01");
/// ```
pub fn exact(value: i128, ty: Type) -> impl Display {
    fmt::from_fn(move |f| match ty {
        Type::Bool => write!(f, "{}", value != 0),
        Type::Date => write_date(f, value),
        Type::Time(unit) => write_time(f, value, unit),
        Type::Timestamp { unit, utc } => {
            let day = i128::from(unit.per_day());
            write_date(f, value.div_euclid(day))?;
            f.write_str(" ")?;
            write_time(f, value.rem_euclid(day), unit)?;
            f.write_str(if utc { "+00" } else { "" })
        }
        Type::Decimal { scale: scale @ 1.., .. } => {
            let (size, one, width) = (value.unsigned_abs(), 10u128.pow(scale.into()), scale.into());
            write!(f, "{}{}.{:0width$}", if value < 0 { "-" } else { "" }, size / one, size % one)
        }
        _ => write!(f, "{value}"),
    })
}

fn write_date(f: &mut fmt::Formatter, days: i128) -> fmt::Result {
    // Seconds reach further than a DATE, and the calendar repeats every 400 years.
    let Civil { year, month, day } = Civil::from_days((days % 146_097) as i32);
    let year = i128::from(year) + days / 146_097 * 400;
    write!(f, "{}{:04}-{month:02}-{day:02}", if year < 0 { "-" } else { "" }, year.abs())
}

fn write_time(f: &mut fmt::Formatter, ticks: i128, unit: TimeUnit) -> fmt::Result {
    let second = i128::from(unit.per_second());
    let (seconds, mut fraction, mut width) = (ticks / second, ticks % second, unit.digits() as usize);
    write!(f, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    while width > 0 && fraction % 10 == 0 {
        (fraction, width) = (fraction / 10, width - 1);
    }
    if width > 0 { write!(f, ".{fraction:0width$}") } else { Ok(()) }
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
    let (date, time) = text.split_once([' ', 'T']).unwrap_or((text, "00:00"));
    let value = match ty {
        Type::Date => parse_zoned_time(time, TimeUnit::Second).and(parse_date(date))?,
        Type::Time(unit) => parse_time(text, unit)?,
        Type::Timestamp { unit, utc } => {
            let (ticks, offset) = parse_zoned_time(time, unit)?;
            parse_date(date)? * i128::from(unit.per_day()) + ticks - if utc { offset } else { 0 }
        }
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

fn parse_digits(text: &str) -> Option<i64> {
    text.starts_with(|c: char| c.is_ascii_digit()).then(|| text.parse().ok())?
}

fn parse_date(text: &str) -> Option<i128> {
    let mut parts = text.rsplitn(3, '-');
    let (day, month) = (parse_digits(parts.next()?)?, parse_digits(parts.next()?)?);
    Civil::checked_days(parts.next()?.parse().ok()?, month, day).map(i128::from)
}

/// `HH:MM[:SS[.fraction]]`. Digits finer than `unit` are dropped.
fn parse_time(text: &str, unit: TimeUnit) -> Option<i128> {
    let (clock, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let mut parts = clock.splitn(3, ':').map(parse_digits);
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
