//! The cases. A twin is the loop that one would first write, over slices, offsets and `Option`s.

mod aggregates;
mod decoding;
mod keys;
mod vectors;

pub use aggregates::*;
pub use decoding::*;
pub use keys::*;
pub use vectors::*;
