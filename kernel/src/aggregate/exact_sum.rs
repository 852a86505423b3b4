//! SUM and AVG of integers and decimals, which lose nothing on the way.

use bytemuck::{Pod, Zeroable, cast};
use striate_expr::{Lane, Type};
use wide::i64x2;

use super::{
    cells::{Cell, Cells},
    lists::exact_sums,
};
use crate::{
    Accumulate, Aggregator, Bitmap, BufferMut, Few, Flat, Groups, Native, Nesting, Reduction, State, Values, Vector,
    simd::dispatch,
    vector::{with_codes, with_items},
};

/// The cell that values go to for as long as none can overflow. After that they go to a [`Wide`] one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Narrow {
    sum: i64,
    count: i64,
}

/// `sum + wraps * 2^128`, so that even a sum of 38-digit decimals may overflow on the way.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Wide {
    sum: i128,
    wraps: i64,
    count: i64,
}

impl Cell for Narrow {
    #[inline(always)]
    fn merge(&mut self, other: Self) {
        *self = cast(cast::<_, i64x2>(*self) + cast::<_, i64x2>(other));
    }
}

impl From<Narrow> for Wide {
    #[inline(always)]
    fn from(Narrow { sum, count }: Narrow) -> Self {
        Self { sum: sum.into(), wraps: 0, count }
    }
}

impl Cell for Wide {
    #[inline(always)]
    fn merge(&mut self, other: Self) {
        let (sum, wrapped) = self.sum.overflowing_add(other.sum);
        let wraps = self.wraps + other.wraps + if wrapped { other.sum.signum() as i64 } else { 0 };
        *self = Self { sum, wraps, count: self.count + other.count };
    }
}

pub(super) struct ExactSum {
    narrow: Cells<Narrow>,
    /// How far a narrow sum may yet move, if every value so far went to the same one.
    headroom: u64,
    wide: Cells<Wide>,
    input: Type,
    /// The type of a SUM. An AVG has none.
    output: Option<Type>,
}

impl ExactSum {
    pub(super) fn new(aggregator: &Aggregator) -> Self {
        let output = (aggregator.reduction == Reduction::Sum).then_some(aggregator.output);
        Self {
            narrow: Cells::default(),
            headroom: i64::MAX as u64,
            wide: Cells::default(),
            input: aggregator.input,
            output,
        }
    }

    /// Adds a `cell` for each of `items`. No cell's sum has more than `bits`, with its sign.
    fn add_cells<V: Copy>(&mut self, groups: &Groups, items: &[V], bits: u32, cell: impl Fn(V) -> Narrow + Copy) {
        let reach = u64::try_from((items.len() as u128) << (bits - 1));
        match reach.ok().and_then(|reach| self.headroom.checked_sub(reach)) {
            Some(left) => {
                self.headroom = left;
                self.narrow.scatter(groups, items, move |total, item| total.merge(cell(item)));
            }
            None => self.wide.scatter(groups, items, move |total, item| total.merge(cell(item).into())),
        }
    }

    /// Adds sums that each stand for one value.
    fn add(&mut self, groups: &Groups, values: &Values) {
        match (groups, values.lane()) {
            (Groups::One(slots), Lane::I32 | Lane::I64) => {
                self.wide.reaching(1)[0].merge(Wide { sum: total(values), wraps: 0, count: *slots as i64 });
            }
            (Groups::Few(few), _) if let Some(sums) = tally(few, values) => {
                self.add_counted(
                    &Groups::new(few.groups().clone(), few.end()),
                    &sums.into(),
                    &few.counts().clone().into(),
                );
            }
            _ => match &values.flatten() {
                Flat::I32(values) => self.add_cells(groups, values, 32, |value| Narrow { sum: value.into(), count: 1 }),
                flat @ Flat::I64(values) => self.add_cells(groups, values, bits(flat), |sum| Narrow { sum, count: 1 }),
                flat => {
                    self.wide.scatter(groups, flat.numbers(), |cell, sum| cell.merge(Wide { sum, wraps: 0, count: 1 }))
                }
            },
        }
    }

    /// Adds sums that stand for `counts` values.
    fn add_counted(&mut self, groups: &Groups, sums: &Flat, counts: &Flat) {
        let (bits, sums, counts) = (bits(sums), sums.in_lane(Lane::I64), counts.in_lane(Lane::I64));
        let cells = sums.numbers().iter().zip(counts.numbers()).map(|(&sum, &count)| Narrow { sum, count });
        self.add_cells(groups, &BufferMut::from_values(cells), bits, |cell| cell);
    }

    /// The sums and counts of the groups below `end`, and how often each sum has wrapped if one may have.
    fn totals(self, end: usize) -> (Flat, BufferMut<i64>, Option<BufferMut<i64>>) {
        let narrow = self.narrow.finish(end);
        if self.wide.is_empty() {
            return (column(&narrow, |cell| cell.sum).into(), column(&narrow, |cell| cell.count), None);
        }
        let mut wide = self.wide.finish(end);
        for (wide, narrow) in wide.iter_mut().zip(narrow.iter()) {
            wide.merge(Wide::from(*narrow));
        }
        (
            column(&wide, |cell| cell.sum).into(),
            column(&wide, |cell| cell.count),
            Some(column(&wide, |cell| cell.wraps)),
        )
    }
}

/// The sum of each code's values, if the sums cannot overflow.
fn tally(few: &Few, values: &Values) -> Option<BufferMut<i64>> {
    /// Where a count rides above a sum of 32-bit values. A negative sum borrows from it, and is paid back.
    const COUNT_SHIFT: u32 = 48;

    let add = |sum: &mut i64, more: i64| *sum = sum.wrapping_add(more);
    if values.lane() == Lane::I32 && values.len() < 1 << (64 - COUNT_SHIFT) {
        let both = with_items!(values, i32, |items, value| {
            few.tally(items, move |both, item| add(both, i64::from(value(item)) + (1 << COUNT_SHIFT)), add)
        });
        let sum = |both: &i64| both << (64 - COUNT_SHIFT) >> (64 - COUNT_SHIFT);
        few.offer_counts(both.iter().map(|both| (both.wrapping_sub(sum(both)) as u64 >> COUNT_SHIFT) as i64));
        return Some(BufferMut::from_values(both.iter().map(sum)));
    }
    let values = values.flatten();
    let fits = bits(&values) + values.len().next_power_of_two().ilog2() <= 64;
    fits.then(|| few.tally(values.in_lane(Lane::I64).numbers(), add, add))
}

fn column<C, T: Native>(cells: &[C], field: impl Fn(&C) -> T) -> BufferMut<T> {
    BufferMut::from_values(cells.iter().map(field))
}

fn bits(values: &Flat) -> u32 {
    values.significant_bits().expect("they are exact")
}

/// The sum of 32- or 64-bit values. The halves of the latter are added apart, so that no lane can overflow.
fn total(values: &Values) -> i128 {
    assert!(i32::try_from(values.len()).is_ok(), "too many values in one batch");
    if let Values::Coded(coded) = values
        && let Flat::I32(entries) = values.entries()
    {
        return with_codes!(coded, |codes| codes.entries(entries).map(i64::from).sum::<i64>()).into();
    }
    let values = &values.flatten();
    if let Flat::I32(values) = values {
        return dispatch!(|simd| values.iter().map(|&value| i64::from(value)).sum::<i64>()).into();
    }
    let halves = values.numbers::<i64>().iter().map(|value| (value >> 32, value & 0xffff_ffff));
    let (high, low) = dispatch!(|simd| halves.fold((0, 0), |sums, halves| (sums.0 + halves.0, sums.1 + halves.1)));
    (i128::from(high) << 32) + i128::from(low)
}

impl Accumulate for ExactSum {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        self.add(groups, args[0].stored());
    }

    /// Summing each list first leaves one scattered addition a list, not one an element.
    fn update_lists(&mut self, parents: &Groups, lists: &Nesting, args: &[Vector]) {
        match exact_sums(args[0].stored(), lists) {
            None => self.update(&parents.repeat(lists), args),
            // A SUM needs only to know that it has some value.
            Some(sums) if self.output.is_some() => self.add(&parents.filter(lists.filled()), &sums.into()),
            Some(sums) => {
                self.add_counted(&parents.filter(lists.filled()), &sums, &lists.filled_lengths().cast::<i32>().into())
            }
        }
    }

    fn merge(&mut self, groups: &Groups, columns: &[Vector]) {
        let [sums, counts, wraps] = [0, 1, 2].map(|column| columns[column].stored().flatten());
        if sums.lane() != Lane::I128 {
            return self.add_counted(groups, &sums, &counts);
        }
        let (counts, wraps) = (counts.in_lane(Lane::I64), wraps.in_lane(Lane::I64));
        let rows = sums.numbers().iter().zip(counts.numbers().iter().zip(wraps.numbers()));
        let cells = BufferMut::from_values(rows.map(|(&sum, (&count, &wraps))| Wide { sum, wraps, count }));
        self.wide.scatter(groups, &cells, |cell, other| cell.merge(other));
    }

    fn state(self: Box<Self>, end: usize) -> State {
        let (sums, counts, wraps) = self.totals(end);
        let wraps = wraps.map_or_else(|| Vector::constant(&0.into(), Lane::I64, end), Vector::new);
        State::by_group(vec![Vector::new(sums), Vector::new(counts), wraps])
    }

    fn finish(self: Box<Self>, end: usize) -> Vector {
        let (scale, output) = (self.input.scale(), self.output);
        let (sums, counts, wraps) = self.totals(end);
        let validity = Bitmap::test(&counts, |count| count > 0);
        let Some(output) = output else {
            let mut means = sums.doubles(0);
            for (mean, &wraps) in means.iter_mut().zip(wraps.iter().flat_map(|wraps| wraps.iter())) {
                *mean += wraps as f64 * 2f64.powi(128);
            }
            let unit = 10i128.pow(scale.into()) as f64;
            means.iter_mut().zip(counts.iter()).for_each(|(mean, &count)| *mean /= count as f64 * unit);
            return Vector::with_validity(means, validity);
        };
        let Some(wraps) = wraps else { return Vector::with_validity(sums, validity) };
        let range = output.range().expect("an exact sum has an exact type");
        let failed = Bitmap::test_pairs(sums.numbers(), &wraps, |sum: i128, wraps| wraps != 0 || !range.contains(&sum));
        let sums = sums.narrowed();
        Vector::with_validity(sums.in_lane(sums.lane().min(output.lane())), validity)
            .with_fault(&failed, move |_| format!("overflow: a SUM does not fit in {output}"))
    }
}
