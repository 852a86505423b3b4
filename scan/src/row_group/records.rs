//! Finds where records end, by decoding a leaf's repetition levels ahead of the batch.

use std::ops::Range;

use striate_kernel::{Bitmap, Levels};

use crate::{
    Error, Stop,
    error::corrupt,
    page::{Pages, Window},
};

/// The most slots that a leaf may have in one record, since a batch holds it whole.
pub(super) const RECORD_SLOTS: usize = 1 << 26;

pub(super) struct Records {
    /// The most slots to pass over at once, unless one record has more.
    budget: usize,
    /// The levels that are decoded, but in no batch yet.
    ahead: Levels,
    /// The first of their slots.
    slot: u64,
    /// The record that they start.
    row: u64,
    /// Whether they are to come from a page that was jumped to, and whose first level is not yet known.
    jumped: bool,
    /// Which of them start a record, as of the last look.
    starts: Bitmap,
}

impl Records {
    pub fn new(max_repetition: u8, budget: usize) -> Self {
        Self {
            budget,
            ahead: Levels::new(max_repetition),
            slot: 0,
            row: 0,
            jumped: false,
            starts: Bitmap::filled(false, 0),
        }
    }

    /// Passes over the records before `row`, and gives its first slot.
    pub fn skip_to(&mut self, row: u64, pages: &mut Pages, supplied: &Window) -> Result<u64, Stop> {
        while self.row < row || self.jumped {
            if self.jumped {
                pages.read_repetition(self.slot, 1, &mut self.ahead, supplied)?;
                self.jumped = false;
                // If the page starts within a record, the offset index does not say which, and we must count.
                if self.ahead.at_least(1).any() {
                    pages.rewind();
                    *self = Self::new(self.ahead.max(), self.budget);
                }
            } else if let Some((row, slot)) = pages.jump(self.row..row, supplied)? {
                *self = Self { row, slot, jumped: true, ..Self::new(self.ahead.max(), self.budget) };
            } else {
                let count = self.look_ahead((row - self.row) as usize, self.budget, pages, supplied)?;
                pages.release(self.take(count).0.end);
            }
        }
        Ok(self.slot)
    }

    /// How many whole records come next within `budget` slots: at least one, and at most `most`.
    pub fn look_ahead(
        &mut self,
        most: usize,
        budget: usize,
        pages: &mut Pages,
        supplied: &Window,
    ) -> Result<usize, Stop> {
        // A record is known to be whole when the next one starts, or the chunk ends.
        let (most, mut goal) = (most.min(budget), budget + 1);
        loop {
            let (slot, short) = (self.slot + self.ahead.len() as u64, goal.saturating_sub(self.ahead.len()));
            let ended = short > 0 && pages.read_repetition(slot, short, &mut self.ahead, supplied)? == 0;
            let len = self.ahead.len();
            if !ended && len <= most {
                continue;
            }
            self.starts = !&self.ahead.at_least(1);
            if self.starts.first().is_none_or(|starts| !*starts) {
                let cause = if len == 0 { "ends before its row group does" } else { "starts within a record" };
                return Err(corrupt(format!("the column chunk {cause}")).into());
            }
            let whole = self.starts.count_ones() - usize::from(!ended);
            if len > budget && whole > 0 {
                return Ok((self.starts.rank(budget + 1) - 1).clamp(1, most));
            } else if ended || whole >= most {
                return Ok(whole.min(most));
            } else if len > RECORD_SLOTS {
                return Err(
                    Error::Unsupported(format!("a record with over {RECORD_SLOTS} values in one column")).into()
                );
            }
            goal = goal.max(len + len / 8 + 1);
        }
    }

    /// The slots and levels of the next `count` records, which [`look_ahead`](Self::look_ahead) has just found whole.
    pub fn take(&mut self, count: usize) -> (Range<u64>, Levels) {
        let len = self.starts.select(count).unwrap_or(self.ahead.len());
        self.slot += len as u64;
        self.row += count as u64;
        (self.slot - len as u64..self.slot, self.ahead.split_to(len))
    }

    /// Whether another record has been seen to start.
    pub fn has_more(&self) -> bool {
        !self.ahead.is_empty()
    }
}
