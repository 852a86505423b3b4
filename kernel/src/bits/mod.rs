//! Bitmaps: the form of validity, selections, booleans and nesting.

mod bitmap;
mod builder;
mod moves;

pub use bitmap::Bitmap;
pub use builder::BitmapMut;
pub(crate) use builder::{BitWriter, bits_at};
