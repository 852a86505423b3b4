//! Which slots of a batch are wanted.

use std::sync::OnceLock;

use crate::{Bitmap, Buffer, BufferMut};

/// Below one slot in this many, gathering by index beats compressing every block.
/// The `filter_few` and `filter_half` benchmarks lie on either side.
const SPARSE: usize = 24;

/// Some of a vector's slots, in the form that is fastest for their density.
///
/// ```
/// use striate_kernel::{Bitmap, Selection};
///
/// assert!(matches!(Selection::new(Bitmap::from([1, 1])), Selection::All));
/// assert!(matches!(Selection::new(Bitmap::from([1, 0])), Selection::Bitmap(_)));
/// assert!(matches!(Selection::new((0..1000).map(|slot| slot == 7).collect()), Selection::Indices(_)));
/// ```
#[derive(Clone, Debug)]
pub enum Selection {
    /// Every slot.
    All,
    /// The slots whose bit is set.
    Bitmap(Bitmap),
    /// A few slots.
    Indices(SelectionVector),
}

/// The ascending indices of a few slots, with the bitmap that they came from.
#[derive(Clone, Debug)]
pub struct SelectionVector {
    /// Made on first use, since many selections are only counted or passed to another scope.
    indices: OnceLock<Buffer<u32>>,
    mask: Bitmap,
}

impl SelectionVector {
    /// The selected slots.
    pub fn indices(&self) -> &[u32] {
        self.indices.get_or_init(|| self.mask.indices())
    }
}

impl Selection {
    /// The slots whose bit is set.
    pub fn new(mask: Bitmap) -> Self {
        if mask.all() {
            Self::All
        } else if mask.count_ones() < mask.len() / SPARSE {
            Self::Indices(SelectionVector { indices: OnceLock::new(), mask })
        } else {
            Self::Bitmap(mask)
        }
    }

    /// A bit for each slot, unless all are selected.
    pub fn mask(&self) -> Option<&Bitmap> {
        match self {
            Self::All => None,
            Self::Bitmap(mask) | Self::Indices(SelectionVector { mask, .. }) => Some(mask),
        }
    }

    /// How many of `len` slots are selected.
    pub fn count(&self, len: usize) -> usize {
        self.mask().map_or(len, Bitmap::count_ones)
    }

    /// The selected ones of `bits`.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Selection};
    ///
    /// let outer = Selection::new(Bitmap::from([1, 0, 1]));
    /// assert_eq!(outer.filter_bits(&Bitmap::from([0, 0, 1])), Bitmap::from([0, 1]));
    /// ```
    pub fn filter_bits(&self, bits: &Bitmap) -> Bitmap {
        match self {
            Self::All => bits.clone(),
            // With under one index for each word, and those at hand, picking the bits beats compressing the words.
            Self::Indices(few) if let Some(indices) = few.indices.get().filter(|at| at.len() < bits.words().len()) => {
                let words = &**bits.words();
                let word =
                    |at: &[u32]| at.iter().rfold(0, |word, &at| word << 1 | words[at as usize / 64] >> (at % 64) & 1);
                Bitmap::from_words(BufferMut::from_values(indices.chunks(64).map(word)), indices.len())
            }
            Self::Bitmap(mask) | Self::Indices(SelectionVector { mask, .. }) => bits.compress(mask),
        }
    }

    /// The selected ones of `values`.
    pub fn filter<T: bytemuck::Pod>(&self, values: &Buffer<T>) -> Buffer<T> {
        match self {
            Self::All => values.clone(),
            Self::Bitmap(mask) => crate::moves::compress(values, mask),
            Self::Indices(few) => crate::moves::gather(values, few.indices()),
        }
    }
}
