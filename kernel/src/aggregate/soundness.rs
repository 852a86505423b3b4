//! Whether a state from elsewhere is one that an accumulator could have given. Merging relies on that.

use std::ops::RangeInclusive;

use striate_expr::{Lane, Type};

use super::sketch::{Histogram, HyperLogLog, Sketch};
use crate::{Aggregator, Flat, Reduction, Vector};

/// No table has more values than this, and thousands of such counts still add up in 64 bits.
pub(super) const MOST_COUNTED: u64 = 1 << 50;

impl Aggregator {
    /// Whether `columns`, which have one length, can be [merged](crate::Accumulator::merge) as its state.
    ///
    /// An embedder's aggregate must check its own.
    pub fn is_state(&self, columns: &[Vector]) -> bool {
        use Reduction::*;
        let doubles = || columns.iter().all(|column| column.lane() == Lane::F64 && is_full(column));
        match (&self.reduction, columns) {
            (_, [values]) if self.distinct => values.is_of(self.input),
            _ if self.distinct => false,
            (User(_), _) => true,
            (Count | CountIf | Some | Every, [counts]) => is_tally(counts, false),
            (Sum | Avg, [sums, counts, wraps]) if self.input.range().is_some() => {
                sums.lane().is_integer() && is_full(sums) && is_tally(counts, false) && is_tally(wraps, true)
            }
            (Sum | Avg, [_, _]) if self.input.range().is_none() => doubles(),
            (Variance { .. }, [_, _, _]) => doubles(),
            (Min | Max | Nth(_) | Last | Quantile(_) | Join(_), [values]) => values.is_of(self.input),
            (AtMin | AtMax, [keys, values]) => keys.is_of(self.input) && values.is_of(self.output),
            (ApproxDistinct, [items, sketches]) => are_sketched::<HyperLogLog>(items, sketches),
            (ApproxQuantile(_), [items, sketches]) => are_sketched::<Histogram>(items, sketches),
            (ApproxTop(_), [counts, values, lost]) => {
                is_tally(counts, false) && values.is_of(self.output) && is_tally(lost, false)
            }
            _ => false,
        }
    }
}

impl Vector {
    /// Whether each of its values is one of the type `ty`, in a lane of that type. NULLs alone may be in any lane.
    pub fn is_of(&self, ty: Type) -> bool {
        let values = self.packed().flatten();
        let in_range = |(range, bounds): (RangeInclusive<i128>, RangeInclusive<i128>)| {
            range.contains(bounds.start()) && range.contains(bounds.end())
        };
        match (ty, &values) {
            _ if values.is_empty() => true,
            (Type::Null, _) => false,
            _ if !self.lane().widens_to(ty.lane()) => false,
            (Type::FixedBinary(width), Flat::Text(texts)) => texts.iter().all(|text| text.len() == width as usize),
            _ => {
                (self.lane() == Lane::Bool) == (ty.lane() == Lane::Bool)
                    && ty.range().zip(values.bounds()).is_none_or(in_range)
            }
        }
    }
}

fn is_full(column: &Vector) -> bool {
    column.packed_len() == column.len()
}

/// Whether they are counts, or if `signed` differences of counts.
fn is_tally(column: &Vector, signed: bool) -> bool {
    if !column.is_of(Type::BIGINT) || !is_full(column) {
        return false;
    }
    let counts = column.packed().flatten().in_lane(Lane::I64);
    let total = counts.numbers::<i64>().iter().fold(0u64, |total, count| total.saturating_add(count.unsigned_abs()));
    total <= MOST_COUNTED && (signed || counts.bounds().is_none_or(|bounds| *bounds.start() >= 0))
}

fn are_sketched<S: Sketch>(items: &Vector, sketches: &Vector) -> bool {
    items.is_of(Type::BIGINT)
        && sketches.is_of(Type::Binary)
        && (sketches.packed_len() == 0 || sketches.packed().flatten().texts().iter().all(S::is_sound))
}
