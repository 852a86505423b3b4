//! Parquet's hybrid of run-length encoding and bit packing.

use bytes::Bytes;

use super::unpack::{Appender, BitAppender, Discard, Sink};
use crate::{
    BitmapMut, BufferMut, Error, Result,
    simd::{BLOCK, Simd, dispatch, first_word, low_bits},
};

/// A cursor over hybrid-encoded levels, dictionary codes or booleans, without any length or width prefix.
///
/// ```
/// use striate_kernel::{BufferMut, Hybrid};
///
/// // Three times 2, then a packed group of eight.
/// let mut levels = Hybrid::new(vec![3 << 1, 2, 1 << 1 | 1, 0b11_10_01_00, 0], 2)?;
/// let mut bytes = BufferMut::default();
/// levels.read_bytes(7, &mut bytes)?;
/// assert_eq!(*bytes, [2, 2, 2, 0, 1, 2, 3]);
/// # Ok::<(), striate_kernel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Hybrid {
    data: Bytes,
    width: usize,
    /// Where the next run's header is.
    next: usize,
    /// What is left of the last run.
    run: Run,
}

#[derive(Clone, Copy, Debug)]
enum Run {
    Repeated { value: u32, left: usize },
    Packed { start: usize, done: usize, left: usize },
}

#[cold]
fn corrupt(what: &str) -> Error {
    Error::Corrupt(format!("run-length encoded data {what}"))
}

impl Hybrid {
    /// Starts at the first run of `data`, whose values have `width` bits.
    pub fn new(data: impl Into<Bytes>, width: u8) -> Result<Self> {
        if width > 32 {
            return Err(corrupt(&format!("claims {width} bits a value, but 32 is the most")));
        }
        // At width 0 every value is zero, and some writers store no runs at all.
        let run = Run::Repeated { value: 0, left: if width == 0 { usize::MAX } else { 0 } };
        Ok(Self { data: data.into(), width: width.into(), next: 0, run })
    }

    /// The bits in a value.
    pub fn width(&self) -> u8 {
        self.width as u8
    }

    /// Appends the next `count` values, of at most one bit, as a mask.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, BitmapMut, Hybrid};
    ///
    /// // Twice 1, then a packed group of eight.
    /// let (mut levels, mut mask) = (Hybrid::new(vec![2 << 1, 1, 1 << 1 | 1, 0b10], 1)?, BitmapMut::default());
    /// levels.read_bits(4, &mut mask)?;
    /// assert_eq!(mask.to_bitmap(), Bitmap::from([1, 1, 0, 1]));
    /// # Ok::<(), striate_kernel::Error>(())
    /// ```
    pub fn read_bits(&mut self, count: usize, out: &mut BitmapMut) -> Result<()> {
        assert!(self.width <= 1, "{} bits do not fit in one", self.width);
        dispatch!(move |simd| out.write(
            count,
            #[inline(always)]
            move |writer| self.read((1, 1), &mut BitAppender { writer, wanted: count })
        ))
    }

    /// Appends the next `count` values, of at most eight bits.
    pub fn read_bytes(&mut self, count: usize, out: &mut BufferMut<u8>) -> Result<()> {
        let width = self.width;
        assert!(width <= 8, "{width} bits do not fit in a byte");
        dispatch!(move |simd| {
            // Finding the next run waits on a multiplication by the width, which for a constant is a shift.
            match width {
                2 => self.read_bytes_of(2, simd, count, out),
                3 => self.read_bytes_of(3, simd, count, out),
                4 => self.read_bytes_of(4, simd, count, out),
                _ => self.read_bytes_of(width, simd, count, out),
            }
        })
    }

    #[inline(always)]
    fn read_bytes_of(&mut self, width: usize, simd: impl Simd, count: usize, out: &mut BufferMut<u8>) -> Result<()> {
        self.read((width, 1), &mut Appender::new(simd, simd.byte_unpacker(width), width, out, count))
    }

    /// Appends the next `count` values.
    pub fn read_words(&mut self, count: usize, out: &mut BufferMut<u32>) -> Result<()> {
        let (width, size) = (self.width, self.width.div_ceil(8));
        dispatch!(move |simd| self
            .read((width, size), &mut Appender::new(simd, simd.word_unpacker(width), width, out, count)))
    }

    /// Passes over the next `count` values, reading only the runs' headers.
    pub fn skip(&mut self, count: usize) -> Result<()> {
        self.read((self.width, self.width.div_ceil(8)), &mut Discard { wanted: count })
    }

    /// `sizes` are the bits in a packed value and the bytes in a repeated one, passed in so that they can be constants.
    #[inline(always)]
    fn read(&mut self, sizes: (usize, usize), sink: &mut impl Sink) -> Result<()> {
        loop {
            self.resume(sink);
            self.read_whole_runs(sizes, sink);
            if sink.wanted() == 0 {
                return Ok(());
            }
            self.run = self.next_run()?;
        }
    }

    /// Reads what is left of the last run.
    #[inline(always)]
    fn resume(&mut self, sink: &mut impl Sink) {
        let (Run::Repeated { left, .. } | Run::Packed { left, .. }) = &mut self.run;
        let count = sink.wanted().min(*left);
        *left -= count;
        match &mut self.run {
            _ if count == 0 => {}
            Run::Repeated { value, .. } => sink.fill(*value, count),
            Run::Packed { start, done, .. } => {
                let (packed, end) = (&self.data[*start..], *done + count);
                // Only every eighth value starts on a byte.
                while *done < end && *done % 8 != 0 {
                    let bit = *done * self.width;
                    let bits = first_word(&packed[bit / 8..]) >> (bit % 8);
                    sink.fill((bits & low_bits(self.width)) as u32, 1);
                    *done += 1;
                }
                if *done < end {
                    sink.unpack(&packed[*done / 8 * self.width..], end - *done);
                }
                *done = end;
            }
        }
    }

    /// The hot loop: reads whole runs, while both ends are far enough away for the usual ones to need no check.
    ///
    /// Writers put a packed run after each repeated one, so a turn takes one of each and its branches are foreseen.
    #[inline(always)]
    fn read_whole_runs(&mut self, (width, value_size): (usize, usize), sink: &mut impl Sink) {
        /// The bits of a header's first byte that say "packed" and "another byte follows".
        const PACKED: u8 = 0x01;
        const LONG: u8 = 0x80;

        let mut rest = &self.data[self.next..];
        let value = |body: &[u8]| Some(first_word(body) & low_bits(8 * value_size)).filter(|value| value >> width == 0);
        while sink.wanted() >= 2 * BLOCK && rest.len() >= 8 + BLOCK.max(8 * width) {
            let length = usize::from(rest[0] >> 1);
            if rest[0] & (PACKED | LONG) == 0 {
                let Some(value) = value(&rest[1..]) else { break };
                sink.fill(value as u32, length % BLOCK);
                rest = &rest[1 + value_size..];
                let (header, body) = (rest[0], &rest[1..]);
                if header & PACKED != 0 && header >> 1 <= 8 {
                    sink.unpack(body, usize::from(header >> 1) * 8);
                    rest = &body[usize::from(header >> 1) * width..];
                }
            } else if rest[0] & PACKED == 0 {
                let length = length % BLOCK + usize::from(rest[1]) * BLOCK;
                let Some(value) = value(&rest[2..]).filter(|_| rest[1] & LONG == 0 && length <= sink.wanted()) else {
                    break;
                };
                sink.fill(value as u32, length);
                rest = &rest[2 + value_size..];
            } else if rest[0] & LONG == 0 && length * 8 <= sink.wanted() && length * width < rest.len() {
                sink.unpack(&rest[1..], length * 8);
                rest = &rest[1 + length * width..];
            } else {
                break;
            }
        }
        self.next = self.data.len() - rest.len();
    }

    /// Reads any run's header.
    #[inline(always)]
    fn next_run(&mut self) -> Result<Run> {
        let rest = &self.data[self.next..];
        let Some(last) = rest.iter().take(5).position(|byte| byte & 0x80 == 0) else {
            return Err(corrupt(if rest.len() < 5 { "ends before its last value" } else { "has an overlong run" }));
        };
        let (header, body) = rest.split_at(last + 1);
        let header = header.iter().rev().fold(0, |header, byte| header << 7 | u64::from(byte & 0x7f));
        let start = self.next + last + 1;
        if header & 1 == 1 {
            // Some writers cut the last run's padding short, so count the values that are there.
            let size = ((header >> 1) * self.width as u64).min(body.len() as u64) as usize;
            self.next = start + size;
            let left = if size < body.len() { (header >> 1) as usize * 8 } else { size * 8 / self.width };
            return Ok(Run::Packed { start, done: 0, left });
        }
        let stored = body.get(..self.width.div_ceil(8)).ok_or_else(|| corrupt("ends inside a run"))?;
        let value = stored.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        if value >> self.width != 0 {
            return Err(corrupt(&format!("repeats {value}, which does not fit in {} bits", self.width)));
        }
        self.next = start + stored.len();
        Ok(Run::Repeated { value: value as u32, left: usize::try_from(header >> 1).unwrap_or(usize::MAX) })
    }
}
