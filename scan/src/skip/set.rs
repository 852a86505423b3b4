//! Sets of values, as intervals of one order for all types.

use std::{borrow::Cow, iter};

use striate_expr::Value;
use striate_kernel::{Flat, Native};

/// A value's place in the language's order, in which NaN is greatest and the two zeros are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key<'a> {
    Number(i128),
    Bytes(Cow<'a, [u8]>),
}

impl Key<'_> {
    /// The key of any value but NULL. A FLOAT has the key of the DOUBLE that equals it.
    pub fn of(value: &Value) -> Option<Key<'static>> {
        Some(match *value {
            Value::Null => return None,
            Value::Bool(bit) => Key::Number(bit.into()),
            Value::Exact(number) => Key::Number(number),
            Value::F32(bits) => Key::float(f32::from_bits(bits).into()),
            Value::F64(bits) => Key::float(f64::from_bits(bits)),
            Value::Bytes(ref bytes) => Key::Bytes(bytes.to_vec().into()),
        })
    }

    pub fn float(value: f64) -> Key<'static> {
        Key::Number(value.key().into())
    }

    /// The least key that is greater.
    fn next(&self) -> Key<'static> {
        match self {
            Self::Number(number) => Key::Number(number + 1),
            Self::Bytes(bytes) => Key::Bytes([bytes, &[0][..]].concat().into()),
        }
    }
}

/// A union of intervals.
///
/// ```text
/// x < 3 OR x = 7     inside at first, with edges 3, 7 and 8
/// ```
#[derive(Clone, Debug)]
pub(super) struct Set {
    /// Whether the keys below every edge are members.
    inside_at_first: bool,
    /// In order, each key whose membership differs from that of the keys just below it.
    edges: Vec<Key<'static>>,
}

impl Set {
    pub const EMPTY: Self = Self { inside_at_first: false, edges: Vec::new() };

    pub fn below(limit: Key<'static>) -> Self {
        Self { inside_at_first: true, edges: vec![limit] }
    }

    pub fn above(limit: &Key) -> Self {
        Self { inside_at_first: false, edges: vec![limit.next()] }
    }

    pub fn of(mut members: Vec<Key<'static>>) -> Self {
        members.sort_unstable();
        members.dedup();
        Self { inside_at_first: false, edges: members.iter().flat_map(|key| [key.clone(), key.next()]).collect() }
    }

    /// The byte strings that start with `prefix`.
    pub fn prefixed(prefix: &[u8]) -> Self {
        let end =
            prefix.iter().rposition(|&byte| byte < u8::MAX).map(|last| [&prefix[..last], &[prefix[last] + 1]].concat());
        let edges = iter::once(prefix.to_vec()).chain(end).map(|edge| Key::Bytes(edge.into()));
        Self { inside_at_first: false, edges: edges.collect() }
    }

    pub fn complement(self) -> Self {
        Self { inside_at_first: !self.inside_at_first, ..self }
    }

    /// The integers that are members once multiplied by a positive `factor`.
    pub fn divided(mut self, factor: i128) -> Self {
        for edge in &mut self.edges {
            if let Key::Number(edge) = edge {
                *edge = -(-*edge).div_euclid(factor);
            }
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        !self.inside_at_first && self.edges.is_empty()
    }

    pub fn contains(&self, key: &Key) -> bool {
        self.inside_at_first ^ (self.edges_up_to(key) % 2 == 1)
    }

    /// Whether a key from `low` to `high` may be a member.
    pub fn meets(&self, low: &Key, high: &Key) -> bool {
        self.contains(low) || self.edges_up_to(low) < self.edges_up_to(high)
    }

    fn edges_up_to(&self, key: &Key) -> usize {
        self.edges.partition_point(|edge| edge <= key)
    }

    pub fn contains_any(&self, values: &Flat) -> bool {
        let has = |key: Key| self.contains(&key);
        match values {
            Flat::Bool(bits) => bits.iter().by_vals().any(|bit| has(Key::Number(bit.into()))),
            Flat::I32(numbers) => numbers.iter().any(|&number| has(Key::Number(number.into()))),
            Flat::I64(numbers) => numbers.iter().any(|&number| has(Key::Number(number.into()))),
            Flat::I128(numbers) => numbers.iter().any(|&number| has(Key::Number(number))),
            Flat::F32(numbers) => numbers.iter().any(|&number| has(Key::float(number.into()))),
            Flat::F64(numbers) => numbers.iter().any(|&number| has(Key::float(number))),
            Flat::Text(texts) => texts.iter().any(|text| has(Key::Bytes(text.into()))),
        }
    }

    /// Its members, if no interval has more than one.
    pub fn points(&self) -> Option<Vec<&Key<'static>>> {
        let (intervals, []) = self.edges.as_chunks() else { return None };
        let filled = intervals.iter().filter(|[start, end]| start < end);
        let points = filled.map(|[start, end]| (start.next() == *end).then_some(start)).collect();
        if self.inside_at_first { None } else { points }
    }
}
