//! How a table of groups numbers its keys.

use std::ops::Range;

use striate_expr::Type;
use striate_kernel::{Buffer, BufferMut, Grouper, Groups, Vector};

/// From this many groups a hash table has left the cache, and has shown how often keys repeat.
const FEWEST_TO_JUDGE: usize = 1 << 18;

pub enum Numbering {
    /// Equal keys share a group.
    Grouped { grouper: Box<Grouper>, slots: usize },
    /// Each slot is a group of its own, for a later merge to bring equal keys together. Each key is kept as its batches.
    Ungrouped { keys: Vec<Vec<Vector>>, slots: usize },
}

impl Numbering {
    pub fn grouped(types: &[Type]) -> Self {
        Self::Grouped { grouper: Grouper::new(types).into(), slots: 0 }
    }

    pub fn ungrouped(types: &[Type]) -> Self {
        Self::Ungrouped { keys: types.iter().map(|ty| vec![Vector::nulls(ty.lane(), 0)]).collect(), slots: 0 }
    }

    /// The numbers in use.
    pub fn groups(&self) -> Range<usize> {
        match self {
            Self::Grouped { grouper, .. } => grouper.groups(),
            Self::Ungrouped { slots, .. } => 0..*slots,
        }
    }

    /// Whether each slot misses the cache, and nine in ten only to find that their key is new.
    pub fn is_futile(&self) -> bool {
        let Self::Grouped { grouper, slots } = self else { return false };
        grouper.groups().len() >= FEWEST_TO_JUDGE.max(slots / 10 * 9) && grouper.is_hashed()
    }

    /// The groups of a batch of records, in the form that aggregates take fastest.
    pub fn assign(&mut self, keys: &[Vector]) -> Groups {
        let Self::Grouped { grouper, slots } = self else { return Groups::new(self.group(keys), self.groups().end) };
        *slots += keys[0].len();
        grouper.assign(keys)
    }

    /// The number of each slot's group.
    pub fn group(&mut self, more: &[Vector]) -> Buffer<u32> {
        match self {
            Self::Grouped { grouper, .. } => grouper.group(more),
            Self::Ungrouped { keys, slots } => {
                keys.iter_mut().zip(more).for_each(|(key, more)| key.push(more.clone()));
                let first = *slots as u32;
                *slots += more[0].len();
                BufferMut::from_values(first..*slots as u32).freeze()
            }
        }
    }

    /// The keys of the [groups](Self::groups), in order.
    pub fn into_keys(self) -> Vec<Vector> {
        match self {
            Self::Grouped { grouper, .. } => grouper.into_keys(),
            Self::Ungrouped { keys, .. } => keys.iter().map(|batches| Vector::concat(batches).flattened()).collect(),
        }
    }
}
