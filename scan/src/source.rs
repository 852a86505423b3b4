//! Blocking reads, for callers that have no I/O of their own.

use std::{fs::File, io, ops::Range};

use bytes::Bytes;

use crate::{Result, Stop, Tablet, page::page_buffer};

/// The bytes of a file, which many threads can read at once.
pub trait Source: Send + Sync {
    /// The number of bytes.
    fn size(&self) -> io::Result<u64>;

    /// Exactly the bytes of `range`.
    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes>;
}

impl dyn Source + '_ {
    /// Makes `call` until it has all the bytes that it needs.
    pub fn serve<T: Tablet + ?Sized, R>(
        &self,
        tablet: &mut T,
        mut call: impl FnMut(&mut T) -> Result<R, Stop>,
    ) -> Result<R> {
        loop {
            match call(tablet) {
                Ok(answer) => return Ok(answer),
                Err(Stop::Needs(range)) => tablet.supply(range.start, self.read_range(range)?),
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
    }
}

/// Reads by position, into pooled buffers.
impl Source for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        page_buffer((range.end - range.start) as usize, |buffer| read_exact_at(self, buffer, range.start))
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    match std::os::windows::fs::FileExt::seek_read(file, buffer, offset)? {
        len if len == buffer.len() => Ok(()),
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        len => read_exact_at(file, &mut buffer[len..], offset + len as u64),
    }
}

/// Shares the memory.
impl Source for Bytes {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        let bytes = self.get(range.start as usize..range.end as usize).ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.slice_ref(bytes))
    }
}
