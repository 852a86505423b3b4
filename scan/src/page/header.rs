//! Page headers.

use parquet::basic::Encoding;

use super::thrift::{self, Wire};
use crate::{Error, Result, encoding::Cursor};

/// What comes before each page of a column chunk.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub kind: PageKind,
    /// Level entries in a data page, or values in a dictionary.
    pub count: usize,
    /// The number of the values' encoding, which may be one that we do not know.
    encoding: usize,
    pub stored_len: usize,
    pub plain_len: usize,
    pub checksum: Option<u32>,
}

/// How a page's body is laid out.
#[derive(Clone, Copy)]
pub(crate) enum PageKind {
    /// Levels and values, compressed together. The levels may be in the deprecated BIT_PACKED encoding.
    V1 {
        bit_packed_repetition: bool,
        bit_packed_definition: bool,
    },
    /// Uncompressed levels, then values.
    V2 {
        repetition_len: usize,
        definition_len: usize,
        compressed: bool,
    },
    Dictionary,
    /// An index page, or a kind from the future.
    Other,
}

/// The small fields of a Thrift struct, by id: its non-negative `i32`s, and its booleans as 0 and 1.
#[derive(Default)]
struct Numbers([Option<usize>; 8]);

impl Numbers {
    fn read(&mut self, input: &mut Cursor, id: i64, wire: Wire) -> Option<()> {
        let number = match wire {
            Wire::I32 => u32::try_from(input.zigzag()?).ok().filter(|&number| number <= i32::MAX as u32),
            _ => thrift::skip(input, wire).map(|()| Some((wire == Wire::TRUE).into()))?,
        };
        if let Some(slot) = self.0.get_mut(id as usize) {
            *slot = number.map(|number| number as usize);
        }
        Some(())
    }
}

impl Header {
    /// Reads a header, unless `input` ends within it or holds something else.
    pub fn read(input: &mut Cursor) -> Option<Self> {
        let (mut outer, mut inner, mut checksum) = (Numbers::default(), Numbers::default(), None);
        thrift::fields(input, |input, id, wire| match (id, wire) {
            (4, Wire::I32) => input.zigzag().map(|bits| checksum = Some(bits as u32)),
            (5 | 7 | 8, Wire::STRUCT) => thrift::fields(input, |input, id, wire| inner.read(input, id, wire)),
            _ => outer.read(input, id, wire),
        })?;

        // The indices are the field ids of parquet.thrift.
        let (outer, inner) = (outer.0, inner.0);
        let bit_packed = |id: usize| inner[id] == Some(4);
        let (kind, count, encoding) = match outer[1]? {
            0 => {
                let kind = PageKind::V1 { bit_packed_definition: bit_packed(3), bit_packed_repetition: bit_packed(4) };
                (kind, inner[1]?, inner[2]?)
            }
            2 => (PageKind::Dictionary, inner[1]?, inner[2]?),
            3 => {
                let compressed = inner[7] != Some(0);
                (
                    PageKind::V2 { definition_len: inner[5]?, repetition_len: inner[6]?, compressed },
                    inner[1]?,
                    inner[4]?,
                )
            }
            _ => (PageKind::Other, 0, 0),
        };
        Some(Self { kind, count, encoding, plain_len: outer[2]?, stored_len: outer[3]?, checksum })
    }

    /// Whether the values are codes into a dictionary.
    pub fn is_coded(&self) -> bool {
        matches!(self.encoding(), Ok(Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY))
    }

    /// How the values are encoded.
    pub fn encoding(&self) -> Result<Encoding> {
        let known = Encoding::VARIANTS.iter().copied().find(|&known| known as usize == self.encoding);
        known.ok_or_else(|| Error::Unsupported(format!("encoding number {}", self.encoding)))
    }
}
