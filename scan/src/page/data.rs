//! One data page, with a cursor in each of its three streams.

use std::{mem, ops::Range};

use bytes::Bytes;
use parquet::basic::CompressionCodec;
use striate_kernel::{BufferMut, Hybrid, Levels};

use super::{
    codec::decompress,
    header::{Header, PageKind},
};
use crate::{
    BATCH_SLOTS, Result,
    encoding::{Cursor, Decoder, Format},
    error::corrupt,
};

pub(super) struct DataPage {
    /// Its slots, counted along the chunk.
    pub slots: Range<u64>,
    pub repetition: Hybrid,
    definition: Hybrid,
    /// The first slot whose values have not been counted.
    next_slot: u64,
    /// The levels before it that `definition` has yet to pass, since another leaf stood in for them.
    unread: usize,
    /// The values of the slots whose definition levels were read last, counted along the page.
    pub values: Range<usize>,
    pub header: Header,
    section: Section,
}

pub(super) type ReadCodes<T> = fn(&mut Hybrid, usize, &mut BufferMut<T>) -> striate_kernel::Result<()>;

/// The values, which are opened only if some batch reads them.
enum Section {
    Stored { bytes: Bytes, codec: CompressionCodec, len: usize },
    Open(Decoder),
}

impl DataPage {
    pub fn new(header: Header, body: Bytes, first_slot: u64, format: &Format) -> Result<Self> {
        let (codec, plain) = (format.codec, CompressionCodec::UNCOMPRESSED);
        let (repetition, definition, section) = match header.kind {
            PageKind::V1 { bit_packed_repetition, bit_packed_definition } => {
                let mut bytes = decompress(codec, body, header.plain_len)?;
                let repetition = split_levels(&mut bytes, format.max_repetition, bit_packed_repetition, header.count)?;
                let definition = split_levels(&mut bytes, format.max_definition, bit_packed_definition, header.count)?;
                (repetition, definition, Section::Stored { len: bytes.len(), bytes, codec: plain })
            }
            PageKind::V2 { repetition_len, definition_len, compressed } => {
                let mut bytes = body;
                let (repetition, definition) = (split(&mut bytes, repetition_len)?, split(&mut bytes, definition_len)?);
                let len = header.plain_len.saturating_sub(repetition_len + definition_len);
                (repetition, definition, Section::Stored { bytes, len, codec: if compressed { codec } else { plain } })
            }
            PageKind::Dictionary | PageKind::Other => unreachable!("not a data page"),
        };
        Ok(Self {
            slots: first_slot..first_slot + header.count as u64,
            repetition: Hybrid::new(repetition, width(format.max_repetition))?,
            definition: Hybrid::new(definition, width(format.max_definition))?,
            next_slot: first_slot,
            unread: 0,
            values: 0..0,
            header,
            section,
        })
    }

    /// Moves on to `slots`, which lie in this page, and appends their definition levels if they are `wanted`.
    pub fn read_definition(&mut self, slots: Range<u64>, max: u8, wanted: Option<&mut Levels>) -> Result<()> {
        // Skipped levels have to be decoded, to learn how many values go with them.
        while self.next_slot < slots.start {
            let count = (slots.start - self.next_slot).min(BATCH_SLOTS as u64);
            let mut skipped = Levels::new(max);
            self.read_definition(self.next_slot..self.next_slot + count, max, Some(&mut skipped))?;
            self.count_values(skipped.at_least(max).count_ones());
        }
        self.next_slot = slots.end;
        let count = (slots.end - slots.start) as usize;
        match wanted {
            Some(levels) => {
                self.definition.skip(mem::take(&mut self.unread))?;
                levels.decode(&mut self.definition, count)?;
            }
            None => self.unread += count,
        }
        Ok(())
    }

    /// Notes how many of the slots just read have a value.
    pub fn count_values(&mut self, count: usize) {
        self.values = self.values.end..self.values.end + count;
    }

    fn decoder(&mut self, format: &Format) -> Result<&mut Decoder> {
        if let Section::Stored { bytes, codec, len } = &self.section {
            let bytes = decompress(*codec, bytes.clone(), *len)?;
            self.section = Section::Open(Decoder::new(self.header.encoding()?, bytes, self.header.count, format)?);
        }
        let Section::Open(decoder) = &mut self.section else { unreachable!("it was just opened") };
        Ok(decoder)
    }

    /// Whether each of a coded page's codes fits in a byte.
    pub fn has_byte_codes(&mut self, format: &Format) -> Result<bool> {
        Ok(self.decoder(format)?.code_width() <= 8)
    }

    /// Appends the dictionary codes of [`values`](Self::values), by one of [`Hybrid`]'s ways to `read`.
    pub fn read_codes<T>(&mut self, format: &Format, read: ReadCodes<T>, codes: &mut BufferMut<T>) -> Result<()> {
        let values = self.values.clone();
        Ok(read(self.decoder(format)?.runs_at(&values)?, values.len(), codes)?)
    }

    /// The [`values`](Self::values) of a page that is not coded.
    pub fn read_flat(&mut self, format: &Format) -> Result<striate_kernel::Flat> {
        let values = self.values.clone();
        self.decoder(format)?.read_flat(values)
    }
}

fn width(max_level: u8) -> u8 {
    (u8::BITS - max_level.leading_zeros()) as u8
}

fn split(bytes: &mut Bytes, len: usize) -> Result<Bytes> {
    if len <= bytes.len() { Ok(bytes.split_to(len)) } else { Err(corrupt("a page ends within its levels")) }
}

/// Takes a stream of levels from the front of a V1 page, in the hybrid encoding.
fn split_levels(bytes: &mut Bytes, max: u8, bit_packed: bool, count: usize) -> Result<Bytes> {
    let width = usize::from(width(max));
    match (width, bit_packed) {
        (0, _) => Ok(Bytes::new()),
        (_, true) => split(bytes, (count * width).div_ceil(8)).map(|packed| as_hybrid(&packed, width, count)),
        (_, false) => {
            let len = Cursor(&split(bytes, 4)?).array().map_or(0, u32::from_le_bytes);
            split(bytes, len as usize)
        }
    }
}

/// Rewrites deprecated BIT_PACKED levels, which run from the high bit, as runs of one level each.
fn as_hybrid(packed: &[u8], width: usize, count: usize) -> Bytes {
    let bit = |place: usize| packed[place / 8] >> (7 - place % 8) & 1;
    let level = |slot: usize| (slot * width..(slot + 1) * width).fold(0, |level, place| level << 1 | bit(place));
    (0..count).flat_map(|slot| [1 << 1, level(slot)]).collect()
}
