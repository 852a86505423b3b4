//! Random aggregates.

use super::Dice;
use crate::model::{Aggregate, Expr, Reduction, Type};

impl Dice {
    /// An aggregate that reads the scope of `seed`, or a deeper one among `atoms`.
    pub(super) fn aggregate(&mut self, seed: Expr, atoms: &[Expr]) -> Aggregate {
        use Reduction::*;
        let x = self.grown(seed, atoms);
        let mut call = match (self.range(0..=19), &x.ty) {
            (0..=2, _) => Aggregate::new(self.pick(&[CountIf, Some, Every, Count]), [self.test(x, atoms)]),
            (3, _) => Aggregate::new(self.pick(&[MinBy, MaxBy]), [x, self.expr(atoms)]),
            (4..=10, ty) if ty.is_number() => Aggregate::new(self.pick(&[Sum, Sum, Sum, Avg]), [x]),
            (11, ty) if ty.is_number() => Aggregate::new(self.pick(&[VarPop, VarSamp, StddevPop, StddevSamp]), [x]),
            (12, ty) if ty.is_number() => Aggregate::new(self.pick(&[Median, Quantile(0.25), Quantile(1.0)]), [x]),
            (13, ty) if ty.is_number() && self.percent(50) => Aggregate::new(ApproxQuantile(0.75), [x]),
            (13, _) => Aggregate::new(ApproxCountDistinct, [x]),
            (4..=6, Type::Text) => Aggregate::new(StringAgg(self.pick(&["", ", "])), [x]),
            _ => Aggregate::new(self.pick(&[Count, Min, Max]), [x]),
        };
        call.distinct = matches!(call.reduction, Count | Sum | Avg) && self.percent(15);
        self.filtered(call, atoms)
    }

    /// An aggregate that repeats cannot change, and so may read a scope above its group's.
    pub(super) fn idempotent_aggregate(&mut self, atoms: &[Expr]) -> Aggregate {
        let reduction = self.pick(&[Reduction::Min, Reduction::Max, Reduction::Count]);
        Aggregate { distinct: reduction == Reduction::Count, ..Aggregate::new(reduction, [self.expr(atoms)]) }
    }

    /// FIRST, LAST or NTH.
    pub(super) fn positional_aggregate(&mut self, seed: Expr, atoms: &[Expr]) -> Aggregate {
        let reduction = self.pick(&[Reduction::First, Reduction::Last, Reduction::Nth(1), Reduction::Nth(2)]);
        let call = Aggregate::new(reduction, [self.grown(seed, atoms)]);
        self.filtered(call, atoms)
    }

    /// `call`, sometimes with a FILTER.
    fn filtered(&mut self, call: Aggregate, atoms: &[Expr]) -> Aggregate {
        let visible: Vec<_> = atoms.iter().filter(|atom| atom.scope.encloses(&call.reads())).cloned().collect();
        let filter = (!visible.is_empty() && self.percent(12)).then(|| self.condition(&visible));
        Aggregate { filter, ..call }
    }
}
