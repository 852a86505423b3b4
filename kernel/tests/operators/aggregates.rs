//! Aggregates within lists, by group and merged from parts.

use striate_expr::{Aggregate, AggregateFunction, Expr};
use striate_kernel::{Aggregator, Coded, Flat, Groups, Lane, Meter, Nesting, Reduction, Type, Vector};
use striate_tests::model::Reduction as Twin;

use crate::{
    calls::Case,
    inputs::{self, LANES, bitmap},
    logic::slots,
    nesting::Lists,
    on_every_tier,
};

#[test]
fn within_lists() {
    on_every_tier(|dice| Case::some(dice).iter().for_each(|case| case.check_within(dice)));
}

#[test]
fn by_group_in_parts() {
    on_every_tier(|dice| Case::some(dice).iter().for_each(|case| case.check_by_group(dice)));
}

#[test]
fn the_best_of_many_coded_slots_is_the_first_of_its_equals() {
    on_every_tier(|dice| {
        let (lane, len) = (dice.pick(&LANES), 600);
        let (name, twin) = dice.pick(&[("MIN_BY", Twin::MinBy), ("MAX_BY", Twin::MaxBy)]);
        let case = Case::new(dice, name, twin, &[lane], inputs::few);
        let (args, rows) = case.args(dice, len);
        let mut best = case.aggregator.accumulator();
        best.update(&Groups::One(len), &args).unwrap();
        case.check(&best.finish(1), vec![rows]);
    });
}

#[test]
fn coded_floats_tie_whatever_the_sign_of_their_zero_or_nan() {
    for (reduction, equals) in [(Reduction::AtMin, [0.0, -0.0]), (Reduction::AtMax, [f64::NAN, -f64::NAN])] {
        for first in 0..2 {
            let codes = (first..first + 200).map(|slot| slot % 2).collect();
            let keys = Vector::new(Coded::new(codes, Flat::from(equals.to_vec()).into()).unwrap());
            let mut best = Aggregator::new(reduction.clone(), Type::Double, Type::BIGINT).accumulator();
            best.update(&Groups::One(200), &[keys, (0..200).collect()]).unwrap();
            assert_eq!(best.finish(1), Vector::new(vec![0]));
        }
    }
}

#[test]
fn the_least_text_is_kept_without_all_the_others() {
    let (meter, texts) = (Meter::default(), [Vector::from_iter(["text"; 1000])]);
    let mut least = Aggregator::new(Reduction::Min, Type::Text, Type::Text).accumulator();
    meter.enter(|| (0..200).for_each(|_| least.update(&Groups::One(1000), &texts).unwrap()));
    assert!(meter.bytes() < 200_000, "it holds {} bytes", meter.bytes());
    assert_eq!(least.finish(1), Vector::from_iter(["text"]));
}

#[test]
fn a_fault_counts_only_where_its_slot_is_read() {
    on_every_tier(|dice| {
        let lists = Lists::new(dice);
        let len = lists.nesting.elements();
        let [(keys, key_faults), (values, value_faults)] = [(); 2].map(|()| {
            let faulty = inputs::bits(dice, len);
            (inputs::vector(dice, Lane::I64, len).0.with_fault(&bitmap(&faulty), |_| "a fault".into()), faulty)
        });
        let has_key = keys.non_null();
        let fails = Vec::from_iter((0..len).map(|slot| key_faults[slot] || has_key[slot] && value_faults[slot]));
        let (min_by, args) = (Aggregator::new(Reduction::AtMin, Type::BIGINT, Type::BIGINT), [keys, values]);

        let failed = Vec::from_iter(slots(&min_by.within(&lists.nesting, &args)).iter().map(Option::is_none));
        assert_eq!(failed, lists.each(&fails, |list| list.contains(&true)));
        assert_eq!(min_by.accumulator().update(&Groups::One(len), &args).is_err(), fails.contains(&true));
    });
}

#[test]
fn an_aggregate_that_calls_itself_exact_does_not_depend_on_where_it_is_cut() {
    let values = Vector::new(vec![0.1, 0.2, 0.3, 1e9, 0.7, -1e9, 0.3]);
    let variance = Reduction::Variance { sample: false, root: false };
    for (reduction, distinct, is_exact) in [
        (Reduction::Sum, false, false),
        (Reduction::Avg, false, false),
        (variance, false, false),
        (Reduction::Sum, true, true),
        (Reduction::Max, false, true),
    ] {
        let aggregator = Aggregator { distinct, ..Aggregator::new(reduction, Type::Double, Type::Double) };
        assert_eq!(aggregator.is_exact(), is_exact, "{aggregator:?}");
        let cut_at = |cut| {
            let [mut first, second] = [0..cut, cut..values.len()].map(|part| {
                let mut accumulator = aggregator.accumulator();
                accumulator.update(&Groups::One(part.len()), &[values.slice(part)]).unwrap();
                accumulator
            });
            first.absorb(second).unwrap();
            first.finish(1)
        };
        assert!(!is_exact || (1..values.len()).all(|cut| cut_at(cut) == cut_at(0)), "{aggregator:?}");
    }
    assert!(Aggregator::new(Reduction::Sum, Type::BIGINT, Type::BIGINT).is_exact());
}

#[test]
fn a_count_with_no_argument_reads_a_constant_and_top_is_refused() {
    let (count, args) = Aggregator::of(&Aggregate::new(AggregateFunction::Count, Vec::new()), Type::BIGINT).unwrap();
    let constant = Vector::constant(args[0].value().unwrap(), Lane::Bool, 3);
    assert_eq!(count.within(&Nesting::from_lengths([3, 0]), &[constant]), Vector::new(vec![3, 0]));

    let top = Aggregate::new(AggregateFunction::Top, vec![Expr::from(7i64), Expr::from(2i64)]);
    assert!(Aggregator::of(&top, Type::BIGINT).unwrap_err().to_string().contains("TOP gives several rows"));
}
