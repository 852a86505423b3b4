//! Partitioning, merging and finishing partial states.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use super::{
    Partial, Spread,
    partial::{Partition, Run},
    tablets::{self, Tablets},
};
use crate::{
    Error, Result, Rows,
    error::refusal,
    plan::Stage,
    run::{
        Driver, Given,
        group::{Aggregation, Held, Shape},
    },
};

impl Spread {
    /// Divides a state among `count` hash partitions, alike in every process, so that each can be merged elsewhere.
    ///
    /// A group goes by its keys. The values of a DISTINCT aggregate go by themselves too, so that even one group's are
    /// shared out. A partition counts its own once it has merged every tablet, and [`finish`](Self::finish) adds up.
    pub fn partition(&self, state: Partial, count: u32) -> Result<Vec<Partial>> {
        self.check_plan(&state.spread.plan_name())?;
        if state.partition != Partition::WHOLE {
            return Err(Error::State("it has been partitioned already".into()));
        } else if count == 0 {
            return Err(refusal("there must be at least one partition"));
        }
        let (shape, driver) = (self.shape()?, &self.0.driver);
        let mut parts: Vec<_> = (0..count)
            .map(|index| Partial { spread: self.clone(), partition: Partition { count, index }, runs: Vec::new() })
            .collect();
        driver.enter(|| {
            for Run { tablets, held, .. } in state.runs {
                let mut runs = vec![Run { tablets, held: Vec::new(), is_reduced: false }; parts.len()];
                for held in held {
                    for (part, states) in held.load(shape)?.partition(shape, count, 0) {
                        runs[part].held.push(Held::new(states, driver)?);
                    }
                }
                parts.iter_mut().zip(runs).for_each(|(part, run)| part.runs.push(run));
            }
            Ok(parts)
        })
    }

    /// One state for several, which come in any order and are all of one partition.
    ///
    /// Each tablet counts once: a state is passed over if the others cover its tablets. It is an error if they cover
    /// only some, since a merged state cannot be taken apart.
    pub fn merge(&self, states: impl IntoIterator<Item = Partial>) -> Result<Partial> {
        let mut partitions = self.by_partition(states)?;
        let (partition, runs) = partitions.pop_first().unwrap_or((Partition::WHOLE, Vec::new()));
        if !partitions.is_empty() {
            return Err(Error::State("only states of one partition merge: finish takes them all".into()));
        }
        let (shape, driver) = (self.shape()?, &self.0.driver);
        let is_next = |a: &Run, b: &Run| a.tablets.last().map(|last| last + 1) == b.tablets.first().copied();
        let merged = runs.chunk_by(|a, b| !shape.is_ordered() || is_next(a, b)).map(|runs| {
            let tablets: Tablets = runs.iter().flat_map(|run| &run.tablets).copied().collect();
            let reduces = partition != Partition::WHOLE && shape.has_distinct() && tablets.len() == self.tablets();
            let held = if reduces { reduced(runs, shape, driver)? } else { together(runs, shape, driver)?.into_held() };
            Ok(Run { tablets, held, is_reduced: reduces })
        });
        Ok(Partial { spread: self.clone(), partition, runs: driver.enter(|| merged.collect::<Result<_>>())? })
    }

    /// Merges states of any partitions, and runs the rest of the query on their groups.
    ///
    /// Every partition must cover the same tablets, and those must be all, or the query's
    /// [share](crate::Options::share).
    pub fn finish(&self, states: impl IntoIterator<Item = Partial>) -> Result<Rows> {
        let partitions = self.by_partition(states)?;
        let covered = self.check_coverage(&partitions)?;
        let (stage, shape) = (self.grouping()?.0.clone(), self.shape()?.clone());
        let Stage::Group { schema, .. } = &*stage else { unreachable!("it is a grouping") };
        let (schema, reduces) = (schema.clone(), partitions.len() > 1 && shape.has_distinct());
        let records = move |driver: &Driver| {
            let mut total = Aggregation::new(&if reduces { shape.reduced().into() } else { shape.clone() }, driver);
            for runs in partitions.values() {
                total.merge(if reduces { reduced(runs, &shape, driver)? } else { all_held(runs).collect() })?;
            }
            total.finish(&schema)
        };
        let mut run = self.0.query.new_run()?;
        run.given = Some(Given { stage, records: Box::new(records) });
        let mut rows = self.0.query.rows(run);
        rows.share = if covered == self.tablets() { 1.0 } else { covered as f64 / self.tablets() as f64 };
        Ok(rows)
    }

    /// The runs of each partition, in file order, with no tablet twice.
    fn by_partition(&self, states: impl IntoIterator<Item = Partial>) -> Result<BTreeMap<Partition, Vec<Run>>> {
        let mut partitions = BTreeMap::<_, Vec<_>>::new();
        for state in states {
            if state.spread.0.fingerprint != self.0.fingerprint {
                self.check_plan(&state.spread.plan_name())?;
            }
            partitions.entry(state.partition).or_default().extend(state.runs);
        }
        partitions.values_mut().try_for_each(drop_duplicates)?;
        Ok(partitions)
    }

    /// Gives the number of tablets that every partition covers.
    fn check_coverage(&self, partitions: &BTreeMap<Partition, Vec<Run>>) -> Result<usize> {
        let tablets = |runs: &Vec<Run>| runs.iter().flat_map(|run| &run.tablets).copied().collect::<Tablets>();
        let covered = partitions.values().next().map(tablets).unwrap_or_default();
        if let Some(partition) = partitions.keys().find(|partition| partition.count as usize != partitions.len()) {
            let (count, given) = (partition.count, partitions.len());
            return Err(Error::State(format!("it is one of {count} partitions, but {given} were given")));
        } else if partitions.values().any(|runs| tablets(runs) != covered) {
            return Err(Error::State("its partitions do not all cover the same tablets".into()));
        } else if covered.len() < self.enough() {
            let missing = (0..self.tablets()).filter(|tablet| !covered.contains(tablet)).collect();
            return Err(Error::State(format!("these tablets are missing: {}", tablets::to_text(&missing))));
        }
        Ok(covered.len())
    }
}

fn drop_duplicates(runs: &mut Vec<Run>) -> Result<()> {
    runs.sort_by_key(|run| Reverse(run.tablets.len()));
    let (mut covered, mut dropped) = (Tablets::new(), Tablets::new());
    runs.retain(|run| {
        let is_new = run.tablets.is_disjoint(&covered) && !run.tablets.is_empty();
        if is_new { &mut covered } else { &mut dropped }.extend(&run.tablets);
        is_new
    });
    if !dropped.is_subset(&covered) {
        let lost = tablets::to_text(&(&dropped - &covered));
        return Err(Error::State(format!("it overlaps another in part, so scan these tablets by themselves: {lost}")));
    }
    runs.sort_by_key(|run| run.tablets.first().copied());
    Ok(())
}

fn all_held(runs: &[Run]) -> impl Iterator<Item = Held> {
    runs.iter().flat_map(|run| run.held.iter().cloned())
}

fn together(runs: &[Run], shape: &Arc<Shape>, driver: &Driver) -> Result<Aggregation> {
    let mut total = Aggregation::new(shape, driver);
    total.merge(all_held(runs))?;
    Ok(total)
}

/// The states of a partition that will get no more tablets, with its distinct values aggregated.
fn reduced(runs: &[Run], shape: &Arc<Shape>, driver: &Driver) -> Result<Vec<Held>> {
    match runs {
        [whole] if whole.is_reduced => Ok(whole.held.clone()),
        _ => Ok(together(runs, shape, driver)?.reduce()?.into_held()),
    }
}
