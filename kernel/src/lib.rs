//! SIMD operators over nested column vectors, after Dremel.
//!
//! The kernel does no I/O and starts no thread. Give it the bytes of a leaf's levels and values, and it gives answers
//! without assembling a record.

mod aggregate;
mod batch;
mod bits;
mod buffer;
mod error;
pub mod function;
pub mod fused;
mod group;
mod join;
mod level;
pub mod logic;
mod moves;
mod partition;
mod pool;
mod program;
mod selection;
mod simd;
mod sort;
pub mod user;
mod vector;

pub use aggregate::{Accumulate, Accumulator, Aggregator, Fraction, Reduction, State};
pub use batch::{Batch, Column};
pub use bits::{Bitmap, BitmapMut};
pub use buffer::{Buffer, BufferMut};
pub use error::{Error, Result};
pub use function::Call;
pub use group::{Few, Finder, Grouper, Groups};
pub use join::JoinTable;
pub use level::{Hybrid, LeafScopes, Levels, Nesting, locate, unpack};
pub use partition::partitions;
pub use pool::{Meter, allocated_bytes};
pub use program::{Fused, Program, Totals};
pub use selection::{Selection, SelectionVector};
pub use simd::{Tier, vectorize};
pub use sort::{Order, contenders, sort, top_k};
pub use striate_expr::{FieldId, FieldTree, Kind, Lane, Schema, Scope, Type, Value};
pub use vector::{Coded, Flat, Native, Texts, TextsMut, Values, Vector, View, leading_bytes};

#[cfg(target_endian = "big")]
compile_error!("bitmaps and views are laid out for little-endian CPUs");
