//! What the code from `striate_codegen::Generator` is written in.
//!
//! A [`Kernel`] is some expressions with holes for their inputs, and loops that compute them with no vector between one
//! operation and the next. A loop never reports an error. It gives up, and the kernel's own loops take over.

mod inputs;
mod matching;
mod steps;

pub use inputs::{Input, InputWords, Inputs};
pub use matching::Site;
pub use steps::{Partials, Watch, block, is_set, write};
pub use striate_expr::{
    Aggregate, AggregateFunction, Expr, FieldId, FieldTree, Function, Kind, Lane, Logic, Node, Schema, Scope, TimeUnit,
    Type, Value,
};

pub use crate::{
    Vector,
    function::{
        blocks::{Blocks, Numbers, Words},
        scalar,
    },
    simd::Masks,
};

/// Fused loops, and the expressions that they compute.
#[derive(Debug)]
pub struct Kernel {
    /// What EXPLAIN calls it.
    pub name: &'static str,
    /// The expressions, in which [`Node::Parameter`] stands for an input.
    pub outputs: fn() -> Vec<Expr>,
    /// A loop for each choice of lanes, narrowest first.
    pub variants: &'static [Variant],
}

/// One loop of a [`Kernel`].
#[derive(Debug)]
pub struct Variant {
    /// The form in which it takes each input.
    pub inputs: &'static [Input],
    /// [`dispatch`] of its [`Loop`].
    pub run: fn(&Inputs) -> Option<Vec<Vector>>,
}

/// A plain loop, to be compiled for each tier.
pub trait Loop {
    /// A vector for each output, unless it gives up. It gets the tier's instructions only if it is `#[inline(always)]`.
    fn run(simd: impl Masks, inputs: &Inputs) -> Option<Vec<Vector>>;
}

/// Runs `L` on the current tier.
pub fn dispatch<L: Loop>(inputs: &Inputs) -> Option<Vec<Vector>> {
    crate::simd::dispatch!(|simd| L::run(simd, inputs))
}
