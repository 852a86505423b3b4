//! How a query is run.

use std::{num::NonZero, sync::Arc, thread};

use striate_scan::Skipping;

use crate::{Extensions, MemoryLimit, MemoryPool, Spill, TemporaryFiles};

/// How a query is run.
///
/// Only `share` changes its answer. The others may change the order of groups, and the batch size and the memory limit
/// the rounding of float sums.
#[derive(Clone, Debug)]
pub struct Options {
    /// The most threads that scan at once. The default is one for each core. It takes the `threads` feature.
    pub threads: usize,
    /// The most slots that a leaf has in a batch, unless one record alone has more.
    pub batch_slots: usize,
    /// Which of a Parquet file's metadata may be used to skip records that fail WHERE. The default is all.
    pub skipping: Skipping,
    /// The functions and fused kernels that the embedder adds.
    pub extensions: Extensions,
    /// What the query reserves its memory from. The default is [`MemoryLimit::shared`].
    pub memory: Arc<dyn MemoryPool>,
    /// Where groups wait when that is short. The default is [`TemporaryFiles`].
    pub spill: Arc<dyn Spill>,
    /// The share of the tablets, above 0 and up to 1, from which an aggregate may answer. The default is all.
    /// [`Rows::share`](crate::Rows::share) says how many it did cover.
    pub share: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: thread::available_parallelism().map_or(1, NonZero::get),
            batch_slots: striate_scan::BATCH_SLOTS,
            skipping: Skipping::ALL,
            extensions: Extensions::default(),
            memory: MemoryLimit::shared(),
            spill: Arc::new(TemporaryFiles::default()),
            share: 1.0,
        }
    }
}
