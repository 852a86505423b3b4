//! Decompression, which believes a page's declared size only as far as its stored size can back it.

use std::{cell::RefCell, io::Read};

use bytes::Bytes;
use parquet::basic::CompressionCodec as Codec;
use striate_kernel::BufferMut;

use super::page_buffer;
use crate::{Error, Result, encoding::Cursor, error::corrupt};

thread_local! {
    /// Making a context costs more than a small page does.
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// The `len` bytes that `stored` holds.
pub(super) fn decompress(codec: Codec, stored: Bytes, len: usize) -> Result<Bytes> {
    // Each ratio is above the most that its format can reach.
    let plain = match codec {
        _ if stored.is_empty() => return Ok(stored),
        Codec::UNCOMPRESSED => return Ok(stored),
        // Writers differ on how a codec spells nothing, as in the dictionary of a column of NULLs.
        _ if len == 0 => return Ok(Bytes::new()),
        Codec::SNAPPY => block(&stored, len, 32, |out| snap::raw::Decoder::new().decompress(&stored, out).ok()),
        Codec::ZSTD => block(&stored, len, 1 << 16, |out| {
            ZSTD.with_borrow_mut(|context| context.decompress_to_buffer(&stored, out).ok())
        }),
        Codec::LZ4_RAW => block(&stored, len, 256, |out| lz4(&stored, out)),
        // Under this one name, writers have used Hadoop's framing, none, and LZ4's own.
        Codec::LZ4 => block(&stored, len, 256, |out| hadoop_lz4(&stored, out).or_else(|| lz4(&stored, out)))
            .or_else(|| stream(lz4_flex::frame::FrameDecoder::new(&*stored), len)),
        Codec::GZIP => stream(flate2::bufread::MultiGzDecoder::new(&*stored), len),
        Codec::BROTLI => stream(brotli::Decompressor::new(&*stored, 1 << 14), len),
        Codec::LZO => return Err(Error::Unsupported("LZO compression".into())),
    };
    plain.ok_or_else(|| corrupt(format!("a {codec} page does not decompress to the {len} bytes that it declares")))
}

/// Decompresses into a buffer made beforehand. `fill` gives the number of bytes that it wrote.
fn block(stored: &[u8], len: usize, ratio: usize, fill: impl FnOnce(&mut [u8]) -> Option<usize>) -> Option<Bytes> {
    if len / ratio > stored.len() {
        return None;
    }
    page_buffer(len, |plain| if fill(plain) == Some(len) { Ok(()) } else { Err(()) }).ok()
}

/// Decompresses into a buffer that grows only as it is filled.
fn stream(mut decoder: impl Read, len: usize) -> Option<Bytes> {
    const FIRST_STEP: usize = 4 << 20;
    let mut plain = BufferMut::<u8>::default();
    while plain.len() < len {
        let step = plain.len().max(FIRST_STEP).min(len - plain.len());
        decoder.read_exact(plain.append(step)).ok()?;
    }
    // Reading to the end also verifies the stream's own checksum.
    (decoder.read(&mut [0]).ok()? == 0).then(|| plain.freeze().into_bytes())
}

fn lz4(stored: &[u8], out: &mut [u8]) -> Option<usize> {
    lz4_flex::block::decompress_into(stored, out).ok()
}

/// Each frame is its big-endian size, then blocks, each after its own big-endian stored size.
fn hadoop_lz4(stored: &[u8], out: &mut [u8]) -> Option<usize> {
    let (mut input, mut written) = (Cursor(stored), 0usize);
    let size = |input: &mut Cursor| input.array().map(|bytes| u32::from_be_bytes(bytes) as usize);
    while !input.0.is_empty() {
        let end = written.checked_add(size(&mut input)?)?;
        while written < end {
            let len = size(&mut input)?;
            written += lz4(input.take(len)?, out.get_mut(written..end)?)?;
        }
    }
    Some(written)
}
