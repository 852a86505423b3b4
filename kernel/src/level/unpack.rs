//! Writing runs of bit-packed or repeated values out as bits, bytes or words.
//!
//! Real runs are short, so a run overwrites a fixed number of values whatever its length, and the next run overwrites
//! the excess. That trades a mispredicted loop exit for a wider store.

use std::{iter, mem};

use crate::{
    BufferMut,
    bits::BitWriter,
    simd::{BLOCK, Simd, block_at, dispatch, first_block, first_word, low_bits},
};

/// Where decoded runs go.
pub(super) trait Sink {
    /// How many more values it takes.
    fn wanted(&self) -> usize;

    /// Appends `count` copies of `value`.
    fn fill(&mut self, value: u32, count: usize);

    /// Appends the first `count` values of `packed`, which may go on past them.
    fn unpack(&mut self, packed: &[u8], count: usize);
}

/// Zero, and each further multiple of `size` below `count`.
#[inline(always)]
fn steps(count: usize, size: usize) -> impl Iterator<Item = usize> {
    iter::successors(Some(0), move |done| Some(done + size).filter(|&next| next < count))
}

/// Takes runs and keeps nothing.
pub(super) struct Discard {
    pub(super) wanted: usize,
}

impl Sink for Discard {
    fn wanted(&self) -> usize {
        self.wanted
    }

    fn fill(&mut self, _: u32, count: usize) {
        self.wanted -= count;
    }

    fn unpack(&mut self, _: &[u8], count: usize) {
        self.wanted -= count;
    }
}

/// The end of a bitmap.
pub(super) struct BitAppender<'a, 'b> {
    pub(super) writer: &'a mut BitWriter<'b>,
    pub(super) wanted: usize,
}

impl Sink for BitAppender<'_, '_> {
    #[inline(always)]
    fn wanted(&self) -> usize {
        self.wanted
    }

    #[inline(always)]
    fn fill(&mut self, value: u32, count: usize) {
        self.writer.fill(value != 0, count);
        self.wanted -= count;
    }

    /// At width 1 the packed bytes already are the mask.
    #[inline(always)]
    fn unpack(&mut self, packed: &[u8], count: usize) {
        let (whole, rest) = packed.split_at(count / BLOCK * 8);
        whole.as_chunks().0.iter().for_each(|&word| self.writer.push(u64::from_le_bytes(word), BLOCK));
        self.writer.push(first_word(rest) & low_bits(count % BLOCK), count % BLOCK);
        self.wanted -= count;
    }
}

/// The end of a padded buffer, and how to unpack into it.
pub(super) struct Appender<'a, S, T, U> {
    simd: S,
    unpacker: U,
    width: usize,
    /// What is yet to be written, and a block of padding.
    out: &'a mut [T],
}

impl<'a, S: Simd, T: bytemuck::Pod, U> Appender<'a, S, T, U> {
    /// Makes room for `count` more values in `out`.
    #[inline(always)]
    pub(super) fn new(simd: S, unpacker: U, width: usize, out: &'a mut BufferMut<T>, count: usize) -> Self {
        let len = out.len();
        out.set_len(len + count);
        Self { simd, unpacker, width, out: &mut out.padded_mut()[len..] }
    }

    #[inline(always)]
    fn advance(&mut self, count: usize) {
        self.out = &mut mem::take(&mut self.out)[count..];
    }

    #[inline(always)]
    fn repeat(&mut self, value: T, count: usize) {
        for done in steps(count, BLOCK) {
            *block_at(self.out, done) = [value; BLOCK];
        }
        self.advance(count);
    }
}

impl<S: Simd> Sink for Appender<'_, S, u8, S::ByteUnpacker> {
    #[inline(always)]
    fn wanted(&self) -> usize {
        self.out.len().saturating_sub(BLOCK)
    }

    #[inline(always)]
    fn fill(&mut self, value: u32, count: usize) {
        self.repeat(value as u8, count);
    }

    #[inline(always)]
    fn unpack(&mut self, packed: &[u8], count: usize) {
        // Most runs end with the first step, whose bounds the caller has often checked already.
        self.simd.unpack_bytes(&self.unpacker, first_block(packed, &mut None), block_at(self.out, 0));
        let (mut done, mut read) = (S::BYTE_STEP, 0);
        while done < count {
            read += S::BYTE_STEP / 8 * self.width;
            self.simd.unpack_bytes(&self.unpacker, first_block(&packed[read..], &mut None), block_at(self.out, done));
            done += S::BYTE_STEP;
        }
        self.advance(count);
    }
}

impl<S: Simd> Sink for Appender<'_, S, u32, S::WordUnpacker> {
    #[inline(always)]
    fn wanted(&self) -> usize {
        self.out.len().saturating_sub(BLOCK)
    }

    #[inline(always)]
    fn fill(&mut self, value: u32, count: usize) {
        self.repeat(value, count);
    }

    #[inline(always)]
    fn unpack(&mut self, packed: &[u8], count: usize) {
        for done in steps(count, BLOCK) {
            let (packed, out) = (&packed[done / 8 * self.width..], block_at(self.out, done));
            self.simd.unpack_words(&self.unpacker, first_block(packed, &mut None), out);
        }
        self.advance(count);
    }
}

/// Appends the first `count` values of `width` bits, from 0 to 32, that `packed` holds, low bit first.
///
/// ```
/// let mut values = striate_kernel::BufferMut::default();
/// striate_kernel::unpack(&[0b11_010_001, 0b0], 3, 3, &mut values);
/// assert_eq!(*values, [1, 2, 3]);
/// ```
pub fn unpack(packed: &[u8], width: u8, count: usize, out: &mut BufferMut<u32>) {
    let width = usize::from(width);
    assert!(width <= 32 && count * width <= packed.len() * 8, "too few bytes for {count} values of {width} bits");
    dispatch!(|simd| Appender::new(simd, simd.word_unpacker(width), width, out, count).unpack(packed, count));
}
