//! Each operator beside its scalar twin, on one batch shaped like the race's orders.
//!
//! The `time` benchmark runs these cases under `criterion`, `instructions` runs them under callgrind, and this
//! package's binary prints instructions and cycles per value.

pub mod cases;
mod orders;
mod plain;

use std::hint::black_box;

use plain::Plain;

/// One operator and the plain loop that does the same work.
pub struct Case {
    /// How many values each of them takes in.
    pub values: usize,
    /// Runs the operator once.
    pub kernel: Box<dyn FnMut()>,
    /// Runs the plain loop once.
    pub twin: Box<dyn FnMut()>,
}

impl Case {
    /// Runs both to check that they agree, which also warms the kernel's pool.
    fn new<K: Plain, T: Plain>(
        values: usize,
        mut kernel: impl FnMut() -> K + 'static,
        mut twin: impl FnMut() -> T + 'static,
    ) -> Self {
        assert!(kernel().plain() == twin().plain(), "an operator and its twin disagree");
        Self {
            values,
            kernel: Box::new(move || drop(black_box(kernel()))),
            twin: Box::new(move || drop(black_box(twin()))),
        }
    }
}

/// Calls a macro with the name of each function in [`cases`]. `iai-callgrind` needs them at compile time.
#[macro_export]
macro_rules! with_cases {
    ($call:ident) => {
        $call! {
            unpack_13_bits, decode_levels, decode_levels_to_mask, find_lists,
            compare, multiply, filter_half, filter_few, gather, repeat_down, select_down, select_up,
            count_within, sum_within, float_sum_within, max_within,
            sum, sum_by_group, group_codes, group_hashed, distinct, top_10, sort_all
        }
    };
}

/// Each case with its name.
pub fn all() -> Vec<(&'static str, Case)> {
    macro_rules! named {
        ($($name:ident),+) => { vec![$((stringify!($name), cases::$name())),+] };
    }
    with_cases!(named)
}

#[test]
fn every_operator_agrees_with_its_twin() {
    for tier in striate_kernel::Tier::available() {
        assert!(tier.enter(all).iter().all(|(_, case)| case.values > 0));
    }
}
