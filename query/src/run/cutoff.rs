//! What ORDER BY with LIMIT has learnt so far, for its scan to skip by.

use std::sync::RwLock;

use striate_expr::{Expr, Node, Scope, Value};
use striate_kernel::{Bitmap, Flat, Order, Vector, contenders, top_k};
use striate_scan::Want;

use crate::plan::{Input, Pipeline, Step, StepId};

/// A tablet is read twice only if it has this many times the records that are wanted.
const SCOUTED_SHARE: u64 = 4;

/// The first sort key of the last record that would be kept so far. No record that sorts after it matters.
pub struct Cutoff {
    pub key: StepId,
    order: Order,
    /// The field of the input, if the key is one.
    field: Option<Expr>,
    /// Whether every record of the input has its key sorted.
    sees_all: bool,
    value: RwLock<Option<Flat>>,
}

impl Cutoff {
    pub fn new(pipeline: &Pipeline, key: StepId, order: Order) -> Self {
        let sees_all = matches!(pipeline.steps[key], Step::Read(_));
        Self { key, order, field: field(pipeline, key), sees_all, value: RwLock::default() }
    }

    /// Learns what it can of the first `wanted` records from each tablet's best key. Gives the tablet with the best
    /// of all, if reading that one first is likely to spare others.
    pub fn consult_footers(&self, input: &Input, wanted: usize) -> Option<usize> {
        let (Input::Table(table), Some(Expr { node: Node::Field(leaf), .. })) = (input, &self.field) else {
            return None;
        };
        let best = |tablet: usize| {
            let summary = table.summary(tablet, &[]).filter(|summary| summary.records() > 0)?;
            if self.order.descending { summary.max(*leaf) } else { summary.min(*leaf) }
        };
        if wanted == 0
            || table.tablets() < 2
            || table.records(0).is_none_or(|records| wanted as u64 > records / SCOUTED_SHARE)
        {
            return None;
        }
        let bests: Vector = (0..table.tablets()).map(|tablet| best(tablet).unwrap_or(Value::Null)).collect();
        let order = Order { nulls_first: false, ..self.order };
        let leaders = top_k(&[(bests.clone(), order)], wanted);
        if self.sees_all && leaders.len() == wanted {
            self.tighten(&bests.gather(&leaders));
        }
        Some(leaders[0] as usize).filter(|&tablet| tablet > 1)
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
