//! Any number of groups: in one table while they are few, and in hash partitions after that.
//!
//! Partitions are merged one to a thread. One that does not fit in memory is partitioned again in the same way.

use std::{iter, mem, sync::Arc};

use striate_expr::Schema;
use striate_kernel::{Accumulator, Aggregator};

use super::{Held, Shape, States, table::GroupTable};
use crate::{
    Result,
    run::{Driver, Stream, deferred, in_pieces},
};

const PARTITIONS: u32 = 64;

/// States are partitioned this many rows at a time, since each partition gathers from all over them.
const ROWS_IN_CACHE: usize = 1 << 17;

/// More at a time if they are spilled, since each piece costs a write. But not all, as sorting them takes memory too.
const ROWS_TO_SPILL: usize = 1 << 21;

/// Six rounds make 2^36 partitions, so what is still together then is one group.
const DEEPEST: u64 = 6;

/// A table of fewer rows and fewer bytes than these is not worth spilling, whatever has taken the memory.
const FEWEST_TO_SPILL: usize = 1 << 14;
const LEAST_TO_SPILL: usize = 8 << 20;

/// From this many rows a table leaves the cache, and its merge would keep the other threads waiting.
const FEWEST_TO_SHARE: usize = 1 << 17;

/// Up to this many threads, one of them rids their sets of repeats sooner than all of them could partition those.
const MOST_TO_ABSORB: usize = 8;

/// Partitions are merged early once they hold this many rows, and four times as many as the last such merge left.
const FEWEST_TO_COMPACT: usize = 1 << 25;

pub struct Aggregation {
    shape: Arc<Shape>,
    driver: Driver,
    /// How often its groups have been partitioned before.
    depth: u64,
    /// For each partition its states in order, all earlier than the table's. Empty until there are any.
    parts: Vec<Vec<Held>>,
    table: GroupTable,
    /// How far the query's meter has risen while the table was added to. Other threads can only overstate it.
    grown: usize,
    /// The [weight](Held::weight) of the partitions' states when they came, and what the last early merge left of it.
    held_rows: usize,
    compacted: usize,
}

impl Aggregation {
    pub fn new(shape: &Arc<Shape>, driver: &Driver) -> Self {
        let table = GroupTable::new(shape);
        Self {
            shape: shape.clone(),
            driver: driver.clone(),
            depth: 0,
            parts: Vec::new(),
            table,
            grown: 0,
            held_rows: 0,
            compacted: 0,
        }
    }

    pub fn accumulators(&mut self) -> &mut [Accumulator] {
        &mut self.table.accumulators
    }

    /// Adds to the table, and spills it if memory is then short.
    pub(super) fn change<T>(&mut self, add: impl FnOnce(&mut GroupTable) -> Result<T>) -> Result<T> {
        let before = self.driver.budget.meter.bytes();
        let result = add(&mut self.table)?;
        self.grown += self.driver.budget.meter.bytes().saturating_sub(before);
        let is_large = self.table.weight() >= FEWEST_TO_SPILL || self.grown >= LEAST_TO_SPILL;
        if !self.can_divide() {
            self.driver.budget.require(self.table.kept_bytes(), "MEDIAN, QUANTILE or STRING_AGG of one group")?;
        } else if is_large && self.driver.budget.is_short() {
            self.spill_parts()?;
            let states = self.take_states();
            self.partition(states, true)?;
        }
        Ok(result)
    }

    /// Takes in states that come after all those so far.
    pub fn merge(&mut self, later: impl IntoIterator<Item = Held>) -> Result<()> {
        later.into_iter().try_for_each(|held| {
            self.driver.watch.check()?;
            let states = held.load(&self.shape)?;
            self.change(|table| table.merge(&states))
        })
    }

    /// Takes in the aggregation of the tablets that come next.
    pub fn absorb(&mut self, mut later: Self) -> Result<()> {
        if self.parts.is_empty() && later.parts.is_empty() {
            return self.change(|table| table.absorb(later.table));
        }
        // No two tables are merged ahead of their turn, or a float sum would round in another way.
        self.flush()?;
        later.flush()?;
        self.held_rows += later.held_rows;
        self.parts.iter_mut().zip(later.parts).for_each(|(ours, theirs)| ours.extend(theirs));
        if self.driver.budget.is_short() { self.spill_parts() } else { self.compact_if_due() }
    }

    /// Where nearly every key is new, sends slots to their partitions ungrouped. Each of those is then grouped in cache.
    /// That holds every slot, so it stops when memory is short.
    pub fn partition_if_futile(&mut self) -> Result<()> {
        let is_full = self.table.is_ungrouped() && self.table.groups().len() >= ROWS_IN_CACHE / 2;
        if is_full || self.table.is_futile() && !self.driver.budget.is_short() && !self.has_spilled() {
            self.flush()?;
            if !self.driver.budget.is_short() {
                self.table = GroupTable::ungrouped(&self.shape);
                self.compact_if_due()?;
            }
        }
        Ok(())
    }

    /// Gets ready for a merge on many threads, if that will pay.
    pub fn partition_if_large(&mut self) -> Result<()> {
        // Dividing distinct floats would make their sum depend on the number of threads.
        let is_exact = |each: &Aggregator| Aggregator { distinct: false, ..each.clone() }.is_exact();
        let is_safe = self.shape.aggregators.iter().filter(|each| each.distinct).all(is_exact);
        let rows = if self.shape.has_distinct() { self.table.weight() } else { self.table.groups().len() };
        if !self.parts.is_empty() {
            return self.flush();
        } else if rows < FEWEST_TO_SHARE
            || !is_safe
            || self.driver.options().threads <= MOST_TO_ABSORB && self.table.is_large_sets()
        {
            return Ok(());
        }
        let states = self.take_states();
        if states.rows() < FEWEST_TO_SHARE { self.table.merge(&states) } else { self.partition(states, false) }
    }

    /// Its states, in an order in which they can be merged.
    pub fn into_held(self) -> Vec<Held> {
        let last = Held::InMemory(self.table.into_states());
        self.parts.into_iter().flatten().chain([last]).collect()
    }

    /// Its states in the [reduced](Shape::reduced) shape, given that it has seen every copy of its distinct values.
    pub fn reduce(self) -> Result<Self> {
        let mut reduced = Self::new(&Arc::new(self.shape.reduced()), &self.driver);
        self.drain(Arc::new(GroupTable::into_reduced_states))?
            .try_for_each(|states| reduced.merge([Held::InMemory(states?)]))?;
        Ok(reduced)
    }

    /// A record for each group.
    pub fn finish(self, schema: &Arc<Schema>) -> Result<Stream> {
        if !self.parts.is_empty() && self.shape.has_distinct() {
            return self.reduce()?.finish(schema);
        }
        let (schema, driver) = (schema.clone(), self.driver.clone());
        let wholes = self.drain(Arc::new(move |table: GroupTable| table.finish(&schema)))?;
        Ok(Box::new(wholes.flat_map(move |whole| match whole {
            Ok(whole) => in_pieces(whole, &driver),
            Err(error) => Box::new(iter::once(Err(error))),
        })))
    }

    /// Merges each partition into a table, and gives what `end` makes of each.
    fn drain<T: Send + 'static>(
        mut self,
        end: Arc<dyn Fn(GroupTable) -> Result<T> + Send + Sync>,
    ) -> Result<Stream<T>> {
        if self.parts.is_empty() {
            return Ok(Box::new(iter::once(end(self.table))));
        }
        self.flush()?;
        if self.has_spilled() {
            self.spill_parts()?;
        }
        self.parts.retain(|part| !part.is_empty());
        Ok(self.each_partition(move |merged| merged.drain(end.clone())))
    }

    /// Takes the partitions, merges each, and gives what `then` makes of them.
    fn each_partition<T: Send + 'static>(
        &mut self,
        then: impl Fn(Self) -> Result<Stream<T>> + Send + Sync + 'static,
    ) -> Stream<T> {
        let (shape, driver, depth, then) = (self.shape.clone(), self.driver.clone(), self.depth + 1, Arc::new(then));
        self.driver.in_order(mem::take(&mut self.parts), move |part| {
            let (mut merged, then) = (Self { depth, ..Self::new(&shape, &driver) }, then.clone());
            deferred(move || merged.merge(part).and_then(|()| then(merged)))
        })
    }

    fn can_divide(&self) -> bool {
        self.depth < DEEPEST && (self.table.groups().len() > 1 || self.shape.has_distinct())
    }

    fn has_spilled(&self) -> bool {
        self.parts.iter().flatten().any(|held| matches!(held, Held::Spilled(_)))
    }

    fn take_states(&mut self) -> States {
        self.grown = 0;
        mem::replace(&mut self.table, GroupTable::new(&self.shape)).into_states()
    }

    /// Moves the table's groups to the partitions.
    fn flush(&mut self) -> Result<()> {
        let states = self.take_states();
        self.partition(states, false)
    }

    fn partition(&mut self, states: States, must_spill: bool) -> Result<()> {
        self.parts.resize(PARTITIONS as usize, Vec::new());
        // Seed 0 is for a host's exchange, whose partitions must still divide here.
        let slices = states.slices(if must_spill { ROWS_TO_SPILL } else { ROWS_IN_CACHE });
        for (part, states) in slices.flat_map(|slice| slice.partition(&self.shape, PARTITIONS, self.depth + 1)) {
            let held = self.parts[part].push_mut(Held::new(states, &self.driver)?);
            if must_spill {
                held.spill(&self.driver)?;
            }
            self.held_rows += held.weight();
        }
        Ok(())
    }

    fn spill_parts(&mut self) -> Result<()> {
        self.parts.iter_mut().flatten().try_for_each(|held| held.spill(&self.driver))
    }

    /// Keeps the memory in proportion to the groups, where many tablets bring the same ones.
    fn compact_if_due(&mut self) -> Result<()> {
        if self.held_rows >= FEWEST_TO_COMPACT.max(4 * self.compacted) && !self.has_spilled() {
            let merged = self.each_partition(|merged| Ok(Box::new(iter::once(Ok(merged.into_held())))));
            self.parts = merged.collect::<Result<_>>()?;
            self.held_rows = self.parts.iter().flatten().map(Held::weight).sum();
            self.compacted = self.held_rows;
        }
        Ok(())
    }
}
