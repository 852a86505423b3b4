//! Plans. A query between two blocking operations is one flat list of steps over vectors and masks.
//!
//! WHERE, SELECT and subqueries leave no operator of their own. Each only adds steps, and changes which step stands
//! for each field. What no result depends on is never run, and that is how only the named leaves are read.

mod extend;
mod fields;
mod group;
mod lower;
mod order;
mod parallel;
mod project;
mod prune;
mod simplify;
mod stage;
mod step;

use std::{collections::BTreeMap, sync::Arc};

use striate_expr::{Schema, Scope};

pub use fields::{Column, Fields};
pub use order::Window;
pub use project::Output;
pub use stage::{Input, Measure, Pipeline, Stage};
pub use step::{Step, StepId, Steps};

/// A table that is being planned: a pipeline, and the steps that give its fields.
#[derive(Clone)]
pub struct Relation {
    pub pipeline: Pipeline,
    pub fields: Fields,
    /// Between WHERE and SELECT, what lookups, CARDINALITY and POSITION see.
    unpruned: Option<Unpruned>,
}

/// The fields before WHERE, and what it kept of each scope.
#[derive(Clone)]
struct Unpruned {
    fields: Fields,
    kept: BTreeMap<Scope, StepId>,
}

impl Relation {
    /// All the records of `input`.
    pub fn new(input: Input, schema: Arc<Schema>) -> Self {
        let mut pipeline = Pipeline::new(input);
        let fields = Fields::read(&mut pipeline.steps, schema);
        Self { pipeline, fields, unpruned: None }
    }

    /// The shape of its records.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.fields.schema
    }

    fn add(&mut self, step: Step) -> StepId {
        self.pipeline.steps.add(step)
    }

    /// Ends the pipeline with a stage, and starts another from its result.
    fn through(self, schema: Arc<Schema>, stage: impl FnOnce(Self) -> Stage) -> Self {
        let kernels = self.pipeline.kernels.clone();
        let mut next = Self::new(Input::Stage(Arc::new(stage(self))), schema);
        next.pipeline.kernels = kernels;
        next
    }
}
