//! Aggregates over a stream of batches.

use striate_expr::{Expr, Node, Value};

use super::Program;
use crate::{Accumulator, Aggregator, Batch, Error, Groups, Result, fused::Kernel};

/// Aggregates with no WITHIN, each over all the batches that it is given.
///
/// ```
/// use std::sync::Arc;
/// use striate_expr::{Aggregate, AggregateFunction, Expr, FieldTree, Schema, Type};
/// use striate_kernel::{Batch, Totals, Vector};
///
/// let schema = Arc::new(Schema::new(vec![FieldTree::leaf("x", Type::BIGINT)]));
/// let sum = Aggregate::new(AggregateFunction::Sum, vec![Expr::path(&schema, "x")?]).check(&schema)?;
/// let mut totals = Totals::new(&[sum], &[])?;
///
/// totals.update(&Batch::new(schema, 2, vec![Vector::new(vec![4, 5]).into()]))?;
/// assert_eq!(totals.finish()?, [9.into()]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Totals {
    program: Program,
    /// Each with the number of the program's outputs that it reads.
    accumulators: Vec<(Accumulator, usize)>,
}

impl Totals {
    /// Starts `aggregates`, using any of `kernels` wherever its expressions appear.
    pub fn new(aggregates: &[Expr], kernels: &[&'static Kernel]) -> Result<Self> {
        let start = |expr: &Expr| match &expr.node {
            Node::Aggregate(aggregate) if aggregate.within.is_none() => {
                Aggregator::of(aggregate, expr.ty).map(|(aggregator, args)| (aggregator.accumulator(), args.len()))
            }
            _ => Err(Error::Value("a total is an aggregate with no WITHIN".into())),
        };
        let accumulators = aggregates.iter().map(start).collect::<Result<_>>()?;
        Ok(Self { program: Program::new(aggregates, kernels)?, accumulators })
    }

    /// Adds the records of `batch`.
    pub fn update(&mut self, batch: &Batch) -> Result<()> {
        let outputs = self.program.run(batch);
        let mut rest = outputs.as_slice();
        self.accumulators.iter_mut().try_for_each(|(accumulator, count)| {
            let args = rest.split_off(..*count).expect("the program gives each aggregate's arguments");
            accumulator.update(&Groups::One(args[0].len()), args)
        })
    }

    /// What computes the values that the aggregates read.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The value of each aggregate.
    pub fn finish(self) -> Result<Vec<Value>> {
        let totals = self.accumulators.into_iter().map(|(accumulator, _)| accumulator.finish(1));
        totals.map(|total| total.check().map(|()| total.value(0))).collect()
    }
}
