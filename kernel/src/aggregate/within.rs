//! Aggregating each list, straight from its masks.

use striate_expr::Lane;

use super::{
    accumulator::without_nulls,
    count::counted,
    holistic,
    lists::{exact_sums, extremes, first_appearances, float_sums},
    sketch,
};
use crate::{Aggregator, Bitmap, Flat, Groups, Native, Nesting, Reduction, Selection, Vector, vector::with_numbers};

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
        if lists.elements() == 0 {
            return None;
        }
        if self.distinct {
            let firsts = first_appearances(&args[0], self.input, lists);
            let (all, values) =
                (Self { distinct: false, ..self.clone() }, args[0].filter(&Selection::new(firsts.clone())));
            return Some(all.reduce(&lists.keep_elements(&firsts), &[values]));
        }
        let (values, is_text) = (|| args[0].stored().flatten(), args[0].lane() == Lane::Text);
        let sums = || match args[0].lane() {
            Lane::F32 | Lane::F64 => Some(float_sums(&values(), lists).into()),
            _ => exact_sums(args[0].stored(), lists),
        };
        let results: Flat = match &self.reduction {
            Reduction::Count => return Some(Vector::from_indices(lists.lengths())),
            Reduction::Sum => sums()?,
            Reduction::Avg => {
                let (mut means, unit) = (sums()?.doubles(0), 10i128.pow(self.input.scale().into()) as f64);
                let lengths = lists.filled_lengths().cast::<i32>();
                means.iter_mut().zip(lengths.iter()).for_each(|(mean, &length)| *mean /= f64::from(length) * unit);
                means.into()
            }
            Reduction::Min | Reduction::Max if !is_text => {
                extremes(&values().keys(), lists, self.reduction == Reduction::Max).keyed_values(self.input.lane())
            }
            Reduction::AtMin | Reduction::AtMax if !is_text => {
                let keys = values().keys();
                let best = extremes(&keys, lists, self.reduction == Reduction::AtMax).gather(lists.ranks());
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

/// Which keys are equal, of two runs in one lane.
fn equal(left: &Flat, right: &Flat) -> Bitmap {
    fn equal<T: Native>(left: &[T], right: &Flat) -> Bitmap {
        Bitmap::test_pairs(left, right.numbers::<T>(), |left, right| left == right)
    }
    with_numbers!(left, |left| equal(left, right), _ => unreachable!("keys are numbers"))
}
