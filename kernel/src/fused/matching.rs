//! Finding a kernel's expressions in a query.

use std::{
    convert::Infallible,
    hash::{Hash, Hasher},
    ptr,
};

use striate_expr::{Expr, FieldId, Node, Scope, Type};

use super::{Input, Kernel};

/// A kernel as one query uses it, from which each thread makes its own [`Fused`](crate::Fused).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The kernel.
    pub kernel: &'static Kernel,
    /// The query's own expressions, in which each field is one of the inputs.
    pub(crate) outputs: Vec<Expr>,
    pub(crate) inputs: Vec<Type>,
}

impl Kernel {
    /// Its use for `exprs`, if they are its outputs, and the expression for each of its inputs.
    pub fn find<'a>(&'static self, exprs: &[&'a Expr]) -> Option<(Site, Vec<&'a Expr>)> {
        let (patterns, forms) = ((self.outputs)(), self.variants[0].inputs);
        let mut inputs = vec![None; forms.len()];
        if patterns.len() != exprs.len() || !patterns.iter().zip(exprs).all(|(a, b)| matches(a, b, &mut inputs)) {
            return None;
        }
        let has_form = |(form, input): (&Input, Option<&'a Expr>)| {
            input.filter(|input| input.is_constant() == matches!(form, Input::Constant(_)))
        };
        let inputs: Vec<_> = forms.iter().zip(inputs).map(has_form).collect::<Option<_>>()?;
        let mut as_field = |expr: &Expr| {
            let field = |number| Expr { node: Node::Field(FieldId(number)), ty: expr.ty, scope: Scope::Record };
            Ok::<_, Infallible>(inputs.iter().position(|&input| input == expr).map(field))
        };
        let Ok(outputs) = exprs.iter().map(|&expr| expr.clone().rewrite(&mut as_field)).collect();
        Some((Site { kernel: self, outputs, inputs: inputs.iter().map(|input| input.ty).collect() }, inputs))
    }
}

/// A kernel is a static, so its address is its identity.
impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self, state);
    }
}

fn matches<'a>(pattern: &Expr, expr: &'a Expr, inputs: &mut [Option<&'a Expr>]) -> bool {
    // A loop sees only lanes, so the digits of a number matter only where it tests a value against them.
    let (a, b) = (pattern.ty, expr.ty);
    let is_alike = a == b || a.is_exact_number() && b.is_exact_number() && a.scale() == b.scale();
    let is_same_node = match (&pattern.node, &expr.node) {
        (Node::Parameter(input), _) => return is_alike && *inputs[*input].get_or_insert(expr) == expr,
        (Node::Literal(wanted), Node::Literal(found)) => wanted == found,
        (Node::Call(wanted, _), Node::Call(found, _)) => {
            wanted == found
                && (a == b || !wanted.is_cast() && matches!((a, b), (Type::Decimal { .. }, Type::Decimal { .. })))
        }
        (Node::Logic(wanted, _), Node::Logic(found, _)) => wanted == found,
        (Node::Aggregate(wanted), Node::Aggregate(found)) => {
            (wanted.function, wanted.distinct, wanted.args.len(), wanted.within)
                == (found.function, found.distinct, found.args.len(), found.within)
        }
        _ => false,
    };
    is_alike
        && is_same_node
        && pattern.children().count() == expr.children().count()
        && pattern.children().zip(expr.children()).all(|(pattern, expr)| matches(pattern, expr, inputs))
}
