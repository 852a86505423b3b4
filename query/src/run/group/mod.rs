//! Aggregating runs of tablets, and merging their states.

mod aggregation;
mod arrow;
mod held;
mod shape;
mod states;
mod table;

use std::{iter, sync::Arc, time::Instant};

use striate_expr::{Schema, Type};

pub use self::{
    aggregation::Aggregation,
    arrow::{read_vector, write_vector},
    held::Held,
    shape::Shape,
    states::{Sorted, States},
};
use super::{Driver, Stream, footer, machine::Machine, profile::Part, program::Program};
use crate::{
    Result,
    plan::{Measure, Pipeline, StepId},
};

/// A record for each group. Unless there are very many, they come in order of first appearance.
pub fn run(
    pipeline: &Pipeline,
    keys: &[(StepId, Type)],
    measures: &[Measure],
    schema: &Arc<Schema>,
    driver: &Driver,
) -> Result<Stream> {
    let program = Program::new(pipeline, &inputs(keys, measures), driver.options()).prepare(driver)?;
    let grouping = Arc::new(Grouping::new(keys, measures));
    let mut known = Aggregation::new(&grouping.shape, driver);
    let may_skip = keys.is_empty() && driver.options().skipping.statistics;
    let answered =
        if may_skip { footer::accumulate(pipeline, &program, measures, known.accumulators())? } else { Vec::new() };
    driver.watch.count(answered.iter().filter(|&&answered| answered).count());

    // A float sum depends on where its partial states are cut, so those are cut at every tablet.
    let tablets = program.input.tablets();
    let runs = if grouping.shape.is_exact() && !answered.contains(&true) {
        driver.runs(tablets, if grouping.shape.has_distinct() { 1 } else { 8 })
    } else {
        (0..tablets).filter(|&tablet| answered.get(tablet) != Some(&true)).map(|tablet| tablet..tablet + 1).collect()
    };
    let (inner, is_parallel) = (driver.clone(), driver.threads() > 1 && runs.len() > 1);
    let mut partials = driver.in_order(runs, move |run| {
        let accumulate = || {
            let mut machine = Machine::new(&program, run, &inner).with_repeats(true);
            let mut partial = Aggregation::new(&grouping.shape, &inner);
            while machine.next()?.is_some() {
                grouping.update(&mut partial, &machine)?;
            }
            if is_parallel {
                partial.partition_if_large()?;
            }
            Ok(partial)
        };
        Box::new(iter::once(accumulate()))
    });

    let mut total = if answered.contains(&true) { known } else { partials.next().unwrap_or(Ok(known))? };
    partials.try_for_each(|partial| total.absorb(partial?))?;
    total.finish(schema)
}

/// The steps that a grouping reads.
pub fn inputs(keys: &[(StepId, Type)], measures: &[Measure]) -> Vec<StepId> {
    let args = measures.iter().flat_map(|measure| measure.args.iter().copied().chain(measure.lists));
    keys.iter().map(|key| key.0).chain(args).collect()
}

/// How a pipeline's batches go into groups.
pub struct Grouping {
    pub shape: Arc<Shape>,
    keys: Vec<StepId>,
    measures: Vec<Measure>,
}

impl Grouping {
    pub fn new(keys: &[(StepId, Type)], measures: &[Measure]) -> Self {
        let (keys, key_types) = keys.iter().copied().unzip();
        let aggregators = measures.iter().map(|measure| measure.aggregator.clone()).collect();
        Self { shape: Arc::new(Shape { key_types, aggregators }), keys, measures: measures.to_vec() }
    }

    /// Adds the batch that `machine` has just run.
    pub fn update(&self, partial: &mut Aggregation, machine: &Machine) -> Result<()> {
        let start = machine.profile().map(|profile| (profile, Instant::now()));
        let slots = partial.change(|table| table.update(&self.keys, &self.measures, machine.registers()))?;
        if let Some(((profile, pipeline), start)) = start {
            profile.add_work((pipeline, Part::Grouping), start, slots);
        }
        Ok(())
    }
}
