//! Sets of records, as ranges of row numbers.

use std::ops::Range;

/// Ranges in order, of which none is empty and no two touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rows(Vec<Range<u64>>);

impl Rows {
    pub fn first(count: u64) -> Self {
        std::iter::once(0..count).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    pub fn ranges(&self) -> &[Range<u64>] {
        &self.0
    }

    /// The first range of rows from `row` on.
    pub fn next_from(&self, row: u64) -> Option<Range<u64>> {
        self.0.get(self.0.partition_point(|range| range.end <= row)).map(|range| range.start.max(row)..range.end)
    }

    pub fn union(self, other: Self) -> Self {
        let mut ranges = [self.0, other.0].concat();
        ranges.sort_by_key(|range| range.start);
        ranges.into_iter().collect()
    }

    pub fn intersection(self, other: Self) -> Self {
        let within = |outer: Range<u64>| {
            let parts = std::iter::successors(other.next_from(outer.start), |part| other.next_from(part.end));
            parts.take_while(move |part| part.start < outer.end).map(move |part| part.start..part.end.min(outer.end))
        };
        self.0.into_iter().flat_map(within).collect()
    }
}

/// Joins ranges that come in the order of their starts.
impl FromIterator<Range<u64>> for Rows {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut joined: Vec<Range<u64>> = Vec::new();
        for range in ranges.into_iter().filter(|range| !range.is_empty()) {
            match joined.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => joined.push(range),
            }
        }
        Self(joined)
    }
}
