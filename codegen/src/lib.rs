//! Generates striate's type-specialised loops from a build script.
//!
//! A [`Generator`] fuses your own expressions. [`kernel_loops`] is what the kernel's build script calls.

mod fused;
mod generator;
mod literals;
mod loops;
mod reference;
mod source;

pub use generator::{Definition, Error, Generator};
pub use loops::kernel_loops;
pub use reference::function_reference;
pub use striate_expr as expr;
