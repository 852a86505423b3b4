//! Numbering keys of at most 64 bits. While they lie close together they are not hashed, but index an array.

use std::{hint::select_unpredictable, mem, sync::Arc};

use striate_expr::Lane;

use super::{
    Unknown,
    keys::{Ints, Keys},
    table::Table,
};
use crate::{Bitmap, Buffer, BufferMut, Flat, simd::prefetch};

#[derive(Clone)]
pub(super) struct NarrowIds {
    lane: Lane,
    /// The least and the greatest key.
    bounds: Option<(i64, i64)>,
    form: Form,
}

#[derive(Clone)]
enum Form {
    /// Clones share it until one of them inserts.
    Direct(Arc<Direct>),
    Hashed(Table<Ints<i64>>),
}

#[derive(Clone, Default)]
struct Direct {
    first: i64,
    /// The number of each key from `first`, or 0. The last place stands for every key that has none.
    ids: BufferMut<u32>,
    keys: Ints<i64>,
}

/// The widest span worth an array, for this many keys: what a hash table would take, or more while it stays in cache.
pub(super) fn widest(keys: usize) -> u64 {
    (8 * keys).max((32 * keys).clamp(1 << 10, 1 << 20)) as u64
}

impl NarrowIds {
    pub(super) fn new(lane: Lane) -> Self {
        Self { lane, bounds: None, form: Form::Direct(Direct::new(Ints::default(), 0, 0).into()) }
    }

    /// One more than the last number given.
    pub(super) fn end(&self) -> usize {
        match &self.form {
            Form::Direct(direct) => direct.keys.end(),
            Form::Hashed(table) => table.end(),
        }
    }

    pub(super) fn span(&self) -> u64 {
        self.bounds.map_or(0, |(low, high)| high.abs_diff(low))
    }

    pub(super) fn numbers(&mut self, keys: &Flat, unknown: Unknown) -> Buffer<u32> {
        let keys = keys.in_lane(keys.lane().min(Lane::I64));
        if unknown == Unknown::Insert {
            self.make_room(&keys);
        }
        match (&mut self.form, &keys) {
            (Form::Hashed(table), _) => table.numbers(keys.in_lane(Lane::I64).numbers(), unknown),
            (Form::Direct(direct), Flat::I32(keys)) => Direct::numbers(direct, keys, unknown),
            (Form::Direct(direct), _) => Direct::numbers::<i64>(direct, keys.numbers(), unknown),
        }
    }

    pub(super) fn into_values(mut self) -> Flat {
        Flat::from(self.take_keys().0).keyed_values(self.lane)
    }

    /// Moves to the form that suits the keys once `more` are added.
    fn make_room(&mut self, more: &Flat) {
        let Some((least, greatest)) = more.bounds().map(|more| (*more.start() as i64, *more.end() as i64)) else {
            return;
        };
        let (old_low, old_high) = self.bounds.unwrap_or((least, greatest));
        let (low, high) = *self.bounds.insert((old_low.min(least), old_high.max(greatest)));
        let (span, widest) = (self.span(), widest(self.end() + more.len()));
        self.form = match &self.form {
            Form::Direct(direct) if direct.covers(low, high) => return,
            // Between these two limits it keeps the form that it has.
            Form::Hashed(_) if span > widest / 2 => return,
            Form::Direct(_) if span > widest => {
                let mut table = Table::default();
                table.numbers(&self.take_keys().0[1..], Unknown::Insert);
                Form::Hashed(table)
            }
            // With slack on the side where it grew, keys that drift seldom move the array.
            _ => {
                let first = if low < old_low { low.saturating_sub_unsigned(span / 2) } else { low };
                Form::Direct(Direct::new(self.take_keys(), first, high.abs_diff(first) + span / 8).into())
            }
        };
    }

    fn take_keys(&mut self) -> Ints<i64> {
        match mem::replace(&mut self.form, Form::Direct(Arc::default())) {
            Form::Direct(direct) => Arc::unwrap_or_clone(direct).keys,
            Form::Hashed(table) => table.into_keys(),
        }
    }
}

impl Direct {
    fn new(keys: Ints<i64>, first: i64, span: u64) -> Self {
        let mut ids = BufferMut::filled(0, (span as usize + 2).next_power_of_two());
        let places = &mut *ids;
        keys.0.iter().zip(0..).skip(1).for_each(|(key, id)| places[key.abs_diff(first) as usize] = id);
        Self { first, ids, keys }
    }

    fn covers(&self, low: i64, high: i64) -> bool {
        low >= self.first && high.abs_diff(self.first) < self.ids.len() as u64 - 1
    }

    fn numbers<T: Copy + Into<i64>>(this: &mut Arc<Self>, keys: &[T], unknown: Unknown) -> Buffer<u32> {
        const LOOK_AHEAD: usize = 16;

        let (first, last) = (this.first, this.ids.len() - 1);
        let place = move |key: T| key.into().wrapping_sub(first).cast_unsigned().min(last as u64) as usize;
        let ids = &this.ids[..=last];
        let mut found = BufferMut::from_values(keys.iter().map(|&key| ids[place(key)]));
        if unknown == Unknown::Insert {
            let missed = Bitmap::test(&found, |id| id == 0).indices();
            let (Self { ids, keys: known, .. }, found) = (Arc::make_mut(this), &mut *found);
            let (ids, mut end) = (&mut **ids, known.end());
            known.0.set_len(end + missed.len());
            let known_keys = &mut *known.0;
            for (index, &slot) in missed.iter().enumerate() {
                prefetch(ids, missed.get(index + LOOK_AHEAD).map_or(0, |&later| place(keys[later as usize])));
                let (key, next) = (keys[slot as usize], u32::try_from(end).expect("under 2^32 groups"));
                let id = &mut ids[place(key)];
                // A key may come twice in one batch, and whether it has is anyone's guess.
                *id = select_unpredictable(*id == 0, next, *id);
                (found[slot as usize], known_keys[end]) = (*id, key.into());
                end += usize::from(*id == next);
            }
            known.0.set_len(end);
        }
        found.freeze()
    }
}
