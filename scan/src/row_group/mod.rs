//! Reads a Parquet row group in batches that hold the same records in every leaf.

mod choice;
mod leaf;
mod records;

use std::ops::Range;

use bytes::Bytes;
use striate_expr::{FieldId, Scope};
use striate_kernel::{Bitmap, Levels, Nesting, Vector};

use self::{
    choice::choose_leaves,
    leaf::Leaf,
    records::{RECORD_SLOTS, Records},
};
use crate::{
    Error, MaxLevels, ParquetFile, Request, Result, Stop, Tablet, Tally,
    error::corrupt,
    page::Window,
    skip::{Rows, Skipper},
};

/// Where values are so large that a full batch would on average take more of the pages than this, it is cut shorter.
const BATCH_BYTES: u64 = 32 << 20;

/// With many leaves a batch is cut shorter too, to about this many slots between them, but no fewer than the next.
const BATCH_SLOTS_IN_ALL: usize = 1 << 19;
const FEWEST_SLOTS: usize = 8192;

/// Joining pages costs less than a batch that is cut to under this share of its length.
const SHORTEST_SHARE: usize = 8;

/// The [`Tablet`] of a Parquet row group.
pub struct RowGroup {
    file: ParquetFile,
    index: usize,
    /// The records that the request was for.
    extent: Range<u64>,
    base: Scope,
    /// In the schema's order.
    leaves: Vec<Leaf>,
    /// Present until the first batch is cut.
    skipper: Option<Skipper>,
    shapes: Vec<Shape>,
    /// What is to be cut into batches: records, or slots where batches may divide records.
    wanted: Rows,
    /// The most of them in a batch.
    longest: u64,
    /// Those in this batch.
    current: Range<u64>,
    /// Whether this batch is cut, but its occurrences could not be counted for want of bytes.
    uncounted: bool,
    /// The occurrences of each scope in this batch, the base first, as the first leaf to speak of it had them.
    occurrences: Vec<(Scope, usize)>,
    supplied: Window,
}

/// What the leaves of one scope have in common: their slots and repetition levels.
struct Shape {
    /// The leaf whose repetition levels are decoded, by its place in `leaves`.
    leader: usize,
    /// Absent if the slots are themselves what batches are cut from.
    records: Option<Records>,
    slots: Range<u64>,
    repetition: Levels,
}

impl RowGroup {
    pub(crate) fn new(file: ParquetFile, index: usize, request: &Request) -> Result<Self> {
        let chosen = choose_leaves(&file, index, request)?.into_iter().enumerate();
        let leaves = chosen.map(|(rank, field)| {
            Leaf::new(&file, index, field, rank, request.skipping).map_err(|error| file.blame_error(field, error))
        });
        let mut leaves = leaves.collect::<Result<Vec<_>>>()?;
        leaves.sort_unstable_by_key(|leaf| leaf.field);
        let budget = request.batch_slots.min((BATCH_SLOTS_IN_ALL / leaves.len().max(1)).max(FEWEST_SLOTS));
        Ok(Self {
            skipper: Some(Skipper::new(&file, index, request)),
            extent: request.rows.clone().unwrap_or(0..file.records(index)),
            file,
            index,
            base: request.base,
            leaves,
            shapes: Vec::new(),
            wanted: Rows::default(),
            longest: budget.clamp(1, RECORD_SLOTS) as u64,
            current: 0..0,
            uncounted: false,
            occurrences: Vec::new(),
            supplied: Window::default(),
        })
    }

    /// The row numbers, within the row group, of the current batch's records. The request's base must be the record.
    pub fn rows(&self) -> Range<u64> {
        assert_eq!(self.base, Scope::Record, "other batches may divide records");
        self.current.clone()
    }

    /// Decides how to cut `rows` into batches.
    fn plan(&mut self, rows: Rows) -> Result<()> {
        let (schema, records) = (self.file.schema(), self.file.records(self.index));
        let chunk = |leaf: &Leaf| self.file.chunk(self.index, leaf.field);
        let is_one_scope = self.leaves.iter().all(|leaf| schema[leaf.field].scope == self.base);
        let by_slots = self.base != Scope::Record && is_one_scope && rows.count() == records;

        let mut by_rank: Vec<_> = (0..self.leaves.len()).collect();
        by_rank.sort_unstable_by_key(|&place| self.leaves[place].rank);
        for place in by_rank {
            let leaf = &self.leaves[place];
            // A leaf that jumps between pages loses count of the slots before them.
            let shares = |leader: &Leaf| {
                let jumps = leader.pages.starts.is_some() || leaf.pages.starts.is_some();
                schema[leader.field].scope == schema[leaf.field].scope && (leaf.depth() == 0 || !jumps)
            };
            let shape = self.shapes.iter().position(|shape| shares(&self.leaves[shape.leader])).unwrap_or_else(|| {
                let depth = leaf.pages.format.max_repetition;
                let records = (depth > 0 && !by_slots).then(|| Records::new(depth, self.longest as usize));
                self.shapes.push(Shape { leader: place, records, slots: 0..0, repetition: Levels::new(depth) });
                self.shapes.len() - 1
            });
            if leaf.depth() > 0
                && chunk(leaf).num_values() != chunk(&self.leaves[self.shapes[shape].leader]).num_values()
            {
                return Err(self.file.blame_error(leaf.field, disagreement()));
            }
            self.leaves[place].shape = shape;
        }

        let units = if by_slots { chunk(&self.leaves[0]).num_values().max(0) as u64 } else { records };
        let widest = self.leaves.iter().map(|leaf| chunk(leaf).uncompressed_size()).max().unwrap_or(0).max(1) as u64;
        self.longest = (BATCH_BYTES.saturating_mul(units) / widest).clamp(1, self.longest);
        self.wanted = if by_slots { Rows::first(units) } else { rows };
        Ok(())
    }

    /// Finds the records to read, unless that has been done.
    fn choose_records(&mut self) -> Result<(), Stop> {
        if let Some(skipper) = &mut self.skipper {
            let mut leaves: Vec<_> = self.leaves.iter_mut().map(|leaf| (leaf.field, &mut leaf.pages)).collect();
            let rows = skipper.rows(&mut leaves, &self.supplied)?;
            self.skipper = None;
            self.plan(rows)?;
        }
        Ok(())
    }

    /// Cuts the next batch, if there is one.
    fn cut(&mut self) -> Result<bool, Stop> {
        self.choose_records()?;
        let Some(Range { start, end }) = self.wanted.next_from(self.current.end) else { return Ok(false) };
        let mut len = (end - start).min(self.longest) as usize;
        for has_lists in [true, false] {
            for shape in 0..self.shapes.len() {
                if self.shapes[shape].records.is_some() == has_lists {
                    len = self.reach(shape, start, len)?;
                }
            }
        }

        self.current = start..start + len as u64;
        let is_last = self.current.end == self.file.records(self.index);
        for shape in &mut self.shapes {
            match &mut shape.records {
                Some(records) => (shape.slots, shape.repetition) = records.take(len),
                None => shape.slots = self.current.clone(),
            }
            if is_last && shape.records.as_ref().is_some_and(Records::has_more) {
                let error = corrupt("the column chunk has more records than its row group");
                return Err(self.file.blame(self.leaves[shape.leader].field, error.into()));
            }
        }
        self.leaves.iter_mut().for_each(|leaf| leaf.enter(self.shapes[leaf.shape].slots.clone()));
        Ok(true)
    }

    /// How many of the `most` records or slots from `start` on a batch can take, as far as one shape goes.
    ///
    /// A batch ends with a page of flat values if it can, and then uses them where they lie.
    fn reach(&mut self, shape: usize, start: u64, most: usize) -> Result<usize, Stop> {
        let (Shape { leader, records, .. }, supplied) = (&mut self.shapes[shape], &self.supplied);
        let blame = |leaf: &Leaf, stop| self.file.blame(leaf.field, stop);
        let first_slot = match (&mut *records, &mut self.leaves[*leader]) {
            (Some(records), leaf) => {
                records.skip_to(start, &mut leaf.pages, supplied).map_err(|stop| blame(leaf, stop))?
            }
            (None, _) => start,
        };
        let longest = if records.is_some() { self.longest as usize } else { most };
        let mut slots = longest;
        for leaf in self.leaves.iter_mut().filter(|leaf| leaf.shape == shape) {
            let flat = leaf.pages.flat_slots(first_slot, supplied).map_err(|stop| blame(leaf, stop))?;
            if let Some(flat) = flat.filter(|&flat| flat > longest / SHORTEST_SHARE) {
                // Two halves, where a whole batch would leave a stub.
                slots = slots.min(if flat > longest { flat.div_ceil(2) } else { flat });
            }
        }
        let (Some(records), leaf) = (records, &mut self.leaves[*leader]) else { return Ok(slots) };
        records.look_ahead(most, slots, &mut leaf.pages, supplied).map_err(|stop| blame(leaf, stop))
    }

    /// Asks a leaf at or beneath `field`, if possible one whose levels are decoded already.
    fn ask<T>(
        &mut self,
        field: FieldId,
        question: impl FnOnce(&mut Leaf, &Levels, &Window) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let last = self.file.schema().subtree(field).last().unwrap_or(field);
        let beneath = self.leaves.partition_point(|leaf| leaf.field < field)
            ..self.leaves.partition_point(|leaf| leaf.field <= last);
        let cost = |leaf: &Leaf| (leaf.known().is_none(), leaf.depth(), leaf.rank);
        let place = beneath.min_by_key(|&place| cost(&self.leaves[place])).expect("the request wants this field");
        let lends = |other: &&Leaf| other.shape == self.leaves[place].shape && self.leaves[place].can_borrow();
        let sibling = self.leaves.iter().filter(lends).find_map(Leaf::known).cloned();
        let leaf = &mut self.leaves[place];
        let decodes = sibling.is_none() && leaf.known().is_none();
        let answer = sibling.map_or(Ok(()), |sibling| leaf.borrow_levels(sibling, &self.supplied));
        let answer = answer.and_then(|()| question(leaf, &self.shapes[leaf.shape].repetition, &self.supplied));
        let (field, is_sound) = (leaf.field, !decodes || self.matches_siblings(place));
        (if is_sound { answer } else { Err(disagreement().into()) }).map_err(|stop| self.file.blame(field, stop))
    }

    /// Whether a leaf has its list's elements in the same slots as the others of its scope that have been decoded.
    fn matches_siblings(&self, place: usize) -> bool {
        let (schema, leaf) = (self.file.schema(), &self.leaves[place]);
        let Some(own) = leaf.occurs() else { return true };
        let is_sibling =
            |other: &&Leaf| other.field != leaf.field && schema[other.field].scope == schema[leaf.field].scope;
        // Those match each other already, so one stands for all.
        self.leaves.iter().filter(is_sibling).find_map(Leaf::occurs).is_none_or(|theirs| theirs == own)
    }

    /// Checks that all leaves give `scope` as many occurrences as `field` has just done.
    fn agree(&mut self, field: FieldId, scope: Scope, count: usize) -> Result<(), Stop> {
        match self.occurrences.iter().find(|(known, _)| *known == scope) {
            None => self.occurrences.push((scope, count)),
            Some(&(_, known)) if known != count => return Err(self.file.blame(field, disagreement().into())),
            Some(_) => {}
        }
        Ok(())
    }
}

impl Tablet for RowGroup {
    fn advance(&mut self) -> Result<Option<usize>, Stop> {
        if !self.uncounted && !self.cut()? {
            return Ok(None);
        }
        self.uncounted = true;
        let occurrences = match self.base {
            Scope::Record => (self.current.end - self.current.start) as usize,
            Scope::List(list) => {
                let depth = MaxLevels::of(self.file.schema(), list).repetition + 1;
                self.ask(list, |leaf, repetition, supplied| leaf.elements(depth, repetition, supplied))?
            }
        };
        self.uncounted = false;
        self.occurrences.clear();
        self.occurrences.push((self.base, occurrences));
        Ok(Some(occurrences))
    }

    fn values(&mut self, leaf: FieldId) -> Result<Vector, Stop> {
        let values = self.ask(leaf, |leaf, _, supplied| leaf.values(supplied))?;
        self.agree(leaf, self.file.schema()[leaf].scope, values.len())?;
        Ok(values)
    }

    fn present(&mut self, field: FieldId) -> Result<Bitmap, Stop> {
        let levels = MaxLevels::of(self.file.schema(), field);
        if levels.definition == 0 {
            return Ok(Bitmap::filled(true, self.occurrences[0].1));
        }
        let present = self.ask(field, |leaf, repetition, supplied| leaf.present(levels, repetition, supplied))?;
        self.agree(field, self.file.schema()[field].scope, present.len())?;
        Ok(present)
    }

    fn nesting(&mut self, list: FieldId) -> Result<Nesting, Stop> {
        let depth = MaxLevels::of(self.file.schema(), list).repetition + 1;
        let nesting = self.ask(list, |leaf, repetition, supplied| leaf.nesting(depth, repetition, supplied))?;
        self.agree(list, self.file.schema()[list].scope, nesting.parents())?;
        self.agree(list, Scope::List(list), nesting.elements())?;
        Ok(nesting)
    }

    fn supply(&mut self, offset: u64, bytes: Bytes) {
        self.supplied = Window { offset, bytes };
    }

    fn ranges(&mut self) -> Result<Vec<Range<u64>>, Stop> {
        self.choose_records()?;
        let leaves = self.leaves.iter().filter(|_| !self.wanted.is_empty());
        Ok(leaves.flat_map(|leaf| leaf.pages.ranges(self.wanted.ranges())).collect())
    }

    fn tallies(&self) -> Vec<(FieldId, Tally)> {
        self.leaves.iter().map(|leaf| (leaf.field, leaf.pages.tally(&self.extent))).collect()
    }
}

fn disagreement() -> Error {
    corrupt("it disagrees with another column on the length of a list")
}
