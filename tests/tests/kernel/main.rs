//! The kernel's operators against scalar twins, on random inputs and on every tier.

mod bits;
mod inputs;
mod levels;
mod nesting;
mod vectors;

use std::panic::{self, AssertUnwindSafe};

use striate_kernel::Tier;
use striate_tests::random::Dice;

/// Runs `test` with many seeds on each tier, and says which if it fails.
fn on_every_tier(test: impl Fn(&mut Dice)) {
    for tier in Tier::available() {
        for seed in 0..100 {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| tier.enter(|| test(&mut Dice::new(seed)))));
            assert!(outcome.is_ok(), "with seed {seed} on {tier}");
        }
        println!("passed on {tier}");
    }
}

/// The items whose bit is set.
fn kept<T: Clone>(items: &[T], mask: &[bool]) -> Vec<T> {
    items.iter().zip(mask).filter(|pair| *pair.1).map(|pair| pair.0.clone()).collect()
}

/// The items at the set bits, with `filler` between.
fn spread<T: Clone>(items: &[T], mask: &[bool], filler: T) -> Vec<T> {
    let mut items = items.iter();
    mask.iter().map(|&bit| if bit { items.next().unwrap() } else { &filler }).cloned().collect()
}

fn gathered<T: Clone>(items: &[T], indices: &[u32]) -> Vec<T> {
    indices.iter().map(|&index| items[index as usize].clone()).collect()
}

fn ones(mask: &[bool]) -> usize {
    mask.iter().filter(|bit| **bit).count()
}
