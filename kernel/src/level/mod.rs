//! From packed repetition and definition levels to the masks that describe nesting.

mod hybrid;
mod leaf;
mod levels;
mod nesting;
mod reach;
mod ripple;
mod unpack;

pub use hybrid::Hybrid;
pub use leaf::LeafScopes;
pub use levels::Levels;
pub use nesting::Nesting;
pub use reach::locate;
pub use unpack::unpack;
