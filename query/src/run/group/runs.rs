//! Dividing tablets among threads, in as few runs as will keep them all busy.
//!
//! Each run has its own groups, which must be merged. So a thread starts with one long run, and when that is done it
//! takes the back half of the longest that is left.

use std::{
    iter,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
};

use crate::run::Tablets;

/// Clones share the tablets.
#[derive(Clone)]
pub struct Runs(Arc<Mutex<Unread>>);

struct Unread {
    /// What is left of each run.
    rests: Vec<Range<usize>>,
    /// How many of the runs have a thread.
    taken: usize,
}

impl Runs {
    pub fn new(tablets: usize, threads: usize) -> Self {
        let count = threads.min(tablets);
        let rests = (0..count).map(|run| run * tablets / count..(run + 1) * tablets / count).collect();
        Self(Arc::new(Mutex::new(Unread { rests, taken: 0 })))
    }

    /// Another run, if there are tablets left, after the number of its first.
    pub fn take(&self) -> Option<(usize, Tablets)> {
        let Unread { rests, taken } = &mut *self.unread();
        if *taken == rests.len() {
            let longest = rests.iter_mut().filter(|rest| rest.start < rest.end).max_by_key(|rest| rest.len())?;
            let back = longest.start.midpoint(longest.end)..longest.end;
            longest.end = back.start;
            rests.push(back);
        }
        let (run, runs) = (*taken, self.clone());
        *taken += 1;
        let first = rests[run].next()?;
        Some((first, Box::new(iter::once(first).chain(iter::from_fn(move || runs.unread().rests[run].next())))))
    }

    /// Leaves the tablets after this one unread.
    pub fn stop_after(&self, tablet: usize) {
        self.unread().rests.iter_mut().filter(|rest| rest.start > tablet).for_each(|rest| rest.end = rest.start);
    }

    fn unread(&self) -> MutexGuard<'_, Unread> {
        self.0.lock().expect("no panic holds it")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_thread_takes_the_back_of_the_longest_run() {
        let runs = Runs::new(10, 2);
        let ((_, mut slow), (_, fast)) = (runs.take().unwrap(), runs.take().unwrap());
        assert_eq!(slow.next(), Some(0));
        assert_eq!(Vec::from_iter(fast), [5, 6, 7, 8, 9]);
        assert_eq!(Vec::from_iter(runs.take().unwrap().1), [3, 4]);
        assert_eq!(Vec::from_iter(slow), [1, 2]);
        assert!(runs.take().is_none());
    }
}
