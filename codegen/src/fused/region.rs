//! Which operations share a loop.
//!
//! Arithmetic, comparisons, casts between numbers and logic do. Anything else (a field, a text function, an aggregate
//! WITHIN) is an input of the loop around it, and may have loops of its own beneath it.

use std::convert::Infallible;

use striate_expr::{Expr, Function, Lane, Logic, Node, Schema, Scope, Type, Value};

use super::lanes::{Width, widest_lane};

/// Expressions that one loop computes, in which each [`Node::Parameter`] is one of the inputs.
#[derive(PartialEq)]
pub struct Region {
    pub outputs: Vec<Expr>,
    pub inputs: Vec<Input>,
}

#[derive(PartialEq)]
pub struct Input {
    pub expr: Expr,
    pub form: Form,
}

/// What a loop can assume of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Constant,
    Required,
    Nullable,
}

impl Region {
    /// The regions of `roots`, outermost first. The roots share one if they can all be fused.
    pub fn all_in(roots: &[&Expr], schema: &Schema) -> Vec<Self> {
        let slots = |root: &Expr| root.children().map(|child| child.scope).max();
        let is_shared = roots.iter().all(|root| is_fusable(root, schema) && slots(root) == slots(roots[0]));
        let region = is_shared.then(|| Self::new(roots, schema));
        match (region, roots) {
            // One operation alone is no faster than the kernel's own loop for it.
            (Some(region), _) if region.outputs.iter().flat_map(Expr::descendants).filter(is_operation).count() > 1 => {
                let beneath: Vec<_> =
                    region.inputs.iter().flat_map(|input| Self::all_in(&[&input.expr], schema)).collect();
                [region].into_iter().chain(beneath).collect()
            }
            (_, [root]) => root.children().flat_map(|child| Self::all_in(&[child], schema)).collect(),
            _ => roots.iter().flat_map(|root| Self::all_in(&[root], schema)).collect(),
        }
    }

    fn new(roots: &[&Expr], schema: &Schema) -> Self {
        let mut inputs: Vec<Input> = Vec::new();
        let mut cut = |expr: &Expr| -> Result<_, Infallible> {
            if expr.value().is_some() || is_fusable(expr, schema) {
                return Ok(None);
            }
            let number = inputs.iter().position(|input| input.expr == *expr).unwrap_or_else(|| {
                inputs.push(Input { expr: expr.clone(), form: form(expr, schema) });
                inputs.len() - 1
            });
            Ok(Some(Expr::parameter(number, expr.ty)))
        };
        let Ok(outputs) = roots.iter().map(|&root| root.clone().rewrite(&mut cut)).collect();
        Self { outputs, inputs }
    }

    /// A part of an output, with its inputs put back.
    pub fn filled(&self, expr: &Expr) -> Expr {
        let input = |expr: &Expr| {
            if let Node::Parameter(number) = expr.node { Some(self.inputs[number].expr.clone()) } else { None }
        };
        let Ok(filled) = expr.clone().rewrite(&mut |expr| Ok::<_, Infallible>(input(expr)));
        filled
    }
}

/// Whether `expr` takes a pass over numbers. Logic on bitmaps is too fast to gain from fusing.
fn is_operation(expr: &&Expr) -> bool {
    matches!(expr.node, Node::Call(..) | Node::Logic(Logic::If, _) | Node::Aggregate(_))
}

/// Whether a loop can compute `expr` from its operands.
fn is_fusable(expr: &Expr, schema: &Schema) -> bool {
    let lanes: Vec<_> = expr.children().map(widest_lane).collect();
    if expr.is_constant() || expr.ty == Type::Null || lanes.iter().any(|lane| matches!(lane, Lane::Text | Lane::I128)) {
        return false;
    }
    match &expr.node {
        Node::Logic(..) => true,
        Node::Aggregate(aggregate) => aggregate.within.is_none() && aggregate.args.len() == 1,
        Node::Call(..) if lanes.contains(&Lane::Bool) => false,
        Node::Call(Function::Retype, _) => true,
        Node::Call(function, args) => {
            let has_its_nulls = function.is_strict() || !args.iter().any(|arg| is_nullable(arg, schema));
            has_its_nulls && Width::Wide.body(*function, args, &lanes, expr.ty).is_some()
        }
        _ => false,
    }
}

fn form(input: &Expr, schema: &Schema) -> Form {
    match (input.is_constant(), is_nullable(input, schema)) {
        (true, _) => Form::Constant,
        (_, true) => Form::Nullable,
        _ => Form::Required,
    }
}

fn is_nullable(expr: &Expr, schema: &Schema) -> bool {
    use striate_expr::AggregateFunction::{Count, CountIf, Every, Some};
    match &expr.node {
        Node::Literal(value) => *value == Value::Null,
        Node::Parameter(_) | Node::Present(_) | Node::Position(_) | Node::Logic(Logic::IsNull | Logic::IsTrue, _) => {
            false
        }
        Node::Field(field) | Node::Cardinality(field) => schema
            .ancestry(*field)
            .take_while(|&outer| Scope::List(outer) != expr.scope)
            .any(|outer| schema[outer].nullable),
        Node::Call(Function::Try, _) | Node::Lookup(_) | Node::In(..) => true,
        Node::Logic(Logic::If, args) => args[1..].iter().any(|arg| is_nullable(arg, schema)),
        Node::Call(_, args) | Node::Logic(_, args) => args.iter().any(|arg| is_nullable(arg, schema)),
        Node::Aggregate(aggregate) => !matches!(aggregate.function, Count | CountIf | Some | Every),
    }
}
