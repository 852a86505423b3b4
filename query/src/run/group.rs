//! Aggregating runs of tablets, and merging their states.

use std::{iter, ops::Range, sync::Arc};

use striate_expr::{Schema, Type};
use striate_kernel::{Accumulator, Batch, Buffer, Column, Grouper, Groups, Reduction, Vector};

use super::{Driver, footer, machine::Machine, program::Program, registers::Registers};
use crate::{
    Result,
    plan::{Measure, Pipeline, StepId},
};

/// A record for each group, in order of first appearance, whatever the number of threads.
pub fn run(
    pipeline: &Pipeline,
    keys: &[(StepId, Type)],
    measures: &[Measure],
    schema: &Arc<Schema>,
    driver: &Driver,
) -> Result<Batch> {
    let program = Program::new(pipeline, &inputs(keys, measures), driver.options()).prepare(driver)?;
    let (keys, key_types): (Vec<_>, Vec<_>) = keys.iter().copied().unzip();
    let grouping = Arc::new(Grouping { keys, key_types, measures: measures.to_vec() });

    // A float sum depends on where its partial states are cut, so those are cut at every tablet.
    let tablets = program.input.tablets();
    let is_exact = measures.iter().all(|measure| measure.aggregator.is_exact());
    let mut known = grouping.start();
    let may_skip = grouping.keys.is_empty() && driver.options().skipping.statistics;
    let answered = if may_skip { footer::accumulate(pipeline, measures, &mut known.accumulators)? } else { Vec::new() };
    let runs = if is_exact && !answered.contains(&true) {
        driver.runs(tablets)
    } else {
        (0..tablets).filter(|&tablet| answered.get(tablet) != Some(&true)).map(|tablet| tablet..tablet + 1).collect()
    };
    let (shared, inner) = (grouping.clone(), driver.clone());
    let mut partials =
        driver.in_order(runs, move |run| Box::new(iter::once(shared.accumulate(Machine::new(&program, run, &inner)))));

    let mut total = if answered.contains(&true) { known } else { partials.next().unwrap_or(Ok(known))? };
    partials.try_for_each(|partial| total.merge(partial?))?;
    let is_top = measures.iter().any(|measure| matches!(measure.aggregator.reduction, Reduction::ApproxTop(_)));
    Ok(if is_top { total.counters(schema) } else { total.finish(schema) })
}

/// The steps that a grouping reads.
pub fn inputs(keys: &[(StepId, Type)], measures: &[Measure]) -> Vec<StepId> {
    let args = measures.iter().flat_map(|measure| measure.args.iter().copied().chain(measure.lists));
    keys.iter().map(|key| key.0).chain(args).collect()
}

struct Grouping {
    keys: Vec<StepId>,
    key_types: Vec<Type>,
    measures: Vec<Measure>,
}

impl Grouping {
    fn start(&self) -> Partial {
        Partial {
            grouper: (!self.keys.is_empty()).then(|| Grouper::new(&self.key_types)),
            accumulators: self.measures.iter().map(|measure| measure.aggregator.accumulator()).collect(),
        }
    }

    fn accumulate(&self, mut machine: Machine) -> Result<Partial> {
        let mut partial = self.start();
        while let Some(registers) = machine.next()? {
            self.update(&mut partial, registers)?;
        }
        Ok(partial)
    }

    fn update(&self, partial: &mut Partial, from: &Registers) -> Result<()> {
        let keys = from.vectors(&self.keys);
        keys.iter().try_for_each(Vector::check)?;
        let groups = partial.grouper.as_mut().map(|grouper| Groups::new(grouper.group(&keys), grouper.groups().end));
        for (measure, accumulator) in self.measures.iter().zip(&mut partial.accumulators) {
            let args = from.vectors(&measure.args);
            match (&groups, measure.lists) {
                (None, _) => accumulator.update(&Groups::One(args[0].len()), &args),
                (Some(groups), None) => accumulator.update(groups, &args),
                (Some(groups), Some(lists)) => accumulator.update_lists(groups, from.lists(lists), &args),
            }?;
        }
        Ok(())
    }
}

/// The state of every measure, for the groups of some tablets.
struct Partial {
    /// Absent if the whole table is one group.
    grouper: Option<Grouper>,
    accumulators: Vec<Accumulator>,
}

impl Partial {
    fn groups(&self) -> Range<usize> {
        self.grouper.as_ref().map_or(0..1, Grouper::groups)
    }

    /// Takes in the state of the tablets that come next.
    fn merge(&mut self, later: Self) -> Result<()> {
        let theirs = later.groups();
        // For each of their numbers, ours. An unused number 0 has no values, so it can stay 0.
        let ours = self.grouper.as_mut().zip(later.grouper).map(|(ours, later)| ours.group(&later.into_keys()));
        let ours = ours.map(|ours| iter::repeat_n(0, theirs.start).chain(ours.iter().copied()).collect::<Vec<_>>());
        let end = self.groups().end;
        for (accumulator, later) in self.accumulators.iter_mut().zip(later.accumulators) {
            let state = later.state(theirs.end);
            let renumber =
                |ours: &Vec<u32>| state.groups.iter().map(|&group| ours[group as usize]).collect::<Buffer<u32>>();
            let groups = ours.as_ref().map_or(Groups::One(state.groups.len()), |ours| Groups::new(renumber(ours), end));
            accumulator.merge(&groups, &state.columns)?;
        }
        Ok(())
    }

    /// The count and the value of each counter, where the one measure is APPROX_TOP.
    fn counters(mut self, schema: &Arc<Schema>) -> Batch {
        let state = self.accumulators.remove(0).state(1);
        Batch::new(schema.clone(), state.groups.len(), state.columns.into_iter().take(2).map(Column::from).collect())
    }

    fn finish(self, schema: &Arc<Schema>) -> Batch {
        let groups = self.groups();
        let keys = self.grouper.into_iter().flat_map(Grouper::into_keys);
        let measures = self.accumulators.into_iter().map(|measure| measure.finish(groups.end).slice(groups.clone()));
        Batch::new(schema.clone(), groups.len(), keys.chain(measures).map(Column::from).collect())
    }
}
