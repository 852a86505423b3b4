//! The instruction sets that operators run on.
//!
//! Each algorithm is written once over [`Simd`], whose primitives work on blocks of 64 slots, and is compiled for
//! every [`Tier`].

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod code_set;
mod masks;
mod portable;
mod tier;

use bytemuck::Pod;

pub(crate) use code_set::CodeSet;
pub use masks::Masks;
pub(crate) use tier::{Backend, dispatch};
pub use tier::{Tier, vectorize};

/// Slots in a block: one for each bit of a word.
pub(crate) const BLOCK: usize = 64;

/// Bytes that unpacking a block of words may read: 64 values of 32 bits, and one more register.
pub(crate) const PACKED_BLOCK: usize = BLOCK * 4 + 64;

/// The primitives that a plain loop would not get from the compiler. A value proves that the CPU has them.
pub(crate) trait Simd: Copy {
    /// How many values one [`Simd::unpack_bytes`] gives.
    const BYTE_STEP: usize;
    /// The longest table that [`Simd::permute`] takes.
    const PERMUTE_REACH: usize;

    /// The constants for unpacking one width to bytes.
    type ByteUnpacker;
    /// The constants for unpacking one width to words.
    type WordUnpacker;

    /// Runs `body`, which must be inlined, with this tier's instructions enabled.
    fn compile<R>(self, body: impl FnOnce() -> R) -> R;

    /// The bits of `word` under `mask`, moved together to the low end.
    fn extract_bits(self, word: u64, mask: u64) -> u64;

    /// The low bits of `word`, moved apart to the ones of `mask`.
    fn deposit_bits(self, word: u64, mask: u64) -> u64;

    /// The top bit of each byte.
    fn top_bits(self, bytes: &[u8; BLOCK]) -> u64;

    /// Which bytes are `floor` or more.
    fn at_least(self, bytes: &[u8; BLOCK], floor: u8) -> u64;

    /// Which codes are in `set`.
    fn members(self, set: &CodeSet, codes: &[u8; BLOCK]) -> u64;

    /// Prepares for values of 0 to 8 bits.
    fn byte_unpacker(self, width: usize) -> Self::ByteUnpacker;

    /// Unpacks the first [`Simd::BYTE_STEP`] values, low bit first.
    fn unpack_bytes(self, unpacker: &Self::ByteUnpacker, packed: &[u8; BLOCK], out: &mut [u8; BLOCK]);

    /// Prepares for values of 0 to 32 bits.
    fn word_unpacker(self, width: usize) -> Self::WordUnpacker;

    /// Unpacks a block of values, low bit first.
    fn unpack_words(self, unpacker: &Self::WordUnpacker, packed: &[u8; PACKED_BLOCK], out: &mut [u32; BLOCK]);

    /// Moves the values under `mask` to the front of `out`, whose rest may be overwritten.
    fn compress<T: Pod>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]);

    /// Moves the first values to the ones of `mask`, and zeroes the other slots.
    fn expand<T: Pod>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]);

    /// Writes the wrapping sum of `before` and the values up to each slot, and returns the last.
    fn running_sums(self, values: &[i32; BLOCK], before: i32, out: &mut [i32; BLOCK]) -> i32;

    /// Looks up codes below [`Simd::PERMUTE_REACH`] in a table that stays in registers.
    fn permute(self, table: &[u32; BLOCK], codes: &[u32; BLOCK], out: &mut [u32; BLOCK]);
}

/// The first `N` of `values`. If there are fewer, it is a copy in `spare`, padded with zeros.
#[inline(always)]
pub(crate) fn first_block<'a, T: Pod, const N: usize>(values: &'a [T], spare: &'a mut Option<[T; N]>) -> &'a [T; N] {
    #[cold]
    fn pad<'a, T: Pod, const N: usize>(values: &[T], spare: &'a mut Option<[T; N]>) -> &'a [T; N] {
        let block = spare.insert([T::zeroed(); N]);
        block[..values.len()].copy_from_slice(values);
        block
    }

    match values.first_chunk() {
        Some(block) => block,
        None => pad(values, spare),
    }
}

/// The first eight of `bytes` as a word, padded with zeros.
#[inline(always)]
pub(crate) fn first_word(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(*first_block(bytes, &mut None))
}

/// The block of a padded buffer that starts at `start`.
#[inline(always)]
pub(crate) fn block_at<T>(padded: &mut [T], start: usize) -> &mut [T; BLOCK] {
    (&mut padded[start..start + BLOCK]).try_into().expect("the range is one block long")
}

/// Asks for `values[index]` to be cached, if there is such a value.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T], index: usize) {
    let address = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch of any address is harmless.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// A word whose `count` lowest bits are set.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    u64::MAX.unbounded_shr(64 - count as u32)
}

/// The places of a word's ones, from the lowest.
#[inline(always)]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize % BLOCK);
        word &= word.wrapping_sub(1);
        place
    })
}
