//! The reader's filter: which records of a batch meet its conditions.

use striate_expr::{Aggregate, AggregateFunction, Expr, Node, Schema, Scope};
use striate_kernel::{Batch, Bitmap, Program};

use crate::{Error, ParquetFile, Result, Want};

/// A condition, which a record meets if it is true for some occurrence in it.
pub(super) struct Condition {
    /// Gives one truth for each record.
    program: Program,
    /// What it reads.
    pub wants: Vec<Want>,
    /// The stored bytes of what it reads.
    cost: f64,
    tested: usize,
    rejected: usize,
}

impl Condition {
    pub fn new(condition: &Expr, file: &ParquetFile) -> Result<Self> {
        let (schema, mut condition) = (file.schema(), condition.clone().condition("a filter")?);
        condition.check_scopes(schema)?;
        if condition.group_aggregate().is_some() {
            return Err(Error::Invalid("an aggregate in a filter needs WITHIN".into()));
        }
        if condition.scope != Scope::Record {
            let some = Aggregate::new(AggregateFunction::Some, vec![condition]);
            condition = Aggregate { within: Some(Scope::Record), ..some }.check(schema)?;
        }
        let mut wants = Vec::new();
        for want in condition.descendants().flat_map(|part| wants_of(part, schema)) {
            if !wants.contains(&want) {
                wants.push(want);
            }
        }

        let size = |leaf| (0..file.tablets()).map(|index| file.chunk(index, leaf).uncompressed_size() as f64).sum();
        let cost = wants.iter().map(|want| if let &Want::Values(leaf) = want { size(leaf) } else { 1.0 }).sum();
        Ok(Self { program: Program::new(&[condition], &[])?, wants, cost, tested: 0, rejected: 0 })
    }

    /// Which of the `kept` records meet it. `batch` has all that it wants.
    pub fn test(&mut self, batch: &Batch, kept: &Bitmap) -> Result<Bitmap> {
        let truth = self.program.run_on(batch, kept).remove(0);
        truth.check()?;
        let passed = truth.truths().expand(kept);
        self.tested += kept.count_ones();
        self.rejected += kept.count_ones() - passed.count_ones();
        Ok(passed)
    }

    /// What it has cost to reject a record so far. The condition for which this is least should go first.
    pub fn price(&self) -> f64 {
        self.cost * (self.tested + 1) as f64 / (self.rejected + 1) as f64
    }
}

/// What one part of a condition reads, and the lists around that.
fn wants_of(part: &Expr, schema: &Schema) -> impl Iterator<Item = Want> {
    let own = match part.node {
        Node::Field(leaf) => vec![Want::Values(leaf)],
        Node::Present(field) => vec![Want::Present(field)],
        Node::Cardinality(list) => vec![Want::Present(list), Want::Nesting(list)],
        _ => Vec::new(),
    };
    own.into_iter().chain(schema.lists(part.scope).map(Want::Nesting))
}
