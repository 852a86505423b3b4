//! The input of every case: records with about four items each, and one value in twenty missing.

use std::ops::Range;

use striate_kernel::{Bitmap, Nesting, Vector};
use striate_tests::random::Dice;

/// With their items, about the slots of one batch.
pub const RECORDS: usize = 2000;

/// One batch, in the plain form that twins take.
pub struct Orders {
    /// Each record's items.
    pub lists: Vec<Range<usize>>,
    /// Each item's amount.
    pub amounts: Vec<Option<i64>>,
    /// For whatever else a case needs.
    pub dice: Dice,
}

impl Orders {
    pub fn new() -> Self {
        let (mut dice, mut lists, mut amounts) = (Dice::new(1), Vec::new(), Vec::new());
        for _ in 0..RECORDS {
            let (start, items) = (amounts.len(), (0..40).filter(|_| dice.percent(10)).count());
            amounts.extend((0..items).map(|_| dice.percent(95).then(|| dice.range(1..=10_000))));
            lists.push(start..amounts.len());
        }
        Self { lists, amounts, dice }
    }

    pub fn items(&self) -> usize {
        self.amounts.len()
    }

    pub fn nesting(&self) -> Nesting {
        Nesting::from_lengths(self.lists.iter().map(Range::len))
    }

    /// The amounts as a scan gives them: without the nulls, in the narrowest lane.
    pub fn vector(&self) -> Vector {
        let values: Vec<_> = self.amounts.iter().flatten().map(|&amount| amount as i32).collect();
        Vector::with_validity(values, self.amounts.iter().map(Option::is_some).collect::<Bitmap>())
    }

    /// `count` numbers below `end`.
    pub fn numbers(&mut self, count: usize, end: u32) -> Vec<u32> {
        self.dice.several(count..=count, |dice| dice.range(0..=end - 1))
    }

    /// `count` bits, so many in a hundred set, both ways.
    pub fn mask(&mut self, count: usize, percent: u32) -> (Bitmap, Vec<bool>) {
        let bits = self.dice.several(count..=count, |dice| dice.percent(percent));
        (bits.iter().copied().collect(), bits)
    }
}
