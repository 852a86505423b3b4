//! The kernel's operators against scalar twins, on random inputs and on every tier.

mod aggregates;
mod bits;
mod calls;
mod distinct;
mod inputs;
mod keys;
mod levels;
mod logic;
mod misuse;
mod nesting;
mod reach;
mod searches;
mod sketches;
mod states;
mod sums;
mod vectors;

use std::{
    env,
    panic::{self, AssertUnwindSafe},
};

use striate_kernel::{Tier, Value};
use striate_tests::{model, random::Dice};

/// Runs `test` with many seeds on each tier, and says which if it fails.
fn on_every_tier(test: impl Fn(&mut Dice)) {
    let cases = env::var("STRIATE_CASES").map_or(100, |text| text.parse().expect("a number"));
    for tier in Tier::available() {
        for seed in 0..cases {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| tier.enter(|| test(&mut Dice::new(seed)))));
            assert!(outcome.is_ok(), "with seed {seed} on {tier}");
        }
        println!("passed on {tier}");
    }
}

/// Values as the reference holds them, and so in the language's order.
fn modelled(values: &[Value]) -> Vec<model::Value> {
    let convert = |value: &Value| match *value {
        Value::Null => model::Value::Null,
        Value::Bool(bit) => model::Value::Bool(bit),
        Value::Exact(units) => model::Value::int(units),
        Value::F32(bits) => model::Value::Float(f32::from_bits(bits)),
        Value::F64(bits) => model::Value::Double(f64::from_bits(bits)),
        Value::Bytes(ref bytes) => model::Value::bytes(bytes),
    };
    values.iter().map(convert).collect()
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
