//! What a grouping's states are made of, and how they may be divided and put together.

use striate_expr::Type;
use striate_kernel::{Aggregator, Reduction};

#[derive(Clone, Debug)]
pub struct Shape {
    /// None if the whole table is one group.
    pub key_types: Vec<Type>,
    pub aggregators: Vec<Aggregator>,
    /// For a SUM, the place of an AVG of the same values. It is then given none, and finishes from that one's state.
    pub lenders: Vec<Option<usize>>,
}

impl Shape {
    /// Whether it makes no difference where states are cut.
    pub fn is_exact(&self) -> bool {
        self.aggregators.iter().all(Aggregator::is_exact)
    }

    /// Whether states must be merged in the order of their tablets. An embedder's aggregate is promised that.
    pub fn is_ordered(&self) -> bool {
        use Reduction::*;
        self.aggregators.iter().any(|each| matches!(each.reduction, AtMin | AtMax | Join(_) | Nth(_) | Last | User(_)))
    }

    /// Whether some measure [splits by value](splits_by_value).
    pub fn has_distinct(&self) -> bool {
        self.aggregators.iter().any(splits_by_value)
    }

    /// The shape that states have once their distinct values have been aggregated.
    pub fn reduced(&self) -> Self {
        let reduced =
            |each: &Aggregator| Aggregator { distinct: each.distinct && !splits_by_value(each), ..each.clone() };
        Self { aggregators: self.aggregators.iter().map(reduced).collect(), ..self.clone() }
    }
}

/// Whether it is an aggregate of distinct values, in any order. Even one group's can then be shared among partitions.
pub fn splits_by_value(aggregator: &Aggregator) -> bool {
    aggregator.distinct && !matches!(aggregator.reduction, Reduction::Join(_))
}

/// Whether it keeps every value of a group, and needs them all at once.
pub fn keeps_all(aggregator: &Aggregator) -> bool {
    use Reduction::*;
    matches!(aggregator.reduction, Quantile(_) | Join(_) | Nth(_) | Last)
}

/// Whether its state can grow while the groups do not.
pub fn grows(aggregator: &Aggregator) -> bool {
    use Reduction::*;
    aggregator.distinct
        || keeps_all(aggregator)
        || matches!(aggregator.reduction, ApproxDistinct | ApproxQuantile(_) | User(_))
}
