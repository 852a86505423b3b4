//! What ORDER BY with LIMIT has learnt so far, for its scan to skip by.

use std::sync::RwLock;

use striate_expr::{Expr, Scope};
use striate_kernel::{Bitmap, Flat, Order, Vector, contenders};
use striate_scan::Want;

use crate::plan::{Pipeline, Step, StepId};

/// The first sort key of the last record that would be kept so far. No record that sorts after it matters.
pub struct Cutoff {
    pub key: StepId,
    order: Order,
    /// The field of the input, if the key is one.
    field: Option<Expr>,
    value: RwLock<Option<Flat>>,
}

impl Cutoff {
    pub fn new(pipeline: &Pipeline, key: StepId, order: Order) -> Self {
        Self { key, order, field: field(pipeline, key), value: RwLock::default() }
    }

    /// Takes the key of a full set of best records, in order.
    pub fn tighten(&self, best: &Vector) {
        let last = best.slice(best.len() - 1..best.len()).compacted();
        *self.value.write().expect("no panic holds it") = last.validity().is_none().then(|| last.stored().flatten());
    }

    /// The slots of `key` that may still be kept, unless nothing rules any out.
    pub fn contenders(&self, key: &Vector) -> Option<Bitmap> {
        self.value().filter(|_| key.faulty().is_none()).map(|cutoff| contenders(key, self.order, &cutoff))
    }

    /// The same, as a condition on the input.
    pub fn condition(&self) -> Option<Expr> {
        let (field, cutoff) = (self.field.clone()?, self.value()?);
        let function = if self.order.descending { ">=" } else { "<=" };
        let reaches = Expr::call(function, vec![field.clone(), Expr::literal(cutoff.value(0), field.ty)]).ok()?;
        if self.order.nulls_first { Expr::any(vec![reaches, field.is_null()]).ok() } else { Some(reaches) }
    }

    fn value(&self) -> Option<Flat> {
        self.value.read().expect("no panic holds it").clone()
    }
}

fn field(pipeline: &Pipeline, key: StepId) -> Option<Expr> {
    let schema = &pipeline.schema;
    match pipeline.steps[key] {
        Step::Filter { value, .. } => field(pipeline, value),
        Step::Read(Want::Values(leaf)) if schema[leaf].scope == Scope::Record => Expr::field(schema, leaf).ok(),
        _ => None,
    }
}
