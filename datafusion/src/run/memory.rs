//! Our memory, charged to DataFusion's pool.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use datafusion::{
    arrow::array::RecordBatch, common::resources_err, error::Result, execution::memory_pool::MemoryReservation,
};
use striate::{MemoryPool, Spill, Spilled};

/// What one pipeline has reserved. Once refused it hands its file back, and DataFusion spills in its own way.
#[derive(Debug)]
pub struct Account {
    reservation: MemoryReservation,
    was_refused: AtomicBool,
}

impl Account {
    pub fn new(reservation: MemoryReservation) -> Arc<Self> {
        Arc::new(Self { reservation, was_refused: AtomicBool::new(false) })
    }

    pub fn check(&self) -> Result<()> {
        if self.was_refused.load(Relaxed) { resources_err!("the pool has refused striate") } else { Ok(()) }
    }

    /// Reserves `bytes` until the result is dropped.
    pub fn reserve(&self, bytes: usize) -> Result<MemoryReservation> {
        let reservation = self.reservation.new_empty();
        reservation.try_grow(bytes).map(|()| reservation)
    }
}

impl MemoryPool for Account {
    fn try_grow(&self, bytes: usize) -> bool {
        self.reservation.try_grow(bytes).inspect_err(|_| self.was_refused.store(true, Relaxed)).is_ok()
    }

    fn shrink(&self, bytes: usize) {
        self.reservation.shrink(bytes);
    }
}

impl Spill for Account {
    fn keep(&self, _: RecordBatch) -> io::Result<Spilled> {
        Err(io::ErrorKind::OutOfMemory.into())
    }
}

/// `bytes`, which keep their reservation for as long as any part of them is in use.
pub fn charged(bytes: Bytes, reservation: MemoryReservation) -> Bytes {
    struct Charged {
        bytes: Bytes,
        _reservation: MemoryReservation,
    }

    impl AsRef<[u8]> for Charged {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }

    Bytes::from_owner(Charged { bytes, _reservation: reservation })
}
