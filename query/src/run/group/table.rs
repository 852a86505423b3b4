//! Groups that are being added to.

use std::{mem, ops::Range, sync::Arc};

use striate_expr::Schema;
use striate_kernel::{Accumulator, Batch, BufferMut, Column, Groups, Reduction, Vector};

use super::{
    numbering::Numbering,
    shape::{Shape, grows, keeps_all, splits_by_value},
    states::{StateRows, States},
};
use crate::{
    Result,
    plan::{Measure, StepId},
    run::{records::size, registers::Registers},
};

/// The state of every measure, for each group.
pub struct GroupTable {
    shape: Arc<Shape>,
    /// Absent if the whole table is one group.
    numbering: Option<Numbering>,
    pub accumulators: Vec<Accumulator>,
    /// The slots that have gone to measures whose states [grow](grows).
    slots: usize,
    /// The bytes that have gone to measures that [keep them all](keeps_all).
    kept_bytes: usize,
}

impl GroupTable {
    pub fn new(shape: &Arc<Shape>) -> Self {
        Self {
            shape: shape.clone(),
            numbering: (!shape.key_types.is_empty()).then(|| Numbering::grouped(&shape.key_types)),
            accumulators: shape.aggregators.iter().map(|aggregator| aggregator.accumulator()).collect(),
            slots: 0,
            kept_bytes: 0,
        }
    }

    /// A table whose groups are [its slots](Numbering::Ungrouped).
    pub fn ungrouped(shape: &Arc<Shape>) -> Self {
        Self { numbering: Some(Numbering::ungrouped(&shape.key_types)), ..Self::new(shape) }
    }

    pub fn is_ungrouped(&self) -> bool {
        matches!(self.numbering, Some(Numbering::Ungrouped { .. }))
    }

    /// Whether grouping here [spares next to nothing](Numbering::is_futile), and leaving it changes no result.
    pub fn is_futile(&self) -> bool {
        self.numbering.as_ref().is_some_and(Numbering::is_futile)
            && self.shape.is_exact()
            && !self.shape.aggregators.iter().any(grows)
    }

    pub fn groups(&self) -> Range<usize> {
        self.numbering.as_ref().map_or(0..1, Numbering::groups)
    }

    /// Roughly the most rows that its states can have.
    pub fn weight(&self) -> usize {
        self.groups().len() + self.slots
    }

    pub fn kept_bytes(&self) -> usize {
        self.kept_bytes
    }

    fn note(&mut self, measure: usize, values: &Vector) {
        let aggregator = &self.shape.aggregators[measure];
        self.slots += if grows(aggregator) { values.len() } else { 0 };
        self.kept_bytes += if keeps_all(aggregator) && !aggregator.distinct { size(values) } else { 0 };
    }

    /// Adds a batch, and gives the most slots that a key or an argument had.
    pub fn update(&mut self, keys: &[StepId], measures: &[Measure], from: &Registers) -> Result<usize> {
        let keys = from.vectors(keys);
        keys.iter().try_for_each(Vector::check)?;
        let groups = self.numbering.as_mut().map(|numbering| numbering.assign(&keys));
        let mut slots = keys.first().map_or(0, Vector::len);
        for (place, measure) in measures.iter().enumerate() {
            if self.shape.lenders[place].is_some() || from.repeats.contains(&measure.args[0]) {
                continue;
            }
            let (args, accumulator) = (from.vectors(&measure.args), &mut self.accumulators[place]);
            match (&groups, measure.lists) {
                (None, _) => accumulator.update(&Groups::One(args[0].len()), &args),
                (Some(groups), None) => accumulator.update(groups, &args),
                (Some(groups), Some(lists)) => accumulator.update_lists(groups, from.lists(lists), &args),
            }?;
            self.note(place, &args[0]);
            slots = slots.max(args[0].len());
        }
        Ok(slots)
    }

    /// Takes in the states of the tablets that come next.
    pub fn merge(&mut self, later: &States) -> Result<()> {
        debug_assert!(later.is_sound(&self.shape), "another process would refuse this state");
        let ours = self.numbering.as_mut().map(|numbering| numbering.group(&later.keys));
        let end = self.groups().end;
        for (place, rows) in later.measures.iter().enumerate().filter(|(_, rows)| rows.len() > 0) {
            let groups = match (&ours, &rows.groups) {
                (None, _) => Groups::One(rows.len()),
                (Some(ours), None) => Groups::new(ours.clone(), end),
                (Some(ours), Some(theirs)) => {
                    let ours = &**ours;
                    Groups::new(BufferMut::from_values(theirs.iter().map(|&group| ours[group as usize])).freeze(), end)
                }
            };
            self.accumulators[place].merge(&groups, &rows.columns)?;
            self.note(place, &rows.columns[0]);
        }
        Ok(())
    }

    /// As [`merge`](Self::merge), for the table of those tablets.
    pub fn absorb(&mut self, later: Self) -> Result<()> {
        if self.numbering.is_some() {
            return self.merge(&later.into_states());
        }
        self.slots += later.slots;
        self.kept_bytes += later.kept_bytes;
        Ok(self.accumulators.iter_mut().zip(later.accumulators).try_for_each(|(ours, theirs)| ours.absorb(theirs))?)
    }

    /// Whether it is one group, whose distinct values another such table can [absorb](Self::absorb) where they lie.
    pub fn is_large_sets(&mut self) -> bool {
        let mut measures = self.shape.aggregators.iter().zip(&mut self.accumulators);
        self.numbering.is_none() && measures.all(|(aggregator, values)| !aggregator.distinct || values.is_large_set())
    }

    pub fn into_states(self) -> States {
        let groups = self.groups();
        let keys = self.numbering.map_or_else(Vec::new, Numbering::into_keys);
        let rows = |accumulator: Accumulator| StateRows::new(accumulator.state(groups.end), groups.clone());
        States { len: groups.len(), keys, measures: self.accumulators.into_iter().map(rows).collect() }
    }

    /// Its states in the [reduced](Shape::reduced) shape, given that no other table has any of its distinct values.
    pub fn into_reduced_states(mut self) -> Result<States> {
        let (end, reduced) = (self.groups().end, self.shape.reduced());
        for place in (0..reduced.aggregators.len()).filter(|&place| splits_by_value(&self.shape.aggregators[place])) {
            let accumulator = &mut self.accumulators[place];
            let values = mem::replace(accumulator, reduced.aggregators[place].accumulator()).state(end);
            if !values.groups.is_empty() {
                accumulator.update(&Groups::new(values.groups, end), &values.columns)?;
            }
        }
        Ok(self.into_states())
    }

    /// A record for each group. For APPROX_TOP, the count and the value of each counter.
    pub fn finish(mut self, schema: &Arc<Schema>) -> Result<Batch> {
        if self.shape.aggregators.iter().any(|aggregator| matches!(aggregator.reduction, Reduction::ApproxTop(_))) {
            let state = self.accumulators.remove(0).state(1);
            let columns = state.columns.into_iter().take(2).map(Column::from).collect();
            return Ok(Batch::new(schema.clone(), state.groups.len(), columns));
        }
        let groups = self.groups();
        for (place, &lender) in self.shape.lenders.iter().enumerate() {
            let Some(lender) = lender else { continue };
            let fresh = |place: usize| self.shape.aggregators[place].accumulator();
            self.accumulators[place] = fresh(place);
            let state = mem::replace(&mut self.accumulators[lender], fresh(lender)).state(groups.end);
            for place in [place, lender] {
                self.accumulators[place].merge(&Groups::new(state.groups.clone(), groups.end), &state.columns)?;
            }
        }
        let keys = self.numbering.into_iter().flat_map(Numbering::into_keys);
        let measures = self.accumulators.into_iter().map(|measure| measure.finish(groups.end).slice(groups.clone()));
        Ok(Batch::new(schema.clone(), groups.len(), keys.chain(measures).map(Column::from).collect()))
    }
}
