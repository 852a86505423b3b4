//! The lanes that a fused loop computes in.

use striate_expr::{
    Expr, Function, Lane, Node, Type, Value,
    function::{Body, Cost},
};

/// How large a loop expects its exact values to be. It gives up on any that are larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Inputs, sums and factors take 32 bits, and products 64.
    Narrow,
    /// Inputs and sums take 64 bits if they can need them.
    Wide,
    /// So do factors.
    Full,
}

impl Width {
    pub fn input_lane(self, ty: Type) -> Lane {
        match ty {
            Type::Time(_) | Type::Timestamp { .. } => Lane::I64,
            _ if ty.range().is_none() => ty.lane(),
            _ => ty.lane().min(if self == Self::Narrow { Lane::I32 } else { Lane::I64 }),
        }
    }

    /// Whether `expr` is a product that takes a slot at a time, which must not keep the work around it from SIMD.
    pub fn is_scalar(self, expr: &Expr) -> bool {
        let is_product = matches!(expr.node, Node::Call(Function::Multiply | Function::CastScaled, _));
        let has_64_bits = || expr.children().any(|factor| widest_lane(factor) == Lane::I64);
        self == Self::Full && is_product && expr.ty.range().is_some() && has_64_bits()
    }

    /// The cheap body for operands in `lanes`. One that cannot give up is best, since it spares the test.
    pub fn body(self, function: Function, args: &[Expr], lanes: &[Lane], result: Type) -> Option<&'static Body> {
        let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let bodies = function.bodies(&types, result).map(|(_, body)| body).filter(|body| body.cost == Cost::Cheap);
        let mut bodies: Vec<_> = bodies.filter(|body| body.takes(lanes.iter().copied())).collect();
        if self == Self::Full {
            // Of bodies with the same lanes, the later gives up less.
            bodies.reverse();
            bodies.dedup_by_key(|body| (&body.args, body.result));
            bodies.reverse();
        }
        let is_cramped = |body: &Body| self != Self::Narrow && body.result == Lane::I32 && result.lane() > Lane::I32;
        let is_widened =
            |body: &Body| body.args.iter().zip(lanes).any(|(own, lane)| *own == Lane::F64 && *lane == Lane::F32);
        bodies.into_iter().min_by_key(|body| (body.can_fail, is_cramped(body), is_widened(body)))
    }
}

/// The lane of a literal, or the widest that any other value has in a fused loop.
pub fn widest_lane(expr: &Expr) -> Lane {
    match expr.value() {
        Some(&Value::Exact(value)) => Lane::holding(value),
        _ => Width::Wide.input_lane(expr.ty),
    }
}
