//! Telling the caller how far a query has got, and stopping it.

use std::{
    ops::ControlFlow,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::worker::is_worker;
use crate::{Error, Result};

/// The time between two calls of a watcher.
pub const INTERVAL: Duration = Duration::from_millis(20);

/// How far a query has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The tablets that have been scanned.
    pub done: usize,
    /// The tablets of the scans that have begun.
    pub tablets: usize,
}

pub type Watcher = Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

pub struct Watch {
    /// With the time of its last call.
    watcher: Option<(Watcher, Mutex<Instant>)>,
    done: AtomicUsize,
    tablets: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl Watch {
    pub fn new(watcher: Option<Watcher>) -> Self {
        let watcher = watcher.map(|watcher| (watcher, Mutex::new(Instant::now())));
        Self { watcher, done: 0.into(), tablets: 0.into(), is_cancelled: false.into() }
    }

    pub fn expect(&self, tablets: usize) {
        self.tablets.fetch_add(tablets, Relaxed);
    }

    pub fn count(&self, tablets: usize) {
        self.done.fetch_add(tablets, Relaxed);
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// Fails if the query is to stop. On the caller's own thread, it first calls the watcher if that is due.
    pub fn check(&self) -> Result<()> {
        if let Some((watcher, called)) = &self.watcher
            && !is_worker()
            && let Ok(mut called) = called.try_lock()
            && called.elapsed() >= INTERVAL
        {
            if watcher(Progress { done: self.done.load(Relaxed), tablets: self.tablets.load(Relaxed) }).is_break() {
                self.cancel();
            }
            *called = Instant::now();
        }
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
