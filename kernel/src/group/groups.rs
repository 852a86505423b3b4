//! The groups of a batch's slots, as aggregates take them.

use super::Few;
use crate::{Bitmap, Buffer, BufferMut, Nesting, Selection, moves};

/// Which group each slot belongs to.
#[derive(Clone, Debug)]
pub enum Groups {
    /// This many slots, all of group 0.
    One(usize),
    /// A group for each slot, and a number above them all.
    Each(Buffer<u32>, usize),
    /// The same, where a byte tells the groups apart.
    Few(Few),
}

impl Groups {
    /// The group of each slot, all below `end`.
    pub fn new(ids: Buffer<u32>, end: usize) -> Self {
        Self::Each(ids, end)
    }

    /// Slot `n` in group `n`.
    pub fn in_order(end: usize) -> Self {
        Self::Each(BufferMut::from_values(0..end as u32).freeze(), end)
    }

    /// A number above every group's.
    pub fn end(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Each(_, end) => *end,
            Self::Few(few) => few.end(),
        }
    }

    /// The group of each slot.
    pub fn ids(&self) -> Buffer<u32> {
        match self {
            Self::One(slots) => BufferMut::filled(0, *slots).freeze(),
            Self::Each(ids, _) => ids.clone(),
            Self::Few(few) => moves::gather(few.groups(), few.codes()),
        }
    }

    /// The groups of the slots under `mask`.
    pub fn filter(&self, mask: &Bitmap) -> Self {
        match self {
            // It keeps its counts.
            Self::Few(_) if mask.all() => self.clone(),
            Self::Few(few) => Self::Few(few.with_codes(Selection::new(mask.clone()).filter(few.codes()))),
            Self::One(_) => Self::One(mask.count_ones()),
            Self::Each(ids, end) => Self::Each(Selection::new(mask.clone()).filter(ids), *end),
        }
    }

    /// The groups of the elements, where these are those of their parents.
    pub fn repeat(&self, lists: &Nesting) -> Self {
        match self.filter(lists.filled()) {
            Self::One(_) => Self::One(lists.elements()),
            Self::Few(few) => Self::Few(few.with_codes(moves::gather(few.codes(), lists.ranks()))),
            Self::Each(ids, end) => Self::Each(moves::gather(&ids, lists.ranks()), end),
        }
    }
}
