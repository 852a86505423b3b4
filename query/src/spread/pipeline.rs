//! A scan that its caller steps.

use std::{collections::VecDeque, mem, sync::Arc};

use arrow_array::RecordBatch;
use bytes::Bytes;
use striate_scan::assemble_as;

use super::{
    Fetch, Partial, Spread, Work,
    fetch::Fetched,
    partial::{Partition, Run},
    tablets::Tablets,
};
use crate::{
    Error, Result,
    error::refusal,
    run::{Machine, Program, group::Aggregation},
};

/// The tablets whose bytes are on their way or held: the one being read, and the next.
const IN_FLIGHT: usize = 2;

/// What has come of a [step](Pipeline::step).
pub enum Event {
    /// Start to fetch these bytes, and step again without waiting for them.
    Fetch(Vec<Fetch>),
    /// Nothing can be done until some fetch is [supplied](Pipeline::supply).
    Waiting,
    /// A batch has been worked on.
    Working,
    /// Some of the result's rows, from this tablet.
    Rows(usize, RecordBatch),
    /// The state of all its tablets. It comes once, before [`Done`](Self::Done).
    State(Partial),
    /// There is nothing more.
    Done,
}

/// A scan of some tablets that starts no thread, and on a table [of footers](crate::Table::from_footers) does no I/O.
///
/// It can move to another thread between steps. Dropping it cancels it.
pub struct Pipeline {
    spread: Spread,
    program: Arc<Program>,
    /// The tablets that are not yet in flight.
    rest: Tablets,
    in_flight: VecDeque<Fetched>,
    /// At work on the first of those.
    machine: Option<Machine>,
    /// The groups of the latest tablets, and the runs before them.
    groups: Option<(Tablets, Aggregation)>,
    runs: Vec<Run>,
    progress: Progress,
}

#[derive(PartialEq)]
enum Progress {
    Running,
    Done,
    Failed,
}

impl Pipeline {
    pub(super) fn new(spread: Spread, program: Arc<Program>, rest: Tablets) -> Self {
        let (in_flight, progress) = (VecDeque::new(), Progress::Running);
        Self { spread, program, rest, in_flight, machine: None, groups: None, runs: Vec::new(), progress }
    }

    /// Does at most one batch's work. After an error it cannot go on: a retry takes a new pipeline.
    pub fn step(&mut self) -> Result<Event> {
        match self.progress {
            Progress::Done => Ok(Event::Done),
            Progress::Failed => Err(refusal("the pipeline has failed, and cannot be stepped again")),
            Progress::Running => {
                self.spread.0.driver.clone().enter(|| self.work()).inspect_err(|_| self.progress = Progress::Failed)
            }
        }
    }

    /// Hands over the bytes of a fetch. They may come in any order.
    pub fn supply(&mut self, fetch: &Fetch, bytes: Bytes) -> Result<()> {
        let Fetch { file, range, tablet } = fetch;
        if Some(bytes.len() as u64) != range.end.checked_sub(range.start) {
            return Err(refusal(format!("{file}: {} bytes were supplied for {range:?}", bytes.len())));
        }
        // A tablet can be done before all its bytes have come.
        if let Some(fetched) = self.in_flight.iter_mut().find(|fetched| fetched.tablet == *tablet) {
            fetched.supply(range, bytes);
        }
        Ok(())
    }

    fn work(&mut self) -> Result<Event> {
        let fetches = self.fetches()?;
        if !fetches.is_empty() {
            return Ok(Event::Fetch(fetches));
        }
        let tablet = match self.in_flight.front() {
            None => return Ok(self.end()),
            Some(fetched) if !fetched.is_scouted() => return Ok(Event::Waiting),
            Some(fetched) => fetched.tablet,
        };
        if self.machine.is_none() {
            self.start(tablet);
        }
        let machine = self.machine.as_mut().expect("it has been started");
        match (machine.step(), &self.spread.0.work) {
            (Err(Error::Needs(range)), _) => match self.in_flight[0].get(range) {
                Some((offset, bytes)) => machine.supply(offset, bytes),
                None => {
                    return self.fetches().map(|new| if new.is_empty() { Event::Waiting } else { Event::Fetch(new) });
                }
            },
            (Err(error), _) => return Err(error),
            (Ok(None), _) => (self.machine, _) = (None, self.in_flight.pop_front()),
            (Ok(Some(false)), _) => {}
            (Ok(Some(true)), Work::Groups { grouping, .. }) => {
                grouping.update(&mut self.groups.as_mut().expect("it has been started").1, machine)?;
            }
            (Ok(Some(true)), Work::Rows(collector)) => {
                let (batch, _) = collector.collect(machine.registers())?;
                if !batch.is_empty() {
                    return Ok(Event::Rows(tablet, assemble_as(&batch, self.spread.0.query.plan.schema())?));
                }
            }
        }
        Ok(Event::Working)
    }

    /// What the tablets in flight want, and the caller has not been told.
    fn fetches(&mut self) -> Result<Vec<Fetch>> {
        let (table, mut fetches) = (&self.spread.0.table, Vec::new());
        while self.in_flight.len() < IN_FLIGHT
            && let Some(tablet) = self.rest.pop_first()
        {
            let scout = table.supplied(tablet).map(|_| table.tablet(tablet, &self.program.request)).transpose()?;
            self.in_flight.push_back(Fetched::new(tablet, scout));
        }
        for fetched in &mut self.in_flight {
            let tablet = fetched.tablet;
            let Some(file) = table.supplied(tablet) else { continue };
            fetches.extend(fetched.unnamed()?.into_iter().map(|range| Fetch { file: file.into(), range, tablet }));
        }
        Ok(fetches)
    }

    fn start(&mut self, tablet: usize) {
        let spread = self.spread.clone();
        let machine = Machine::new(&self.program, tablet..tablet + 1, &spread.0.driver);
        self.machine = Some(machine.with_repeats(matches!(spread.0.work, Work::Groups { .. })));
        let Work::Groups { grouping, .. } = &spread.0.work else { return };
        let follows = |(tablets, _): &(Tablets, _)| tablets.last().map(|last| last + 1) == Some(tablet);
        if grouping.shape.is_ordered() && !self.groups.as_ref().is_some_and(follows) {
            self.end_run();
        }
        let start = || (Tablets::new(), Aggregation::new(&grouping.shape, &spread.0.driver));
        self.groups.get_or_insert_with(start).0.insert(tablet);
    }

    fn end_run(&mut self) {
        let run = |(tablets, groups): (_, Aggregation)| Run { tablets, held: groups.into_held(), is_reduced: false };
        self.runs.extend(self.groups.take().map(run));
    }

    fn end(&mut self) -> Event {
        self.progress = Progress::Done;
        if !self.spread.has_groups() {
            return Event::Done;
        }
        self.end_run();
        let runs = mem::take(&mut self.runs);
        Event::State(Partial { spread: self.spread.clone(), partition: Partition::WHOLE, runs })
    }
}
