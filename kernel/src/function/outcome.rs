//! What a loop gives back.

use crate::{Bitmap, Flat};

/// A value for each slot, and the slots in which that value means nothing.
pub(super) struct Outcome<V = Flat> {
    pub values: V,
    /// Absent if no slot failed.
    pub failed: Option<Bitmap>,
}

impl Outcome {
    pub fn new(values: impl Into<Flat>) -> Self {
        Self { values: values.into(), failed: None }
    }

    pub fn except(failed: Bitmap, values: impl Into<Flat>) -> Self {
        Self { values: values.into(), failed: failed.any().then_some(failed) }
    }

    /// All of `values`, or none of them.
    pub fn unless(gave_up: bool, values: Flat) -> Self {
        Self { failed: gave_up.then(|| Bitmap::filled(true, values.len())), values }
    }
}
