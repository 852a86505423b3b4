//! Any aggregate over the distinct values of each group.

use std::{mem, slice};

use striate_expr::{Lane, Type};

use crate::{
    Accumulate, Aggregator, Bitmap, BufferMut, Flat, Grouper, Groups, Reduction, Selection, State, Vector,
    group::KeySet,
};

pub(super) struct Distinct {
    /// The values of group 0, so that an aggregate over a whole table pays for no pairs.
    first: First,
    /// The groups and values of the others.
    others: Grouper,
    aggregator: Aggregator,
    ignores_order: bool,
}

enum First {
    InOrder(Box<Grouper>),
    /// For many values whose order does not matter.
    Unordered(Box<KeySet>),
}

/// Past this many values, their hash table takes megabytes, and most lookups miss the cache.
const MANY: usize = 1 << 16;
/// Values that span less than this index an array, if they ever become very many.
const WIDE: u64 = 1 << 23;

impl Distinct {
    pub(super) fn new(aggregator: &Aggregator) -> Self {
        let (group, value) = (Type::Int { bits: 32, signed: true }, aggregator.input);
        let aggregator = Aggregator { distinct: false, ..aggregator.clone() };
        Self {
            first: First::InOrder(Grouper::new(&[value]).into()),
            others: Grouper::new(&[group, value]),
            ignores_order: matches!(aggregator.reduction, Reduction::Count | Reduction::Sum | Reduction::Avg)
                && aggregator.is_exact(),
            aggregator,
        }
    }

    /// The set that holds all its values, if one does.
    pub(super) fn whole_set(&mut self) -> Option<&mut KeySet> {
        match &mut self.first {
            First::Unordered(set) if self.others.groups().is_empty() => Some(set),
            _ => None,
        }
    }

    fn add_to_first(&mut self, values: &Vector) {
        let keys = |values: &Vector| values.stored().flatten().keys().in_lane(Lane::I64);
        match &mut self.first {
            First::Unordered(set) => set.extend(keys(values).numbers()),
            First::InOrder(seen) => {
                seen.assign(slice::from_ref(values));
                if seen.groups().len() > MANY && self.ignores_order && seen.span() > Some(WIDE) {
                    let (mut set, seen) =
                        (KeySet::default(), mem::replace(&mut **seen, Grouper::new(&[self.aggregator.input])));
                    set.extend(keys(&seen.into_keys()[0]).numbers());
                    self.first = First::Unordered(set.into());
                }
            }
        }
    }

    /// The distinct values, a run at a time, with their groups.
    fn into_values(self, end: usize) -> impl Iterator<Item = (Groups, Vector)> {
        let lane = self.aggregator.input.lane();
        let first: Box<dyn Iterator<Item = Vector>> = match self.first {
            First::InOrder(values) => Box::new(values.into_keys().into_iter()),
            First::Unordered(keys) => {
                Box::new(keys.into_runs().map(move |keys| Vector::new(Flat::from(keys).keyed_values(lane))))
            }
        };
        let [ids, others] = self.others.into_keys().try_into().expect("two keys");
        first.map(|values| (Groups::One(values.len()), values)).chain([(Groups::new(ids.to_indices(), end), others)])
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
        // Each form is freed before the next but one is made, since this often runs when memory is short.
        let (ids, runs): (Vec<_>, Vec<_>) = self.into_values(end).unzip();
        let values = Vector::concat(&runs);
        drop(runs);
        let mut groups = BufferMut::with_capacity(values.len());
        ids.iter().for_each(|ids| groups.extend_from_slice(&ids.ids()));
        State { groups: groups.freeze(), columns: vec![values] }
    }

    fn finish(self: Box<Self>, end: usize) -> Vector {
        let mut inner = self.aggregator.accumulator().into_inner();
        for (groups, values) in self.into_values(end).filter(|(_, values)| !values.is_empty()) {
            inner.update(&groups, &[values]);
        }
        inner.finish(end)
    }
}
