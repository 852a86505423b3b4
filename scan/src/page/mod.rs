//! From the bytes of a column chunk to its pages.

mod chunk;
mod codec;
mod data;
mod header;
mod queue;
mod starts;
pub(crate) mod thrift;

pub(crate) use chunk::Window;
pub(crate) use queue::Pages;
pub(crate) use starts::PageStarts;
