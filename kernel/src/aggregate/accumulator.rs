//! The life of every aggregate: initialise, accumulate, merge, finish.

use std::{any::Any, mem};

use super::distinct::Distinct;
use crate::{Bitmap, Buffer, Groups, Nesting, Result, Selection, Vector, group::KeySet};

/// A partial aggregate as plain vectors: rows that each belong to a group. A group may have any number of rows.
#[derive(Clone, Debug)]
pub struct State {
    /// Each row's group.
    pub groups: Buffer<u32>,
    /// The rows. Merging passes over those whose first column is NULL.
    pub columns: Vec<Vector>,
}

impl State {
    /// No rows.
    pub fn empty() -> Self {
        Self { groups: Buffer::from_iter([]), columns: Vec::new() }
    }

    /// One row for each group, in order.
    pub fn by_group(columns: Vec<Vector>) -> Self {
        Self { groups: Groups::in_order(columns[0].len()).ids(), columns }
    }
}

/// One aggregate's running state, for any number of groups.
///
/// It is never given a fault, nor a slot whose first vector is NULL. `end` is a number above every group's.
pub trait Accumulate: Any + Send {
    /// Adds each slot of `args` to its group.
    fn update(&mut self, groups: &Groups, args: &[Vector]);

    /// Adds each list's elements to the group of its parent.
    fn update_lists(&mut self, parents: &Groups, lists: &Nesting, args: &[Vector]) {
        self.update(&parents.repeat(lists), args);
    }

    /// Adds the rows of a later [`state`](Self::state), each to its group.
    fn merge(&mut self, groups: &Groups, columns: &[Vector]) {
        self.update(groups, columns);
    }

    /// All that has been added.
    fn state(self: Box<Self>, end: usize) -> State;

    /// The result for each group.
    fn finish(self: Box<Self>, end: usize) -> Vector;
}

/// Runs an [`Accumulate`], skipping nulls and raising faults.
///
/// ```
/// use striate_kernel::{Aggregator, Groups, Nesting, Reduction, Type, Vector};
///
/// let average = Aggregator::new(Reduction::Avg, Type::BIGINT, Type::Double);
/// let (mut first, mut second) = (average.accumulator(), average.accumulator());
/// first.update(&Groups::One(2), &[Vector::from_iter([Some(1), None])])?;
/// second.update_lists(&Groups::One(1), &Nesting::from_lengths([2]), &[Vector::new(vec![2, 6])])?;
///
/// let state = second.state(1);
/// first.merge(&Groups::new(state.groups, 1), &state.columns)?;
/// assert_eq!(first.finish(1), Vector::new(vec![3.0]));
/// # Ok::<(), striate_kernel::Error>(())
/// ```
pub struct Accumulator(Box<dyn Accumulate>);

/// The slots whose first vector is not NULL, and which ones those are if not all.
pub(super) fn without_nulls(args: &[Vector]) -> (Vec<Vector>, Option<&Bitmap>) {
    let Some(validity) = args[0].validity() else { return (args.to_vec(), None) };
    let rest = args[1..].iter().map(|arg| arg.filter(&Selection::new(validity.clone())));
    ([Vector::new(args[0].packed())].into_iter().chain(rest).collect(), Some(validity))
}

/// As [`without_nulls`], failing if a slot that matters has a fault.
fn consume(args: &[Vector]) -> Result<(Vec<Vector>, Option<&Bitmap>)> {
    args[0].check()?;
    let (args, kept) = without_nulls(args);
    args.iter().try_for_each(Vector::check)?;
    Ok((args, kept))
}

impl Accumulator {
    /// Wraps a state with no values in it.
    pub fn new(state: impl Accumulate) -> Self {
        Self(Box::new(state))
    }

    /// Adds each slot of `args` to its group.
    pub fn update(&mut self, groups: &Groups, args: &[Vector]) -> Result<()> {
        let (args, kept) = consume(args)?;
        self.0.update(&kept.map_or_else(|| groups.clone(), |kept| groups.filter(kept)), &args);
        Ok(())
    }

    /// Adds each list's elements to the group of its parent.
    pub fn update_lists(&mut self, parents: &Groups, lists: &Nesting, args: &[Vector]) -> Result<()> {
        let (args, kept) = consume(args)?;
        self.0.update_lists(parents, &kept.map_or_else(|| lists.clone(), |kept| lists.keep_elements(kept)), &args);
        Ok(())
    }

    /// Adds the rows of the [`state`](Self::state) of later slots, each to its group here.
    pub fn merge(&mut self, groups: &Groups, columns: &[Vector]) -> Result<()> {
        if columns.first().is_none_or(|first| first.packed_len() == 0) {
            return Ok(());
        }
        let (columns, kept) = consume(columns)?;
        self.0.merge(&kept.map_or_else(|| groups.clone(), |kept| groups.filter(kept)), &columns);
        Ok(())
    }

    /// Adds all that an accumulator of later slots has, where both have one group.
    pub fn absorb(&mut self, mut later: Self) -> Result<()> {
        if let (Some(ours), Some(theirs)) = (self.whole_set(), later.whole_set()) {
            ours.absorb(mem::take(theirs));
            return Ok(());
        }
        let State { groups, columns } = later.state(1);
        self.merge(&Groups::One(groups.len()), &columns)
    }

    /// Whether it is a set of very many distinct values, which another such [absorbs](Self::absorb) without a copy.
    pub fn is_large_set(&mut self) -> bool {
        self.whole_set().is_some()
    }

    fn whole_set(&mut self) -> Option<&mut KeySet> {
        (&mut *self.0 as &mut dyn Any).downcast_mut::<Distinct>()?.whole_set()
    }

    /// All that has been added to the groups below `end`.
    pub fn state(self, end: usize) -> State {
        self.0.state(end)
    }

    /// The result for each group below `end`.
    pub fn finish(self, end: usize) -> Vector {
        self.0.finish(end)
    }

    /// The state itself, for arguments that are known to be free of nulls.
    pub(super) fn into_inner(self) -> Box<dyn Accumulate> {
        self.0
    }
}
