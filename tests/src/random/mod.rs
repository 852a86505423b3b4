//! Seeded generators of schemas, records, writer settings and queries.

mod aggregate;
mod atoms;
mod expr;
mod layout;
mod query;
mod records;
mod sample;
mod schema;
mod source;

use std::ops::RangeInclusive;

use rand::{distr::uniform::SampleUniform, prelude::*};

pub use query::Author;
pub use sample::Sample;

use crate::model::Name;

/// A seeded source of choices.
pub struct Dice {
    rng: StdRng,
    names: usize,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { rng: StdRng::seed_from_u64(seed), names: 0 }
    }

    /// True this many times in a hundred.
    pub fn percent(&mut self, chance: u32) -> bool {
        self.rng.random_ratio(chance, 100)
    }

    pub fn range<T: SampleUniform + PartialOrd>(&mut self, range: RangeInclusive<T>) -> T {
        self.rng.random_range(range)
    }

    /// One of `choices`, which must not be empty.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.any(choices).expect("something to pick").clone()
    }

    /// One of `choices`, if there are any.
    pub fn any<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        choices.into_iter().choose(&mut self.rng)
    }

    /// A number of things in `count`, each from `make`.
    pub fn several<T>(&mut self, count: RangeInclusive<usize>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.range(count)).map(|_| make(self)).collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.rng);
    }

    /// A name that these dice have not given before.
    fn name(&mut self, stem: &str) -> Name {
        self.names += 1;
        format!("{stem}{}", self.names).into()
    }
}
