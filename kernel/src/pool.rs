//! The counted pool that every buffer of ours comes from.
//!
//! A freed block waits on its thread's stack for the next request of its size, so a running pipeline neither
//! allocates nor faults, and the block that it gets is the one most likely to be in cache.

use std::{
    cell::RefCell,
    mem,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytemuck::{cast_slice, cast_slice_mut};

const CACHE_LINE: usize = 64;

/// Bytes past a block's capacity that a SIMD store may overwrite: 64 values of the widest lane.
pub(crate) const PADDING: usize = 64 * 16;

/// The most that one thread keeps for reuse. It holds a pipeline's buffers and pages, but not a large hash table.
const IDLE_LIMIT: usize = 32 << 20;

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IDLE: RefCell<Idle> = const { RefCell::new(Idle { by_size: [const { Vec::new() }; 32], bytes: 0 }) };
}

/// The bytes that the pool has taken from the allocator and not given back, over all threads.
pub fn allocated_bytes() -> usize {
    ALLOCATED.load(Relaxed)
}

struct Idle {
    /// Indexed by the logarithm of the capacity.
    by_size: [Vec<Memory>; 32],
    bytes: usize,
}

/// Zeroed when new, and never again. It is aligned by hand, since an allocator that is asked for more than 16-byte
/// alignment zeroes every page at once.
#[derive(Default)]
struct Memory {
    words: Box<[u128]>,
    start: usize,
    capacity: usize,
}

impl Memory {
    #[cold]
    fn allocate(capacity: usize) -> Self {
        ALLOCATED.fetch_add(capacity, Relaxed);
        let words: Box<[u128]> = bytemuck::zeroed_slice_box((capacity + PADDING + CACHE_LINE) / 16);
        Self { start: words.as_ptr().addr().wrapping_neg() % CACHE_LINE, words, capacity }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.capacity > 0 {
            ALLOCATED.fetch_sub(self.capacity, Relaxed);
        }
    }
}

/// Cache-aligned bytes on loan from the pool. They are initialised, but hold whatever their last user left.
pub(crate) struct Block(Memory);

impl Block {
    pub(crate) fn new(bytes: usize) -> Self {
        let capacity = bytes.max(PADDING).checked_next_power_of_two().expect("a buffer fits the address space");
        let reused = IDLE.try_with(|idle| {
            let mut idle = idle.borrow_mut();
            let memory = idle.by_size.get_mut(capacity.ilog2() as usize)?.pop()?;
            idle.bytes -= capacity;
            Some(memory)
        });
        Self(reused.ok().flatten().unwrap_or_else(|| Memory::allocate(capacity)))
    }

    /// Bytes before the padding.
    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.0.capacity
    }
}

impl AsRef<[u8]> for Block {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &cast_slice(&self.0.words)[self.0.start..]
    }
}

impl AsMut<[u8]> for Block {
    #[inline]
    fn as_mut(&mut self) -> &mut [u8] {
        &mut cast_slice_mut(&mut self.0.words)[self.0.start..]
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // While a thread ends its stacks may be gone already, and the memory is simply freed.
        let _ = IDLE.try_with(|idle| {
            let mut idle = idle.borrow_mut();
            if idle.bytes + self.0.capacity <= IDLE_LIMIT {
                idle.bytes += self.0.capacity;
                idle.by_size[self.0.capacity.ilog2() as usize].push(mem::take(&mut self.0));
            }
        });
    }
}
