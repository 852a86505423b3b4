//! Reads a Parquet row group in batches that hold the same records in every leaf.

mod choice;
mod leaf;
mod records;

use std::ops::Range;

use bytes::Bytes;
use striate_expr::{FieldId, Scope};
use striate_kernel::{Bitmap, Levels, Nesting, Vector};

use self::{choice::choose_leaves, leaf::Leaf, records::Records};
use crate::{BATCH_SLOTS, Error, MaxLevels, ParquetFile, Request, Result, Stop, Tablet, error::corrupt, page::Window};

/// The [`Tablet`] of a Parquet row group.
pub struct RowGroup {
    file: ParquetFile,
    base: Scope,
    /// In the schema's order, each with its place in `shapes`.
    leaves: Vec<(Leaf, usize)>,
    shapes: Vec<Shape>,
    /// What is still to be cut into batches: records, or slots where batches may divide records.
    remaining: Range<u64>,
    /// The length of a batch that is cut, but whose occurrences could not be counted for want of bytes.
    uncounted: Option<usize>,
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
        let schema = file.schema();
        let chosen = choose_leaves(&file, index, request)?;
        let by_slots = request.base != Scope::Record && chosen.iter().all(|&leaf| schema[leaf].scope == request.base);
        let slots = |leaf| file.chunk(index, leaf).num_values().max(0) as u64;

        let mut sorted = chosen.clone();
        sorted.sort_unstable();
        let (mut leaves, mut shapes) = (Vec::new(), Vec::<Shape>::new());
        for field in chosen {
            let blame = |error: Error| error.at(format!("column {}", schema.path(field)));
            let leaf = Leaf::new(&file, index, field).map_err(blame)?;
            let shape = shapes.iter().position(|shape| schema[sorted[shape.leader]].scope == schema[field].scope);
            let shape = shape.unwrap_or_else(|| {
                let depth = leaf.pages.format.max_repetition;
                let records = (depth > 0 && !by_slots).then(|| Records::new(depth));
                let leader = sorted.partition_point(|&other| other < field);
                shapes.push(Shape { leader, records, slots: 0..0, repetition: Levels::new(depth) });
                shapes.len() - 1
            });
            if leaf.depth() > 0 && slots(field) != slots(sorted[shapes[shape].leader]) {
                return Err(blame(disagreement()));
            }
            leaves.push((leaf, shape));
        }
        leaves.sort_unstable_by_key(|(leaf, _)| leaf.field);

        let remaining = 0..if by_slots { slots(sorted[0]) } else { file.records(index) };
        let supplied = Window::default();
        Ok(Self {
            file,
            base: request.base,
            leaves,
            shapes,
            remaining,
            uncounted: None,
            occurrences: Vec::new(),
            supplied,
        })
    }

    /// Cuts the next batch, which there must be, and gives its length in the units of `remaining`.
    fn cut(&mut self) -> Result<usize, Stop> {
        let mut len = (self.remaining.end - self.remaining.start).min(BATCH_SLOTS as u64) as usize;
        for Shape { leader, records, .. } in &mut self.shapes {
            if let Some(records) = records {
                let (leaf, _) = &mut self.leaves[*leader];
                let whole = records.look_ahead(len, &mut leaf.pages, &self.supplied);
                len = whole.map_err(|stop| self.file.blame(leaf.field, stop))?;
            }
        }

        let cut = self.remaining.start..self.remaining.start + len as u64;
        self.remaining.start = cut.end;
        for shape in &mut self.shapes {
            match &mut shape.records {
                Some(records) => (shape.slots, shape.repetition) = records.take(len),
                None => shape.slots = cut.clone(),
            }
            if self.remaining.is_empty() && shape.records.as_ref().is_some_and(Records::has_more) {
                let error = corrupt("the column chunk has more records than its row group");
                return Err(self.file.blame(self.leaves[shape.leader].0.field, error.into()));
            }
        }
        for (leaf, shape) in &mut self.leaves {
            leaf.enter(self.shapes[*shape].slots.clone());
        }
        Ok(len)
    }

    /// Asks a leaf at or beneath `field`, if possible one whose levels are decoded already.
    fn ask<T>(
        &mut self,
        field: FieldId,
        question: impl FnOnce(&mut Leaf, &Levels, &Window) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let last = self.file.schema().subtree(field).last().unwrap_or(field);
        let first = self.leaves.partition_point(|(leaf, _)| leaf.field < field);
        let beneath = self.leaves.iter_mut().enumerate().skip(first).take_while(|(_, (leaf, _))| leaf.field <= last);
        let cheapest = beneath.min_by_key(|(place, (leaf, shape))| {
            (!leaf.is_decoded(), leaf.depth(), self.shapes[*shape].leader != *place)
        });
        let (_, (leaf, shape)) = cheapest.expect("the request wants this field");
        question(leaf, &self.shapes[*shape].repetition, &self.supplied)
            .map_err(|stop| self.file.blame(leaf.field, stop))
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
        let len = match self.uncounted {
            Some(len) => len,
            None if self.remaining.is_empty() => return Ok(None),
            None => self.cut()?,
        };
        self.uncounted = Some(len);
        let occurrences = match self.base {
            Scope::Record => len,
            Scope::List(list) => {
                let depth = MaxLevels::of(self.file.schema(), list).repetition + 1;
                self.ask(list, |leaf, repetition, supplied| leaf.elements(depth, repetition, supplied))?
            }
        };
        self.uncounted = None;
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
}

fn disagreement() -> Error {
    corrupt("it disagrees with another column on the length of a list")
}
