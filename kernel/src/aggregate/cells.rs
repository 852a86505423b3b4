//! A fixed-size cell for each group, and the loop that scatters values to them.

use bytemuck::Pod;

use crate::{BufferMut, Groups, simd::prefetch};

/// A running result that can take in another. A cell of zeros has seen nothing.
pub(super) trait Cell: Pod {
    fn merge(&mut self, other: Self);
}

/// The cells of all groups.
pub(super) struct Cells<C>(BufferMut<C>);

impl<C: Pod> Default for Cells<C> {
    fn default() -> Self {
        Self(BufferMut::default())
    }
}

impl<C: Pod> Cells<C> {
    /// The cell of each group below `end`, and perhaps more.
    pub(super) fn reaching(&mut self, end: usize) -> &mut [C] {
        self.0.resize(end.max(self.0.len()), C::zeroed());
        &mut self.0
    }

    /// Whether nothing has been added.
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Calls `add` with the cell of each of `ids`, which are below `end`, and the value beside that id.
    #[inline]
    fn for_each<V: Copy>(&mut self, ids: &[u32], end: usize, values: &[V], add: impl Fn(&mut C, V)) {
        /// Past this many bytes of cells, many miss the first cache.
        const CACHED: usize = 1 << 15;
        const LOOK_AHEAD: usize = 24;

        assert_eq!(ids.len(), values.len(), "a group for each value");
        let cells = self.reaching(end);
        let ahead = ids.get(LOOK_AHEAD..).filter(|_| size_of_val(cells) > CACHED).unwrap_or_default();
        for ((&id, &value), &later) in ids.iter().zip(values).zip(ahead) {
            prefetch(cells, later as usize);
            add(&mut cells[id as usize], value);
        }
        for (&id, &value) in ids[ahead.len()..].iter().zip(&values[ahead.len()..]) {
            add(&mut cells[id as usize], value);
        }
    }

    /// The cell of each group below `end`.
    pub(super) fn finish(mut self, end: usize) -> BufferMut<C> {
        self.0.resize(end, C::zeroed());
        self.0
    }
}

impl<C: Cell> Cells<C> {
    /// Calls `add` with each slot's value, and a cell that counts for its group.
    #[inline]
    pub(super) fn scatter<V: Copy>(&mut self, groups: &Groups, values: &[V], add: impl Fn(&mut C, V) + Copy) {
        match groups {
            Groups::Few(few) => self.merge(few.groups(), few.end(), &few.tally(values, add, C::merge)),
            _ => self.for_each(&groups.ids(), groups.end(), values, add),
        }
    }

    /// Merges each of `others` into the cell of the id beside it.
    pub(super) fn merge(&mut self, ids: &[u32], end: usize, others: &[C]) {
        self.for_each(ids, end, others, C::merge);
    }
}
