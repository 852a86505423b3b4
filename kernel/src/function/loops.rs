//! The loops that the build script writes.

#![expect(clippy::unit_arg, reason = "a body that writes text and cannot fail returns nothing")]

use striate_expr::Function;

use super::{
    blocks::{Numbers, Words, fill},
    frame::Frame,
    outcome::Outcome,
    scalar::{self, Checked},
    slots::{TextSlots, collect_bits, collect_numbers, collect_parts, collect_texts},
};
use crate::simd::{Masks, dispatch};

type Loop = fn(&Frame) -> Outcome;

include!(concat!(env!("OUT_DIR"), "/loops.rs"));
