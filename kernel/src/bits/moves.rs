//! Moving bits between slots, occurrences and values.

use std::array;

use wide::u32x8;

use super::{Bitmap, BitmapMut, bits_at};
use crate::{
    Buffer, BufferMut,
    moves::{self, Bounded, Frozen, Index},
    simd::{BLOCK, CodeSet, block_at, dispatch, low_bits, ones},
};

/// Below one set bit in this many, most words have four at the most.
const SPARSE: usize = 24;

/// For each byte, how many of its bits are set up to and including each one.
static RUNNING_COUNTS: [[u32; 8]; 256] = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0usize);
    while entry < 256 * 8 {
        let (byte, bit) = (entry / 8, entry % 8);
        table[byte][bit] = (byte & ((2 << bit) - 1)).count_ones();
        entry += 1;
    }
    table
};

impl Bitmap {
    /// The bits under `mask`, moved together.
    ///
    /// ```
    /// use striate_kernel::Bitmap;
    ///
    /// assert_eq!(Bitmap::from([1, 1, 0, 1]).compress(&Bitmap::from([1, 0, 1, 1])), Bitmap::from([1, 0, 1]));
    /// ```
    pub fn compress(&self, mask: &Self) -> Self {
        assert_eq!(self.len(), mask.len(), "a mask of another length");
        if mask.all() {
            return self.clone();
        }
        if self.all() {
            return Self::filled(true, mask.count_ones());
        }
        let (bits, masks, len) = (&**self.words(), &**mask.words(), mask.count_ones());
        let mut kept = BitmapMut::default();
        dispatch!(move |simd| {
            kept.write(
                len,
                #[inline(always)]
                move |writer| {
                    for (&word, &mask) in bits.iter().zip(masks) {
                        writer.push_under(simd, word, mask);
                    }
                },
            );
            kept.freeze()
        })
    }

    /// The bits moved apart to the ones of `mask`, with zeros between.
    ///
    /// ```
    /// use striate_kernel::Bitmap;
    ///
    /// assert_eq!(Bitmap::from([1, 0, 1]).expand(&Bitmap::from([1, 0, 1, 1])), Bitmap::from([1, 0, 0, 1]));
    /// ```
    pub fn expand(&self, mask: &Self) -> Self {
        assert_eq!(self.len(), mask.count_ones(), "a mask with another number of ones");
        if mask.all() {
            return self.clone();
        }
        if self.all() {
            return mask.clone();
        }
        let mut words = BufferMut::with_len(mask.words().len());
        let (bits, masks, out) = (&**self.words(), &**mask.words(), &mut *words);
        dispatch!(move |simd| {
            let mut read = 0;
            for (word, &mask) in out.iter_mut().zip(masks) {
                *word = simd.deposit_bits(bits_at(bits, read), mask);
                read += mask.count_ones() as usize;
            }
        });
        Self::counted(words, mask.len(), self.count_ones())
    }

    /// The bits at `indices`. With a predicate's result for each entry of a dictionary, this tests its codes.
    ///
    /// ```
    /// use striate_kernel::Bitmap;
    ///
    /// assert_eq!(Bitmap::from([0, 1]).gather(&[1, 1, 0]), Bitmap::from([1, 1, 0]));
    /// ```
    pub fn gather(&self, indices: &[u32]) -> Self {
        self.gather_bounded(&Bounded::new(indices))
    }

    pub(crate) fn gather_bounded<I: Index>(&self, indices: &Bounded<impl Frozen<Target = [I]>>) -> Self {
        assert!(indices.end() <= self.len(), "an index past the last bit");
        if indices.end() > 2 * indices.indices().len() {
            let (indices, halves): (_, &[u32]) = (indices.indices(), bytemuck::cast_slice(self.words()));
            let halves = BufferMut::from_values(indices.iter().map(|index| halves[index.place() / 32]));
            return Self::test_pairs(&halves, indices, |half, index| half >> (index.into() % 32) & 1 == 1);
        }
        // With a byte for each bit, an index costs one load and no shift.
        let bits = self.slice(0..indices.end());
        let bytes = moves::expand(&BufferMut::filled(1u8, bits.count_ones()), &bits);
        Self::test(&indices.gather(&bytes), |byte| byte != 0)
    }

    /// As [`gather`](Self::gather), for indices of one byte. One past the last bit gives zero.
    pub(crate) fn gather_by_bytes(&self, indices: &[u8]) -> Self {
        let members = self.words().iter().take(4).zip((0..).step_by(BLOCK));
        let set: CodeSet = members.flat_map(|(&word, first)| ones(word).map(move |bit| (first + bit) as u8)).collect();
        dispatch!(move |simd| Bitmap::of_blocks(
            indices,
            #[inline(always)]
            move |indices| simd.members(&set, indices)
        ))
    }

    /// The places of the set bits: a selection vector.
    ///
    /// ```
    /// assert_eq!(*striate_kernel::Bitmap::from([0, 1, 1]).indices(), [1, 2]);
    /// ```
    pub fn indices(&self) -> Buffer<u32> {
        assert!(u32::try_from(self.len()).is_ok(), "too many bits to index");
        let mut indices = BufferMut::with_len(self.count_ones());
        let (out, sparse) = (indices.padded_mut(), self.count_ones() < self.len() / SPARSE);
        dispatch!(move |simd| {
            let mut written = 0;
            for (&word, first) in self.words().iter().zip((0u32..).step_by(BLOCK)) {
                let out = block_at(out, written);
                // Writing a fixed number, of which the excess is overwritten, spares a branch on each bit.
                if sparse && word.count_ones() <= 4 {
                    let mut rest = word;
                    for index in &mut out[..4] {
                        *index = first.wrapping_add(rest.trailing_zeros());
                        rest &= rest.wrapping_sub(1);
                    }
                } else {
                    simd.compress(&array::from_fn(|bit| first + bit as u32), word, out);
                }
                written += word.count_ones() as usize;
            }
        });
        indices.freeze()
    }

    /// The bits at `indices`, and the ranks of the set ones. It suits indices that are few.
    pub(crate) fn ranks_at(&self, indices: &[u32]) -> (Self, Buffer<u32>) {
        assert!(moves::greatest(indices) < Some(self.len()), "an index past the last bit");
        let words = &**self.words();
        let counts = dispatch!(|simd| BufferMut::from_values(words.iter().map(|word| word.count_ones() as i32)));
        let before = &*moves::running_sums(&counts);
        let rank = |&index: &u32| {
            let (word, bit) = (index as usize / BLOCK, index as usize % BLOCK);
            let rank = before[word] as u32 + (words[word] & low_bits(bit)).count_ones();
            rank | (!words[word] >> bit & 1).wrapping_neg() as u32
        };
        let ranks = dispatch!(|simd| BufferMut::from_values(indices.iter().map(rank)));
        let bits = Self::test(&ranks, |rank| rank != u32::MAX);
        let ranks = moves::compress(&ranks, &bits);
        (bits, ranks)
    }

    /// For each bit, the rank of the last set bit at or before it, and `u32::MAX` before the first.
    ///
    /// ```
    /// assert_eq!(*striate_kernel::Bitmap::from([1, 0, 1, 1, 0]).ranks(), [0, 0, 1, 2, 2]);
    /// ```
    pub fn ranks(&self) -> Buffer<u32> {
        let mut ranks = BufferMut::<u32>::with_len(self.len());
        let bytes: &[u8] = bytemuck::cast_slice(self.words());
        let eights = ranks.padded_mut().as_chunks_mut::<8>().0;
        dispatch!(move |simd| {
            let mut before = u32::MAX;
            for (ranks, &byte) in eights.iter_mut().zip(bytes) {
                *ranks = (u32x8::from_array(RUNNING_COUNTS[usize::from(byte)]) + u32x8::splat(before)).to_array();
                before = before.wrapping_add(byte.count_ones());
            }
        });
        ranks.freeze()
    }
}
