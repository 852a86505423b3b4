//! Values in one of three encodings.

use std::ops::Range;

use striate_expr::{Lane, Value};

use crate::{Bitmap, Coded, Flat, Selection};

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

impl Values {
    /// The number of values.
    pub fn len(&self) -> usize {
        match self {
            Self::Flat(flat) => flat.len(),
            Self::Constant(_, len) => *len,
            Self::Coded(coded) => coded.len(),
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
            Self::Coded(coded) => coded.dictionary(),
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
            Self::Coded(coded) => coded.code(index),
        })
    }

    /// Each value stored.
    pub fn flatten(&self) -> Flat {
        match self {
            Self::Flat(flat) => flat.clone(),
            Self::Constant(value, len) => value.repeat(*len),
            Self::Coded(coded) => coded.flatten(),
        }
    }

    /// A range of the values.
    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Flat(flat) => Self::Flat(flat.slice(range)),
            Self::Constant(value, _) => Self::Constant(value.clone(), range.len()),
            Self::Coded(coded) => coded.slice(range).into(),
        }
    }

    /// The selected values.
    pub fn filter(&self, selection: &Selection) -> Self {
        match self {
            Self::Flat(flat) => Self::Flat(flat.filter(selection)),
            Self::Constant(value, len) => Self::Constant(value.clone(), selection.count(*len)),
            Self::Coded(coded) => coded.filter(selection).into(),
        }
    }

    /// The values moved apart to the ones of `mask`, with some harmless value between.
    pub fn expand(&self, mask: &Bitmap) -> Self {
        match self {
            Self::Constant(value, _) => Self::Constant(value.clone(), mask.len()),
            Self::Coded(coded) if !coded.dictionary().is_empty() => coded.expand(mask).into(),
            _ => Self::Flat(self.flatten().expand(mask)),
        }
    }

    /// The values at `indices`.
    pub fn gather(&self, indices: &[u32]) -> Self {
        match self {
            Self::Flat(flat) => Self::Flat(flat.gather(indices)),
            Self::Constant(value, _) => Self::Constant(value.clone(), indices.len()),
            Self::Coded(coded) => coded.gather(indices).into(),
        }
    }

    /// One or more parts end to end. They stay coded if they share a dictionary.
    pub fn concat(parts: &[Self]) -> Self {
        let filled: Vec<_> = parts.iter().filter(|part| !part.is_empty()).collect();
        match filled[..] {
            [] => parts[0].clone(),
            [only] => only.clone(),
            [Self::Coded(first), ref rest @ ..] if let Some(whole) = first.followed_by(rest) => whole.into(),
            _ => Self::Flat(Flat::concat(&filled.into_iter().map(Self::flatten).collect::<Vec<_>>())),
        }
    }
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
