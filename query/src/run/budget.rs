//! A query's memory: what its buffers take, and what it has reserved for them.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use striate_kernel::Meter;

use crate::{Error, MemoryPool, Result};

/// Reservations go in steps of this much, so that most batches do not trouble the pool.
const STEP: usize = 1 << 20;

pub struct Budget {
    pub meter: Meter,
    pool: Arc<dyn MemoryPool>,
    reserved: AtomicUsize,
    resizing: Mutex<()>,
}

impl Budget {
    pub fn new(pool: Arc<dyn MemoryPool>) -> Self {
        Self { meter: Meter::default(), pool, reserved: AtomicUsize::new(0), resizing: Mutex::new(()) }
    }

    /// Whether the buffers have no room to double.
    pub fn is_short(&self) -> bool {
        let has_room = || self.covers(self.meter.bytes().saturating_mul(2));
        if has_room() {
            return false;
        }
        self.meter.be_frugal();
        // The host must still learn of what is in use.
        self.covers(self.meter.bytes());
        !has_room()
    }

    /// Fails unless `what`, which cannot spill, has room to hold `bytes` and to copy them twice as it ends.
    pub fn require(&self, bytes: usize, what: &str) -> Result<()> {
        let has_room = || self.covers(self.meter.bytes().max(bytes).saturating_add(bytes.saturating_mul(2)));
        // What holds this little is not to blame for a shortage.
        if bytes < STEP || has_room() {
            return Ok(());
        }
        self.meter.be_frugal();
        if has_room() { Ok(()) } else { Err(Error::Memory { what: what.into(), held: bytes }) }
    }

    fn covers(&self, bytes: usize) -> bool {
        let wanted = bytes.max(1).checked_next_multiple_of(STEP).unwrap_or(usize::MAX);
        let suits = |reserved: usize| wanted <= reserved && reserved / 4 <= wanted;
        if suits(self.reserved.load(Relaxed)) {
            return true;
        }
        let _alone = self.resizing.lock();
        let reserved = self.reserved.load(Relaxed);
        if wanted <= reserved {
            self.pool.shrink(reserved - wanted);
        } else if !self.pool.try_grow(wanted - reserved) {
            return false;
        }
        self.reserved.store(wanted, Relaxed);
        true
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.pool.shrink(*self.reserved.get_mut());
    }
}
