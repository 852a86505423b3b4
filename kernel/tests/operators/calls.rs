//! Random calls of the aggregates, and checking them against the reference's own, which are their twins.

use striate_expr::{Aggregate, AggregateFunction, Expr, Node};
use striate_kernel::{Aggregator, FieldTree, Grouper, Groups, Kind, Lane, Schema, Scope, Type, Vector};
use striate_tests::{
    compare::agree,
    model::{self, Path, Reduction as Twin, Value},
    random::Dice,
    reference,
};

use crate::{
    gathered,
    inputs::{self, LANES, type_of},
    logic::slots,
    modelled,
    nesting::Lists,
};

const EXACT: &[Lane] = &[Lane::I32, Lane::I64, Lane::I128];
const NUMBERS: &[Lane] = &[Lane::I32, Lane::I64, Lane::I128, Lane::F32, Lane::F64];

/// Each function, with its twin and the lanes that it takes.
const FUNCTIONS: [(&str, Twin, &[Lane]); 22] = [
    ("COUNT", Twin::Count, &LANES),
    ("COUNTIF", Twin::CountIf, &[Lane::Bool]),
    ("SOME", Twin::Some, &[Lane::Bool]),
    ("EVERY", Twin::Every, &[Lane::Bool]),
    ("SUM", Twin::Sum, NUMBERS),
    ("AVG", Twin::Avg, NUMBERS),
    ("MIN", Twin::Min, &LANES),
    ("MAX", Twin::Max, &LANES),
    ("MIN_BY", Twin::MinBy, &LANES),
    ("MAX_BY", Twin::MaxBy, &LANES),
    ("FIRST", Twin::First, &LANES),
    ("NTH", Twin::Nth(3), &LANES),
    ("LAST", Twin::Last, &LANES),
    ("VAR_POP", Twin::VarPop, NUMBERS),
    ("VAR_SAMP", Twin::VarSamp, NUMBERS),
    ("STDDEV_POP", Twin::StddevPop, NUMBERS),
    ("STDDEV_SAMP", Twin::StddevSamp, NUMBERS),
    ("MEDIAN", Twin::Median, NUMBERS),
    ("QUANTILE", Twin::Quantile(0.25), NUMBERS),
    ("STRING_AGG", Twin::StringAgg(", "), &[Lane::Text]),
    ("APPROX_COUNT_DISTINCT", Twin::ApproxCountDistinct, &LANES),
    ("APPROX_QUANTILE", Twin::ApproxQuantile(0.75), NUMBERS),
];

/// The arguments of one slot, as the reference takes them.
pub type Row = Vec<Value>;

/// Makes a vector of a lane and a length, with its values.
pub type Input = fn(&mut Dice, Lane, usize) -> (Vector, Vec<striate_kernel::Value>);

/// A call of an aggregate, as the type checker hands it to the kernel, and its twin.
pub struct Case {
    pub aggregator: Aggregator,
    twin: Twin,
    /// The type of each argument, in the call's order.
    types: Vec<Type>,
    /// Which of those the kernel takes, in its own order.
    order: Vec<usize>,
    input: Input,
}

impl Case {
    /// A few functions, each over some lane that it takes.
    pub fn some(dice: &mut Dice) -> Vec<Self> {
        dice.several(5..=5, |dice| {
            let (name, twin, lanes) = dice.pick(&FUNCTIONS);
            Self::new(dice, name, twin, lanes, inputs::typed_vector)
        })
    }

    /// A sum of exact values that are all about as large as some number of bits allows.
    pub fn heavy(dice: &mut Dice) -> Self {
        let (name, twin) = dice.pick(&[("SUM", Twin::Sum), ("AVG", Twin::Avg)]);
        Self::new(dice, name, twin, EXACT, inputs::heavy)
    }

    pub fn new(dice: &mut Dice, name: &str, twin: Twin, lanes: &[Lane], input: Input) -> Self {
        let mut types = vec![match dice.pick(lanes) {
            Lane::I128 if dice.percent(50) => Type::Decimal { precision: 38, scale: 2 },
            lane => type_of(lane),
        }];
        types.extend(matches!(twin, Twin::MinBy | Twin::MaxBy).then(|| type_of(dice.pick(&LANES))));
        let leaves = ["a", "b"].iter().zip(&types).map(|(name, &ty)| FieldTree::leaf(*name, ty)).collect();
        let element = FieldTree::new("element", Kind::Struct, leaves);
        let schema = Schema::new(vec![FieldTree::new("x", Kind::List, vec![element])]);
        let mut args = Vec::from_iter(["x.a", "x.b"].iter().flat_map(|path| Expr::path(&schema, path)));
        args.extend(match twin {
            Twin::Nth(place) => Some(Expr::from(place as i64)),
            Twin::Quantile(at) | Twin::ApproxQuantile(at) => Some(at.into()),
            Twin::StringAgg(separator) => Some(separator.into()),
            _ => None,
        });
        let distinct = matches!(twin, Twin::Count | Twin::Sum | Twin::Avg) && dice.percent(25);
        let call = Aggregate::new(AggregateFunction::named(name).unwrap(), args);
        let checked = Aggregate { distinct, within: Some(Scope::Record), ..call }.check(&schema).unwrap();
        let Node::Aggregate(call) = &checked.node else { panic!("{checked:?} is no aggregate") };
        let (aggregator, taken) = Aggregator::of(call, checked.ty).unwrap();
        assert_eq!(aggregator.distinct, distinct);
        let order = taken.iter().map(|arg| call.args.iter().position(|given| given == arg).unwrap()).collect();
        Self { aggregator, twin, types, order, input }
    }

    /// Arguments of `len` slots, and the reference's row for each.
    pub fn args(&self, dice: &mut Dice, len: usize) -> (Vec<Vector>, Vec<Row>) {
        let column = |ty: &Type| {
            let (vector, values) = (self.input)(dice, ty.lane(), len);
            (vector, scaled(&values, *ty))
        };
        let (args, values): (Vec<_>, Vec<_>) = self.types.iter().map(column).unzip();
        let row = |slot: usize| values.iter().map(|values| values[slot].clone()).collect();
        (self.order.iter().map(|&place| args[place].clone()).collect(), (0..len).map(row).collect())
    }

    /// Checks that each slot of `actual` is the aggregate of its rows, or has a fault where that overflows.
    pub fn check(&self, actual: &Vector, rows: Vec<Vec<Row>>) {
        let (column, output) = (model::Expr::path(&model::Type::BIGINT, &Path::RECORD), self.aggregator.output);
        let call =
            model::Aggregate { distinct: self.aggregator.distinct, ..model::Aggregate::new(self.twin, [column]) };
        let sum_type = match output {
            Type::BIGINT => model::Type::BIGINT,
            Type::Decimal { scale, .. } => model::Type::decimal(scale.into()),
            _ => model::Type::Double,
        };
        assert_eq!(actual.len(), rows.len());
        for (actual, rows) in slots(actual).into_iter().zip(rows) {
            if self.twin.is_sketch() && reference::may_estimate(&call, rows.len()) {
                continue;
            }
            let (actual, expected) =
                (scaled(actual.as_slice(), output).pop(), reference::reduce(&call, rows, &sum_type));
            let same = actual.as_ref().zip(expected.as_ref()).map_or(actual == expected, |(a, b)| agree(a, b));
            assert!(same, "{:?} gave {actual:?} instead of {expected:?}", self.aggregator);
        }
    }

    pub fn check_within(&self, dice: &mut Dice) {
        let lists = Lists::new(dice);
        let (args, rows) = self.args(dice, lists.nesting.elements());
        self.check(&self.aggregator.within(&lists.nesting, &args), lists.each(&rows, <[_]>::to_vec));
    }

    /// Adds some batches in each way that there is, while the number of groups grows.
    pub fn check_by_group(&self, dice: &mut Dice) {
        let last_end = dice.pick(&[1, 1, 1, 3, 3, 50, 50, 700, 4500]);
        let (mut total, mut twin) = (self.aggregator.accumulator(), vec![Vec::new(); last_end]);
        for end in [dice.range(1..=last_end), last_end, last_end] {
            let lists = Lists::new(dice);
            let parents = dice.several(lists.ranges.len()..=lists.ranges.len(), |dice| dice.range(0..=end as u32 - 1));
            let elements = gathered(&parents, &lists.parent_indices());
            let by_byte = dice.percent(50);
            let groups = |ids: &[u32]| match end {
                1 => Groups::One(ids.len()),
                _ if by_byte => assigned(ids, end),
                _ => Groups::new(ids.to_vec().into(), end),
            };
            let (args, rows) = self.args(dice, elements.len());
            let mut part = dice.percent(40).then(|| self.aggregator.accumulator());
            match part.as_mut().unwrap_or(&mut total) {
                target if dice.percent(50) => target.update(&groups(&elements), &args).unwrap(),
                target => target.update_lists(&groups(&parents), &lists.nesting, &args).unwrap(),
            }
            match part {
                Some(part) if last_end == 1 => total.absorb(part).unwrap(),
                Some(part) => {
                    let state = part.state(end);
                    assert!(state.groups.is_empty() || self.aggregator.is_state(&state.columns), "{state:?}");
                    total.merge(&groups(&state.groups), &state.columns).unwrap();
                }
                None => {}
            }
            elements.iter().zip(rows).for_each(|(&group, row)| twin[group as usize].push(row));
        }
        self.check(&total.finish(last_end), twin);
    }
}

/// Stored values as the reference holds those of the type `ty`.
fn scaled(values: &[striate_kernel::Value], ty: Type) -> Vec<Value> {
    let scale = |value| match value {
        Value::Exact { units, .. } => Value::Exact { units, scale: ty.scale().into() },
        other => other,
    };
    modelled(values).into_iter().map(scale).collect()
}

/// The groups `ids`, as a grouper gives them that has numbered each key by itself.
pub fn assigned(ids: &[u32], end: usize) -> Groups {
    let key = |ids: Vec<u32>| [Vector::from_iter(ids.into_iter().map(|id| (id > 0).then_some(i64::from(id))))];
    let mut grouper = Grouper::new(&[Type::BIGINT]);
    grouper.group(&key((0..end as u32).collect()));
    grouper.assign(&key(ids.to_vec()))
}
