//! What one run of a query notices on its way.

use std::cell::Cell;

use super::scalar;
use crate::model::{Type, Value};

/// One run of a query.
pub struct Run {
    /// Stands in for each bad value, so that the run can go on.
    substitute: Value,
    met_bad_value: Cell<bool>,
    open: Cell<bool>,
}

impl Run {
    pub fn new(substitute: Value) -> Self {
        Self { substitute, met_bad_value: Cell::new(false), open: Cell::new(false) }
    }

    /// Whether the query may fail.
    pub fn met_bad_value(&self) -> bool {
        self.met_bad_value.get()
    }

    /// Whether more than one answer is right.
    pub fn is_open(&self) -> bool {
        self.open.get()
    }

    /// Notes that more than one answer is right.
    pub fn leave_open(&self) {
        self.open.set(true);
    }

    /// Notes that the query may fail, although it has a right answer.
    pub fn allow_failure(&self) {
        self.met_bad_value.set(true);
    }

    /// Notes a bad value, and gives one of type `ty` to go on with.
    pub fn bad_value(&self, ty: &Type) -> Value {
        self.allow_failure();
        scalar::cast(&self.substitute, ty).unwrap_or(Value::Null)
    }

    /// AND if `decisive` is false, and OR if it is true. A side that decides hides the bad values of the others.
    pub fn connect(&self, decisive: bool, mut sides: impl Iterator<Item = Value>) -> Value {
        let before = self.met_bad_value.take();
        let (mut result, mut met) = (Value::Bool(!decisive), false);
        // The iterator is lazy, so each step evaluates one side.
        let decided = sides.any(|side| {
            let (decides, bad) = (side == Value::Bool(decisive), self.met_bad_value.take());
            met |= bad;
            if decides || (side.is_null() && result != Value::Bool(decisive)) {
                result = side;
            }
            decides && !bad
        });
        self.met_bad_value.set(before || (met && !decided));
        result
    }
}
