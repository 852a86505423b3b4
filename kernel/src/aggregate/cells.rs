//! A fixed-size cell for each group, and the loop that scatters values to them.

use bytemuck::Pod;

use crate::{BufferMut, Groups, simd::dispatch};

/// A running result that can take in another.
pub(super) trait Cell: Pod {
    fn merge(&mut self, other: Self);
}

/// With few groups, neighbouring slots often share one, and each would wait for the store of the last. So up to this
/// many groups get [`STRIPES`] cells each, which slots use in turn.
const FEW: usize = 256;
const STRIPES: usize = 4;

/// The cells of all groups. A cell of zeros has seen nothing.
pub(super) struct Cells<C> {
    cells: BufferMut<C>,
    striped: BufferMut<C>,
}

impl<C: Pod> Default for Cells<C> {
    fn default() -> Self {
        Self { cells: BufferMut::default(), striped: BufferMut::default() }
    }
}

impl<C: Pod> Cells<C> {
    /// The cell of each group below `end`, and perhaps more.
    pub(super) fn reaching(&mut self, end: usize) -> &mut [C] {
        self.cells.resize(end.max(self.cells.len()), C::zeroed());
        &mut self.cells
    }

    /// Whether nothing has been added.
    pub(super) fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.striped.is_empty()
    }

    /// Calls `add` with a cell of each slot's group, that group, and the slot's value.
    #[inline]
    pub(super) fn scatter<V: Copy>(&mut self, groups: &Groups, values: &[V], mut add: impl FnMut(&mut C, u32, V)) {
        let ids = &*groups.ids();
        assert_eq!(ids.len(), values.len(), "a group for each value");
        let mut done = 0;
        if groups.end() <= FEW && ids.len() >= FEW {
            self.striped.resize(FEW * STRIPES, C::zeroed());
            let striped: &mut [[C; STRIPES]; FEW] = self.striped.as_chunks_mut().0.try_into().expect("just resized");
            let rounds = ids.as_chunks::<STRIPES>().0.iter().zip(values.as_chunks::<STRIPES>().0);
            done = rounds.len() * STRIPES;
            dispatch!(|simd| for (ids, values) in rounds {
                for stripe in 0..STRIPES {
                    add(&mut striped[ids[stripe] as usize % FEW][stripe], ids[stripe], values[stripe]);
                }
            });
        }
        let cells = self.reaching(groups.end());
        for (&id, &value) in ids[done..].iter().zip(&values[done..]) {
            add(&mut cells[id as usize], id, value);
        }
    }

    /// Hands `merge` each stripe with its group's own cell, and gives the cells of the groups below `end`.
    pub(super) fn finish_with(mut self, end: usize, mut merge: impl FnMut(&mut C, u32, C)) -> BufferMut<C> {
        self.cells.resize(end, C::zeroed());
        for ((cell, id), stripes) in self.cells.iter_mut().zip(0..).zip(self.striped.chunks(STRIPES)) {
            stripes.iter().for_each(|&stripe| merge(cell, id, stripe));
        }
        self.cells
    }

    /// The cell of each group below `end`.
    pub(super) fn finish(self, end: usize) -> BufferMut<C>
    where
        C: Cell,
    {
        self.finish_with(end, |cell, _, stripe| cell.merge(stripe))
    }
}
