//! Each scalar function beside a twin in plain Rust, on seeded rows, in every encoding and on every tier.

mod numbers;
mod rows;
mod texts;
mod times;
mod user;

use rows::{Row, batches, bind, rows};
use striate_expr::{Function, Node, Value};
use striate_kernel::{Program, Tier};

/// An expression, and its value for a row. `None` is an error.
type Twin = (&'static str, fn(&Row) -> Option<Value>);

fn ok(value: impl Into<Value>) -> Option<Value> {
    Some(value.into())
}

/// Whether two values are the same, or are DOUBLEs at most `ulps` apart.
fn agree(got: &Option<Value>, wanted: &Option<Value>, ulps: u64) -> bool {
    let (&Some(Value::F64(a)), &Some(Value::F64(b))) = (got, wanted) else { return got == wanted };
    a.abs_diff(b) <= ulps || f64::from_bits(a).is_nan() && f64::from_bits(b).is_nan()
}

fn check(twins: &[Twin], ulps: u64) {
    for seed in 0..8 {
        let rows = rows(seed);
        let batches = batches(&rows);
        for (sql, twin) in twins {
            let wanted: Vec<_> = rows.iter().map(twin).collect();
            for (tier, batch) in Tier::available().flat_map(|tier| batches.iter().map(move |batch| (tier, batch))) {
                let result = tier.enter(|| Program::new(&[bind(sql)], &[]).unwrap().run(batch).remove(0));
                let faulty = result.faulty();
                for (slot, value) in result.to_values().into_iter().enumerate() {
                    let (got, wanted) =
                        (faulty.as_ref().is_none_or(|faulty| !faulty[slot]).then_some(value), &wanted[slot]);
                    assert!(
                        agree(&got, wanted, ulps),
                        "seed {seed} on {tier}: {sql} is {got:?}, not {wanted:?}, for {:?}",
                        rows[slot]
                    );
                }
            }
        }
    }
}

#[test]
fn arithmetic_rounding_bits_and_casts() {
    check(numbers::EXACT, 0);
}

#[test]
fn transcendental_functions_are_within_three_ulps_of_the_platforms() {
    check(numbers::CLOSE, 3);
}

#[test]
fn text_and_searching() {
    check(texts::TWINS, 0);
}

#[test]
fn dates_and_times() {
    check(times::TWINS, 0);
}

#[test]
fn every_function_with_a_body_has_a_twin() {
    let exprs =
        [numbers::EXACT, numbers::CLOSE, texts::TWINS, times::TWINS].concat().into_iter().map(|(sql, _)| bind(sql));
    let exprs: Vec<_> = exprs.collect();
    let is_called = |function: &Function| {
        exprs
            .iter()
            .flat_map(|expr| expr.descendants())
            .any(|expr| matches!(expr.node, Node::Call(called, _) if called == *function))
    };
    let functions = Function::rows().iter().filter(|row| !row.bodies.is_empty()).map(|row| row.function);
    assert_eq!(Vec::from_iter(functions.filter(|function| !is_called(function))), []);
}
