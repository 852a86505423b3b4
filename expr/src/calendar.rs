//! The proleptic Gregorian calendar, without branches or tables, so that loops over it vectorise.
//!
//! Years are counted from March here, which puts the leap day last. The calendar repeats each era of 400 years.

/// Seconds in a day.
pub const DAY_SECONDS: i64 = 86_400;

const ERA_DAYS: i32 = 146_097;
/// 1970-01-01 is this many days into its era, which began on 1600-03-01.
const EPOCH_DAY_OF_ERA: i32 = 135_080;

/// A day as people write it. Year 0 is 1 BC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    /// The year.
    pub year: i32,
    /// From 1 to 12.
    pub month: i32,
    /// From 1 to 31.
    pub day: i32,
}

impl Civil {
    /// The day that is `days` after 1970-01-01.
    #[inline(always)]
    pub fn from_days(days: i32) -> Self {
        let shifted = (days.rem_euclid(ERA_DAYS) + EPOCH_DAY_OF_ERA) as u32;
        // Centuries and years have a whole number of quarter days on average, and the longer ones come last.
        let quarters = 4 * shifted + 3;
        let (century, day_of_century) = (quarters / ERA_DAYS as u32, quarters % ERA_DAYS as u32 / 4);
        let quarters = 4 * day_of_century + 3;
        let (year_of_century, day_of_year) = (quarters / 1461, quarters % 1461 / 4);
        // Each five months from March have 153 days.
        let from_march = (5 * day_of_year + 2) / 153;
        let is_next_year = from_march >= 10;
        Self {
            year: 1600
                + 400 * days.div_euclid(ERA_DAYS)
                + (100 * century + year_of_century) as i32
                + i32::from(is_next_year),
            month: from_march as i32 + if is_next_year { -9 } else { 3 },
            day: (day_of_year - (153 * from_march + 2) / 5 + 1) as i32,
        }
    }

    /// Days since 1970-01-01.
    #[inline(always)]
    pub fn days(self) -> i64 {
        let year = self.year - 1600 - i32::from(self.month < 3);
        let from_march = (self.month + if self.month < 3 { 9 } else { -3 }) as u32;
        let year_of_era = year.rem_euclid(400) as u32;
        let day_of_era = 365 * year_of_era + year_of_era / 4 - year_of_era / 100 + (153 * from_march + 2) / 5;
        i64::from(year.div_euclid(400)) * i64::from(ERA_DAYS)
            + i64::from(day_of_era as i32 + self.day - 1 - EPOCH_DAY_OF_ERA)
    }

    /// The number of days in its month.
    #[inline(always)]
    pub fn month_length(self) -> i32 {
        let is_leap = self.year % if self.year % 100 == 0 { 400 } else { 4 } == 0;
        if self.month == 2 { 28 + i32::from(is_leap) } else { 30 + (self.month + self.month / 8) % 2 }
    }

    /// The day with these parts, if there is one and a DATE can hold it.
    pub fn checked_days(year: i64, month: i64, day: i64) -> Option<i32> {
        let civil = Self { year: year.try_into().ok()?, month: month.try_into().ok()?, day: day.try_into().ok()? };
        let exists =
            year.abs() < 1 << 30 && (1..=12).contains(&month) && (1..=civil.month_length()).contains(&civil.day);
        exists.then(|| civil.days())?.try_into().ok()
    }
}
