//! Grouping: giving each distinct key a small number.

mod column;
mod digits;
mod few;
mod groups;
mod keys;
mod memo;
mod narrow;
mod set;
mod sieve;
mod table;
mod text;

use std::ops::Range;

use striate_expr::Type;

use crate::{
    Bitmap, Buffer, BufferMut, Coded, Vector,
    moves::{self, Bounded},
    simd::dispatch,
};
use column::ColumnIds;
use digits::Digits;
pub use few::Few;
pub use groups::Groups;
use keys::Ints;
use memo::Memo;
pub(crate) use set::KeySet;
use table::Table;

/// Numbers distinct keys in the order that they first appear.
///
/// Number 0 is set aside for a single key that is NULL, and may be unused: [`groups`](Self::groups) says.
///
/// ```
/// use striate_kernel::{Grouper, Type, Vector};
///
/// let mut grouper = Grouper::new(&[Type::Text]);
/// assert_eq!(*grouper.group(&[Vector::from_iter(["b", "a", "b"])]), [1, 2, 1]);
/// assert_eq!(*grouper.group(&[Vector::from_iter([Some("a"), None])]), [2, 0]);
/// assert_eq!(grouper.groups(), 0..3);
/// assert_eq!(grouper.into_keys(), [Vector::from_iter([None, Some("b"), Some("a")])]);
/// ```
#[derive(Clone)]
pub struct Grouper {
    first: ColumnIds,
    /// Each further key, and the pairs of its numbers with those of all the keys before it.
    rest: Vec<(ColumnIds, PairIds)>,
    has_null_group: bool,
    digits: Option<Digits>,
}

/// Looks keys up among the groups that a [`Grouper`] had. Clones share its tables, so each thread can have its own.
///
/// ```
/// use striate_kernel::{Grouper, Type, Vector};
///
/// let mut grouper = Grouper::new(&[Type::BIGINT]);
/// grouper.group(&[Vector::new(vec![7, 8])]);
/// assert_eq!(*grouper.finder().find(&[Vector::new(vec![8, 9])]), [2, 0]);
/// ```
#[derive(Clone)]
pub struct Finder(Grouper);

impl Finder {
    /// The number of each slot's group, or 0 where there is none or a key is NULL.
    pub fn find(&mut self, keys: &[Vector]) -> Buffer<u32> {
        self.0.numbers(keys, Unknown::Ignore)
    }
}

/// Whether keys that have no number get one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unknown {
    Insert,
    /// They give 0.
    Ignore,
}

impl Grouper {
    /// No groups yet, of one or more keys.
    pub fn new(types: &[Type]) -> Self {
        let rest = types[1..].iter().map(|&ty| (ColumnIds::new(ty), PairIds::default())).collect();
        Self { first: ColumnIds::new(types[0]), rest, has_null_group: false, digits: None }
    }

    /// The numbers in use.
    pub fn groups(&self) -> Range<usize> {
        usize::from(!self.has_null_group)..self.rest.last().map_or(self.first.end(), |(_, pairs)| pairs.table.end())
    }

    /// The number of each slot's group. Faults are the caller's to check.
    pub fn group(&mut self, keys: &[Vector]) -> Buffer<u32> {
        self.has_null_group |= self.rest.is_empty() && keys[0].validity().is_some();
        self.numbers(keys, Unknown::Insert)
    }

    /// As [`group`](Self::group), in the form that aggregates take fastest.
    ///
    /// ```
    /// use striate_kernel::{Grouper, Type, Vector};
    ///
    /// let groups = Grouper::new(&[Type::BIGINT]).assign(&[Vector::new(vec![7, 9, 7])]);
    /// assert_eq!((&*groups.ids(), groups.end()), (&[1, 2, 1][..], 3));
    /// ```
    pub fn assign(&mut self, keys: &[Vector]) -> Groups {
        /// The fewest slots for each code that repay setting up its cells.
        const SLOTS_PER_CODE: usize = 4;

        let has_few = |groups: Range<usize>| groups.end <= Coded::BYTE_ENTRIES + 1;
        let known = self.digits.take();
        let (codes, groups) = if has_few(self.groups())
            && let Some((mut digits, codes)) = Digits::spell(known, keys)
        {
            let groups = digits
                .groups(&codes, |slots| self.group(&keys.iter().map(|key| key.gather(slots)).collect::<Vec<_>>()));
            self.digits = Some(digits);
            (codes, groups)
        } else {
            let (ids, used) = (self.group(keys), self.groups());
            if used.len() > Coded::BYTE_ENTRIES.min(ids.len() / SLOTS_PER_CODE) {
                return Groups::Each(ids, used.end);
            }
            let codes = dispatch!(|simd| BufferMut::from_values(ids.iter().map(|id| (id - used.start as u32) as u8)));
            (codes.freeze(), (used.start as u32..used.end as u32).collect())
        };
        let (is_worthwhile, end) = (codes.len() >= SLOTS_PER_CODE * groups.len(), self.groups().end);
        if is_worthwhile {
            Groups::Few(Few::new(codes, groups, end))
        } else {
            Groups::Each(moves::gather(&groups, &codes), end)
        }
    }

    /// Whether keys are hashed, which they are unless there is one, of integers that lie close together.
    pub fn is_hashed(&self) -> bool {
        !self.rest.is_empty() || self.span().is_none_or(|span| span > narrow::widest(self.groups().len()))
    }

    /// How far apart the least and greatest values of the first key are, if it has at most 64 bits.
    pub(crate) fn span(&self) -> Option<u64> {
        self.first.span()
    }

    /// A view of the groups so far, for looking keys up.
    pub fn finder(&self) -> Finder {
        Finder(self.clone())
    }

    fn numbers(&mut self, keys: &[Vector], unknown: Unknown) -> Buffer<u32> {
        assert_eq!(keys.len(), 1 + self.rest.len(), "another number of keys");
        let mut ids = self.first.numbers(&keys[0], unknown);
        let mut end = self.first.end();
        for ((column, pairs), key) in self.rest.iter_mut().zip(&keys[1..]) {
            let more = column.numbers(key, unknown);
            let both = pairs.numbers((&ids, end), (&more, column.end()), unknown);
            ids = match unknown {
                Unknown::Insert => both,
                // An unknown value has the number of NULL, and must not find a group that has NULL there.
                Unknown::Ignore => {
                    let sides = both.iter().zip(ids.iter().zip(more.iter()));
                    BufferMut::from_values(sides.map(|(&id, (&a, &b))| if a.min(b) == 0 { 0 } else { id })).freeze()
                }
            };
            end = pairs.table.end();
        }
        ids
    }

    /// Adds the keys, and marks the slots where one appears for the first time: DISTINCT.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Grouper, Type, Vector};
    ///
    /// let mut seen = Grouper::new(&[Type::BIGINT]);
    /// assert_eq!(seen.distinct(&[Vector::new(vec![4, 4, 2, 4])]), Bitmap::from([1, 0, 1, 0]));
    /// ```
    pub fn distinct(&mut self, keys: &[Vector]) -> Bitmap {
        let Range { start, end: mut next } = self.groups();
        let mut null_is_new = start == 1;
        let is_new = |&id: &u32| {
            let is_next = id as usize == next;
            next += usize::from(is_next);
            is_next || (id == 0 && std::mem::take(&mut null_is_new))
        };
        self.group(keys).iter().map(is_new).collect()
    }

    /// The keys of the [groups](Self::groups), in order.
    pub fn into_keys(self) -> Vec<Vector> {
        let groups = self.groups();
        let (mut keys, mut ids) = (Vec::new(), None::<Buffer<u32>>);
        for (column, pairs) in self.rest.into_iter().rev() {
            let pairs = pairs.table.into_keys().0.freeze();
            let pairs = ids.map_or_else(|| pairs.slice(groups.clone()), |ids| moves::gather(&pairs, &ids));
            let half = |shift: u32| BufferMut::from_values(pairs.iter().map(|pair| (pair >> shift) as u32)).freeze();
            keys.push(column.into_keys().gather(&half(0)));
            ids = Some(half(32));
        }
        let first = self.first.into_keys();
        keys.push(ids.map_or_else(|| first.slice(groups), |ids| first.gather(&ids)));
        keys.reverse();
        keys
    }
}

/// Numbers pairs of numbers.
#[derive(Clone, Default)]
struct PairIds {
    table: Table<Ints<i64>>,
    /// By `left << shift | right`, while that stays small.
    memo: Memo,
    shift: u32,
}

impl PairIds {
    /// Each side comes with the end of its range.
    fn numbers(&mut self, left: (&[u32], usize), right: (&[u32], usize), unknown: Unknown) -> Buffer<u32> {
        let pair = |left: u32, right: u32| i64::from(left) << 32 | i64::from(right);
        let (sides, shift) = (left.0.iter().zip(right.0), right.1.next_power_of_two().ilog2());
        let size = (left.1 as u64) << shift;
        if size > Memo::MOST as u64 {
            let pairs = dispatch!(|simd| BufferMut::from_values(sides.map(|(&left, &right)| pair(left, right))));
            return self.table.numbers(&pairs[..], unknown);
        }
        if std::mem::replace(&mut self.shift, shift) != shift {
            self.memo = Memo::default();
        }
        let codes = dispatch!(|simd| BufferMut::from_values(sides.map(|(left, right)| left << shift | right)));
        self.memo.numbers(&Bounded::new(&*codes), size as usize, |codes| {
            let pairs = BufferMut::from_values(codes.iter().map(|code| pair(code >> shift, code % (1 << shift))));
            self.table.numbers(&pairs[..], unknown)
        })
    }
}
