//! Aggregates over a table, per group, or within each list.

mod accumulator;
mod cells;
mod collected;
mod count;
mod distinct;
mod exact_sum;
mod extreme;
mod float_sum;
mod holistic;
mod lists;
mod pick;
mod sketch;
mod soundness;
mod typed;
mod variance;
mod within;

use std::sync::Arc;

use striate_expr::{Lane, Type, function::UserFunction};

pub use accumulator::{Accumulate, Accumulator, State};
pub(crate) use sketch::{hashes, mix};

/// What is computed from the non-null values of the first argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// How many there are.
    Count,
    /// How many are TRUE.
    CountIf,
    /// Whether one is TRUE.
    Some,
    /// Whether none is FALSE.
    Every,
    /// Their sum: exact, or a DOUBLE.
    Sum,
    /// Their mean, as a DOUBLE.
    Avg,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// The second argument, where the first is least.
    AtMin,
    /// The second argument, where the first is greatest.
    AtMax,
    /// The one at this place, from 1.
    Nth(u64),
    /// The last.
    Last,
    /// Their variance, as a DOUBLE.
    Variance {
        /// Whether they are a sample of the population, not all of it.
        sample: bool,
        /// Whether to take the square root, which is the standard deviation.
        root: bool,
    },
    /// The interpolated quantile, as a DOUBLE.
    Quantile(Fraction),
    /// The texts joined, with this between them.
    Join(Arc<[u8]>),
    /// How many differ, with a standard error of 0.81%. It is exact within lists and for groups of up to 2,048 values.
    ApproxDistinct,
    /// [`Self::Quantile`], off by under 1% of the result and under 1% of the range of the values.
    /// It is exact within lists, at 0 and 1, and for groups of up to 4,096 values.
    ApproxQuantile(Fraction),
    /// The commonest value of the second argument, NULL included, or of equals the least.
    ///
    /// To get this many of the commonest, read the [`State`]: its first two columns are a count and a value. No count
    /// is too high, and none is too low by more than 1/4,096 of its group's slots, where a missing value counts 0.
    ApproxTop(u64),
    /// What an embedder defines.
    User(&'static UserFunction),
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fraction(u64);

impl Fraction {
    /// `value`, if it is in range.
    pub fn new(value: f64) -> Option<Self> {
        (0.0..=1.0).contains(&value).then(|| Self(value.to_bits()))
    }

    /// The number.
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A reduction with its types. It runs [within lists](Self::within), or [accumulates](Self::accumulator) by group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregator {
    /// What is computed.
    pub reduction: Reduction,
    /// The type of the first argument.
    pub input: Type,
    /// The type of the result. An exact sum that does not fit in it is a fault.
    pub output: Type,
    /// Whether each value counts once.
    pub distinct: bool,
}

impl Aggregator {
    /// An aggregate of all the values.
    pub fn new(reduction: Reduction, input: Type, output: Type) -> Self {
        Self { reduction, input, output, distinct: false }
    }

    /// Whether accumulating two runs of slots in turn gives, bit for bit, what merging their states gives.
    pub fn is_exact(&self) -> bool {
        match self.reduction {
            _ if self.distinct => true,
            Reduction::Sum | Reduction::Avg => self.input.range().is_some(),
            Reduction::Variance { .. } | Reduction::ApproxTop(_) | Reduction::User(_) => false,
            _ => true,
        }
    }

    /// A state with no values in it.
    ///
    /// ```
    /// use striate_kernel::{Aggregator, Groups, Reduction, Type, Vector};
    ///
    /// let mut sums = Aggregator::new(Reduction::Sum, Type::BIGINT, Type::BIGINT).accumulator();
    /// sums.update(&Groups::new(vec![0, 2, 0].into(), 3), &[Vector::new(vec![5, 6, 7])])?;
    /// assert_eq!(sums.finish(3), Vector::from_iter([Some(12), None, Some(6)]));
    /// # Ok::<(), striate_kernel::Error>(())
    /// ```
    pub fn accumulator(&self) -> Accumulator {
        use Reduction::*;
        let is_text = self.input.lane() == Lane::Text;
        match self.reduction {
            _ if self.distinct => Accumulator::new(distinct::Distinct::new(self)),
            Count | CountIf | Some | Every => Accumulator::new(count::Count::new(&self.reduction)),
            Sum | Avg if self.input.range().is_some() => Accumulator::new(exact_sum::ExactSum::new(self)),
            Sum | Avg => Accumulator::new(float_sum::FloatSum::new(self.reduction == Avg)),
            Min | Max if !is_text => Accumulator::new(extreme::Extreme::new(self.input, self.reduction == Max)),
            Min | AtMin => Accumulator::new(pick::Pick::new(self.output, false)),
            Max | AtMax => Accumulator::new(pick::Pick::new(self.output, true)),
            Variance { sample, root } => Accumulator::new(variance::Variance::new(self.input, sample, root)),
            User(function) => crate::user::accumulator(function),
            Nth(_) | Last | Quantile(_) | Join(_) => Accumulator::new(collected::Collected::new(self)),
            ApproxDistinct => Accumulator::new(sketch::Sketched::new(sketch::DistinctCount)),
            ApproxQuantile(at) => Accumulator::new(sketch::Sketched::new(sketch::Quantiles::new(self.input, at))),
            ApproxTop(k) => Accumulator::new(sketch::Frequent::new(self.output, k)),
        }
    }
}
