//! Telling our own threads from the caller's.

use std::cell::Cell;

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Whether this is one of our own threads.
pub fn is_worker() -> bool {
    IS_WORKER.get()
}

/// Marks this thread as one of our own.
#[cfg(feature = "threads")]
pub fn become_worker() {
    IS_WORKER.set(true);
}
