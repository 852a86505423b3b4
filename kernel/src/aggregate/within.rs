//! Aggregating each list, straight from its masks.

use std::hint::select_unpredictable;

use bytemuck::Pod;
use num_traits::{WrappingAdd, WrappingSub};
use striate_expr::Lane;

use super::{accumulator::without_nulls, count::counted, holistic, sketch};
use crate::{
    Aggregator, Bitmap, Buffer, BufferMut, Flat, Groups, Native, Nesting, Reduction, Selection, Values, Vector, moves,
    simd::{BLOCK, block_at, dispatch, first_block},
    vector::{with_codes, with_numbers},
};

impl Aggregator {
    /// The aggregate of each list: one slot for each parent. A list with a faulty element has that fault.
    ///
    /// To reach a scope further out, join the nestings with [`Nesting::then`].
    ///
    /// ```
    /// use striate_kernel::{Aggregator, Nesting, Reduction, Type, Vector};
    ///
    /// let lists = Nesting::from_lengths([2, 0, 2]);
    /// let values = [Vector::from_iter([Some(7), Some(11), None, Some(3)])];
    /// let within = |reduction| Aggregator::new(reduction, Type::BIGINT, Type::BIGINT).within(&lists, &values);
    /// assert_eq!(within(Reduction::Count), Vector::new(vec![2, 0, 1]));
    /// assert_eq!(within(Reduction::Sum), Vector::from_iter([Some(18), None, Some(3)]));
    /// assert_eq!(within(Reduction::Max), Vector::from_iter([Some(11), None, Some(3)]));
    /// ```
    pub fn within(&self, lists: &Nesting, args: &[Vector]) -> Vector {
        assert!(args.iter().all(|arg| arg.len() == lists.elements()), "values of another scope");
        let results = match &self.reduction {
            Reduction::Some => Vector::new(lists.up(&args[0].truths())),
            Reduction::Every => Vector::new(!&lists.up(&counted(&Reduction::Every, &args[0]))),
            reduction @ (Reduction::Count | Reduction::CountIf) if !self.distinct => {
                Vector::new(lists.keep_elements(&counted(reduction, &args[0])).lengths().cast::<i32>())
            }
            _ => {
                let (args, kept) = without_nulls(args);
                let args: Vec<_> = args.into_iter().map(Vector::without_faults).collect();
                self.reduce(&kept.map_or_else(|| lists.clone(), |kept| lists.keep_elements(kept)), &args)
            }
        };
        let first_fault = |origins: &Vector| lists.pick(&lists.first(&origins.non_null()), origins);
        let results = results.with_moved_faults(&args[0], first_fault);
        args[1..].iter().fold(results, |results, arg| {
            results.with_moved_faults(arg, |origins| first_fault(&origins.masked(&args[0].non_null())))
        })
    }

    /// Aggregates lists with no nulls in their first argument.
    fn reduce(&self, lists: &Nesting, args: &[Vector]) -> Vector {
        if let Some(results) = self.reduce_directly(lists, args) {
            return results;
        }
        let mut accumulator = self.accumulator().into_inner();
        if lists.elements() > 0 {
            accumulator.update(&Groups::new(lists.parent_indices(), lists.parents()), args);
        }
        accumulator.finish(lists.parents())
    }

    /// The reductions that have a faster way than making each list a group.
    fn reduce_directly(&self, lists: &Nesting, args: &[Vector]) -> Option<Vector> {
        if self.distinct || lists.elements() == 0 {
            return None;
        }
        let (values, is_text) = (|| args[0].stored().flatten(), args[0].lane() == Lane::Text);
        let results: Flat = match &self.reduction {
            Reduction::Sum => match args[0].lane() {
                Lane::F32 => float_sums::<f32>(values().numbers(), lists).into(),
                Lane::F64 => float_sums::<f64>(values().numbers(), lists).into(),
                _ => exact_sums(args[0].stored(), lists)?,
            },
            Reduction::Min | Reduction::Max if !is_text => {
                extremes(&values().keys(), lists, self.reduction == Reduction::Max).keyed_values(self.input.lane())
            }
            Reduction::AtMin | Reduction::AtMax if !is_text => {
                let keys = values().keys();
                let best = extremes(&keys, lists, self.reduction == Reduction::AtMax).gather(&lists.starts().ranks());
                return Some(lists.pick(&lists.first(&equal(&keys, &best)), &args[1]));
            }
            Reduction::Nth(1) => return Some(lists.pick(lists.starts(), &args[0])),
            Reduction::Nth(n) => {
                return Some(lists.pick(&Bitmap::test(&lists.positions(), |place| u64::from(place) == *n), &args[0]));
            }
            Reduction::Last => return Some(lists.pick(&lists.ends(), &args[0])),
            Reduction::Quantile(at) | Reduction::ApproxQuantile(at) => {
                holistic::quantiles(&values(), self.input.scale(), lists, at.get()).into()
            }
            Reduction::ApproxDistinct => return Some(sketch::distinct_within(lists, args[0].stored())),
            Reduction::Join(separator) => holistic::joined(values().texts(), lists, separator).into(),
            _ => return None,
        };
        Some(Vector::with_validity(results, lists.filled().clone()))
    }
}

impl Nesting {
    /// For each parent, the value of its one `chosen` element, or NULL if it has none.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Nesting, Vector};
    ///
    /// let picked = Nesting::from_lengths([2, 1]).pick(&Bitmap::from([0, 1, 0]), &Vector::new(vec![4, 5, 6]));
    /// assert_eq!(picked, Vector::from_iter([Some(5), None]));
    /// ```
    pub fn pick(&self, chosen: &Bitmap, elements: &Vector) -> Vector {
        elements.filter(&Selection::new(chosen.clone())).expand(&self.up(chosen))
    }
}

/// Runs `step` over each block of `values`, with the block's starts, and keeps its output at the end of each list.
macro_rules! scan_lists {
    ($values:expr, $lists:expr, $ends:expr, |$simd:ident, $block:ident, $starts:ident, $out:ident| $step:expr) => {{
        let ends = $ends;
        let mut results = BufferMut::with_len(ends.count_ones());
        let (kept, masks) = (results.padded_mut(), $lists.starts().words().iter().zip(ends.words().iter()));
        dispatch!(|$simd| {
            let (mut written, mut scanned) = (0, [bytemuck::Zeroable::zeroed(); BLOCK]);
            for (values, (&$starts, &ends)) in $values.chunks(BLOCK).zip(masks) {
                let spare = &mut None;
                let ($block, $out): (&[_; BLOCK], _) = (first_block(values, spare), &mut scanned);
                $step;
                $simd.compress(&scanned, ends, block_at(kept, written));
                written += ends.count_ones() as usize;
            }
        });
        results
    }};
}

/// Folds each list that is not empty. `step` is told where a list starts, and must not branch on it.
#[inline]
fn fold_lists<T: Pod, A: Pod>(values: &[T], lists: &Nesting, step: impl Fn(A, T, bool) -> A) -> BufferMut<A> {
    let mut carried = A::zeroed();
    scan_lists!(values, lists, lists.ends(), |simd, block, starts, out| {
        let mut folded = carried;
        for slot in 0..BLOCK {
            folded = step(folded, block[slot], starts >> slot & 1 == 1);
            out[slot] = folded;
        }
        carried = folded;
    })
}

/// The sum of each list that is not empty, if the values bound those to 64 bits.
///
/// It is the difference of two running sums. Those may wrap, as long as no list's own sum can.
pub(super) fn exact_sums(values: &Values, lists: &Nesting) -> Option<Flat> {
    if values.is_empty() {
        return None;
    }
    let values = if values.entries().len() > values.len() { &values.flatten().into() } else { values };
    // A list lies in a run of words with no start, and in the word on either side.
    let gaps = lists.starts().words().split(|&word| word != 0).map(<[u64]>::len);
    let longest = (gaps.max().unwrap_or(0) + 2) * BLOCK;
    let ends = lists.ends();
    Some(match (values, values.entries().significant_bits()? + longest.next_power_of_two().ilog2()) {
        (Values::Coded(coded), ..=32) if let Flat::I32(entries) = &**coded.dictionary() => {
            // The lookups are scalar and leave the adders idle, so a scalar running sum comes free.
            differences(&with_codes!(coded, |codes| running_sums(codes.entries(entries), &ends))).into()
        }
        (_, ..=32) => {
            let (values, mut sum) = (values.flatten().in_lane(Lane::I32), 0);
            let running = scan_lists!(values.numbers::<i32>(), lists, ends, |simd, block, _starts, out| {
                sum = simd.running_sums(block, sum, out);
            });
            differences(&running).into()
        }
        (_, ..=64) => differences(&match values.flatten() {
            Flat::I32(values) => running_sums(values.iter().map(|&value| i64::from(value)), &ends),
            values => running_sums(values.in_lane(Lane::I64).numbers::<i64>().iter().copied(), &ends),
        })
        .into(),
        _ => return None,
    })
}

/// The wrapping sum of `values` up to each of `ends`.
fn running_sums<T: Native + WrappingAdd>(values: impl ExactSizeIterator<Item = T>, ends: &Bitmap) -> Buffer<T> {
    let mut sum = T::default();
    let sums = BufferMut::from_values(values.map(|value| {
        sum = sum.wrapping_add(&value);
        sum
    }));
    moves::compress(&sums, ends)
}

fn differences<T: Native + WrappingSub>(running: &[T]) -> Buffer<T> {
    let mut steps = BufferMut::with_len(running.len());
    steps[0] = running[0];
    let pairs = steps[1..].iter_mut().zip(running.iter().zip(&running[1..]));
    dispatch!(|simd| pairs.for_each(|(step, (before, after))| *step = after.wrapping_sub(before)));
    steps.freeze()
}

/// Each list starts from zero: with running sums, one list's Infinity or 1e300 would leak into the next.
fn float_sums<T: Pod + Into<f64>>(values: &[T], lists: &Nesting) -> BufferMut<f64> {
    fold_lists(values, lists, |sum: f64, value, starts| {
        f64::from_bits(sum.to_bits() & u64::from(starts).wrapping_sub(1)) + value.into()
    })
}

/// The least or greatest of `keys` in each list that is not empty.
fn extremes(keys: &Flat, lists: &Nesting, greatest: bool) -> Flat {
    fn fold<T: Native + Ord>(keys: &[T], lists: &Nesting, greatest: bool) -> Flat {
        if greatest {
            fold_lists(keys, lists, |best, key, starts| select_unpredictable(starts | (key > best), key, best)).into()
        } else {
            fold_lists(keys, lists, |best, key, starts| select_unpredictable(starts | (key < best), key, best)).into()
        }
    }
    match keys {
        Flat::I32(keys) => fold(keys, lists, greatest),
        Flat::I64(keys) => fold(keys, lists, greatest),
        _ => fold::<i128>(keys.numbers(), lists, greatest),
    }
}

/// Which keys are equal, of two runs in one lane.
fn equal(left: &Flat, right: &Flat) -> Bitmap {
    fn equal<T: Native>(left: &[T], right: &Flat) -> Bitmap {
        Bitmap::test_pairs(left, right.numbers::<T>(), |left, right| left == right)
    }
    with_numbers!(left, |left| equal(left, right), _ => unreachable!("keys are numbers"))
}
