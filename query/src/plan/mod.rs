//! Plans. A query between two blocking operations is one flat list of steps over vectors and masks.
//!
//! WHERE, SELECT and subqueries leave no operator of their own. Each only adds steps, and changes which step stands
//! for each field. What no result depends on is never run, and that is how only the named leaves are read.

mod among;
mod compose;
mod extend;
mod fields;
mod group;
mod join;
mod lookup;
mod lower;
mod order;
mod parallel;
mod project;
mod prune;
mod reshape;
mod shield;
mod side;
mod simplify;
mod stage;
mod step;
mod take;
mod top;
mod union;

use std::{collections::BTreeMap, mem, sync::Arc};

use striate_expr::{FieldId, Schema, Scope};

pub use compose::Shape;
use fields::Branch;
pub use fields::{Column, Fields};
pub use join::{Joined, check_condition, side_by_side};
pub use order::Window;
pub use project::Output;
pub use side::{BuildSide, Shared};
pub use simplify::simplify;
pub use stage::{Bounded, Input, Measure, Pipeline, Stage};
pub use step::{Step, StepId, Steps};

/// A table that is being planned: a pipeline, and the steps that give its fields.
#[derive(Clone)]
pub struct Relation {
    pub pipeline: Pipeline,
    pub fields: Fields,
    /// Between WHERE and SELECT, what lookups, CARDINALITY and POSITION see.
    unpruned: Option<Unpruned>,
    /// The subqueries of IN, by the numbers that the expressions being planned use.
    pub subqueries: Vec<Shared<BuildSide>>,
}

/// The fields before WHERE, and what it kept of each scope.
#[derive(Clone)]
struct Unpruned {
    fields: Fields,
    kept: BTreeMap<Scope, StepId>,
    /// The lists that a part of it bore on.
    filtered: Vec<FieldId>,
}

impl Relation {
    /// All the records of `input`.
    pub fn new(input: Input, schema: Arc<Schema>) -> Self {
        let mut pipeline = Pipeline::new(input, schema.clone());
        let fields = Fields::read(&mut pipeline.steps, schema);
        Self { pipeline, fields, unpruned: None, subqueries: Vec::new() }
    }

    /// The shape of its records.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.fields.schema
    }

    fn add(&mut self, step: Step) -> StepId {
        self.pipeline.steps.add(step)
    }

    /// The same pipeline, as a table of these fields with a record for each slot of `records`.
    fn with_fields(self, roots: Vec<Branch>, records: StepId) -> Self {
        Self { fields: Fields::from_branches(roots, records), unpruned: None, ..self }
    }

    /// Plans something on the fields as they were before WHERE.
    fn before_pruning<T>(&mut self, plan: impl FnOnce(&mut Self) -> T) -> T {
        let Some(mut unpruned) = self.unpruned.take() else { return plan(self) };
        mem::swap(&mut self.fields, &mut unpruned.fields);
        let planned = plan(self);
        mem::swap(&mut self.fields, &mut unpruned.fields);
        self.unpruned = Some(unpruned);
        planned
    }

    /// What WHERE keeps of `value`, which has a slot for every unpruned occurrence of `scope`.
    fn after_pruning(&mut self, value: StepId, scope: Scope) -> StepId {
        self.unpruned.as_ref().map_or(value, |unpruned| self.pipeline.steps.filter(value, unpruned.kept[&scope]))
    }

    /// Ends the pipeline with a stage, and starts another from its result.
    fn through(self, schema: Arc<Schema>, stage: impl FnOnce(Self) -> Stage) -> Self {
        let (kernels, subqueries) = (self.pipeline.kernels.clone(), self.subqueries.clone());
        let mut next = Self::new(Input::Stage(Arc::new(stage(self))), schema);
        (next.pipeline.kernels, next.subqueries) = (kernels, subqueries);
        next
    }
}
