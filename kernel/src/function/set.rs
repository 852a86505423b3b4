//! `x IN (a, b, ...)` for a long list of constants.

use foldhash::HashSet;

use crate::{Bitmap, Flat, Native, vector::with_numbers};

/// The constants, as keys that are equal where the language's values are.
#[derive(Default)]
pub(super) struct Set {
    numbers: HashSet<i128>,
    texts: HashSet<Box<[u8]>>,
    /// The bytes in the longest of the texts, so that longer values need no hash.
    longest: usize,
}

impl Set {
    pub fn new<'a>(constants: impl Iterator<Item = &'a Flat>) -> Self {
        let mut set = Self::default();
        for constant in constants {
            with_numbers!(constant, |numbers| set.numbers.extend(numbers.iter().map(|&number| key(number))),
                Flat::Bool(bits) => set.numbers.extend(bits.iter().by_vals().map(i128::from)),
                Flat::Text(texts) => set.texts.extend(texts.iter().map(Box::from)),
            );
        }
        Self { longest: set.texts.iter().map(|text| text.len()).max().unwrap_or(0), ..set }
    }

    pub fn contains(&self, values: &Flat) -> Bitmap {
        with_numbers!(values, |numbers| numbers.iter().map(|&number| self.numbers.contains(&key(number))).collect(),
            Flat::Bool(bits) => bits.iter().by_vals().map(|bit| self.numbers.contains(&bit.into())).collect(),
            Flat::Text(texts) => texts.iter().map(|text| text.len() <= self.longest && self.texts.contains(text)).collect(),
        )
    }
}

fn key(number: impl Native) -> i128 {
    number.key().into()
}
