//! Who grants a query its memory.

use std::{
    fmt,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use sysinfo::System;

/// A budget of bytes that queries reserve from. A host implements it over its own pool.
///
/// Between batches a query reserves twice what its buffers take, since a table that grows needs room for its copy.
/// Once refused, it [spills](crate::Spill) what it can. It gives everything back when it ends.
pub trait MemoryPool: fmt::Debug + Send + Sync {
    /// Reserves `bytes` more, or nothing if they are not to be had.
    fn try_grow(&self, bytes: usize) -> bool;

    /// Takes back `bytes` that were reserved.
    fn shrink(&self, bytes: usize);
}

/// A fixed number of bytes, for all the queries that share it.
#[derive(Debug)]
pub struct MemoryLimit {
    /// Absent for the machine's share.
    limit: Option<usize>,
    reserved: AtomicUsize,
}

/// Any machine has this much, so a query that needs no more is spared the system calls that find the real limit.
const GRANTED_UNASKED: usize = 64 << 20;

static MACHINE_SHARE: LazyLock<usize> = LazyLock::new(|| {
    let Ok(mut system) = System::new() else { return usize::MAX };
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |container| container.total_memory);
    // Zero comes from a system that cannot say.
    usize::try_from(total / 5 * 4).ok().filter(|&share| share > 0).unwrap_or(usize::MAX)
});

impl MemoryLimit {
    /// A pool of `bytes`.
    pub fn new(bytes: usize) -> Arc<Self> {
        Arc::new(Self { limit: Some(bytes), reserved: AtomicUsize::new(0) })
    }

    /// The process's one default pool: 80% of the container's memory, or else of the machine's.
    pub fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<MemoryLimit>> =
            LazyLock::new(|| Arc::new(MemoryLimit { limit: None, reserved: AtomicUsize::new(0) }));
        SHARED.clone()
    }

    /// The bytes that are reserved now.
    pub fn reserved(&self) -> usize {
        self.reserved.load(Relaxed)
    }
}

impl MemoryPool for MemoryLimit {
    fn try_grow(&self, bytes: usize) -> bool {
        let fits = |&total: &usize| match self.limit {
            Some(limit) => total <= limit,
            None => total <= GRANTED_UNASKED || total <= *MACHINE_SHARE,
        };
        self.reserved.fetch_update(Relaxed, Relaxed, |reserved| reserved.checked_add(bytes).filter(fits)).is_ok()
    }

    fn shrink(&self, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
    }
}
