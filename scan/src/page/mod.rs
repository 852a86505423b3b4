//! From the bytes of a column chunk to its pages.

mod buffer;
mod chunk;

mod codec;
mod data;
mod header;
mod queue;
mod starts;
pub(crate) mod thrift;

pub(crate) use buffer::page_buffer;
pub(crate) use chunk::Window;
pub(crate) use queue::Pages;
pub(crate) use starts::PageStarts;
