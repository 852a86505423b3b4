//! Pipelines, and the blocking operations between them.

use std::{collections::HashMap, sync::Arc};

use striate_expr::{Expr, Schema, Type, Value};
use striate_kernel::{Aggregator, Order, fused::Kernel};

use super::{Relation, StepId, Steps, Window};
use crate::{KeyValueSource, TableFunction, source::Table};

/// Steps that run on each batch of one input.
#[derive(Clone)]
pub struct Pipeline {
    pub input: Input,
    /// The input's fields.
    pub schema: Arc<Schema>,
    pub steps: Steps,
    /// Selections that run first, in order. If one is empty, the batch gives nothing and is left unread.
    pub gates: Vec<StepId>,
    /// Conditions on the input's fields that some occurrence in a record must meet for the record to matter.
    pub conditions: Vec<Expr>,
    /// Keys, on the input's fields, that must be in a join's table for a record to matter.
    pub bounded: Vec<Bounded>,
    /// Selections that keep every slot of another step, in a tablet where all the conditions hold throughout.
    pub implied: HashMap<StepId, StepId>,
    /// The fused kernels that its steps may use.
    pub kernels: Vec<&'static Kernel>,
}

impl Pipeline {
    pub fn new(input: Input, schema: Arc<Schema>) -> Self {
        Self {
            input,
            schema,
            steps: Steps::default(),
            gates: Vec::new(),
            conditions: Vec::new(),
            bounded: Vec::new(),
            implied: HashMap::new(),
            kernels: Vec::new(),
        }
    }
}

/// A key whose scan can skip what lies outside the other side's values.
#[derive(Clone)]
pub struct Bounded {
    pub key: Expr,
    /// A [`Step::Build`](super::Step::Build).
    pub table: StepId,
    /// Its place among that table's keys.
    pub place: usize,
}

/// Where a pipeline's batches come from.
#[derive(Clone)]
pub enum Input {
    /// Files, whose tablets can be read in parallel.
    Table(Arc<Table>),
    /// An earlier pipeline.
    Stage(Arc<Stage>),
    /// The caller's records, which only a join can read.
    KeyValue(Arc<dyn KeyValueSource>),
}

impl Input {
    /// The number of parts that can be read side by side.
    pub fn tablets(&self) -> usize {
        if let Self::Table(table) = self { table.tablets() } else { 1 }
    }
}

/// What turns the batches of some pipelines into the input of another.
pub enum Stage {
    /// One record with no fields, for a query with no FROM.
    Nothing,
    /// A record for each group: its keys, then its measures. For APPROX_TOP, a record for each counter.
    Group { pipeline: Pipeline, keys: Vec<(StepId, Type)>, measures: Vec<Measure>, schema: Arc<Schema> },
    /// A window of the records, in the order of the keys and then as they came.
    Order { relation: Relation, keys: Vec<(StepId, Order)>, window: Window },
    /// The records of each in turn.
    Union(Vec<Relation>),
    /// What an embedder's function makes of the records.
    Function { relation: Relation, function: Arc<dyn TableFunction>, args: Vec<Value>, schema: Arc<Schema> },
}

/// One aggregate of a [`Stage::Group`].
#[derive(Clone)]
pub struct Measure {
    pub aggregator: Aggregator,
    pub args: Vec<StepId>,
    /// If the arguments lie beneath the keys, the lists that lead down to them.
    pub lists: Option<StepId>,
}
