//! The bytes of one tablet that the caller is asked for.

use std::ops::Range;

use bytes::Bytes;
use striate_scan::{Stop, Tablet};

use crate::Result;

/// Ranges this near are fetched as one: an object store sends as much in the time that a request takes to start.
const NEAR: u64 = 1 << 20;

/// But not into one longer than this, so that they can still arrive side by side.
const LONGEST: u64 = 16 << 20;

/// Bytes that a [`Pipeline`](crate::Pipeline) asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fetch {
    /// The name that the file was [given](crate::Table::from_footers).
    pub file: String,
    /// Where they lie in it.
    pub range: Range<u64>,
    pub(super) tablet: usize,
}

pub(super) struct Fetched {
    pub tablet: usize,
    /// A copy of the tablet that only works out what to fetch. Gone once it has.
    scout: Option<Box<dyn Tablet>>,
    /// Each range that is wanted, with its bytes once they have come.
    ranges: Vec<(Range<u64>, Option<Bytes>)>,
    /// How many of them the caller knows of.
    named: usize,
}

impl Fetched {
    pub fn new(tablet: usize, scout: Option<Box<dyn Tablet>>) -> Self {
        Self { tablet, scout, ranges: Vec::new(), named: 0 }
    }

    /// Whether it is known which pages are wanted.
    pub fn is_scouted(&self) -> bool {
        self.scout.is_none()
    }

    /// The ranges to ask for now: first any indexes that skipping needs, and then the pages that it leaves.
    pub fn unnamed(&mut self) -> Result<Vec<Range<u64>>> {
        while let Some(scout) = &mut self.scout {
            match scout.ranges() {
                Ok(ranges) => {
                    self.scout = None;
                    coalesced(ranges).into_iter().for_each(|range| drop(self.get(range)));
                }
                Err(Stop::Needs(range)) => {
                    let Some((offset, bytes)) = self.get(range) else { break };
                    self.scout.as_mut().expect("it has just stopped").supply(offset, bytes);
                }
                Err(failed) => return Err(failed.into()),
            }
        }
        let first = std::mem::replace(&mut self.named, self.ranges.len());
        Ok(self.ranges[first..].iter().map(|(range, _)| range.clone()).collect())
    }

    /// Bytes that include `wanted`, with their offset, if they have come. If they are not on their way, they will be.
    pub fn get(&mut self, wanted: Range<u64>) -> Option<(u64, Bytes)> {
        let around = self.ranges.iter().filter(|(range, _)| range.start <= wanted.start && wanted.end <= range.end);
        if let Some((range, bytes)) = around.max_by_key(|(_, bytes)| bytes.is_some()) {
            return Some((range.start, bytes.clone()?));
        }
        self.ranges.push((wanted, None));
        None
    }

    pub fn supply(&mut self, range: &Range<u64>, bytes: Bytes) {
        if let Some((_, place)) = self.ranges.iter_mut().find(|(asked, _)| asked == range) {
            *place = Some(bytes);
        }
    }
}

fn coalesced(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let joins = next.start < last.end || next.start <= last.end + NEAR && next.end - last.start <= LONGEST;
        if joins {
            last.end = last.end.max(next.end);
        }
        joins
    });
    ranges
}
