//! Any aggregate over the distinct values of each group.

use striate_expr::{Lane, Type};

use crate::{Accumulate, Aggregator, Bitmap, Buffer, Flat, Grouper, Groups, Selection, State, Vector};

pub(super) struct Distinct {
    /// The values of group 0, so that an aggregate over a whole table pays for no pairs.
    first: Grouper,
    /// The groups and values of the others.
    others: Grouper,
    aggregator: Aggregator,
}

impl Distinct {
    pub(super) fn new(aggregator: &Aggregator) -> Self {
        let (group, value) = (Type::Int { bits: 32, signed: true }, aggregator.input);
        let aggregator = Aggregator { distinct: false, ..aggregator.clone() };
        Self { first: Grouper::new(&[value]), others: Grouper::new(&[group, value]), aggregator }
    }

    /// The distinct values of group 0 and of the others, with their groups.
    fn into_values(self, end: usize) -> [(Groups, Vector); 2] {
        let [first] = self.first.into_keys().try_into().expect("one key");
        let [ids, others] = self.others.into_keys().try_into().expect("two keys");
        let Flat::I32(ids) = ids.spread().flatten().in_lane(Lane::I32) else { unreachable!("just converted") };
        [(Groups::One(first.len()), first), (Groups::new(ids.cast(), end), others)]
    }
}

impl Accumulate for Distinct {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        if let Groups::One(_) = groups {
            self.first.assign(args);
            return;
        }
        let ids = &groups.ids();
        let in_first = Bitmap::test(ids, |id| id == 0);
        let (first, others) = (Selection::new(in_first.clone()), Selection::new(!&in_first));
        self.first.group(&[args[0].filter(&first)]);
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
