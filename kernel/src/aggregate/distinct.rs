//! Any aggregate over the distinct values of each group.

use std::{mem, slice};

use striate_expr::{Lane, Type};

use crate::{
    Accumulate, Aggregator, Bitmap, Buffer, Flat, Grouper, Groups, Reduction, Selection, State, Vector, group::KeySet,
};

pub(super) struct Distinct {
    /// The values of group 0, so that an aggregate over a whole table pays for no pairs.
    first: First,
    /// The groups and values of the others.
    others: Grouper,
    aggregator: Aggregator,
}

enum First {
    InOrder(Box<Grouper>),
    /// For many values whose order does not matter.
    Unordered(Box<KeySet>),
}

/// Past this many values, their hash table no longer fits the second-level cache.
const MANY: usize = 1 << 15;

impl Distinct {
    pub(super) fn new(aggregator: &Aggregator) -> Self {
        let (group, value) = (Type::Int { bits: 32, signed: true }, aggregator.input);
        let aggregator = Aggregator { distinct: false, ..aggregator.clone() };
        Self { first: First::InOrder(Grouper::new(&[value]).into()), others: Grouper::new(&[group, value]), aggregator }
    }

    fn add_to_first(&mut self, values: &Vector) {
        let keys = |values: &Vector| values.stored().flatten().keys().in_lane(Lane::I64);
        match &mut self.first {
            First::Unordered(set) => set.extend(keys(values).numbers()),
            First::InOrder(seen) => {
                seen.assign(slice::from_ref(values));
                let Aggregator { reduction, input, .. } = &self.aggregator;
                let is_unordered = match reduction {
                    Reduction::Sum | Reduction::Avg => input.range().is_some(),
                    _ => *reduction == Reduction::Count,
                };
                if seen.groups().len() > MANY && is_unordered && !matches!(input.lane(), Lane::I128 | Lane::Text) {
                    let (mut set, seen) = (KeySet::default(), mem::replace(&mut **seen, Grouper::new(&[*input])));
                    set.extend(keys(&seen.into_keys()[0]).numbers());
                    self.first = First::Unordered(set.into());
                }
            }
        }
    }

    /// The distinct values of group 0 and of the others, with their groups.
    fn into_values(self, end: usize) -> [(Groups, Vector); 2] {
        let first = match self.first {
            First::InOrder(values) => values.into_keys().remove(0),
            First::Unordered(keys) => {
                Vector::new(Flat::from(keys.into_keys()).keyed_values(self.aggregator.input.lane()))
            }
        };
        let [ids, others] = self.others.into_keys().try_into().expect("two keys");
        let Flat::I32(ids) = ids.spread().flatten().in_lane(Lane::I32) else { unreachable!("just converted") };
        [(Groups::One(first.len()), first), (Groups::new(ids.cast(), end), others)]
    }
}

impl Accumulate for Distinct {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        if let Groups::One(_) = groups {
            return self.add_to_first(&args[0]);
        }
        let ids = &groups.ids();
        let in_first = Bitmap::test(ids, |id| id == 0);
        let (first, others) = (Selection::new(in_first.clone()), Selection::new(!&in_first));
        self.add_to_first(&args[0].filter(&first));
        self.others.group(&[Vector::new(others.filter(ids).cast::<i32>()), args[0].filter(&others)]);
    }

    fn state(self: Box<Self>, end: usize) -> State {
        let [(zeros, first), (ids, others)] = self.into_values(end);
        let groups: Buffer<u32> = zeros.ids().iter().chain(ids.ids().iter()).copied().collect();
        State { groups, columns: vec![Vector::concat(&[first, others])] }
    }

    fn finish(self: Box<Self>, end: usize) -> Vector {
        let mut inner = self.aggregator.accumulator().into_inner();
        for (groups, values) in self.into_values(end).into_iter().filter(|(_, values)| !values.is_empty()) {
            inner.update(&groups, &[values]);
        }
        inner.finish(end)
    }
}
