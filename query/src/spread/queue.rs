//! Dealing out tablets, so that each counts once.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard},
};

/// The tablets of a [`Spread`](crate::Spread), for any number of workers to take.
#[derive(Debug)]
pub struct Queue(Mutex<Deal>);

#[derive(Debug)]
struct Deal {
    fresh: std::ops::Range<usize>,
    /// Those that have been handed out, from the least recently. Some may be done.
    out: VecDeque<usize>,
    is_done: Vec<bool>,
    /// How many more must be done.
    lacking: usize,
}

impl Queue {
    pub(super) fn new(tablets: usize, enough: usize) -> Self {
        let is_done = vec![false; tablets];
        Self(Mutex::new(Deal { fresh: 0..tablets, out: VecDeque::new(), is_done, lacking: enough }))
    }

    /// The next tablet that nobody has had, unless enough are done.
    pub fn take(&self) -> Option<usize> {
        let deal = &mut *self.deal();
        deal.fresh.next().filter(|_| deal.lacking > 0).inspect(|&tablet| deal.out.push_back(tablet))
    }

    /// The unfinished tablet that was handed out longest ago, to be run again, unless enough are done.
    pub fn straggler(&self) -> Option<usize> {
        let deal = &mut *self.deal();
        let oldest = std::iter::from_fn(|| deal.out.pop_front()).find(|&tablet| !deal.is_done[tablet]);
        oldest.inspect(|&tablet| deal.out.push_back(tablet)).filter(|_| deal.lacking > 0)
    }

    /// Notes that a tablet is done. It is true only the first time, when the result is to be kept.
    pub fn finish(&self, tablet: usize) -> bool {
        let deal = &mut *self.deal();
        let is_first = deal.is_done.get_mut(tablet).is_some_and(|is_done| !std::mem::replace(is_done, true));
        deal.lacking = deal.lacking.saturating_sub(is_first.into());
        is_first
    }

    /// Whether the tablets that are done make an answer.
    pub fn has_enough(&self) -> bool {
        self.deal().lacking == 0
    }

    fn deal(&self) -> MutexGuard<'_, Deal> {
        self.0.lock().expect("dealing cannot panic")
    }
}
