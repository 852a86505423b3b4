//! Aggregates within lists, by group and merged from parts. The reference's own aggregates are their twins.

use std::collections::HashSet;

use striate_kernel::{Aggregator, Fraction, Grouper, Groups, Lane, Reduction, Type, Vector};
use striate_tests::{
    compare::agree,
    model::{self, Aggregate, Expr, Path, Reduction as Twin, Value},
    random::Dice,
    reference,
};

use crate::{
    gathered,
    inputs::{self, LANES, type_of},
    logic::slots,
    modelled,
    nesting::Lists,
    on_every_tier,
};

const NUMBERS: &[Lane] = &[Lane::I32, Lane::I64, Lane::I128, Lane::F32, Lane::F64];

/// An aggregate, with the lanes of its arguments and its twin.
struct Case {
    aggregator: Aggregator,
    lanes: Vec<Lane>,
    twin: Twin,
}

impl Case {
    /// Each reduction once, over some lane that it takes.
    fn all(dice: &mut Dice) -> Vec<Self> {
        let reductions: [(_, _, &[Lane]); 16] = [
            (Reduction::Count, Twin::Count, &LANES),
            (Reduction::CountIf, Twin::CountIf, &[Lane::Bool]),
            (Reduction::Some, Twin::Some, &[Lane::Bool]),
            (Reduction::Every, Twin::Every, &[Lane::Bool]),
            (Reduction::Sum, Twin::Sum, NUMBERS),
            (Reduction::Avg, Twin::Avg, NUMBERS),
            (Reduction::Min, Twin::Min, &LANES),
            (Reduction::Max, Twin::Max, &LANES),
            (Reduction::AtMin, Twin::MinBy, &LANES),
            (Reduction::AtMax, Twin::MaxBy, &LANES),
            (Reduction::Nth(2), Twin::Nth(2), &LANES),
            (Reduction::Last, Twin::Last, &LANES),
            (Reduction::Variance { sample: true, root: true }, Twin::StddevSamp, NUMBERS),
            (Reduction::Variance { sample: false, root: false }, Twin::VarPop, NUMBERS),
            (Reduction::Quantile(Fraction::new(0.25).unwrap()), Twin::Quantile(0.25), NUMBERS),
            (Reduction::Join(b", "[..].into()), Twin::StringAgg(", "), &[Lane::Text]),
        ];
        reductions.into_iter().map(|(reduction, twin, lanes)| Self::new(dice, reduction, twin, lanes)).collect()
    }

    fn new(dice: &mut Dice, reduction: Reduction, twin: Twin, lanes: &[Lane]) -> Self {
        let mut lanes = vec![dice.pick(lanes)];
        lanes.extend(matches!(twin, Twin::MinBy | Twin::MaxBy).then(|| dice.pick(&LANES)));
        let output = match (twin, lanes[lanes.len() - 1]) {
            (Twin::Count | Twin::CountIf, _) | (Twin::Sum, Lane::I32) => Type::BIGINT,
            (Twin::Avg | Twin::StddevSamp | Twin::VarPop | Twin::Quantile(_), _) => Type::Double,
            (Twin::Sum, Lane::F32) => Type::Double,
            (_, lane) => type_of(lane),
        };
        let distinct = matches!(twin, Twin::Count | Twin::Sum | Twin::Avg) && dice.percent(25);
        Self { aggregator: Aggregator { reduction, input: type_of(lanes[0]), output, distinct }, lanes, twin }
    }

    /// Arguments of `len` slots, and the reference's row for each. It takes MIN_BY's arguments the other way round.
    fn args(&self, dice: &mut Dice, len: usize) -> (Vec<Vector>, Vec<Vec<Value>>) {
        let (args, values): (Vec<_>, Vec<_>) =
            self.lanes.iter().map(|&lane| inputs::typed_vector(dice, lane, len)).unzip();
        let row = |slot: usize| modelled(&Vec::from_iter(values.iter().rev().map(|values| values[slot].clone())));
        (args, (0..len).map(row).collect())
    }

    /// Checks that each slot of `actual` is the aggregate of its rows, or has a fault where that overflows.
    fn check(&self, actual: &Vector, rows: Vec<Vec<Vec<Value>>>) {
        let column = Expr::path(&model::Type::BIGINT, &Path::RECORD);
        let call = Aggregate { distinct: self.aggregator.distinct, ..Aggregate::new(self.twin, [column]) };
        let sum_type = match self.aggregator.output {
            Type::BIGINT => model::Type::BIGINT,
            Type::Decimal { .. } => model::Type::decimal(0),
            _ => model::Type::Double,
        };
        assert_eq!(actual.len(), rows.len());
        for (actual, rows) in slots(actual).into_iter().zip(rows) {
            let (actual, expected) = (modelled(actual.as_slice()).pop(), reference::reduce(&call, rows, &sum_type));
            let same = actual.as_ref().zip(expected.as_ref()).map_or(actual == expected, |(a, b)| agree(a, b));
            assert!(same, "{:?} gave {actual:?} instead of {expected:?}", self.aggregator);
        }
    }
}

#[test]
fn within_lists() {
    on_every_tier(|dice| {
        for case in Case::all(dice).iter().skip(dice.range(0..=1)).step_by(2) {
            let lists = Lists::new(dice);
            let (args, rows) = case.args(dice, lists.nesting.elements());
            case.check(&case.aggregator.within(&lists.nesting, &args), lists.each(&rows, <[_]>::to_vec));
        }
    });
}

/// The groups `ids`, as a grouper gives them that has numbered each key by itself.
fn assigned(ids: &[u32], end: usize) -> Groups {
    let key = |ids: Vec<u32>| [Vector::from_iter(ids.into_iter().map(|id| (id > 0).then_some(i64::from(id))))];
    let mut grouper = Grouper::new(&[Type::BIGINT]);
    grouper.group(&key((0..end as u32).collect()));
    grouper.assign(&key(ids.to_vec()))
}

#[test]
fn very_many_distinct_values_count_once_each() {
    let aggregator =
        |reduction| Aggregator { distinct: true, ..Aggregator::new(reduction, Type::BIGINT, Type::BIGINT) };
    let mut dice = Dice::new(1);
    let batches =
        dice.several(40..=40, |dice| dice.several(20_000..=20_000, |dice| dice.range(-150_000..=150_000i64) << 20));
    let twin: HashSet<_> = batches.iter().flatten().copied().collect();
    for (reduction, expected) in [(Reduction::Count, twin.len() as i64), (Reduction::Sum, twin.iter().sum())] {
        let mut parts = [0, 1, 2].map(|_| aggregator(reduction.clone()).accumulator());
        for (index, batch) in batches.iter().enumerate() {
            parts[index / 17].update(&Groups::One(batch.len()), &[Vector::new(batch.clone())]).unwrap();
        }
        let [mut total, mut second, third] = parts;
        assert!(total.is_large_set() && second.is_large_set());
        total.absorb(second).unwrap();
        let state = third.state(1);
        total.merge(&Groups::One(state.groups.len()), &state.columns).unwrap();
        assert_eq!(total.finish(1), Vector::new(vec![expected]));
    }
}

#[test]
fn by_group_in_parts() {
    on_every_tier(|dice| {
        for case in Case::all(dice).iter().skip(dice.range(0..=3)).step_by(4) {
            let end = dice.pick(&[1, 1, 3, 50, 700]);
            let (mut total, mut twin) = (case.aggregator.accumulator(), vec![Vec::new(); end]);
            for _ in 0..3 {
                let lists = Lists::new(dice);
                let parents =
                    dice.several(lists.ranges.len()..=lists.ranges.len(), |dice| dice.range(0..=end as u32 - 1));
                let elements = gathered(&parents, &lists.parent_indices());
                let by_byte = dice.percent(50);
                let groups = |ids: &[u32]| match end {
                    1 => Groups::One(ids.len()),
                    _ if by_byte => assigned(ids, end),
                    _ => Groups::new(ids.to_vec().into(), end),
                };
                let (args, rows) = case.args(dice, elements.len());
                match dice.range(0..=2) {
                    0 => total.update(&groups(&elements), &args).unwrap(),
                    1 => total.update_lists(&groups(&parents), &lists.nesting, &args).unwrap(),
                    _ => {
                        let mut part = case.aggregator.accumulator();
                        part.update(&groups(&elements), &args).unwrap();
                        let state = part.state(end);
                        if !state.groups.is_empty() {
                            total.merge(&groups(&state.groups), &state.columns).unwrap();
                        }
                    }
                }
                elements.iter().zip(rows).for_each(|(&group, row)| twin[group as usize].push(row));
            }
            case.check(&total.finish(end), twin);
        }
    });
}
