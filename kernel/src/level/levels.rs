//! Decoded repetition or definition levels.

use std::mem;

use crate::{Bitmap, BitmapMut, BufferMut, Error, Hybrid, Result, simd::dispatch};

/// A queue of levels: pages add to its end, and batches are cut from its front.
///
/// ```
/// use striate_kernel::{Bitmap, Hybrid, Levels};
///
/// let mut levels = Levels::new(2);
/// levels.decode(&mut Hybrid::new(vec![1 << 1 | 1, 0b10_00_10_01, 0], levels.width())?, 4)?;
/// assert_eq!(levels.at_least(2), Bitmap::from([0, 1, 0, 1]));
/// # Ok::<(), striate_kernel::Error>(())
/// ```
pub struct Levels {
    max: u8,
    store: Store,
}

enum Store {
    /// Levels of 0 and 1 are their own mask.
    Bits(BitmapMut),
    Bytes(BufferMut<u8>),
}

impl Levels {
    /// No levels yet, of a column whose greatest is `max`.
    pub fn new(max: u8) -> Self {
        Self {
            max,
            store: if max <= 1 { Store::Bits(BitmapMut::default()) } else { Store::Bytes(BufferMut::default()) },
        }
    }

    /// Levels that are already bytes.
    pub fn from_bytes(levels: &[u8], max: u8) -> Result<Self> {
        let mut all = Self::new(max);
        all.extend(levels)?;
        Ok(all)
    }

    /// The greatest level that the column allows.
    pub fn max(&self) -> u8 {
        self.max
    }

    /// The bits in an encoded level.
    pub fn width(&self) -> u8 {
        (u8::BITS - self.max.leading_zeros()) as u8
    }

    /// The number of slots.
    pub fn len(&self) -> usize {
        match &self.store {
            Store::Bits(bits) => bits.len(),
            Store::Bytes(bytes) => bytes.len(),
        }
    }

    /// Whether there are no slots.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends the next `count` levels of `encoded`, which must have this [`width`](Self::width).
    pub fn decode(&mut self, encoded: &mut Hybrid, count: usize) -> Result<()> {
        assert_eq!(encoded.width(), self.width());
        let every_level_is_allowed = self.max.count_ones() == self.width().into();
        match &mut self.store {
            Store::Bits(bits) => encoded.read_bits(count, bits),
            Store::Bytes(bytes) => {
                encoded.read_bytes(count, bytes)?;
                if every_level_is_allowed { Ok(()) } else { check(&bytes[bytes.len() - count..], self.max) }
            }
        }
    }

    /// Appends levels that are already bytes.
    pub fn extend(&mut self, levels: &[u8]) -> Result<()> {
        check(levels, self.max)?;
        match &mut self.store {
            Store::Bits(bits) => bits.extend(&at_least(levels, 1)),
            Store::Bytes(bytes) => bytes.extend_from_slice(levels),
        }
        Ok(())
    }

    /// Removes and returns the first `count` levels.
    pub fn split_to(&mut self, count: usize) -> Self {
        let mut front = mem::replace(self, Self::new(self.max));
        match (&mut front.store, &mut self.store) {
            (Store::Bits(front), Store::Bits(rest)) => *rest = front.split_off(count),
            (Store::Bytes(front), Store::Bytes(rest)) => {
                rest.extend_from_slice(&front[count..]);
                front.set_len(count);
            }
            _ => unreachable!("the greatest level decides the store"),
        }
        front
    }

    /// Which slots have `level` or more.
    pub fn at_least(&self, level: u8) -> Bitmap {
        match &self.store {
            _ if level == 0 || level > self.max => Bitmap::filled(level == 0, self.len()),
            Store::Bits(bits) => bits.to_bitmap(),
            Store::Bytes(bytes) => at_least(bytes, level),
        }
    }
}

fn at_least(levels: &[u8], floor: u8) -> Bitmap {
    dispatch!(move |simd| Bitmap::of_blocks(
        levels,
        #[inline(always)]
        move |levels| simd.at_least(levels, floor)
    ))
}

fn check(levels: &[u8], max: u8) -> Result<()> {
    match dispatch!(|simd| levels.iter().fold(0, |greatest, &level| level.max(greatest))) {
        level if level > max => Err(Error::Corrupt(format!("level {level} is above the column's maximum of {max}"))),
        _ => Ok(()),
    }
}
