//! DISTINCT aggregates of so many values that they are kept in another way.

use std::collections::HashSet;

use striate_kernel::{Accumulator, Aggregator, Groups, Reduction, Type, Vector};
use striate_tests::random::Dice;

/// Distinct values that are too many for the cache, and lie too far apart for an array.
fn very_many(dice: &mut Dice) -> Vec<Vec<i64>> {
    dice.several(15..=15, |dice| dice.several(20_000..=20_000, |dice| dice.range(-150_000..=150_000i64) << 20))
}

fn of_distinct(reduction: Reduction, ty: Type) -> Accumulator {
    Aggregator { distinct: true, ..Aggregator::new(reduction, ty, ty) }.accumulator()
}

#[test]
fn very_many_distinct_values_count_once_each() {
    let batches = very_many(&mut Dice::new(1));
    let twin: HashSet<_> = batches.iter().flatten().copied().collect();
    for (reduction, expected) in [(Reduction::Count, twin.len() as i64), (Reduction::Sum, twin.iter().sum())] {
        let mut parts = [0, 1, 2].map(|_| of_distinct(reduction.clone(), Type::BIGINT));
        for (index, batch) in batches.iter().enumerate() {
            parts[index / 6].update(&Groups::One(batch.len()), &[Vector::new(batch.clone())]).unwrap();
        }
        assert_eq!(parts.each_mut().map(Accumulator::is_large_set), [true, true, false]);
        let [mut total, second, third] = parts;
        total.absorb(second).unwrap();
        total.absorb(third).unwrap();

        total.update(&Groups::new(vec![1, 1].into(), 2), &[Vector::new(vec![1i64, 1])]).unwrap();
        assert!(!total.is_large_set(), "its set no longer has all its values");
        assert_eq!(total.finish(2), Vector::new(vec![expected, 1]));
    }
}

#[test]
fn distinct_values_keep_their_order_where_it_matters() {
    let values = very_many(&mut Dice::new(2)).concat();
    let mut last = of_distinct(Reduction::Last, Type::BIGINT);
    let mut float_sum = of_distinct(Reduction::Sum, Type::Double);
    last.update(&Groups::One(values.len()), &[Vector::new(values.clone())]).unwrap();
    float_sum.update(&Groups::One(values.len()), &[values.iter().map(|&value| value as f64).collect()]).unwrap();
    assert!(!float_sum.is_large_set());

    let mut seen = HashSet::new();
    assert_eq!(last.finish(1).value(0), values.into_iter().filter(|&value| seen.insert(value)).last().into());
}
