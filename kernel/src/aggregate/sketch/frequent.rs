//! APPROX_TOP, by the counters of Misra and Gries, thinned in bulk.
//!
//! Values are counted exactly, by the [`Grouper`]. When there are too many counters, each group keeps its heaviest,
//! and each of those loses the weight of the heaviest that went. That takes as much from more than `kept` counters at
//! once, so of `n` values no counter loses, and no value's count misses, more than `n / kept`.

use std::cmp::Reverse;

use striate_expr::{Lane, Type};

use crate::{
    Accumulate, Aggregator, Bitmap, Buffer, BufferMut, Flat, Grouper, Groups, Nesting, Order, Reduction, Selection,
    State, Vector, aggregate::cells::Cells, moves, sort,
};

/// The fewest counters that a group keeps.
const KEPT: usize = 4096;

/// Thinning leaves room for at least this many counters.
const ROOM: usize = 32_768;

/// Thinning comes only after a multiple of this many values, so that it does not matter where batches end.
const STRETCH: usize = 16_384;

/// The rows of its state are a count, a value, and the part of the count that has been lost as weight.
pub(crate) struct Frequent {
    counters: Counters,
    kept: usize,
    /// How many counters are too many.
    room: usize,
    /// The values still to come before the counters are counted.
    due: usize,
}

impl Frequent {
    /// For the `k` commonest values of type `ty`.
    pub(crate) fn new(ty: Type, k: u64) -> Self {
        let kept = usize::try_from(k).unwrap_or(usize::MAX).saturating_mul(4).max(KEPT);
        Self { counters: Counters::new(ty, 1), kept, room: ROOM, due: STRETCH }
    }

    /// Starts the counters again, for the groups below `end`, with the rows that `keep` gives.
    fn rebuild(&mut self, end: usize, keep: impl FnOnce(Rows) -> Rows) {
        let empty = Counters::new(self.counters.ty, end);
        let rows = keep(std::mem::replace(&mut self.counters, empty).into_rows());
        self.counters.merge(&rows);
    }

    fn reach(&mut self, end: usize) {
        if self.counters.end == 1 && end > 1 {
            self.rebuild(end, |rows| rows);
        }
        self.counters.end = end.max(self.counters.end);
    }

    fn thin_if_full(&mut self) {
        if self.counters.len() > self.room {
            let kept = self.kept;
            self.rebuild(self.counters.end, |rows| rows.heaviest(kept));
            self.room = ROOM.max(2 * self.counters.len());
        }
    }
}

impl Accumulate for Frequent {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        self.reach(groups.end());
        let (ids, mut start) = (groups.ids(), 0);
        while start < ids.len() {
            let end = ids.len().min(start + self.due);
            self.counters.count(ids.slice(start..end), args[1].slice(start..end));
            (self.due, start) = (self.due - (end - start), end);
            if self.due == 0 {
                self.due = STRETCH;
                self.thin_if_full();
            }
        }
    }

    fn merge(&mut self, groups: &Groups, columns: &[Vector]) {
        self.reach(groups.end());
        let numbers = |column: &Vector| {
            let Flat::I64(numbers) = column.stored().flatten().in_lane(Lane::I64) else {
                unreachable!("just converted")
            };
            numbers
        };
        let (counts, values, lost) = (numbers(&columns[0]), columns[1].clone(), numbers(&columns[2]));
        self.counters.merge(&Rows { groups: groups.ids(), values, counts, lost });
        self.thin_if_full();
    }

    fn state(self: Box<Self>, _: usize) -> State {
        let Rows { groups, values, counts, lost } = self.counters.into_rows();
        State { groups, columns: vec![Vector::new(counts), values, Vector::new(lost)] }
    }

    fn finish(self: Box<Self>, end: usize) -> Vector {
        let ty = self.counters.ty;
        let Rows { groups, values, counts, .. } = self.counters.into_rows();
        let ascending = sort(&[(values.clone(), Order::default())]);
        let (lists, order) = Nesting::from_parents(&moves::gather(&groups, &ascending), end);
        let order = moves::gather(&ascending, &order);
        let commonest = Aggregator::new(Reduction::AtMax, Type::BIGINT, ty);
        commonest.within(&lists, &[Vector::new(counts).gather(&order), values.gather(&order)])
    }
}

/// A counter for each group and value that has one.
struct Counters {
    ty: Type,
    /// A number above every group's. If it is 1, the keys are the values alone.
    end: usize,
    grouper: Grouper,
    counts: Cells<i64>,
    lost: Cells<i64>,
}

/// Counters side by side.
struct Rows {
    groups: Buffer<u32>,
    values: Vector,
    counts: Buffer<i64>,
    lost: Buffer<i64>,
}

impl Counters {
    fn new(ty: Type, end: usize) -> Self {
        let keys = [ty, Type::Int { bits: 32, signed: true }];
        let grouper = Grouper::new(&keys[..end.clamp(1, 2)]);
        Self { ty, end, grouper, counts: Cells::default(), lost: Cells::default() }
    }

    fn len(&self) -> usize {
        self.grouper.groups().len()
    }

    /// The counter of each slot.
    fn find(&mut self, groups: Buffer<u32>, values: Vector) -> Groups {
        let keys = [values, Vector::new(groups.cast::<i32>())];
        Groups::new(self.grouper.group(&keys[..self.end.clamp(1, 2)]), self.grouper.groups().end)
    }

    fn count(&mut self, groups: Buffer<u32>, values: Vector) {
        let counters = self.find(groups, values);
        self.counts.scatter(&counters, &counters.ids(), |count, _| *count += 1);
    }

    fn merge(&mut self, rows: &Rows) {
        let counters = self.find(rows.groups.clone(), rows.values.clone());
        self.counts.scatter(&counters, &rows.counts, |count, more| *count += more);
        self.lost.scatter(&counters, &rows.lost, |lost, more| *lost += more);
    }

    fn into_rows(self) -> Rows {
        let used = self.grouper.groups();
        let [counts, lost] = [self.counts, self.lost].map(|cells| cells.finish(used.end).freeze().slice(used.clone()));
        let keys = self.grouper.into_keys();
        let groups = match keys.get(1).map(|groups| groups.packed().flatten().in_lane(Lane::I32)) {
            Some(Flat::I32(groups)) => groups.cast(),
            _ => Groups::One(used.len()).ids(),
        };
        Rows { groups, values: keys[0].clone(), counts, lost }
    }
}

impl Rows {
    /// The `kept` heaviest of each group, or of equals the earliest.
    fn heaviest(self, kept: usize) -> Self {
        let end = moves::greatest(&self.groups).map_or(0, |group| group + 1);
        let (lists, order) = Nesting::from_parents(&self.groups, end);
        let (counts, lost) = (&*self.counts, &*self.lost);
        let rank = |row: usize| (Reverse(counts[row] - lost[row]), row);
        let mut ranks: Vec<_> = order.iter().map(|&row| rank(row as usize)).collect();
        let offsets = lists.offsets();
        // For each group, the first counter to go. One that has room for all loses nothing.
        let cuts = offsets.array_windows().map(|&[start, end]| match &mut ranks[start as usize..end as usize] {
            ranks if ranks.len() > kept => *ranks.select_nth_unstable(kept).1,
            _ => (Reverse(0), usize::MAX),
        });
        let cuts: Vec<_> = cuts.collect();
        let cuts = self.groups.iter().map(|&group| cuts[group as usize]);
        let stays = Selection::new(cuts.clone().enumerate().map(|(row, cut)| rank(row) < cut).collect::<Bitmap>());
        let lost = BufferMut::from_values(cuts.zip(lost).map(|((Reverse(weight), _), lost)| lost + weight)).freeze();
        Self {
            groups: stays.filter(&self.groups),
            values: self.values.filter(&stays),
            counts: stays.filter(&self.counts),
            lost: stays.filter(&lost),
        }
    }
}
