//! Aggregating runs of tablets, and merging their states.

mod aggregation;
mod arrow;
mod held;
mod numbering;
mod runs;
mod shape;
mod states;
mod table;

use std::{collections::BTreeMap, iter, sync::Arc, time::Instant};

use striate_expr::{Schema, Type};
use striate_kernel::Reduction;

use self::runs::Runs;
pub use self::{
    aggregation::Aggregation,
    arrow::{read_vector, write_vector},
    held::Held,
    shape::Shape,
    states::{Sorted, States},
};
use super::{Driver, Stream, Tablets, footer, machine::Machine, profile::Part, program::Program};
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

    let tablets = program.input.tablets();
    let (inner, is_parallel) = (driver.clone(), driver.threads() > 1 && tablets > 1);
    let is_exact = grouping.shape.is_exact();
    let accumulate = move |run: Tablets| {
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
    let mut partials = if !is_exact || answered.contains(&true) {
        // A float sum depends on where its partial states are cut, so those are cut at every tablet.
        let unanswered = (0..tablets).filter(|&tablet| answered.get(tablet) != Some(&true)).collect();
        driver.in_order(unanswered, move |tablet| Box::new(iter::once(accumulate(Box::new(iter::once(tablet))))))
    } else if is_parallel {
        in_runs(tablets, driver, accumulate)?
    } else {
        Box::new(iter::once(accumulate(Box::new(0..tablets))))
    };

    let mut total = if answered.contains(&true) { known } else { partials.next().unwrap_or(Ok(known))? };
    partials.try_for_each(|partial| total.absorb(partial?))?;
    total.finish(schema)
}

/// Has every thread `accumulate` runs of the tablets, and gives the results in the order of the runs.
fn in_runs(
    tablets: usize,
    driver: &Driver,
    accumulate: impl Fn(Tablets) -> Result<Aggregation> + Send + Sync + 'static,
) -> Result<Stream<Aggregation>> {
    let (runs, accumulate) = (Runs::new(tablets, driver.threads()), Arc::new(accumulate));
    let partials = driver.on_each_thread(move || {
        let (runs, accumulate) = (runs.clone(), accumulate.clone());
        Box::new(iter::from_fn(move || {
            // The earlier runs go on, so that the error is the first in the table whatever the threads' timing.
            let (first, run) = runs.take()?;
            Some(Ok((first, accumulate(run).inspect_err(|_| runs.stop_after(first)))))
        }))
    })?;
    Ok(Box::new(partials.collect::<Result<BTreeMap<_, _>>>()?.into_values()))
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
        let is_mean_of = |mean: &Measure, sum: &Measure| {
            (&sum.aggregator.reduction, &mean.aggregator.reduction) == (&Reduction::Sum, &Reduction::Avg)
                && !(sum.aggregator.distinct || mean.aggregator.distinct)
                && (&sum.args, sum.lists) == (&mean.args, mean.lists)
        };
        let lenders = measures.iter().map(|sum| measures.iter().position(|mean| is_mean_of(mean, sum))).collect();
        Self { shape: Arc::new(Shape { key_types, aggregators, lenders }), keys, measures: measures.to_vec() }
    }

    /// Adds the batch that `machine` has just run.
    pub fn update(&self, partial: &mut Aggregation, machine: &Machine) -> Result<()> {
        let start = machine.profile().map(|profile| (profile, Instant::now()));
        let slots = partial.change(|table| table.update(&self.keys, &self.measures, machine.registers()))?;
        partial.partition_if_futile()?;
        if let Some(((profile, pipeline), start)) = start {
            profile.add_work((pipeline, Part::Grouping), start, slots);
        }
        Ok(())
    }
}
