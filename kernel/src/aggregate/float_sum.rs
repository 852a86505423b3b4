//! SUM and AVG of floats. The order of the additions is the same on every tier.

use bytemuck::{Pod, Zeroable};

use super::{
    cells::{Cell, Cells},
    lists::float_sums,
};
use crate::{
    Accumulate, Bitmap, BufferMut, Groups, Lane, Native, Nesting, State, Values, Vector, simd::dispatch,
    vector::with_items,
};

/// The count is a float too, so that one vector addition updates both. It is exact to 2^53.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Total {
    sum: f64,
    count: f64,
}

impl Cell for Total {
    #[inline(always)]
    fn merge(&mut self, other: Self) {
        *self = bytemuck::cast(bytemuck::cast::<_, wide::f64x2>(*self) + bytemuck::cast::<_, wide::f64x2>(other));
    }
}

pub(super) struct FloatSum {
    totals: Cells<Total>,
    average: bool,
}

impl FloatSum {
    pub(super) fn new(average: bool) -> Self {
        Self { totals: Cells::default(), average }
    }

    fn add<T: Native + Into<f64>>(&mut self, groups: &Groups, values: &Values) {
        let one = |value: T| Total { sum: value.into(), count: 1.0 };
        match groups {
            Groups::One(slots) => {
                self.totals.reaching(1)[0]
                    .merge(Total { sum: sum::<T>(values.flatten().numbers()), count: *slots as f64 });
            }
            Groups::Few(few) => {
                let totals = with_items!(values, T, |items, value| {
                    few.tally(items, move |total: &mut Total, item| total.merge(one(value(item))), Total::merge)
                });
                few.offer_counts(totals.iter().map(|total| total.count as i64));
                self.totals.merge(few.groups(), few.end(), &totals);
            }
            Groups::Each(..) => {
                self.totals.scatter(groups, values.flatten().numbers(), move |total, value| total.merge(one(value)))
            }
        }
    }
}

/// Sixteen interleaved sums, which fill the registers of any tier.
fn sum<T: Copy + Into<f64>>(values: &[T]) -> f64 {
    let (rounds, rest) = values.as_chunks::<16>();
    let sums = dispatch!(|simd| {
        let mut sums = [0.0; 16];
        for round in rounds {
            sums.iter_mut().zip(round).for_each(|(sum, &value)| *sum += value.into());
        }
        sums
    });
    sums.into_iter().chain(rest.iter().map(|&value| value.into())).sum()
}

impl Accumulate for FloatSum {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        match args[0].lane() {
            Lane::F32 => self.add::<f32>(groups, args[0].stored()),
            Lane::F64 => self.add::<f64>(groups, args[0].stored()),
            lane => assert!(args[0].is_empty(), "a sum of {lane:?}"),
        }
    }

    fn update_lists(&mut self, parents: &Groups, lists: &Nesting, args: &[Vector]) {
        if !args[0].is_empty() {
            let (sums, lengths) = (float_sums(&args[0].stored().flatten(), lists), lists.filled_lengths());
            let totals = sums.iter().zip(lengths.iter()).map(|(&sum, &count)| Total { sum, count: count.into() });
            self.totals.scatter(&parents.filter(lists.filled()), &BufferMut::from_values(totals), Total::merge);
        }
    }

    fn merge(&mut self, groups: &Groups, columns: &[Vector]) {
        let [sums, counts] = [0, 1].map(|column| columns[column].stored().flatten());
        let totals = sums.numbers().iter().zip(counts.numbers()).map(|(&sum, &count)| Total { sum, count });
        self.totals.scatter(groups, &BufferMut::from_values(totals), |total, other| total.merge(other));
    }

    fn state(self: Box<Self>, end: usize) -> State {
        let totals = self.totals.finish(end);
        let column = |field: fn(&Total) -> f64| Vector::new(BufferMut::from_values(totals.iter().map(field)));
        State::by_group(vec![column(|total| total.sum), column(|total| total.count)])
    }

    fn finish(self: Box<Self>, end: usize) -> Vector {
        let totals = self.totals.finish(end);
        let results = totals.iter().map(|total| if self.average { total.sum / total.count } else { total.sum });
        Vector::with_validity(BufferMut::from_values(results), Bitmap::test(&totals, |total| total.count > 0.0))
    }
}
