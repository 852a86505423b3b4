//! Twins of the functions of dates and times, on `chrono`'s calendar.

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime, TimeDelta, Timelike, Weekday};
use striate_expr::Value;

use crate::{Twin, ok, rows::Row};

impl Row {
    fn date(&self) -> NaiveDate {
        DateTime::UNIX_EPOCH.date_naive() + TimeDelta::days(self.day)
    }

    fn moment(&self) -> NaiveDateTime {
        DateTime::from_timestamp_micros(self.at).unwrap().naive_utc()
    }
}

fn number(number: impl Into<i64>) -> Option<Value> {
    ok(number.into())
}

fn date(date: NaiveDate) -> Option<Value> {
    ok((date - DateTime::UNIX_EPOCH.date_naive()).num_days())
}

fn moment(moment: NaiveDateTime) -> Option<Value> {
    ok(moment.and_utc().timestamp_micros())
}

fn plus_months(moment: NaiveDateTime, count: i64) -> NaiveDateTime {
    let months = Months::new(count.unsigned_abs() as u32);
    if count < 0 { moment - months } else { moment + months }
}

pub const TWINS: &[Twin] = &[
    ("YEAR(day)", |r| number(r.date().year())),
    ("QUARTER(at)", |r| number(r.moment().quarter())),
    ("EXTRACT(MONTH FROM day)", |r| number(r.date().month())),
    ("DAY(at)", |r| number(r.moment().day())),
    ("DAYOFYEAR(day)", |r| number(r.date().ordinal())),
    ("EXTRACT(dow FROM day)", |r| number(r.date().weekday().num_days_from_sunday())),
    ("ISODOW(day)", |r| number(r.date().weekday().number_from_monday())),
    ("ISOYEAR(day) * 100 + WEEK(day)", |r| {
        number(r.date().iso_week().year() * 100 + r.date().iso_week().week() as i32)
    }),
    ("HOUR(at) * 100 + MINUTE(at::TIME)", |r| number(r.moment().hour() * 100 + r.moment().minute())),
    ("DATE_PART('milliseconds', at)", |r| number(r.moment().second() * 1000 + r.moment().nanosecond() / 1_000_000)),
    ("EXTRACT(epoch FROM day)", |r| ok(r.day as f64 * 86_400.0)),
    ("DATE_TRUNC('quarter', day)", |r| date(r.date().with_day(1)?.with_month0(r.date().month0() / 3 * 3)?)),
    ("DATE_TRUNC('month', at)", |r| moment(r.moment().date().with_day(1)?.into())),
    ("DATE_TRUNC('year', day)", |r| date(r.date().with_ordinal(1)?)),
    ("DATE_TRUNC('week', at)", |r| moment(r.moment().date().week(Weekday::Mon).first_day().into())),
    ("DATE_TRUNC('hour', at)", |r| moment(r.moment().date().and_hms_opt(r.moment().hour(), 0, 0)?)),
    ("day + n - DATE '1970-01-02'", |r| ok(r.day + r.n - 1)),
    ("day + a", |r| ok(i32::try_from(r.day.checked_add(r.a)?).ok()?)),
    ("day + INTERVAL (n) MONTH", |r| date(plus_months(r.date().into(), r.n).date())),
    ("at - INTERVAL '1 year 36 hours'", |r| moment(plus_months(r.moment(), -12) - TimeDelta::hours(36))),
    ("DATE_ADD(day, INTERVAL 90 MINUTE)", |r| moment(r.date().and_hms_opt(1, 30, 0)?)),
    ("DATE_DIFF('month', day, at)", |r| {
        number((r.moment().year() - r.date().year()) * 12 + r.moment().month() as i32 - r.date().month() as i32)
    }),
    ("DATE_DIFF('day', at, day)", |r| ok((r.date() - r.moment().date()).num_days())),
    ("day < at", |r| ok(NaiveDateTime::from(r.date()) < r.moment())),
    ("LAST_DAY(day)", |r| date((r.date().with_day(1)? + Months::new(1)).pred_opt()?)),
    ("MAKE_DATE(1900 + 50 * n, m, 29)", |r| {
        date(NaiveDate::from_ymd_opt(1900 + 50 * r.n as i32, r.m.try_into().ok()?, 29)?)
    }),
    ("UNIX_MILLIS(at)", |r| ok(r.moment().and_utc().timestamp_millis())),
    ("UNIX_MICROS(TIMESTAMP_SECONDS(a))", |r| ok(r.a.checked_mul(1_000_000)?)),
    ("DATE(TIMESTAMP_NANOS(a))", |r| date(DateTime::from_timestamp_nanos(r.a).date_naive())),
    ("day::TEXT", |r| ok(r.date().to_string().as_str())),
    ("at::TEXT::TIMESTAMP", |r| ok(r.at)),
    ("(day || 'T01:00+01:30')::TIMESTAMPTZ", |r| moment(NaiveDateTime::from(r.date()) - TimeDelta::minutes(30))),
    ("FORMAT_DATE('%d/%m', day)", |r| ok(format!("{:02}/{:02}", r.date().day(), r.date().month()).as_str())),
    ("STRPTIME(STRFTIME(at, '%Y%m%d %H%M%S.%f'), '%Y%m%d %H%M%S.%f')", |r| ok(r.at)),
    ("STRFTIME(at, 'on %F at %T.')", |r| ok(r.moment().format("on %F at %T.").to_string().as_str())),
    ("STRPTIME(STRFTIME(at, '%F %T'), '%F %T')", |r| moment(r.moment().with_nanosecond(0)?)),
    ("STRPTIME(LPAD((n * 3)::TEXT, 2, '0') || 'h', '%Hh')", |r| {
        moment(NaiveDate::from_ymd_opt(1900, 1, 1)?.and_hms_opt((r.n * 3).try_into().ok()?, 0, 0)?)
    }),
    ("PARSE_DATE('%m/%Y', m || '/2020')", |r| date(NaiveDate::from_ymd_opt(2020, r.m.try_into().ok()?, 1)?)),
];
