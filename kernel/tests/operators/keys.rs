//! Grouping, DISTINCT and sorting.

use std::{cmp::Ordering, collections::BTreeMap, sync::Arc};

use striate_kernel::{Coded, Flat, Grouper, Lane, Order, Vector, sort, top_k};
use striate_tests::{model::Value, random::Dice};

use crate::{
    inputs::{self, LANES, type_of},
    modelled, on_every_tier,
};

fn lanes(dice: &mut Dice) -> Vec<Lane> {
    let count = dice.pick(&[1, 1, 2, 3]);
    dice.several(count..=count, |dice| dice.pick(&LANES))
}

fn rows(columns: &[Vector]) -> Vec<Vec<Value>> {
    let row = |slot| modelled(&Vec::from_iter(columns.iter().map(|column| column.value(slot))));
    (0..columns[0].len()).map(row).collect()
}

fn batch(dice: &mut Dice, lanes: &[Lane]) -> Vec<Vector> {
    let len = inputs::len(dice) / 2;
    lanes.iter().map(|&lane| inputs::typed_vector(dice, lane, len).0).collect()
}

fn grouper(lanes: &[Lane]) -> Grouper {
    Grouper::new(&Vec::from_iter(lanes.iter().copied().map(type_of)))
}

#[test]
fn groups_are_numbered_as_they_appear() {
    on_every_tier(|dice| {
        let lanes = lanes(dice);
        let (mut grouper, mut twin) = (grouper(&lanes), BTreeMap::new());
        for _ in 0..3 {
            let keys = batch(dice, &lanes);
            let find = |row: Vec<Value>| twin.get(&row).copied().filter(|_| !row.contains(&Value::Null)).unwrap_or(0);
            assert_eq!(*grouper.finder().find(&keys), Vec::from_iter(rows(&keys).into_iter().map(find)));

            let number = |row: Vec<Value>| {
                let next = twin.len() as u32 + u32::from(!twin.contains_key(&vec![Value::Null]));
                let number = if row == [Value::Null] { 0 } else { next };
                *twin.entry(row).or_insert(number)
            };
            let ids = if dice.percent(50) { grouper.group(&keys) } else { grouper.assign(&keys).ids() };
            assert_eq!(*ids, Vec::from_iter(rows(&keys).into_iter().map(number)));
        }
        let numbers = grouper.groups().map(|number| number as u32);
        assert_eq!(BTreeMap::from_iter(rows(&grouper.into_keys()).into_iter().zip(numbers)), twin);
    });
}

#[test]
fn keys_with_few_values_keep_their_groups_as_their_range_moves() {
    on_every_tier(|dice| {
        let names = Arc::new(Flat::Text(["a", "b", "c"].into_iter().collect()));
        let (mut fast, mut plain) = (grouper(&[Lane::I64, Lane::Text]), grouper(&[Lane::I64, Lane::Text]));
        let mut low = dice.pick(&[i64::MIN, -130, 0, i64::MAX - 1000]);
        for _ in 0..8 {
            let (len, span) = (dice.range(0..=900), dice.pick(&[0, 3, 70, 300]));
            let validity = if dice.percent(70) { vec![true; len] } else { inputs::bits(dice, len) };
            let numbers = Vector::with_validity(
                dice.several(len..=len, |dice| low + dice.range(0..=span)),
                inputs::bitmap(&validity),
            );
            let codes = dice.several(len..=len, |dice| dice.range(0..=2));
            let keys = [numbers, Vector::new(Coded::new(codes.into(), names.clone()).unwrap())];
            assert_eq!(*fast.assign(&keys).ids(), *plain.group(&keys));
            low += dice.pick(&[0, 0, 2, 80]);
        }
        assert_eq!(fast.into_keys(), plain.into_keys());
    });
}

/// Numbers `batches` of one key, and checks that each value keeps the number of its first appearance.
fn check_numbering<K: Ord + Clone>(lane: Lane, batches: Vec<Vec<K>>, vector: impl Fn(Vec<K>) -> Vector) {
    let (mut grouper, mut twin) = (grouper(&[lane]), BTreeMap::new());
    for keys in batches {
        let known = Vec::from_iter(keys.iter().map(|key| twin.get(key).copied().unwrap_or(0)));
        assert_eq!(*grouper.finder().find(&[vector(keys.clone())]), known);
        let number = |key: &K| {
            let next = twin.len() as u32 + 1;
            *twin.entry(key.clone()).or_insert(next)
        };
        assert_eq!(*grouper.group(&[vector(keys.clone())]), Vec::from_iter(keys.iter().map(number)));
    }
}

#[test]
fn long_batches_of_few_texts_are_numbered_alike() {
    for seed in 0..10 {
        let dice = &mut Dice::new(seed);
        let text = |n: usize| if n == 0 { String::new() } else { format!("{}{n}", "x".repeat(n % 30)) };
        let batch = |distinct| dice.several(3000..=3000, |dice| text(dice.range(0..=distinct)));
        let batches = [5, 400, 400, 900].map(batch).into();
        check_numbering(Lane::Text, batches, |texts| Vector::new(Flat::Text(texts.iter().collect())));
    }
}

#[test]
fn integers_keep_their_numbers_as_they_spread_and_fill_in() {
    for seed in 0..40 {
        let dice = &mut Dice::new(seed);
        let centre = dice.pick(&[i64::MIN, 0, i64::MAX]);
        let batches = dice.several(8..=8, |dice| {
            let reach: i64 = dice.pick(&[3, 500, 500, 40_000, 40_000, 40_000, 300_000, i64::MAX]);
            dice.several(1..=6000, |dice| centre.saturating_add(dice.range(-reach..=reach)))
        });
        check_numbering(Lane::I64, batches, Vector::new);
    }
}

#[test]
fn distinct_marks_first_appearances() {
    on_every_tier(|dice| {
        let lanes = lanes(dice);
        let (mut grouper, mut seen) = (grouper(&lanes), BTreeMap::new());
        for _ in 0..3 {
            let keys = batch(dice, &lanes);
            assert_eq!(
                grouper.distinct(&keys),
                rows(&keys).into_iter().map(|row| seen.insert(row, ()).is_none()).collect()
            );
        }
    });
}

fn compare(a: &Value, b: &Value, order: Order) -> Ordering {
    let reversed = if a.is_null() || b.is_null() { order.nulls_first } else { order.descending };
    if reversed { b.cmp(a) } else { a.cmp(b) }
}

#[test]
fn sorting_is_stable_and_top_k_is_its_start() {
    on_every_tier(|dice| {
        let lanes = lanes(dice);
        let columns = batch(dice, &lanes);
        let rows = rows(&columns);
        let order = |column| (column, Order { descending: dice.percent(50), nulls_first: dice.percent(50) });
        let keys: Vec<_> = columns.into_iter().map(order).collect();

        let mut twin = Vec::from_iter(0..rows.len() as u32);
        twin.sort_by(|&a, &b| {
            let by_key =
                keys.iter().enumerate().map(|(i, key)| compare(&rows[a as usize][i], &rows[b as usize][i], key.1));
            by_key.fold(Ordering::Equal, Ordering::then)
        });
        assert_eq!(*sort(&keys), twin);

        let k = dice.pick(&[0, 1, 10, 100, 5000]);
        twin.truncate(k);
        assert_eq!(*top_k(&keys, k), twin);
    });
}
