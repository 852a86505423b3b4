//! The parts of a date, which is days since 1970-01-01.

use striate_expr::calendar::Civil;

/// The year.
#[inline(always)]
pub fn year(date: i32) -> i32 {
    Civil::from_days(date).year
}

/// From 1 to 4.
#[inline(always)]
pub fn quarter(date: i32) -> i32 {
    (month(date) + 2) / 3
}

/// From 1 to 12.
#[inline(always)]
pub fn month(date: i32) -> i32 {
    Civil::from_days(date).month
}

/// From 1 to 31.
#[inline(always)]
pub fn day(date: i32) -> i32 {
    Civil::from_days(date).day
}

/// From 1 to 366.
#[inline(always)]
pub fn day_of_year(date: i32) -> i32 {
    date.wrapping_sub(Civil { year: year(date), month: 1, day: 0 }.days() as i32)
}

/// From 0 for Sunday. 1970-01-01 was a Thursday.
#[inline(always)]
pub fn day_of_week(date: i32) -> i32 {
    (date % 7 + 11) % 7
}

/// From 1 for Monday.
#[inline(always)]
pub fn iso_day_of_week(date: i32) -> i32 {
    (date % 7 + 10) % 7 + 1
}

/// A week belongs to the year of its Thursday.
#[inline(always)]
fn thursday(date: i32) -> i32 {
    date.saturating_add(4 - iso_day_of_week(date))
}

/// The year of its week.
#[inline(always)]
pub fn iso_year(date: i32) -> i32 {
    year(thursday(date))
}

/// From 1 to 53.
#[inline(always)]
pub fn week(date: i32) -> i32 {
    (day_of_year(thursday(date)) + 6) / 7
}

/// Months since the start of year 0.
fn months(civil: Civil) -> i32 {
    civil.year * 12 + civil.month - 1
}

fn first_of(months: i32) -> Civil {
    Civil { year: months.div_euclid(12), month: months.rem_euclid(12) + 1, day: 1 }
}

/// The first day of its period of `count` months.
pub fn start_of_months(date: i32, count: i32) -> i64 {
    first_of(months(Civil::from_days(date)).div_euclid(count) * count).days()
}

/// The same day `count` months later, or that month's last.
pub fn add_months(date: i32, count: i64) -> Option<i32> {
    let civil = Civil::from_days(date);
    let first = first_of(months(civil).checked_add(count.try_into().ok()?)?);
    Civil { day: civil.day.min(first.month_length()), ..first }.days().try_into().ok()
}

/// The last day of its month.
pub fn last_day(date: i32) -> Option<i32> {
    let civil = Civil::from_days(date);
    date.checked_add(civil.month_length() - civil.day)
}

/// The date with these parts.
pub fn make(year: i64, month: i64, day: i64) -> Option<i32> {
    Civil::checked_days(year, month, day)
}
