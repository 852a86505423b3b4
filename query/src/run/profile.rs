//! What each step has cost, for EXPLAIN ANALYZE.

use std::{
    collections::HashMap,
    ptr,
    sync::Mutex,
    time::{Duration, Instant},
};

use striate_scan::Tally;

use crate::plan::{Pipeline, StepId};

/// Tells apart the pipelines of a plan, none of which moves while it runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PipelineId(usize);

impl PipelineId {
    pub fn of(pipeline: &Pipeline) -> Self {
        Self(ptr::from_ref(pipeline).addr())
    }
}

/// A part of a pipeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// Opening tablets, skipping, and cutting batches.
    Scan,
    Step(StepId),
    /// Adding the batches to their groups.
    Grouping,
}

/// Sums over all batches and threads.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub time: Duration,
    pub values: u64,
    /// For a step that reads a file.
    pub pages: Option<Tally>,
}

#[derive(Default)]
pub struct Profile(Mutex<HashMap<(PipelineId, Part), Figures>>);

impl Profile {
    fn change(&self, place: (PipelineId, Part), change: impl FnOnce(&mut Figures)) {
        change(self.0.lock().expect("adding cannot panic").entry(place).or_default());
    }

    pub fn add_work(&self, place: (PipelineId, Part), start: Instant, values: usize) {
        let time = start.elapsed();
        self.change(place, |total| (total.time, total.values) = (total.time + time, total.values + values as u64));
    }

    pub fn add_pages(&self, place: (PipelineId, Part), more: Tally) {
        self.change(place, |total| {
            let total = total.pages.get_or_insert_default();
            total.bytes += more.bytes;
            total.pages += more.pages;
            total.skipped_pages += more.skipped_pages;
        });
    }

    /// A part that never ran has zeros.
    pub fn get(&self, place: (PipelineId, Part)) -> Figures {
        self.0.lock().expect("adding cannot panic").get(&place).copied().unwrap_or_default()
    }
}
