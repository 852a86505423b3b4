//! COUNT, and the aggregates that are a count of some booleans.

use striate_expr::Lane;

use super::cells::{Cell, Cells};
use crate::{Accumulate, Bitmap, BufferMut, Few, Groups, Nesting, Reduction, State, Vector};

impl Cell for i64 {
    fn merge(&mut self, other: Self) {
        *self += other;
    }
}

pub(super) struct Count {
    reduction: Reduction,
    counts: Cells<i64>,
    /// The last batch. It is added late, since by then another aggregate has often counted it.
    pending: Option<Few>,
}

impl Count {
    pub(super) fn new(reduction: &Reduction) -> Self {
        Self { reduction: reduction.clone(), counts: Cells::default(), pending: None }
    }

    fn settle(&mut self) {
        if let Some(few) = self.pending.take() {
            self.counts.merge(few.groups(), few.end(), few.counts());
        }
    }
}

/// The slots that `reduction` counts.
pub(super) fn counted(reduction: &Reduction, values: &Vector) -> Bitmap {
    match reduction {
        Reduction::Count => values.non_null(),
        Reduction::Every => values.non_null().and_not(&values.truths()),
        _ => values.truths(),
    }
}

impl Accumulate for Count {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        self.settle();
        match &groups.filter(&counted(&self.reduction, &args[0])) {
            Groups::One(slots) => self.counts.reaching(1)[0] += *slots as i64,
            Groups::Few(few) => self.pending = Some(few.clone()),
            groups @ Groups::Each(ids, _) => self.counts.scatter(groups, ids, |count, _| *count += 1),
        }
    }

    fn update_lists(&mut self, parents: &Groups, lists: &Nesting, args: &[Vector]) {
        let lists = lists.keep_elements(&counted(&self.reduction, &args[0]));
        let parents = parents.filter(lists.filled());
        self.counts.scatter(&parents, &lists.filled_lengths(), |count, length| *count += i64::from(length));
    }

    fn merge(&mut self, groups: &Groups, columns: &[Vector]) {
        let counts = columns[0].stored().flatten().in_lane(Lane::I64);
        self.counts.scatter(groups, counts.numbers(), |count, more| count.merge(more));
    }

    fn state(mut self: Box<Self>, end: usize) -> State {
        self.settle();
        State::by_group(vec![Vector::new(self.counts.finish(end))])
    }

    fn finish(mut self: Box<Self>, end: usize) -> Vector {
        self.settle();
        let counts: BufferMut<i64> = self.counts.finish(end);
        match self.reduction {
            Reduction::Some => Vector::new(Bitmap::test(&counts, |count| count > 0)),
            Reduction::Every => Vector::new(Bitmap::test(&counts, |count| count == 0)),
            _ => Vector::new(counts),
        }
    }
}
