//! Long arithmetic in WHERE, on just the slots that the parts before it have left.

use striate_expr::{Expr, Node, Result};

use super::{Relation, Step, StepId, lower::is_costly};

/// A cheap call runs on every slot, since selecting its operands costs as much. It pays from this many calls for each.
const CALLS_PER_INPUT: usize = 2;

/// Whether it is worked out slot by slot, in `root`'s own scope.
fn is_operation(expr: &Expr, root: &Expr) -> bool {
    matches!(expr.node, Node::Call(..) | Node::Logic(..)) && expr.scope == root.scope
}

fn is_input(expr: &Expr, root: &Expr) -> bool {
    !is_operation(expr, root) && !matches!(expr.node, Node::Literal(_) | Node::Parameter(_))
}

/// Its operations and its inputs.
fn size(expr: &Expr, root: &Expr) -> (usize, usize) {
    if !is_operation(expr, root) {
        return (0, usize::from(is_input(expr, root)));
    }
    let own = (usize::from(matches!(expr.node, Node::Call(..))), 0);
    expr.children().map(|child| size(child, root)).fold(own, |sum, more| (sum.0 + more.0, sum.1 + more.1))
}

impl Relation {
    /// `expr` where the condition `needed` may hold and NULL elsewhere, if that is cheaper than all of it.
    pub(super) fn lower_among(&mut self, expr: &Expr, needed: StepId) -> Result<Option<StepId>> {
        // Costly calls select for themselves, and a fused kernel has no vectors between its calls to spare.
        let is_plain = |expr: &Expr| !matches!(expr.node, Node::Call(function, _) if is_costly(function));
        let (operations, inputs) = size(expr, expr);
        if operations < CALLS_PER_INPUT * inputs.max(2)
            || !expr.descendants().all(is_plain)
            || !self.pipeline.kernels.is_empty()
        {
            return Ok(None);
        }
        let kept = self.add(Step::MaySelect(needed));
        let value = self.selected(expr, expr, kept)?;
        Ok(Some(self.add(Step::Spread { value, kept })))
    }

    fn selected(&mut self, expr: &Expr, root: &Expr, kept: StepId) -> Result<StepId> {
        if is_input(expr, root) {
            let all = self.lower(expr, root.scope)?;
            return Ok(self.pipeline.steps.filter(all, kept));
        }
        let args = expr.children().map(|arg| self.selected(arg, root, kept)).collect::<Result<Vec<_>>>()?;
        Ok(self.add(match &expr.node {
            Node::Literal(value) => Step::Constant { value: value.clone(), ty: expr.ty, like: kept },
            &Node::Parameter(number) => Step::Parameter { number, ty: expr.ty, like: kept },
            &Node::Logic(logic, _) => Step::Logic(logic, args),
            Node::Call(function, operands) => {
                let args = args.into_iter().zip(operands.iter().map(|operand| operand.ty)).collect();
                Step::Call { function: *function, args, ty: expr.ty, needed: None }
            }
            _ => unreachable!("anything else is an input"),
        }))
    }
}
