//! Fused kernels and table functions in a plan.

use std::sync::Arc;

use striate_expr::{Error, Expr, Node, Result};

use super::{Relation, Stage, Step, StepId, simplify::simplify};
use crate::TableFunction;

impl Relation {
    /// The step that computes `expr` in one loop, if some kernel does.
    pub(super) fn fused(&mut self, expr: &Expr, needed: Option<StepId>) -> Result<Option<StepId>> {
        let kernels = self.pipeline.kernels.iter().filter(|_| matches!(expr.node, Node::Call(..) | Node::Logic(..)));
        let Some((site, inputs)) = kernels.into_iter().find_map(|kernel| kernel.find(&[expr])) else { return Ok(None) };
        let args = self.operands(&Vec::from_iter(inputs.into_iter().cloned()), expr.scope, needed)?;
        Ok(Some(self.add(Step::Fused { site, args })))
    }

    /// The parts of WHERE as one, if they have one scope and some kernel computes them all.
    pub(super) fn fused_parts(&self, parts: Vec<Expr>) -> Result<Vec<Expr>> {
        if self.pipeline.kernels.is_empty() || parts.iter().any(|part| part.scope != parts[0].scope) {
            return Ok(parts);
        }
        let whole = Expr::all(parts.clone())?;
        let simple = simplify(whole.clone());
        Ok(if self.pipeline.kernels.iter().any(|kernel| kernel.find(&[&simple]).is_some()) {
            vec![whole]
        } else {
            parts
        })
    }

    /// The records that `function` makes of these.
    pub fn through_function(self, function: Arc<dyn TableFunction>, args: Vec<Expr>) -> Result<Self> {
        let name = function.name();
        let constant = |arg| simplify(arg).value().cloned();
        let args: Option<Vec<_>> = args.into_iter().map(constant).collect();
        let args = args.ok_or_else(|| Error::new(format!("an argument of {name} cannot be computed")))?;
        let schema = function.schema(self.schema(), &args).map_err(|why| Error::new(format!("{name}: {why}")))?;
        let schema = Arc::new(schema);
        Ok(self.through(schema.clone(), |relation| Stage::Function { relation, function, args, schema }))
    }
}
