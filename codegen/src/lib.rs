//! Generates striate's type-specialised loops from a build script.

mod loops;
mod source;

pub use loops::kernel_loops;
