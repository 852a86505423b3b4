//! What a loop is given.

use striate_expr::Type;

use super::{
    blocks::Blocks,
    pattern::{Pattern, PatternCache, Patterns},
    slots::NumberSlots,
};
use crate::{Flat, Native, vector::Sources};

/// The operands of one run of a loop.
pub(super) struct Frame<'a> {
    /// In the lanes of the loop's body. Each has `len` values, or one that stands for all.
    pub operands: &'a [&'a Flat],
    pub len: usize,
    pub argument_type: Type,
    pub result_type: Type,
    pub patterns: &'a PatternCache,
}

impl<'a> Frame<'a> {
    pub fn blocks<T: Native>(&self, operand: usize) -> Blocks<'a, T> {
        Blocks::new(self.operands[operand].numbers())
    }

    pub fn constant<T: Native>(&self, operand: usize) -> T {
        self.operands[operand].numbers()[0]
    }

    pub fn numbers<T: Native>(&self, operand: usize) -> NumberSlots<'a, T> {
        NumberSlots::new(self.operands[operand].numbers())
    }

    pub fn sources(&self, operand: usize) -> Sources<'a> {
        Sources::new(self.operands[operand].texts())
    }

    pub fn patterns<P: Pattern>(&self, operand: usize) -> Patterns<'a, P> {
        self.patterns.open(self.operands[operand].texts())
    }
}
