//! Column vectors, in three layers: [`Flat`] values in a lane, [`Values`] in an encoding, and a [`Vector`] with nulls.

mod coded;
mod fault;
mod flat;
mod key;
mod native;
mod nullable;
mod text;
mod values;
mod view;

pub use coded::Coded;
pub(crate) use coded::{Codes, with_codes, with_items};
pub use flat::Flat;
pub(crate) use flat::with_numbers;
pub use native::Native;
pub use nullable::Vector;
pub(crate) use text::{Sources, TextReader};
pub use text::{Texts, TextsMut};
pub use values::Values;
pub(crate) use view::head;
pub use view::{View, leading_bytes};
