//! Numbering texts. While they are few, a short one is known by its view alone, and is not hashed in earnest.

use std::hint::select_unpredictable;

use super::{Unknown, keys::OwnedTexts, table::Table};
use crate::{Bitmap, Buffer, BufferMut, Texts, View, moves, vector::Sources};

/// The places in the cache. Texts that share one take the slow route, so there are many for each.
const PLACES: usize = 1 << 12;
const MOST_TEXTS: usize = PLACES / 8;

#[derive(Clone, Default)]
pub(super) struct TextIds {
    pub(super) table: Table<OwnedTexts>,
    /// For each place, a view that holds its text, and that text's number. Empty until a batch is long enough.
    views: BufferMut<View>,
    ids: BufferMut<u32>,
}

#[inline(always)]
fn place(view: View) -> usize {
    let (low, high) = (view.0 as u64, (view.0 >> 64) as u64);
    let hash = low.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(high.wrapping_mul(0xd6e8_feb8_6659_fd93));
    (hash >> (64 - PLACES.ilog2())) as usize
}

impl TextIds {
    pub(super) fn numbers(&mut self, texts: &Texts, unknown: Unknown) -> Buffer<u32> {
        if texts.len() < PLACES / 2 || self.table.end() > MOST_TEXTS {
            return self.table.numbers(Sources::new(texts).reader(), unknown);
        }
        self.views.resize(PLACES, View(0));
        self.ids.resize(PLACES, 0);
        let (views, ids) = (&mut self.views[..PLACES], &mut self.ids[..PLACES]);
        let cached = |&view: &View| select_unpredictable(views[place(view)] == view, ids[place(view)], 0);
        let mut found = BufferMut::from_values(texts.views().iter().map(cached));

        let missed = Bitmap::test(&found, |id| id == 0).indices();
        let (rest, slots) = (texts.with_views(moves::gather(texts.views(), &missed)), &mut *found);
        let learnt = self.table.numbers(Sources::new(&rest).reader(), unknown);
        for ((&slot, &view), &id) in missed.iter().zip(rest.views().iter()).zip(learnt.iter()) {
            slots[slot as usize] = id;
            if ids[place(view)] == 0 && view.size() <= View::INLINE {
                (views[place(view)], ids[place(view)]) = (view, id);
            }
        }
        found.freeze()
    }
}
