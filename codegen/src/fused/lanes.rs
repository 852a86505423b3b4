//! The lanes that a fused loop computes in.

use striate_expr::{
    Expr, Function, Lane, Type, Value,
    function::{Body, Cost},
};

/// How large a loop expects its exact values to be. It gives up on any that are larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Inputs and sums take 32 bits, and products 64.
    Narrow,
    /// Everything takes 64 bits that can need them.
    Wide,
}

impl Width {
    pub fn input_lane(self, ty: Type) -> Lane {
        match ty {
            Type::Time(_) | Type::Timestamp { .. } => Lane::I64,
            _ if ty.range().is_none() => ty.lane(),
            _ => ty.lane().min(if self == Self::Narrow { Lane::I32 } else { Lane::I64 }),
        }
    }

    /// The cheap body for operands in `lanes`. One that cannot give up is best, since it spares the test.
    pub fn body(self, function: Function, args: &[Expr], lanes: &[Lane], result: Type) -> Option<&'static Body> {
        let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let bodies = function.bodies(&types, result).map(|(_, body)| body);
        let is_cramped = |body: &Body| self == Self::Wide && body.result == Lane::I32 && result.lane() > Lane::I32;
        let is_widened =
            |body: &Body| body.args.iter().zip(lanes).any(|(own, lane)| *own == Lane::F64 && *lane == Lane::F32);
        bodies
            .filter(|body| body.cost == Cost::Cheap && body.takes(lanes.iter().copied()))
            .min_by_key(|body| (body.can_fail, is_cramped(body), is_widened(body)))
    }
}

/// The lane of a literal, or the widest that any other value has in a fused loop.
pub fn widest_lane(expr: &Expr) -> Lane {
    match expr.value() {
        Some(&Value::Exact(value)) => Lane::holding(value),
        _ => Width::Wide.input_lane(expr.ty),
    }
}
