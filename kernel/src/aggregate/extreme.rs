//! MIN and MAX of anything but text.

use bytemuck::{Pod, Zeroable};
use striate_expr::{Lane, Type};

use super::{
    cells::{Cell, Cells},
    lists::extremes,
};
use crate::{Accumulate, Bitmap, BufferMut, Flat, Groups, Nesting, State, Vector};

/// A key as an unsigned number that is greater the better the key is, and never zero.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Best<T>(T);

impl<T: Pod + Ord> Cell for Best<T> {
    #[inline(always)]
    fn merge(&mut self, other: Self) {
        self.0 = self.0.max(other.0);
    }
}

pub(super) struct Extreme {
    /// For keys in the 32-bit lane, moved up by 2^32.
    narrow: Cells<Best<u64>>,
    /// For the others, moved up by 2^127. No key reaches that far, since 10^38 does not.
    wide: Cells<Best<u128>>,
    lane: Lane,
    /// 1 for MAX and -1 for MIN.
    sign: i32,
}

const NARROW_ZERO: i64 = 1 << 32;

impl Extreme {
    pub(super) fn new(input: Type, greatest: bool) -> Self {
        Self {
            narrow: Cells::default(),
            wide: Cells::default(),
            lane: input.lane(),
            sign: if greatest { 1 } else { -1 },
        }
    }

    fn add(&mut self, groups: &Groups, keys: Flat) {
        let sign = self.sign;
        match (groups, keys) {
            (Groups::One(_), keys) => {
                for key in keys.bounds().iter().flat_map(|bounds| [*bounds.start(), *bounds.end()]) {
                    self.wide.reaching(1)[0].merge(wide(key, sign));
                }
            }
            (_, Flat::I32(keys)) => self.narrow.scatter(groups, &keys, |best, key| {
                best.merge(Best((i64::from(key) * i64::from(sign) + NARROW_ZERO) as u64));
            }),
            (_, Flat::I64(keys)) => self.wide.scatter(groups, &keys, |best, key| best.merge(wide(key.into(), sign))),
            (_, keys) => self.wide.scatter(groups, keys.numbers(), |best, key| best.merge(wide(key, sign))),
        }
    }
}

fn wide(key: i128, sign: i32) -> Best<u128> {
    Best((if sign < 0 { key.wrapping_neg() } else { key } ^ i128::MIN) as u128)
}

impl Accumulate for Extreme {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        self.add(groups, args[0].stored().flatten().keys());
    }

    fn update_lists(&mut self, parents: &Groups, lists: &Nesting, args: &[Vector]) {
        self.add(&parents.filter(lists.filled()), extremes(&args[0].stored().flatten().keys(), lists, self.sign > 0));
    }

    fn state(self: Box<Self>, end: usize) -> State {
        State::by_group(vec![self.finish(end)])
    }

    fn finish(self: Box<Self>, end: usize) -> Vector {
        let mut cells = self.wide.finish(end);
        for (cell, narrow) in cells.iter_mut().zip(self.narrow.finish(end).iter()).filter(|(_, narrow)| narrow.0 != 0) {
            cell.merge(wide((narrow.0 as i64 - NARROW_ZERO).into(), 1));
        }
        let key =
            |cell: &Best<u128>| if cell.0 == 0 { 0 } else { (cell.0 as i128 ^ i128::MIN) * i128::from(self.sign) };
        let keys = Flat::from(BufferMut::from_values(cells.iter().map(key)));
        Vector::with_validity(keys.keyed_values(self.lane), Bitmap::test(&cells, |cell| cell.0 != 0))
    }
}
