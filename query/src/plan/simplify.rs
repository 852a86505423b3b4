//! Folding constants, by running the loops that a batch would.

use std::convert::Infallible;

use striate_expr::{Expr, Logic, Node, Value};
use striate_kernel::{Call, Selection, Vector, logic};

/// An expression with the same values. Its scope may be shallower.
pub fn simplify(expr: Expr) -> Expr {
    // An aggregate's arguments are left alone, since their scope says what it reads.
    if !matches!(expr.node, Node::Call(..) | Node::Logic(..)) {
        return expr;
    }
    let Ok(expr) = expr.map_children(|child| Ok::<_, Infallible>(simplify(child)));
    let has = |value: Value| expr.children().any(|child| child.value() == Some(&value));
    let value = match &expr.node {
        Node::Call(function, _) if function.is_strict() && has(Value::Null) => Some(Value::Null),
        Node::Logic(Logic::And, _) if has(false.into()) => Some(false.into()),
        Node::Logic(Logic::Or, _) if has(true.into()) => Some(true.into()),
        Node::Logic(Logic::If, args) if let Some(condition) = args[0].value() => {
            return args[if *condition == true.into() { 1 } else { 2 }].clone();
        }
        _ => evaluate(&expr),
    };
    value.map_or_else(|| expr.clone(), |value| Expr::literal(value, expr.ty))
}

/// The value of an operation on literals. One that fails is left for the batches, where it may never be needed.
fn evaluate(expr: &Expr) -> Option<Value> {
    let constant = |arg: &Expr| Some(Vector::constant(arg.value()?, arg.ty.lane(), 1));
    let args = expr.children().map(constant).collect::<Option<Vec<_>>>()?;
    let args: Vec<_> = args.iter().collect();
    let result = match &expr.node {
        Node::Call(function, operands) => {
            let types: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
            Call::new(*function, &types, expr.ty).run(&args, 1, &Selection::All)
        }
        Node::Logic(logic, _) => logic::apply(*logic, &args),
        _ => return None,
    };
    result.check().ok().map(|()| result.value(0))
}

/// Whether a simplified condition is certain not to be TRUE.
pub fn never_holds(condition: &Expr) -> bool {
    match &condition.node {
        Node::Literal(value) => *value != true.into(),
        Node::Logic(Logic::And, parts) => parts.iter().any(never_holds),
        Node::Logic(Logic::Or, parts) => parts.iter().all(never_holds),
        _ => false,
    }
}
