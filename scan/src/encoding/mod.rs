//! The encodings of values.
//!
//! Dictionary codes and runs of booleans are decoded a batch at a time. Anything else becomes one flat vector for the
//! whole page, of which batches take slices.

mod alp;
mod cursor;
mod delta;
mod format;
mod split;
mod texts;

use std::ops::Range;

use bytes::Bytes;
use parquet::basic::{Encoding, Type as Physical};
use striate_kernel::{BitmapMut, Flat, Hybrid};

pub(crate) use self::{cursor::Cursor, format::Format};
use crate::{Result, error::corrupt};

/// The most bytes that one page may decode to, which is also the most that a page can declare.
const MAX_DECODED: usize = i32::MAX as usize;

/// A few bytes of deltas can stand for any number of values, and all are decoded at once. So past a count that costs
/// little, a page is believed only up to this many values a byte. Blocks of 2,048 equal deltas have about 230.
const ALWAYS_BELIEVED: usize = 1 << 22;
const MOST_PER_BYTE: usize = 1 << 10;

/// The values of one page. Reads must move forwards.
pub(crate) enum Decoder {
    Runs { runs: Hybrid, next: usize },
    Flat(Flat),
}

impl Decoder {
    /// Opens a page's values, of which there are at most `most`.
    pub fn new(encoding: Encoding, bytes: Bytes, most: usize, format: &Format) -> Result<Self> {
        use {Encoding::*, Physical::*};
        let runs = |start: usize, width| Ok(Self::Runs { runs: Hybrid::new(bytes.slice(start..), width)?, next: 0 });
        let most = most.min(bytes.len().saturating_mul(MOST_PER_BYTE).max(ALWAYS_BELIEVED));
        let flat = match (encoding, format.physical) {
            (PLAIN_DICTIONARY | RLE_DICTIONARY, _) if !bytes.is_empty() => return runs(1, bytes[0]),
            (RLE, BOOLEAN) if bytes.len() >= 4 => return runs(4, 1),
            (PLAIN, _) => Some(format.plain(bytes, most)),
            (DELTA_BINARY_PACKED, INT32) => {
                delta::integers(&mut Cursor(&bytes), most, |n| n as i32).map(|all| format.integers(all.into()))
            }
            (DELTA_BINARY_PACKED, INT64) => {
                delta::integers(&mut Cursor(&bytes), most, |n| n).map(|all| format.integers(all.into()))
            }
            (DELTA_LENGTH_BYTE_ARRAY, BYTE_ARRAY) => texts::delta_length(bytes, most).map(|texts| format.texts(texts)),
            (DELTA_BYTE_ARRAY, BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY) => {
                let fits = |text: &[u8]| format.physical == BYTE_ARRAY || text.len() == format.width;
                texts::prefixed(&bytes, most).filter(|texts| texts.iter().all(fits)).map(|texts| format.texts(texts))
            }
            (BYTE_STREAM_SPLIT, INT32 | INT64 | FLOAT | DOUBLE | FIXED_LEN_BYTE_ARRAY) => {
                split::join(&bytes, format.width).map(|plain| format.plain(plain, most))
            }
            (ALP, FLOAT) => alp::floats::<f32>(&bytes, most).map(Ok),
            (ALP, DOUBLE) => alp::floats::<f64>(&bytes, most).map(Ok),
            _ => None,
        };
        let invalid = || corrupt(format!("a page does not hold {} values encoded as {encoding}", format.physical));
        flat.ok_or_else(invalid)?.map(Self::Flat)
    }

    /// The bits in each of a coded page's codes.
    pub fn code_width(&self) -> u8 {
        if let Self::Runs { runs, .. } = self { runs.width() } else { unreachable!("codes are always in runs") }
    }

    /// A range of the values of a page that is not coded.
    pub fn read_flat(&mut self, range: Range<usize>) -> Result<Flat> {
        match self {
            Self::Flat(flat) if range.end <= flat.len() => Ok(flat.slice(range)),
            Self::Flat(_) => Err(corrupt("a page has fewer values than its levels call for")),
            Self::Runs { .. } => {
                let mut bits = BitmapMut::default();
                self.runs_at(&range)?.read_bits(range.len(), &mut bits)?;
                Ok(bits.freeze().into())
            }
        }
    }

    /// The runs, skipped to the start of `range`, all of which the caller must read.
    pub fn runs_at(&mut self, range: &Range<usize>) -> Result<&mut Hybrid> {
        let Self::Runs { runs, next } = self else { unreachable!("codes are always in runs") };
        runs.skip(range.start.checked_sub(*next).expect("a leaf's values are read once in a batch"))?;
        *next = range.end;
        Ok(runs)
    }
}
