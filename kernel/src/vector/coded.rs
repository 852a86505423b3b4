//! Values as codes into a dictionary.

use std::{ops::Range, sync::Arc};

use crate::{
    Bitmap, Buffer, BufferMut, Error, Flat, Result, Selection, Values,
    moves::{Bounded, Index},
    simd::dispatch,
};

/// Codes into a dictionary. The dictionary's address is its identity, so work done per entry can be kept.
///
/// ```
/// use std::sync::Arc;
/// use striate_kernel::{Coded, Flat, Values};
///
/// let dictionary = Arc::new(Flat::from(vec![10, 20]));
/// let coded = Coded::new(vec![1, 1, 0].into(), dictionary.clone())?;
/// assert_eq!(Values::Coded(coded).flatten().numbers::<i32>(), [20, 20, 10]);
/// assert!(Coded::new(vec![2].into(), dictionary).is_err());
/// # Ok::<(), striate_kernel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Coded {
    codes: Codes,
    dictionary: Arc<Flat>,
}

/// Bytes if the dictionary has at most [`Coded::BYTE_ENTRIES`], since a register then holds four times as many.
#[derive(Clone, Debug)]
pub(crate) enum Codes {
    Bytes(Bounded<Buffer<u8>>),
    Words(Bounded<Buffer<u32>>),
}

/// Evaluates `$body` with the [`Bounded`] codes of a [`Coded`], at either width.
macro_rules! with_codes {
    ($coded:expr, |$codes:ident| $body:expr) => {
        match $coded.stored_codes() {
            $crate::vector::Codes::Bytes($codes) => $body,
            $crate::vector::Codes::Words($codes) => $body,
        }
    };
}
pub(crate) use with_codes;

/// Evaluates `$body` with a slice that has an item for each of some `$lane` values, and a function from item to value.
///
/// A loop over it looks codes up on its way, so that their loads overlap its own work.
macro_rules! with_items {
    ($values:expr, $lane:ty, |$items:ident, $value:ident| $body:expr) => {
        match $values {
            $crate::Values::Coded(coded) => $crate::vector::with_codes!(coded, |codes| {
                let entries = coded.dictionary().numbers::<$lane>();
                let ($items, $value) = (&**codes.indices(), move |code| entries[$crate::moves::Index::place(code)]);
                $body
            }),
            values => {
                let flat = values.flatten();
                let ($items, $value) = (flat.numbers::<$lane>(), |value: $lane| value);
                $body
            }
        }
    };
}
pub(crate) use with_items;

/// The same dictionary, with the codes that `$body` makes of these.
macro_rules! moved {
    ($coded:expr, |$codes:ident| $body:expr) => {
        Coded { codes: with_codes!($coded, |$codes| $body.into()), dictionary: $coded.dictionary.clone() }
    };
}

impl Coded {
    /// The most entries that a byte can tell apart.
    pub const BYTE_ENTRIES: usize = 256;

    /// Checks that every code has an entry.
    pub fn new(codes: Buffer<u32>, dictionary: Arc<Flat>) -> Result<Self> {
        let codes = checked(codes, &dictionary)?;
        if dictionary.len() > Self::BYTE_ENTRIES {
            return Ok(Self { codes: codes.into(), dictionary });
        }
        let bytes = dispatch!(|simd| BufferMut::from_values(codes.indices().iter().map(|&code| code as u8)));
        Self::from_bytes(bytes.freeze(), dictionary)
    }

    /// As [`new`](Self::new), for codes of one byte.
    pub fn from_bytes(codes: Buffer<u8>, dictionary: Arc<Flat>) -> Result<Self> {
        if dictionary.len() > Self::BYTE_ENTRIES {
            return Self::new(widened(&codes), dictionary);
        }
        Ok(Self { codes: checked(codes, &dictionary)?.into(), dictionary })
    }

    /// The codes.
    pub fn codes(&self) -> Buffer<u32> {
        match &self.codes {
            Codes::Bytes(codes) => widened(codes.indices()),
            Codes::Words(codes) => codes.indices().clone(),
        }
    }

    pub(crate) fn stored_codes(&self) -> &Codes {
        &self.codes
    }

    /// The entries.
    pub fn dictionary(&self) -> &Arc<Flat> {
        &self.dictionary
    }

    /// The same codes into another dictionary of the same length, such as a function's result for each entry.
    pub(crate) fn with_dictionary(&self, dictionary: Arc<Flat>) -> Self {
        assert_eq!(dictionary.len(), self.dictionary.len());
        Self { codes: self.codes.clone(), dictionary }
    }

    /// Whether `other` has these very codes, into a dictionary of the same length.
    pub(crate) fn shares_codes(&self, other: &Self) -> bool {
        let address = |coded: &Self| with_codes!(coded, |codes| codes.indices().as_ptr().addr());
        address(self) == address(other) && self.dictionary.len() == other.dictionary.len()
    }

    /// For each code, its bit of `entries`: a predicate's result for each entry, say.
    pub(crate) fn test(&self, entries: &Bitmap) -> Bitmap {
        match &self.codes {
            Codes::Bytes(codes) => entries.gather_by_bytes(codes.indices()),
            Codes::Words(codes) => entries.gather_bounded(codes),
        }
    }

    pub(super) fn len(&self) -> usize {
        with_codes!(self, |codes| codes.indices().len())
    }

    pub(super) fn code(&self, index: usize) -> usize {
        with_codes!(self, |codes| codes.indices()[index].place())
    }

    pub(super) fn flatten(&self) -> Flat {
        match &*self.dictionary {
            Flat::Bool(bits) => self.test(bits).into(),
            entries => with_codes!(self, |codes| entries.gather_bounded(codes)),
        }
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        moved!(self, |codes| codes.slice(range))
    }

    pub(super) fn filter(&self, selection: &Selection) -> Self {
        moved!(self, |codes| codes.filter(selection))
    }

    /// The dictionary must not be empty.
    pub(super) fn expand(&self, mask: &Bitmap) -> Self {
        moved!(self, |codes| codes.expand(mask))
    }

    pub(super) fn gather(&self, indices: &[u32]) -> Self {
        moved!(self, |codes| codes.take(indices))
    }

    /// These codes and those of `rest`, if they all use this dictionary.
    pub(super) fn followed_by(&self, rest: &[&Values]) -> Option<Self> {
        let mut parts = vec![self];
        for part in rest {
            let Values::Coded(part) = part else { return None };
            parts.push(Arc::ptr_eq(&part.dictionary, &self.dictionary).then_some(part)?);
        }
        let mut bytes = BufferMut::<u8>::default();
        for part in parts {
            with_codes!(part, |codes| bytes.extend_from_slice(bytemuck::cast_slice(codes.indices())));
        }
        let bytes = bytes.freeze().into_bytes();
        let codes = match self.codes {
            Codes::Bytes(_) => Codes::Bytes(Bounded::new(Buffer::from_bytes(bytes))),
            Codes::Words(_) => Codes::Words(Bounded::new(Buffer::from_bytes(bytes))),
        };
        Some(Self { codes, dictionary: self.dictionary.clone() })
    }
}

fn checked<I: Index>(codes: Buffer<I>, dictionary: &Flat) -> Result<Bounded<Buffer<I>>> {
    let (codes, entries) = (Bounded::new(codes), dictionary.len());
    if codes.end() > entries {
        return Err(Error::Corrupt(format!("code {} is outside a dictionary of {entries} entries", codes.end() - 1)));
    }
    Ok(codes)
}

fn widened(codes: &[u8]) -> Buffer<u32> {
    dispatch!(|simd| BufferMut::from_values(codes.iter().map(|&code| u32::from(code)))).freeze()
}

impl From<Bounded<Buffer<u8>>> for Codes {
    fn from(codes: Bounded<Buffer<u8>>) -> Self {
        Self::Bytes(codes)
    }
}

impl From<Bounded<Buffer<u32>>> for Codes {
    fn from(codes: Bounded<Buffer<u32>>) -> Self {
        Self::Words(codes)
    }
}
