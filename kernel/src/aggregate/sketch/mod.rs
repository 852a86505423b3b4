//! One-pass approximations in bounded memory.
//!
//! The sketch crates keep one heap object for each group and take one value at a time. With millions of groups, most of
//! them small, that costs more than the exact answer. Here a small group is a few rows of shared vectors, and is exact.

mod frequent;
mod hash;
mod histogram;
mod hyperloglog;
mod items;
mod sketched;

pub(super) use frequent::Frequent;
pub(crate) use hash::{hashes, mix};
pub(super) use histogram::Quantiles;
pub(super) use hyperloglog::{DistinctCount, distinct_within};
pub(super) use sketched::Sketched;
pub(crate) use {histogram::Histogram, hyperloglog::HyperLogLog, sketched::Sketch};
