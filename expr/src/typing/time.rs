//! Dates and times. Whatever is not about months is integer arithmetic on days or ticks.

use super::{Param, coerce::unify, counted};
use crate::{Error, Expr, Function, Result, TimeUnit, Type, calendar::DAY_SECONDS};

/// What TIMESTAMP means with no precision.
pub const TIMESTAMP: Type = Type::Timestamp { unit: TimeUnit::Micro, utc: false };

/// Lengths of time, in nanoseconds.
const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = DAY_SECONDS * SECOND;
const WEEK: i64 = 7 * DAY;

/// A unit of an interval.
#[derive(Clone, Copy)]
enum Unit {
    Months(i64),
    Nanos(i64),
}

const UNITS: [(&str, Unit); 12] = [
    ("decade", Unit::Months(120)),
    ("year", Unit::Months(12)),
    ("quarter", Unit::Months(3)),
    ("month", Unit::Months(1)),
    ("week", Unit::Nanos(WEEK)),
    ("day", Unit::Nanos(DAY)),
    ("hour", Unit::Nanos(HOUR)),
    ("minute", Unit::Nanos(MINUTE)),
    ("second", Unit::Nanos(SECOND)),
    ("millisecond", Unit::Nanos(1_000_000)),
    ("microsecond", Unit::Nanos(1_000)),
    ("nanosecond", Unit::Nanos(1)),
];

/// The word that names a unit or a part, in the singular and in lower case.
fn word(function: Function, name: &Expr) -> Result<String> {
    let missing = || Error::new(format!("{} needs a literal such as 'month' as its first argument", function.name()));
    let word = name.text().ok_or_else(missing)?.to_lowercase();
    Ok(word.strip_suffix('s').unwrap_or(&word).into())
}

fn unit(function: Function, name: &Expr) -> Result<Unit> {
    let word = word(function, name)?;
    let unknown =
        || Error::new(format!("{word} is not a unit of time: use {}", UNITS.map(|(name, _)| name).join(", ")));
    UNITS.into_iter().find_map(|(name, unit)| (name == word).then_some(unit)).ok_or_else(unknown)
}

/// The nanoseconds in one step of a date, a time or a timestamp.
fn tick(ty: Type) -> i64 {
    match ty {
        Type::Time(unit) | Type::Timestamp { unit, .. } => SECOND / unit.per_second(),
        _ => DAY,
    }
}

/// The coarsest unit that can count `nanos`.
fn unit_counting(nanos: i64) -> TimeUnit {
    let counts = |unit: &TimeUnit| nanos % (SECOND / unit.per_second()) == 0;
    [TimeUnit::Second, TimeUnit::Milli, TimeUnit::Micro].into_iter().find(counts).unwrap_or(TimeUnit::Nano)
}

/// A date, a timestamp or a time.
fn temporal(function: Function, value: Expr) -> Result<Expr> {
    if matches!(value.ty, Type::Time(_)) { Ok(value) } else { Param::Moment.fit(function.name(), value) }
}

/// How many whole periods of `nanos` have passed since zero.
fn periods(value: Expr, nanos: i64) -> Expr {
    match tick(value.ty) {
        tick if tick < nanos => value.with_factor(Function::DivideDown, nanos / tick, Type::BIGINT),
        tick => value.with_factor(Function::Multiply, tick / nanos, Type::BIGINT),
    }
}

/// The ticks since the last whole period of `nanos`, in the value's own type.
fn excess(value: Expr, nanos: i64) -> Expr {
    let ty = value.ty;
    value.with_factor(Function::Modulo, (nanos / tick(ty)).max(1), ty)
}

/// `date + days`, `date - days` and `date - date`.
pub fn add_days(function: Function, mut args: Vec<Expr>) -> Result<Expr> {
    if function == Function::Add && args[0].ty != Type::Date {
        args.reverse();
    }
    let is_difference =
        function == Function::Subtract && args.iter().all(|arg| arg.ty == Type::Date || arg.text().is_some());
    let (second, ty) = if is_difference { (Param::Date, Type::BIGINT) } else { (Param::Integer, Type::Date) };
    Ok(Expr::typed(function, Param::fit_all(function.name(), &[Param::Date, second], args)?, ty))
}

pub fn of_date(function: Function, args: Vec<Expr>) -> Result<Expr> {
    Ok(Expr::typed(function, Param::fit_all(function.name(), &[Param::Date], args)?, Type::BIGINT))
}

pub fn of_clock(function: Function, mut args: Vec<Expr>) -> Result<Expr> {
    args.insert(0, function.name().into());
    part(function, args)
}

pub fn part(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [name, value] = counted(args);
    let (word, value) = (word(function, &name)?, temporal(function, value)?);
    let is_named = |row: &&crate::function::Row| row.names().any(|name| name.eq_ignore_ascii_case(&word));
    let of_dates = &Function::rows()[Function::Year.place()..=Function::IsoDayOfWeek.place()];
    if let Some(row) = of_dates.iter().find(is_named) {
        return row.apply(vec![value]);
    }
    if word == "epoch" {
        let (tick, count) = (tick(value.ty), value.retype(Type::BIGINT));
        let (sign, ratio) = if tick > SECOND { ("*", tick / SECOND) } else { ("/", SECOND / tick) };
        return Expr::call(sign, vec![count, (ratio as f64).into()]);
    }
    match unit(function, &name)? {
        Unit::Months(_) => Ok(of_date(Function::Year, vec![value])?.with_factor(Function::Quotient, 10, Type::BIGINT)),
        Unit::Nanos(HOUR) => Ok(periods(excess(value, DAY), HOUR)),
        Unit::Nanos(MINUTE) => Ok(periods(excess(value, HOUR), MINUTE)),
        Unit::Nanos(nanos) => Ok(periods(excess(value, MINUTE), nanos)),
    }
}

pub fn truncate(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [name, value] = counted(args);
    let value = temporal(function, value)?;
    let ty = value.ty;
    let date = |value| Param::Date.fit(function.name(), value);
    // `place` counts the days of the unit from 1.
    let first_day = |place: Function, value| {
        let date = date(value)?;
        let earlier_days = Expr::call("-", vec![of_date(place, vec![date.clone()])?, 1.into()])?;
        add_days(Function::Subtract, vec![date, earlier_days])?.cast(ty)
    };
    match unit(function, &name)? {
        Unit::Months(12) => first_day(Function::DayOfYear, value),
        Unit::Months(1) => first_day(Function::Day, value),
        Unit::Months(months) => date(value)?.with_factor(Function::StartOfMonths, months, Type::Date).cast(ty),
        Unit::Nanos(WEEK) => first_day(Function::IsoDayOfWeek, value),
        Unit::Nanos(nanos) => Ok(Expr::typed(Function::Subtract, vec![value.clone(), excess(value, nanos)], ty)),
    }
}

pub fn add(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [name, count, value] = counted(args);
    let (count, value) = (Param::Integer.fit("INTERVAL", count)?, temporal(function, value)?);
    let times = |factor: i64| Expr::call("*", vec![count, factor.into()]);
    let nanos = match unit(function, &name)? {
        Unit::Nanos(nanos) => nanos,
        Unit::Months(months) => {
            let (ty, date) = (value.ty, Param::Date.fit(function.name(), value.clone())?);
            let day = Expr::typed(Function::AddMonths, vec![date, times(months)?], Type::Date).cast(ty)?;
            return Ok(if ty == Type::Date {
                day
            } else {
                Expr::typed(Function::Add, vec![day, excess(value, DAY)], ty)
            });
        }
    };
    let ty = match value.ty {
        Type::Timestamp { unit, utc } => Type::Timestamp { unit: unit.max(unit_counting(nanos)), utc },
        Type::Time(unit) => Type::Time(unit.max(unit_counting(nanos))),
        _ if nanos < DAY => Type::Timestamp { unit: TimeUnit::Micro.max(unit_counting(nanos)), utc: false },
        ty => ty,
    };
    let moved = Expr::typed(Function::Add, vec![value.cast(ty)?, times(nanos / tick(ty))?], ty);
    Ok(if matches!(ty, Type::Time(_)) { excess(moved, DAY) } else { moved })
}

pub fn difference(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [name, from, to] = counted(args);
    let unit = unit(function, &name)?;
    let index = |value: Expr| match unit {
        Unit::Nanos(nanos) => Ok(periods(value, nanos.min(DAY))),
        Unit::Months(months) => {
            let years = Expr::call("*", vec![of_date(Function::Year, vec![value.clone()])?, 12.into()])?;
            let month = Expr::call("-", vec![of_date(Function::Month, vec![value])?, 1.into()])?;
            Ok(Expr::call("+", vec![years, month])?.with_factor(Function::DivideDown, months, Type::BIGINT))
        }
    };
    let ends = unify(function.name(), vec![temporal(function, to)?, temporal(function, from)?])?;
    let count = Expr::call("-", ends.into_iter().map(index).collect::<Result<_>>()?)?;
    if matches!(unit, Unit::Nanos(WEEK)) { Expr::call("//", vec![count, 7.into()]) } else { Ok(count) }
}

pub fn to_date(_: Function, args: Vec<Expr>) -> Result<Expr> {
    let [value] = counted(args);
    value.cast(Type::Date)
}

fn epoch_unit(function: Function) -> TimeUnit {
    match function {
        Function::TimestampSeconds | Function::UnixSeconds => TimeUnit::Second,
        Function::TimestampMillis | Function::UnixMillis => TimeUnit::Milli,
        Function::TimestampMicros | Function::UnixMicros => TimeUnit::Micro,
        _ => TimeUnit::Nano,
    }
}

pub fn from_epoch(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [count] = counted(args);
    Ok(Param::Integer.fit(function.name(), count)?.retype(Type::Timestamp { unit: epoch_unit(function), utc: true }))
}

pub fn to_epoch(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [value] = counted(args);
    Ok(periods(temporal(function, value)?, SECOND / epoch_unit(function).per_second()))
}

pub fn format(function: Function, mut args: Vec<Expr>) -> Result<Expr> {
    if function == Function::FormatDate {
        args.reverse();
    }
    let mut args = Param::fit_all(function.name(), &[Param::Moment, Param::Text], args)?;
    args.push(tick(args[0].ty).into());
    Ok(Expr::typed(Function::Strftime, args, Type::Text))
}

pub fn parse(function: Function, mut args: Vec<Expr>) -> Result<Expr> {
    args.reverse();
    Function::Strptime.row().apply(args)?.cast(if function == Function::ParseDate { Type::Date } else { TIMESTAMP })
}
