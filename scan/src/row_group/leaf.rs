//! One leaf's share of the current batch.

use std::{ops::Range, sync::Arc};

use striate_expr::{FieldId, Lane, Type};
use striate_kernel::{Bitmap, LeafScopes, Levels, Nesting, Vector};

use crate::{
    MaxLevels, ParquetFile, Result, Skipping, Stop,
    page::{Pages, Window},
};

pub(super) struct Leaf {
    pub field: FieldId,
    /// Its place among the leaves, from the one most likely to be read.
    pub rank: usize,
    /// Which of the row group's shapes it has.
    pub shape: usize,
    pub pages: Pages,
    /// For each list around it, from the outermost, the definition level of having an element.
    lists: Vec<u8>,
    /// Whether it lies in a list, each element of which has a value. Its levels then say no more than a sibling's do.
    is_dense: bool,
    slots: Range<u64>,
    decoded: Option<Decoded>,
}

/// What has been worked out from a batch's definition levels.
#[derive(Clone)]
pub(super) struct Decoded {
    /// They may be a sibling's, if the leaf is dense.
    levels: Arc<Levels>,
    /// Which slots have a value.
    stored: Bitmap,
    /// Which slots are an occurrence of the leaf's scope, if that is a list.
    occurs: Option<Bitmap>,
    scopes: Option<LeafScopes>,
}

impl Leaf {
    pub fn new(file: &ParquetFile, row_group: usize, field: FieldId, rank: usize, skipping: Skipping) -> Result<Self> {
        let format = file.format(row_group, field)?;
        let (pages, lists) =
            (Pages::new(file.pages(row_group, field)?, format), MaxLevels::of_elements(file.schema(), field));
        let chunk = file.chunk(row_group, field);
        let adds_up =
            |counts: &[i64]| counts.iter().map(|&count| i128::from(count)).sum::<i128>() == chunk.num_values().into();
        let histogram =
            chunk.definition_level_histogram().filter(|counts| skipping.statistics && adds_up(counts.values()));
        let is_absent = |level: u8| histogram.is_some_and(|counts| counts.get(level.into()) == Some(0));
        let is_dense = lists.last().is_some_and(|&element| (element..format.max_definition).all(is_absent));
        Ok(Self { field, rank, shape: 0, pages, lists, is_dense, slots: 0..0, decoded: None })
    }

    /// Moves on to a batch, without reading anything.
    pub fn enter(&mut self, slots: Range<u64>) {
        self.pages.release(slots.start);
        (self.slots, self.decoded) = (slots, None);
    }

    /// The number of lists around it.
    pub fn depth(&self) -> usize {
        self.lists.len()
    }

    /// What this batch's levels gave, if they have been decoded.
    pub fn known(&self) -> Option<&Decoded> {
        self.decoded.as_ref()
    }

    /// Which slots are an occurrence of its scope, if that is a list and this batch's levels have been decoded.
    pub fn occurs(&self) -> Option<&Bitmap> {
        self.known()?.occurs.as_ref()
    }

    /// Whether [`borrow_levels`](Self::borrow_levels) can spare it decoding its own.
    pub fn can_borrow(&self) -> bool {
        self.is_dense && self.decoded.is_none()
    }

    /// Takes this batch's levels from a leaf of the same shape.
    pub fn borrow_levels(&mut self, sibling: Decoded, supplied: &Window) -> Result<(), Stop> {
        let stored = sibling.occurs.clone().expect("it lies in a list");
        self.pages.assume_definition(self.slots.clone(), &stored, supplied)?;
        self.decoded = Some(Decoded { stored, ..sibling });
        Ok(())
    }

    fn decoded(&mut self, supplied: &Window) -> Result<&mut Decoded, Stop> {
        let decoded = match self.decoded.take() {
            Some(decoded) => decoded,
            None => {
                let (levels, stored) = self.pages.read_definition(self.slots.clone(), supplied)?;
                let occurs =
                    self.lists.last().map(|&level| if self.is_dense { stored.clone() } else { levels.at_least(level) });
                Decoded { levels: levels.into(), stored, occurs, scopes: None }
            }
        };
        Ok(self.decoded.insert(decoded))
    }

    fn scopes(&mut self, repetition: &Levels, supplied: &Window) -> Result<&LeafScopes, Stop> {
        self.decoded(supplied)?;
        let Decoded { levels, scopes, .. } = self.decoded.as_mut().expect("it was just decoded");
        let known = scopes.take().map_or_else(|| LeafScopes::new(repetition, levels, &self.lists), Ok)?;
        Ok(scopes.insert(known))
    }

    pub fn values(&mut self, supplied: &Window) -> Result<Vector, Stop> {
        let Decoded { stored, occurs, .. } = self.decoded(supplied)?;
        let (stored, occurs) = (stored.clone(), occurs.clone());
        let len = occurs.as_ref().map_or(stored.len(), Bitmap::count_ones);
        if self.pages.format.ty == Type::Null {
            return Ok(Vector::nulls(Lane::Bool, len));
        }
        let values = self.pages.read_values(self.slots.clone(), supplied)?;
        Ok(match occurs {
            _ if values.len() == len => Vector::new(values),
            Some(occurs) => Vector::with_validity(values, stored.compress(&occurs)),
            None => Vector::with_validity(values, stored),
        })
    }

    /// Where the field at these `levels` on the leaf's path is not null. Only one outside the leaf's own scope needs
    /// the `repetition` levels.
    pub fn present(&mut self, levels: MaxLevels, repetition: &Levels, supplied: &Window) -> Result<Bitmap, Stop> {
        let in_own_scope = levels.repetition == self.depth();
        let deepest = self.lists.last().copied().filter(|_| self.is_dense).unwrap_or(u8::MAX);
        let decoded = self.decoded(supplied)?;
        let reaches = decoded.levels.at_least(deepest.min(levels.definition as u8));
        Ok(match &decoded.occurs {
            None => reaches,
            Some(occurs) if in_own_scope => reaches.compress(occurs),
            Some(_) => reaches.compress(self.scopes(repetition, supplied)?.opens(levels.repetition)),
        })
    }

    /// The number of elements of the list at `depth`, from 1, on the leaf's path.
    pub fn elements(&mut self, depth: usize, repetition: &Levels, supplied: &Window) -> Result<usize, Stop> {
        if depth == self.depth() {
            return Ok(self.decoded(supplied)?.occurs.as_ref().map_or(0, Bitmap::count_ones));
        }
        Ok(self.scopes(repetition, supplied)?.opens(depth).count_ones())
    }

    /// The nesting of the list at `depth`, from 1, on the leaf's path.
    pub fn nesting(&mut self, depth: usize, repetition: &Levels, supplied: &Window) -> Result<Nesting, Stop> {
        Ok(self.scopes(repetition, supplied)?.nesting(depth))
    }
}
