//! The immutable bitmap, and logic a word at a time.

use std::{
    fmt,
    ops::{BitAnd, BitOr, Deref, Not, Range},
};

use bitvec::{order::BitOrder, slice::BitSlice, store::BitStore};
use bytemuck::{Pod, cast_slice};

use super::{BitmapMut, bits_at};
use crate::{
    Buffer, BufferMut,
    simd::{BLOCK, dispatch, first_block, low_bits},
};

/// A shared sequence of bits. It dereferences to a `bitvec` slice, and operators work on its words.
///
/// ```
/// use striate_kernel::Bitmap;
///
/// let both = &Bitmap::from([1, 1, 0]) & &Bitmap::from([0, 1, 1]);
/// assert_eq!(both.iter_ones().collect::<Vec<_>>(), [1]);
/// assert!(both[1]);
/// ```
#[derive(Clone)]
pub struct Bitmap {
    /// Just enough for `len`, with zeros past it.
    words: Buffer<u64>,
    len: usize,
    ones: usize,
}

impl Bitmap {
    /// The first `len` bits of `words`, lowest bit first.
    pub fn from_words(mut words: BufferMut<u64>, len: usize) -> Self {
        trim(&mut words, len);
        Self { ones: count_ones(&words), words: words.freeze(), len }
    }

    /// A word for each block of `values`, which is padded with zeros. Call it inside `dispatch`.
    #[inline(always)]
    pub(crate) fn of_blocks<T: Pod>(values: &[T], word: impl Fn(&[T; BLOCK]) -> u64) -> Self {
        let (blocks, rest) = values.as_chunks();
        let (mut words, mut ones) = (BufferMut::with_len(blocks.len() + 1), 0);
        let (last, whole) = words.split_last_mut().expect("one more than the blocks");
        for (out, block) in whole.iter_mut().zip(blocks) {
            *out = word(block);
            ones += out.count_ones() as usize;
        }
        *last = word(first_block(rest, &mut None)) & low_bits(rest.len());
        ones += last.count_ones() as usize;
        Self::counted(words, values.len(), ones)
    }

    /// As [`from_words`](Self::from_words), where it is known how many of the bits are set.
    pub(super) fn counted(mut words: BufferMut<u64>, len: usize, ones: usize) -> Self {
        trim(&mut words, len);
        debug_assert_eq!(ones, count_ones(&words));
        Self { words: words.freeze(), len, ones }
    }

    /// A range of the bits in `bytes`, lowest bit first, as Arrow and Parquet store them.
    pub fn from_bytes(bytes: &[u8], bits: Range<usize>) -> Self {
        assert!(bits.end <= bytes.len() * 8, "too few bytes for {bits:?}");
        let word = |bit: usize| (u128::from_le_bytes(*first_block(&bytes[bit / 8..], &mut None)) >> (bit % 8)) as u64;
        Self::from_words(BufferMut::from_values(bits.clone().step_by(BLOCK).map(word)), bits.len())
    }

    /// `len` copies of `bit`.
    pub fn filled(bit: bool, len: usize) -> Self {
        Self::counted(
            BufferMut::filled(u64::from(bit).wrapping_neg(), len.div_ceil(BLOCK)),
            len,
            usize::from(bit) * len,
        )
    }

    /// Which of `values` pass a cheap `test`, which may also be given zeros.
    ///
    /// ```
    /// use striate_kernel::Bitmap;
    ///
    /// assert_eq!(Bitmap::test(&[3, 9, 4], |value| value < 5), Bitmap::from([1, 0, 1]));
    /// ```
    #[inline]
    pub fn test<T: Pod>(values: &[T], test: impl Fn(T) -> bool) -> Self {
        Self::test_pairs(values, values, |value, _| test(value))
    }

    /// Which pairs pass a cheap `test`, which may also be given zeros.
    ///
    /// ```
    /// use striate_kernel::Bitmap;
    ///
    /// assert_eq!(Bitmap::test_pairs(&[3, 9], &[4, 4], |a, b| a < b), Bitmap::from([1, 0]));
    /// ```
    #[inline]
    pub fn test_pairs<A: Pod, B: Pod>(left: &[A], right: &[B], test: impl Fn(A, B) -> bool) -> Self {
        assert_eq!(left.len(), right.len());
        let mut words = BufferMut::with_len(left.len().div_ceil(BLOCK));
        let out = &mut *words;
        dispatch!(move |simd| for (word, (left, right)) in
            out.iter_mut().zip(left.chunks(BLOCK).zip(right.chunks(BLOCK)))
        {
            let (mut passes, mut spare_left, mut spare_right) = ([0; BLOCK], None, None);
            let left: &[A; BLOCK] = first_block(left, &mut spare_left);
            let right: &[B; BLOCK] = first_block(right, &mut spare_right);
            for slot in 0..BLOCK {
                passes[slot] = if test(left[slot], right[slot]) { u8::MAX } else { 0 };
            }
            *word = simd.top_bits(&passes);
        });
        Self::from_words(words, left.len())
    }

    /// The number of bits.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bits.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of set bits, which is known without counting.
    #[inline]
    pub fn count_ones(&self) -> usize {
        self.ones
    }

    /// Whether every bit is set.
    pub fn all(&self) -> bool {
        self.ones == self.len
    }

    /// Whether some bit is set.
    pub fn any(&self) -> bool {
        self.ones > 0
    }

    /// The bits, lowest first, with zeros after the last.
    #[inline]
    pub fn words(&self) -> &Buffer<u64> {
        &self.words
    }

    /// The number of set bits before `end`.
    ///
    /// ```
    /// use striate_kernel::Bitmap;
    ///
    /// assert_eq!(Bitmap::from([1, 0, 1, 1]).rank(3), 2);
    /// ```
    pub fn rank(&self, end: usize) -> usize {
        assert!(end <= self.len);
        if end == self.len || self.all() {
            return self.ones.min(end);
        }
        let (whole, rest) = self.words.split_at(end / BLOCK);
        let partial = rest.first().map_or(0, |word| word & low_bits(end % BLOCK));
        count_ones(whole) + partial.count_ones() as usize
    }

    /// The place of the set bit that has `rank` set bits before it.
    ///
    /// ```
    /// use striate_kernel::Bitmap;
    ///
    /// assert_eq!(Bitmap::from([1, 0, 1, 1]).select(1), Some(2));
    /// ```
    pub fn select(&self, mut rank: usize) -> Option<usize> {
        dispatch!(|simd| {
            for (index, &word) in self.words.iter().enumerate() {
                match rank.checked_sub(word.count_ones() as usize) {
                    Some(rest) => rank = rest,
                    None => return Some(index * BLOCK + simd.deposit_bits(1 << rank, word).trailing_zeros() as usize),
                }
            }
            None
        })
    }

    /// A copy of a range of the bits.
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.end <= self.len);
        let words = &*self.words;
        Self::from_words(
            BufferMut::from_values(range.clone().step_by(BLOCK).map(|bit| bits_at(words, bit))),
            range.len(),
        )
    }

    /// The bitmaps end to end.
    pub fn concat<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = BitmapMut::default();
        parts.into_iter().for_each(|part| whole.extend(part));
        whole.freeze()
    }

    /// The bits that are set here and not in `other`.
    ///
    /// ```
    /// use striate_kernel::Bitmap;
    ///
    /// assert_eq!(Bitmap::from([1, 1, 0]).and_not(&Bitmap::from([0, 1, 1])), Bitmap::from([1, 0, 0]));
    /// ```
    pub fn and_not(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    /// Applies bitwise logic to two bitmaps of one length.
    #[inline]
    pub(crate) fn combine(&self, other: &Self, logic: impl Fn(u64, u64) -> u64) -> Self {
        assert_eq!(self.len, other.len, "bitmaps of different lengths");
        let pairs = self.words.iter().zip(other.words.iter());
        let words = dispatch!(|simd| BufferMut::from_values(pairs.map(|(&a, &b)| logic(a, b))));
        Self::from_words(words, self.len)
    }
}

fn count_ones(words: &[u64]) -> usize {
    dispatch!(move |simd| words.iter().map(|word| word.count_ones() as usize).sum())
}

/// Cuts `words` down to `len` bits, with zeros after the last.
fn trim(words: &mut BufferMut<u64>, len: usize) {
    assert!(len <= words.len() * BLOCK, "too few words for {len} bits");
    words.set_len(len.div_ceil(BLOCK));
    if let Some(last) = words.last_mut() {
        *last &= low_bits((len - 1) % BLOCK + 1);
    }
}

impl BitAnd for &Bitmap {
    type Output = Bitmap;

    fn bitand(self, other: Self) -> Bitmap {
        self.combine(other, |a, b| a & b)
    }
}

impl BitOr for &Bitmap {
    type Output = Bitmap;

    fn bitor(self, other: Self) -> Bitmap {
        self.combine(other, |a, b| a | b)
    }
}

impl Not for &Bitmap {
    type Output = Bitmap;

    fn not(self) -> Bitmap {
        let words = dispatch!(|simd| BufferMut::from_values(self.words.iter().map(|word| !word)));
        Bitmap::counted(words, self.len, self.len - self.ones)
    }
}

impl Deref for Bitmap {
    type Target = BitSlice;

    #[inline]
    fn deref(&self) -> &BitSlice {
        &BitSlice::from_slice(cast_slice(&self.words))[..self.len]
    }
}

impl PartialEq for Bitmap {
    fn eq(&self, other: &Self) -> bool {
        (self.len, self.ones) == (other.len, other.ones) && *self.words == *other.words
    }
}

impl Eq for Bitmap {}

impl FromIterator<bool> for Bitmap {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let (mut words, mut word, mut len) = (BufferMut::default(), 0, 0);
        for bit in bits {
            word |= u64::from(bit) << (len % BLOCK);
            len += 1;
            if len % BLOCK == 0 {
                words.push(std::mem::take(&mut word));
            }
        }
        words.push(word);
        Self::from_words(words, len)
    }
}

impl<T: BitStore, O: BitOrder> From<&BitSlice<T, O>> for Bitmap {
    fn from(bits: &BitSlice<T, O>) -> Self {
        bits.iter().by_vals().collect()
    }
}

/// From zeros and ones, first bit first.
impl<const N: usize> From<[u8; N]> for Bitmap {
    fn from(bits: [u8; N]) -> Self {
        Self::test(&bits, |bit| bit != 0)
    }
}

impl fmt::Debug for Bitmap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self.deref(), f)
    }
}
