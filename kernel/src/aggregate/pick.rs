//! MIN_BY and MAX_BY, and MIN and MAX of text: the aggregates that keep one whole row of each group.

use std::cmp::Ordering;

use striate_expr::{Lane, Type};

use super::collected::Rows;
use crate::{
    Accumulate, Bitmap, Buffer, BufferMut, Flat, Groups, Native, Order, State, Values, Vector, moves,
    sort::{sort, text_key},
    vector::{with_codes, with_numbers},
};

/// Rows that may be the best of their group. The first column decides, and the last is the result.
pub(super) struct Pick {
    candidates: Rows,
    output: Lane,
    greatest: bool,
}

impl Pick {
    pub(super) fn new(output: Type, greatest: bool) -> Self {
        Self { candidates: Rows::default(), output: output.lane(), greatest }
    }

    /// The first best row of each group that has one, and which groups those are.
    fn winners(&self, rows: &State, end: usize) -> (State, Bitmap) {
        let ids = &*rows.groups;
        let best = with_numbers!(&rows.columns[0].stored().flatten(), |keys| {
                let keys = &**keys;
                self.best_rows(ids, end, |row| keys[row].key())
            },
            Flat::Bool(bits) => self.best_rows(ids, end, |row| bits[row]),
            Flat::Text(texts) => self.best_rows(ids, end, |row| text_key(texts.get(row))),
        );
        chosen(&rows.columns, &best)
    }

    fn best_rows<K: Ord>(&self, ids: &[u32], end: usize, key: impl Fn(usize) -> K) -> BufferMut<u32> {
        let mut best = BufferMut::filled(u32::MAX, end);
        let (rows, better) = (&mut *best, if self.greatest { Ordering::Greater } else { Ordering::Less });
        for (row, &id) in ids.iter().enumerate() {
            let held = &mut rows[id as usize];
            if *held == u32::MAX || key(row).cmp(&key(*held as usize)) == better {
                *held = row as u32;
            }
        }
        best
    }
}

/// The `best` row of each group that has one, and which groups those are.
fn chosen(columns: &[Vector], best: &[u32]) -> (State, Bitmap) {
    let seen = Bitmap::test(best, |row| row != u32::MAX);
    let best = moves::compress(best, &seen);
    let columns = columns.iter().map(|column| column.gather(&best).compacted()).collect();
    (State { groups: seen.indices(), columns }, seen)
}

/// Numbers that compare as `entries` do.
fn ranks(entries: &Flat) -> Buffer<u32> {
    let mut ranks = BufferMut::with_len(entries.len());
    let (keys, mut rank) = (if entries.lane() == Lane::Text { entries.clone() } else { entries.keys() }, 0);
    let order = sort(&[(Vector::new(keys.clone()), Order::default())]);
    for (place, &entry) in order.iter().enumerate() {
        rank += u32::from(place > 0 && keys.value(entry as usize) != keys.value(order[place - 1] as usize));
        ranks[entry as usize] = rank;
    }
    ranks.freeze()
}

impl Accumulate for Pick {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        match args[0].stored() {
            // Ranking a short dictionary spares comparing texts, and holding the rows that lose.
            Values::Coded(coded) if args[0].len() >= 64 * coded.dictionary().len() + groups.end() => {
                let ranks = ranks(coded.dictionary());
                let ranks = &*with_codes!(coded, |codes| codes.gather(&ranks));
                let best = self.best_rows(&groups.ids(), groups.end(), |row| ranks[row]);
                let (winners, _) = chosen(args, &best);
                self.candidates.push(&Groups::new(winners.groups, groups.end()), &winners.columns);
            }
            _ => self.candidates.push(groups, args),
        }
        // Thinning costs a pass over the groups, so it waits until it can remove as many rows.
        if self.candidates.len() > 2 * groups.end() {
            let rows = self.candidates.take().expect("there are rows");
            let (winners, _) = self.winners(&rows, groups.end());
            self.candidates.push(&Groups::new(winners.groups, groups.end()), &winners.columns);
        }
    }

    fn state(mut self: Box<Self>, end: usize) -> State {
        self.candidates.take().map_or_else(State::empty, |rows| self.winners(&rows, end).0)
    }

    fn finish(mut self: Box<Self>, end: usize) -> Vector {
        let Some(rows) = self.candidates.take() else { return Vector::nulls(self.output, end) };
        let (winners, seen) = self.winners(&rows, end);
        let results = &winners.columns[winners.columns.len() - 1];
        // A merged state may have brought its NULLs in any lane.
        if results.packed_len() == 0 { Vector::nulls(self.output, end) } else { results.expand(&seen) }
    }
}
