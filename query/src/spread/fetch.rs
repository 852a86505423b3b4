//! The bytes of one tablet that the caller is asked for.

use std::{mem, ops::Range};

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
    /// What is wanted, in order and with no overlap, each with its bytes once they have come.
    pieces: Vec<(Range<u64>, Option<Bytes>)>,
    /// Those that the caller does not know of.
    unnamed: Vec<Range<u64>>,
}

impl Fetched {
    pub fn new(tablet: usize, scout: Option<Box<dyn Tablet>>) -> Self {
        Self { tablet, scout, pieces: Vec::new(), unnamed: Vec::new() }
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
                    for range in coalesced(ranges) {
                        self.want(&range);
                    }
                }
                Err(Stop::Needs(range)) => {
                    let Some((offset, bytes)) = self.get(range) else { break };
                    self.scout.as_mut().expect("it has just stopped").supply(offset, bytes);
                }
                Err(failed) => return Err(failed.into()),
            }
        }
        Ok(mem::take(&mut self.unnamed))
    }

    /// Bytes that include `wanted`, with their offset, if they have come. If they are not on their way, they will be.
    pub fn get(&mut self, wanted: Range<u64>) -> Option<(u64, Bytes)> {
        let places = self.want(&wanted);
        if let [(range, bytes)] = &self.pieces[places.clone()] {
            return Some((range.start, bytes.clone()?));
        }
        let parts = self.pieces[places].iter().map(|(range, bytes)| {
            let (start, end) = (range.start.max(wanted.start), range.end.min(wanted.end));
            Some(&bytes.as_ref()?[(start - range.start) as usize..(end - range.start) as usize])
        });
        Some((wanted.start, parts.collect::<Option<Vec<_>>>()?.concat().into()))
    }

    /// Adds a piece for each part of `wanted` that has none, and gives the places of all that cover it.
    fn want(&mut self, wanted: &Range<u64>) -> Range<usize> {
        let first = self.pieces.partition_point(|(range, _)| range.end <= wanted.start);
        let (mut place, mut reached) = (first, wanted.start);
        while reached < wanted.end {
            let next = self.pieces.get(place).map_or(wanted.end, |(range, _)| range.start.min(wanted.end));
            if reached < next {
                self.pieces.insert(place, (reached..next, None));
                self.unnamed.push(reached..next);
            }
            (reached, place) = (self.pieces[place].0.end, place + 1);
        }
        first..place
    }

    pub fn supply(&mut self, range: &Range<u64>, bytes: Bytes) {
        if let Some((_, place)) = self.pieces.iter_mut().find(|(asked, _)| asked == range) {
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
