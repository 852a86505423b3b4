//! Values in one of three encodings.

use std::{ops::Range, sync::Arc};

use striate_expr::{Lane, Value};

use crate::{Bitmap, Buffer, BufferMut, Error, Flat, Result, Selection, moves};

/// A sequence of values with no nulls. Moving them keeps their encoding.
#[derive(Clone, Debug)]
pub enum Values {
    /// Each one stored.
    Flat(Flat),
    /// This many copies of a single value.
    Constant(Flat, usize),
    /// Each one an entry of a dictionary.
    Coded(Coded),
}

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
    codes: Buffer<u32>,
    dictionary: Arc<Flat>,
}

impl Coded {
    /// Checks that every code has an entry.
    pub fn new(codes: Buffer<u32>, dictionary: Arc<Flat>) -> Result<Self> {
        match moves::greatest(&codes) {
            Some(code) if code >= dictionary.len() => {
                Err(Error::Corrupt(format!("code {code} is outside a dictionary of {} entries", dictionary.len())))
            }
            _ => Ok(Self { codes, dictionary }),
        }
    }

    /// The codes.
    pub fn codes(&self) -> &Buffer<u32> {
        &self.codes
    }

    /// The entries.
    pub fn dictionary(&self) -> &Arc<Flat> {
        &self.dictionary
    }

    /// The same codes into another dictionary of the same length, such as a function's result for each entry.
    pub fn with_dictionary(&self, dictionary: Arc<Flat>) -> Self {
        assert_eq!(dictionary.len(), self.dictionary.len());
        Self { codes: self.codes.clone(), dictionary }
    }

    fn with_codes(&self, codes: Buffer<u32>) -> Values {
        Values::Coded(Self { codes, dictionary: self.dictionary.clone() })
    }
}

impl Values {
    /// The number of values.
    pub fn len(&self) -> usize {
        match self {
            Self::Flat(flat) => flat.len(),
            Self::Constant(_, len) => *len,
            Self::Coded(coded) => coded.codes.len(),
        }
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values, the constant or the dictionary: every value is among these.
    pub fn entries(&self) -> &Flat {
        match self {
            Self::Flat(flat) | Self::Constant(flat, _) => flat,
            Self::Coded(coded) => &coded.dictionary,
        }
    }

    /// How the values are stored.
    pub fn lane(&self) -> Lane {
        self.entries().lane()
    }

    /// One value, for messages and tests.
    pub fn value(&self, index: usize) -> Value {
        self.entries().value(match self {
            Self::Flat(_) => index,
            Self::Constant(..) => 0,
            Self::Coded(coded) => coded.codes[index] as usize,
        })
    }

    /// Each value stored.
    pub fn flatten(&self) -> Flat {
        match self {
            Self::Flat(flat) => flat.clone(),
            Self::Constant(value, len) => value.repeat(*len),
            Self::Coded(coded) => coded.dictionary.gather(&coded.codes),
        }
    }

    /// A range of the values.
    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Flat(flat) => Self::Flat(flat.slice(range)),
            Self::Constant(value, _) => Self::Constant(value.clone(), range.len()),
            Self::Coded(coded) => coded.with_codes(coded.codes.slice(range)),
        }
    }

    /// The selected values.
    pub fn filter(&self, selection: &Selection) -> Self {
        match self {
            Self::Flat(flat) => Self::Flat(flat.filter(selection)),
            Self::Constant(value, len) => Self::Constant(value.clone(), selection.count(*len)),
            Self::Coded(coded) => coded.with_codes(selection.filter(&coded.codes)),
        }
    }

    /// The values moved apart to the ones of `mask`, with some harmless value between.
    pub fn expand(&self, mask: &Bitmap) -> Self {
        match self {
            Self::Constant(value, _) => Self::Constant(value.clone(), mask.len()),
            Self::Coded(coded) if !coded.dictionary.is_empty() => coded.with_codes(moves::expand(&coded.codes, mask)),
            _ => Self::Flat(self.flatten().expand(mask)),
        }
    }

    /// The values at `indices`.
    pub fn gather(&self, indices: &[u32]) -> Self {
        match self {
            Self::Flat(flat) => Self::Flat(flat.gather(indices)),
            Self::Constant(value, _) => Self::Constant(value.clone(), indices.len()),
            Self::Coded(coded) => coded.with_codes(moves::gather(&coded.codes, indices)),
        }
    }

    /// One or more parts end to end. They stay coded if they share a dictionary.
    pub fn concat(parts: &[Self]) -> Self {
        let filled: Vec<_> = parts.iter().filter(|part| !part.is_empty()).collect();
        match filled[..] {
            [] => parts[0].clone(),
            [only] => only.clone(),
            [Self::Coded(first), ..] if let Some(codes) = shared_codes(&filled, first) => first.with_codes(codes),
            _ => Self::Flat(Flat::concat(&filled.into_iter().map(Self::flatten).collect::<Vec<_>>())),
        }
    }
}

/// The codes of all `parts`, if they all use the dictionary of `first`.
fn shared_codes(parts: &[&Values], first: &Coded) -> Option<Buffer<u32>> {
    let mut codes = BufferMut::with_capacity(parts.iter().map(|part| part.len()).sum());
    for part in parts {
        match part {
            Values::Coded(part) if Arc::ptr_eq(&part.dictionary, &first.dictionary) => {
                codes.extend_from_slice(&part.codes)
            }
            _ => return None,
        }
    }
    Some(codes.freeze())
}

impl<T: Into<Flat>> From<T> for Values {
    fn from(flat: T) -> Self {
        Self::Flat(flat.into())
    }
}

impl From<Coded> for Values {
    fn from(coded: Coded) -> Self {
        Self::Coded(coded)
    }
}
