//! The inputs of a fused loop.

use std::borrow::Cow;

use striate_expr::Lane;

use crate::{
    Bitmap, Flat, Native, Values, Vector,
    function::{Operands, blocks::Blocks, stored, widened},
    simd::{BLOCK, low_bits},
};

/// The form in which a loop takes one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// One value, which is not NULL, for all slots.
    Constant(Lane),
    /// A value for each slot.
    Required(Lane),
    /// A value or NULL for each slot.
    Nullable(Lane),
}

impl Input {
    fn lane(self) -> Lane {
        let (Self::Constant(lane) | Self::Required(lane) | Self::Nullable(lane)) = self;
        lane
    }

    pub(crate) fn takes(self, vector: &Vector) -> bool {
        let has_form = match self {
            Self::Constant(_) => vector.validity().is_none() && matches!(vector.stored(), Values::Constant(..)),
            Self::Required(_) => vector.validity().is_none(),
            Self::Nullable(_) => true,
        };
        has_form && vector.lane().widens_to(self.lane())
    }
}

/// Some slots of each input, in the forms that a loop takes.
pub struct Inputs<'a> {
    values: Operands<Cow<'a, Flat>>,
    vectors: &'a [&'a Vector],
    len: usize,
}

/// Bits to be read a block at a time. With no words, all are set.
#[derive(Clone, Copy)]
pub struct InputWords<'a>(&'a [u64]);

impl InputWords<'_> {
    /// One block.
    #[inline(always)]
    pub fn get(self, block: usize) -> u64 {
        self.0.get(block).copied().unwrap_or(u64::MAX)
    }
}

impl<'a> Inputs<'a> {
    /// Each form must [take](Input::takes) its vector.
    pub(crate) fn new(forms: &[Input], vectors: &'a [&'a Vector], len: usize) -> Self {
        let values = forms.iter().zip(vectors).map(|(&form, vector)| match form {
            _ if form.lane() == Lane::Bool => Cow::Owned(vector.truths().into()),
            _ if vector.lane() == form.lane() && !vector.is_packed() => stored(vector.stored()),
            _ => Cow::Owned(widened(&stored(&vector.spread()), form.lane())),
        });
        Self { values: values.collect(), vectors, len }
    }

    /// The number of slots.
    #[inline]
    pub fn slots(&self) -> usize {
        self.len
    }

    /// The number of blocks.
    #[inline]
    pub fn blocks(&self) -> usize {
        self.len.div_ceil(BLOCK)
    }

    /// Which slots of a block are there at all.
    #[inline(always)]
    pub fn live(&self, block: usize) -> u64 {
        low_bits((self.len - block * BLOCK).min(BLOCK))
    }

    /// The values of a numeric input.
    pub fn numbers<T: Native>(&self, input: usize) -> Blocks<'_, T> {
        Blocks::new(self.values[input].numbers())
    }

    /// The value of a constant input.
    pub fn constant<T: Native>(&self, input: usize) -> T {
        self.values[input].numbers()[0]
    }

    /// Where a boolean input is TRUE.
    pub fn truths(&self, input: usize) -> InputWords<'_> {
        InputWords(self.values[input].bits().words())
    }

    /// Where an input is not NULL.
    pub fn validity(&self, input: usize) -> InputWords<'_> {
        InputWords(self.vectors[input].validity().map(Bitmap::words).map_or(&[], |words| words))
    }
}
