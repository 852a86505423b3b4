//! The counted pool that every buffer of ours comes from.
//!
//! A freed block waits on its thread's stack for the next request of its size, so a running pipeline neither
//! allocates nor faults, and the block that it gets is the one most likely to be in cache.

use std::{
    cell::RefCell,
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use bytemuck::{cast_slice, cast_slice_mut};

const CACHE_LINE: usize = 64;

/// Bytes past a block's capacity that a SIMD store may overwrite: 64 values of the widest lane.
pub(crate) const PADDING: usize = 64 * 16;

/// The most that one thread keeps for reuse. It holds a pipeline's buffers and pages, but not a large hash table.
const IDLE_LIMIT: usize = 32 << 20;

/// The most that it keeps for a [frugal](Meter::be_frugal) meter: a batch's vectors, and a few pages.
const FRUGAL_IDLE_LIMIT: usize = 4 << 20;

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IDLE: RefCell<Idle> = const { RefCell::new(Idle { by_size: [const { Vec::new() }; 32], bytes: 0, meter: None }) };
}

/// The bytes that the pool has taken from the allocator and not given back, over all threads.
pub fn allocated_bytes() -> usize {
    ALLOCATED.load(Relaxed)
}

/// Counts the pool's bytes for one piece of work, on any number of threads. Clones share the count.
///
/// A block counts from when the work takes it until it is freed, or other work takes it.
///
/// ```
/// use striate_kernel::{BufferMut, Meter};
///
/// let meter = Meter::default();
/// let table = meter.enter(|| BufferMut::<u8>::with_len(64 << 20));
/// assert_eq!(meter.bytes(), 64 << 20);
/// drop(table);
/// assert_eq!(meter.bytes(), 0);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Meter(Arc<Count>);

#[derive(Debug, Default)]
struct Count {
    bytes: AtomicUsize,
    is_frugal: AtomicBool,
}

impl Meter {
    /// Runs `work`, counting the buffers that it makes on this thread.
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Meter>);
        impl Drop for Restore {
            fn drop(&mut self) {
                IDLE.with_borrow_mut(|idle| idle.meter = self.0.take());
            }
        }
        let _outer = Restore(IDLE.with_borrow_mut(|idle| idle.meter.replace(self.clone())));
        work()
    }

    /// The bytes that count now.
    pub fn bytes(&self) -> usize {
        self.0.bytes.load(Relaxed)
    }

    /// From now on, few of its blocks wait for reuse. Also frees this thread's, if they are more than that.
    pub fn be_frugal(&self) {
        self.0.is_frugal.store(true, Relaxed);
        IDLE.with_borrow_mut(|idle| {
            while idle.bytes > FRUGAL_IDLE_LIMIT {
                idle.bytes -= idle.by_size.iter_mut().rev().find_map(Vec::pop).expect("some block is idle").capacity;
            }
        });
    }
}

struct Idle {
    /// Indexed by the logarithm of the capacity.
    by_size: [Vec<Memory>; 32],
    bytes: usize,
    /// Who is charged for what this thread takes.
    meter: Option<Meter>,
}

/// Zeroed when new, and never again. It is aligned by hand, since an allocator that is asked for more than 16-byte
/// alignment zeroes every page at once.
#[derive(Default)]
struct Memory {
    words: Box<[u128]>,
    start: usize,
    capacity: usize,
    meter: Option<Meter>,
}

impl Memory {
    #[cold]
    fn allocate(capacity: usize) -> Self {
        ALLOCATED.fetch_add(capacity, Relaxed);
        let words: Box<[u128]> = bytemuck::zeroed_slice_box((capacity + PADDING + CACHE_LINE) / 16);
        Self { start: words.as_ptr().addr().wrapping_neg() % CACHE_LINE, words, capacity, meter: None }
    }

    #[cold]
    fn charge(&mut self, meter: Option<&Meter>) {
        if let Some(new) = meter {
            new.0.bytes.fetch_add(self.capacity, Relaxed);
        }
        if let Some(old) = mem::replace(&mut self.meter, meter.cloned()) {
            old.0.bytes.fetch_sub(self.capacity, Relaxed);
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.capacity > 0 {
            ALLOCATED.fetch_sub(self.capacity, Relaxed);
            self.charge(None);
        }
    }
}

/// Counts some bytes that are held outside the pool, for as long as it lives.
pub(crate) struct Charge {
    _counted: Memory,
}

impl Charge {
    pub(crate) fn new(bytes: usize) -> Self {
        ALLOCATED.fetch_add(bytes, Relaxed);
        let mut counted = Memory::default();
        counted.capacity = bytes;
        let _ = IDLE.try_with(|idle| counted.charge(idle.borrow().meter.as_ref()));
        Self { _counted: counted }
    }
}

/// Cache-aligned bytes on loan from the pool. They are initialised, but hold whatever their last user left.
pub(crate) struct Block(Memory);

impl Block {
    pub(crate) fn new(bytes: usize) -> Self {
        let capacity = bytes.max(PADDING).checked_next_power_of_two().expect("a buffer fits the address space");
        let taken = IDLE.try_with(|idle| {
            let idle = &mut *idle.borrow_mut();
            let reused = idle.by_size.get_mut(capacity.ilog2() as usize).and_then(Vec::pop);
            let mut memory = reused.inspect(|_| idle.bytes -= capacity).unwrap_or_else(|| Memory::allocate(capacity));
            let count = |meter: &Option<Meter>| meter.as_ref().map(|meter| Arc::as_ptr(&meter.0));
            if count(&memory.meter) != count(&idle.meter) {
                memory.charge(idle.meter.as_ref());
            }
            memory
        });
        Self(taken.unwrap_or_else(|_| Memory::allocate(capacity)))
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
            let kept = idle.bytes + self.0.capacity;
            let is_frugal = || self.0.meter.as_ref().is_some_and(|meter| meter.0.is_frugal.load(Relaxed));
            if kept <= FRUGAL_IDLE_LIMIT || kept <= IDLE_LIMIT && !is_frugal() {
                idle.bytes += self.0.capacity;
                idle.by_size[self.0.capacity.ilog2() as usize].push(mem::take(&mut self.0));
            }
        });
    }
}
