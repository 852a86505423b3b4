//! The sketches keep to their stated errors, and do not depend on how their values arrive.

use std::{collections::HashMap, sync::Arc};

use striate_kernel::{
    Accumulator, Aggregator, Coded, Flat, Fraction, Groups, Lane, Nesting, Reduction, Texts, Tier, Type, Value, Vector,
};
use striate_tests::random::Dice;

use crate::inputs::{self, LANES, type_of};

fn approx_distinct(input: Type) -> Aggregator {
    Aggregator::new(Reduction::ApproxDistinct, input, Type::BIGINT)
}

fn quantiles(input: Type, fraction: f64) -> [Aggregator; 2] {
    let reductions = [Reduction::ApproxQuantile, Reduction::Quantile];
    reductions.map(|reduction| Aggregator::new(reduction(Fraction::new(fraction).unwrap()), input, Type::Double))
}

fn of_all(aggregator: &Aggregator, values: &Vector) -> Value {
    let mut accumulator = aggregator.accumulator();
    accumulator.update(&Groups::One(values.len()), std::slice::from_ref(values)).unwrap();
    accumulator.finish(1).value(0)
}

fn number(value: Value) -> f64 {
    match value {
        Value::Exact(number) => number as f64,
        Value::F64(bits) => f64::from_bits(bits),
        other => panic!("{other:?} is no number"),
    }
}

/// Cuts the slots at random, and adds each piece directly or through a state of its own.
fn in_pieces(dice: &mut Dice, aggregator: &Aggregator, ids: &[u32], end: usize, args: &[Vector]) -> Accumulator {
    let (mut total, mut start) = (aggregator.accumulator(), 0);
    while start < ids.len() {
        let piece = start..dice.range(start + 1..=ids.len());
        let groups = Groups::new(ids[piece.clone()].to_vec().into(), end);
        let args: Vec<_> = args.iter().map(|arg| arg.slice(piece.clone())).collect();
        if dice.percent(30) {
            total.update(&groups, &args).unwrap();
        } else {
            let mut part = aggregator.accumulator();
            part.update(&groups, &args).unwrap();
            let state = part.state(end);
            total.merge(&Groups::new(state.groups, end), &state.columns).unwrap();
        }
        start = piece.end;
    }
    total
}

#[test]
fn short_lists_and_small_groups_are_exact() {
    let dice = &mut Dice::new(1);
    for lane in LANES.repeat(10) {
        let parents = dice.range(1..=100);
        let lists = Nesting::from_lengths(inputs::lengths(dice, parents));
        let (args, ty) = ([inputs::typed_vector(dice, lane, lists.elements()).0], type_of(lane));
        let count = Aggregator { distinct: true, ..Aggregator::new(Reduction::Count, ty, Type::BIGINT) };
        let is_number = !matches!(lane, Lane::Bool | Lane::Text);
        for [sketch, twin] in [[approx_distinct(ty), count]].into_iter().chain(is_number.then(|| quantiles(ty, 0.3))) {
            let expected = twin.within(&lists, &args);
            assert_eq!(sketch.within(&lists, &args), expected);
            assert_eq!(in_pieces(dice, &sketch, &lists.parent_indices(), parents, &args).finish(parents), expected);
        }
    }
}

#[test]
fn distinct_counts_have_the_stated_standard_error() {
    let dice = &mut Dice::new(2);
    for (count, trials) in [(2_049, 100), (40_000, 40), (300_000, 20)] {
        let square = |_| {
            let (first, step) = (dice.range(0..=1i64 << 50), dice.pick(&[1, 1000, 1 << 32]));
            let values: Vec<_> = (0..count).map(|n| first + n * step).collect();
            (number(of_all(&approx_distinct(Type::BIGINT), &Vector::new(values))) / count as f64 - 1.0).powi(2)
        };
        let error = ((0..trials).map(square).sum::<f64>() / f64::from(trials)).sqrt();
        println!("{count} values: {:.2}%", error * 100.0);
        assert!(error < 0.01, "{count} values: {error}");
    }
}

/// Stored sketches would stop merging if one of these changed.
#[test]
fn hashes_are_fixed_whatever_the_lane_or_encoding() {
    let hashes = |ty, values: Vector| {
        let mut accumulator = approx_distinct(ty).accumulator();
        accumulator.update(&Groups::One(values.len()), &[values]).unwrap();
        accumulator.state(1).columns[0].to_values()
    };
    // SplitMix64's first output from the seed 0.
    assert_eq!(hashes(Type::BIGINT, Vector::new(vec![0])), [Value::from(0xe220_a839_7b1d_cdaf_u64 as i64)]);
    let numbers = Flat::from(vec![-7, i32::MAX, 0]);
    let expected = hashes(Type::BIGINT, Vector::new(numbers.clone()));
    for lane in [Lane::I64, Lane::I128] {
        assert_eq!(hashes(Type::BIGINT, Vector::new(numbers.in_lane(lane))), expected);
    }
    let texts = Flat::from(Texts::from_iter(["short", "too long to fit in its view"]));
    let coded = Coded::new(vec![0, 1].into(), Arc::new(texts.clone())).unwrap();
    for values in [Vector::new(texts), Vector::new(coded)] {
        assert_eq!(
            hashes(Type::Text, values),
            [-5_543_233_851_285_008_145_i64, -1_173_335_153_763_591_124].map(Value::from)
        );
    }
}

/// The low 14 bits of a hash pick the register, and the other 50 give its rank.
#[test]
fn registers_are_fixed_too() {
    for (hash, rank) in [(5, 51), (1 << 14 | 5, 50), (i64::MIN | 5, 1), ((1 << 14) - 1, 51)] {
        let (mut accumulator, len) = (approx_distinct(Type::BIGINT).accumulator(), 3000);
        accumulator.merge(&Groups::One(len), &[Vector::new(vec![hash; len]), Vector::nulls(Lane::Text, len)]).unwrap();
        let mut registers = vec![0; 1 << 14];
        registers[hash as usize % (1 << 14)] = rank;
        assert!(accumulator.state(1).columns[1].value(0) == Value::Bytes(registers.into()), "for {hash}");
    }
}

/// Columns of doubles that are hard in different ways.
fn columns(dice: &mut Dice, len: usize) -> Vec<Vec<f64>> {
    let shapes: [fn(f64) -> f64; 7] = [
        |x| x * 1000.0,
        |x| (x * 40.0).exp(),
        |x| (x - 0.4).powi(3),
        |x| 1.7e12 + (x * x * 1e6).round(),
        |x| if x < 0.6 { 0.0 } else { 1.0 / (1.0 - x) },
        |x| if x < 0.5 { 1.0 + x / 1e9 } else { -1e300 * x },
        |x| (x * 50.0).round(),
    ];
    shapes.map(|shape| dice.several(len..=len, |dice| shape(dice.range(0.0..=1.0)))).into()
}

#[test]
fn quantiles_are_within_the_stated_error() {
    let mut worst = 0.0f64;
    for values in columns(&mut Dice::new(3), 20_000).into_iter().map(Vector::new) {
        let both = |fraction| quantiles(Type::Double, fraction).map(|quantile| number(of_all(&quantile, &values)));
        let ([least, exact_least], [greatest, exact_greatest]) = (both(0.0), both(1.0));
        assert_eq!((least, greatest), (exact_least, exact_greatest));
        for fraction in [0.001, 0.1, 0.4, 0.5, 0.9, 0.999] {
            let [estimate, exact] = both(fraction);
            let (error, measure) = ((estimate - exact).abs(), exact.abs().min(greatest - least));
            assert!(error <= measure / 100.0, "{estimate} for {exact} at {fraction}");
            worst = worst.max(error / measure);
        }
    }
    println!("at worst {:.3}%", worst * 100.0);
}

#[test]
fn infinities_and_nan_keep_their_places() {
    let values = [f64::NEG_INFINITY, f64::MIN, -0.0, f64::MAX, f64::INFINITY, f64::NAN];
    let column = Vector::new(values.repeat(1000));
    for place in 0..6 {
        let [estimate, exact] = quantiles(Type::Double, (f64::from(place) + 0.5) / 6.0).map(|at| of_all(&at, &column));
        assert_eq!(estimate, exact);
    }
}

#[test]
fn neither_order_nor_merging_nor_tier_changes_an_estimate() {
    let dice = &mut Dice::new(4);
    // Each side of both thresholds.
    let sizes = [0, 5, 2048, 2049, 4096, 4097, 9000];
    let ids: Vec<u32> = (0..).zip(sizes).flat_map(|(id, size)| vec![id; size]).collect();
    for values in columns(dice, ids.len()) {
        let mut slots: Vec<_> = ids.iter().copied().zip(values).collect();
        for aggregator in [approx_distinct(Type::Double), quantiles(Type::Double, 0.7)[0].clone()] {
            let mut run = |tier: Tier| {
                dice.shuffle(&mut slots);
                let (ids, values): (Vec<_>, Vec<_>) = slots.iter().copied().unzip();
                tier.enter(|| in_pieces(dice, &aggregator, &ids, 7, &[Vector::new(values)]).finish(7))
            };
            let expected = run(Tier::current());
            Tier::available().for_each(|tier| assert_eq!(run(tier), expected, "on {tier}"));
        }
    }
}

#[test]
fn top_counts_are_within_the_stated_bound() {
    let (dice, len) = (&mut Dice::new(5), 300_000);
    let top = Aggregator::new(Reduction::ApproxTop(10), Type::Bool, Type::BIGINT);
    for end in [1, 2] {
        // Half are noise. The common values drift, so some arrive late and some stop coming.
        let value = |slot: i64| match dice.percent(50) {
            true => dice.range(1 << 20..=1 << 40),
            false => slot / 1000 + (dice.range(0.0..=9.0f64).exp() as i64),
        };
        let values: Vec<i64> = (0..len).map(value).collect();
        let ids: Vec<_> = (0..len as u32).map(|slot| slot % end).collect();
        let mut missed = HashMap::new();
        ids.iter().zip(&values).for_each(|(&id, &value)| *missed.entry((id, Value::from(value))).or_insert(0.0) += 1.0);

        let args = [Vector::constant(&true.into(), Lane::Bool, values.len()), Vector::new(values)];
        let state = in_pieces(dice, &top, &ids, end as usize, &args).state(end as usize);
        assert!(state.groups.len() <= 49_152, "{} counters for {} values", state.groups.len(), missed.len());
        for (row, &id) in state.groups.iter().enumerate() {
            *missed.get_mut(&(id, state.columns[1].value(row))).unwrap() -= number(state.columns[0].value(row));
        }
        let bound = len as f64 / f64::from(end) / 4096.0;
        println!("at worst {} too low, of {bound}", missed.values().copied().fold(0.0, f64::max));
        assert!(missed.values().all(|missed| (0.0..=bound).contains(missed)));
    }
}

#[test]
fn the_commonest_may_be_null_and_of_equals_is_the_least() {
    let values = Vector::from_iter([Some(8), Some(3), None, Some(5), None]);
    let args = [Vector::constant(&true.into(), Lane::Bool, 5), values];
    let mut top = Aggregator::new(Reduction::ApproxTop(1), Type::Bool, Type::BIGINT).accumulator();
    top.update(&Groups::One(2), &args.each_ref().map(|arg| arg.slice(0..2))).unwrap();
    top.update(&Groups::new(vec![1; 3].into(), 2), &args.each_ref().map(|arg| arg.slice(2..5))).unwrap();
    assert_eq!(top.finish(3), Vector::from_iter([Some(3), None, None]));
}
