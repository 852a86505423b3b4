//! Aggregates that CASE, AND or OR may never look at, and whose bad values must wait until one does.
//!
//! An accumulator fails at once on a bad value. So it is given NULL there, and a second measure keeps a cause for each
//! group, which becomes a fault of the result again.

use striate_expr::{Expr, Logic, Node, Type};
use striate_kernel::{Aggregator, Reduction};

use super::{Column, Input, Measure, Relation, Step};

/// Whether `result` reads `aggregate` whatever its other values are.
pub fn always_reads(result: &Expr, aggregate: &Expr) -> bool {
    match &result.node {
        _ if result == aggregate => true,
        Node::Logic(Logic::And | Logic::Or, _) => false,
        Node::Logic(Logic::If, args) => always_reads(&args[0], aggregate),
        _ => result.children().any(|child| always_reads(child, aggregate)),
    }
}

impl Relation {
    /// Whether an argument of `aggregate` can have a bad value.
    pub(super) fn can_fail(&self, aggregate: &Expr) -> bool {
        aggregate.children().flat_map(Expr::descendants).any(|expr| match expr.node {
            Node::Call(function, _) => function.row().bodies.iter().any(|body| body.can_fail),
            Node::Field(leaf) => self.fields[leaf].origin.is_none() || !matches!(self.pipeline.input, Input::Table(_)),
            Node::Literal(_) | Node::Parameter(_) | Node::Present(_) | Node::Logic(..) => false,
            _ => true,
        })
    }

    /// Makes `measure` skip bad values, and gives the measure that keeps their causes.
    pub(super) fn shield(&mut self, measure: &mut Measure) -> Measure {
        let causes = self.add(Step::Causes(measure.args.clone()));
        measure.args.iter_mut().for_each(|arg| *arg = self.add(Step::Spared(*arg)));
        let aggregator = Aggregator::new(Reduction::Min, Type::Text, Type::Text);
        Measure { aggregator, args: vec![causes], lists: measure.lists }
    }

    /// Gives the grouped table's field at `place` a fault wherever the field at `causes` has a value.
    pub(super) fn unshield(&mut self, place: usize, causes: usize) {
        let [value, causes] = [place, causes].map(|place| self.fields.columns[place].values.expect("a leaf"));
        let failed = self.add(Step::Failed { value, causes });
        self.fields.columns[place] = Column::computed(&mut self.pipeline.steps, failed);
    }
}
