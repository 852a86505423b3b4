//! The tier for any CPU, on `wide`: SSE2, NEON or wasm.

use std::array;

use bytemuck::{Pod, cast, cast_mut, pod_read_unaligned};
use wide::{u8x16, u16x8, u32x8, u64x2};

use super::{BLOCK, CodeSet, PACKED_BLOCK, Simd, low_bits, ones};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Portable;

/// One step of unpacking by shifts alone, since SSE2 has no byte shuffle.
///
/// Every field holds two runs of bits side by side, and the upper run moves to the field's middle:
///
/// ```text
/// before  ..bbbaaa
/// after   .bbb.aaa
/// ```
pub(crate) struct Split {
    lower: u64x2,
    upper: u64x2,
    shift: u32,
}

impl Split {
    fn new(run: usize, field: usize) -> Self {
        let lower = low_bits(run) * (u64::MAX / low_bits(field));
        Self { lower: u64x2::splat(lower), upper: u64x2::splat(lower << (field / 2)), shift: (field / 2 - run) as u32 }
    }

    #[inline(always)]
    fn apply(&self, fields: u64x2) -> u64x2 {
        (fields & self.lower) | ((fields << self.shift) & self.upper)
    }
}

pub(crate) enum WordUnpacker {
    /// Four values fit in a 64-bit lane.
    Narrow(usize, [Split; 2]),
    /// Two do.
    Wide(usize, Split),
}

/// The bits from `bit` on, of which at least `64 - bit % 8` are data.
#[inline(always)]
fn bits_at(packed: &[u8], bit: usize) -> u64 {
    u64::from_le(pod_read_unaligned(&packed[bit / 8..][..8])) >> (bit % 8)
}

#[inline(always)]
fn byte_mask(bytes: &[u8; BLOCK], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let vectors: [u8x16; 4] = cast(*bytes);
    vectors.iter().rev().fold(0, |mask, &vector| mask << 16 | u64::from(test(vector).to_bitmask()))
}

/// `EXTRACTED[mask][bits]` and `DEPOSITED[mask][bits]` for six bits, so that each table takes 4 KB of cache.
static EXTRACTED: [[u8; 64]; 64] = move_table(true);
static DEPOSITED: [[u8; 64]; 64] = move_table(false);

const fn move_table(extract: bool) -> [[u8; 64]; 64] {
    let mut table = [[0; 64]; 64];
    let mut entry = 0;
    while entry < 64 * 64 {
        let (mask, bits) = (entry / 64, entry % 64);
        let (mut apart, mut together) = (0, 0);
        while apart < 6 {
            if mask >> apart & 1 == 1 {
                let (from, to) = if extract { (apart, together) } else { (together, apart) };
                table[mask][bits] |= ((bits >> from & 1) << to) as u8;
                together += 1;
            }
            apart += 1;
        }
        entry += 1;
    }
    table
}

/// The ones among six bits. Baseline x86-64 has no instruction for it.
static COUNTS: [u8; 64] = {
    let (mut counts, mut bits) = ([0; 64], 0);
    while bits < 64 {
        counts[bits] = bits.count_ones() as u8;
        bits += 1;
    }
    counts
};

impl Simd for Portable {
    const BYTE_STEP: usize = 16;
    const PERMUTE_REACH: usize = 0;

    type ByteUnpacker = (usize, [Split; 3]);
    type WordUnpacker = WordUnpacker;

    #[inline(always)]
    fn compile<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(always)]
    fn extract_bits(self, word: u64, mask: u64) -> u64 {
        (0..11).rev().fold(0, |out, part| {
            let (bits, mask) = ((word >> (6 * part)) as usize % 64, (mask >> (6 * part)) as usize % 64);
            out << COUNTS[mask] | u64::from(EXTRACTED[mask][bits])
        })
    }

    #[inline(always)]
    fn deposit_bits(self, mut word: u64, mask: u64) -> u64 {
        (0..11).fold(0, |out, part| {
            let (bits, mask) = (word as usize % 64, (mask >> (6 * part)) as usize % 64);
            word >>= COUNTS[mask];
            out | u64::from(DEPOSITED[mask][bits]) << (6 * part)
        })
    }

    #[inline(always)]
    fn top_bits(self, bytes: &[u8; BLOCK]) -> u64 {
        byte_mask(bytes, |vector| vector)
    }

    #[inline(always)]
    fn at_least(self, bytes: &[u8; BLOCK], floor: u8) -> u64 {
        byte_mask(bytes, |vector| vector.max(u8x16::splat(floor)).simd_eq(vector))
    }

    #[inline(always)]
    fn members(self, set: &CodeSet, codes: &[u8; BLOCK]) -> u64 {
        let mut word = 0;
        for (eight, codes) in codes.as_chunks::<8>().0.iter().enumerate() {
            let bit = |place: usize| set.flags[usize::from(codes[place])] & 1 << place;
            word |= u64::from((0..8).fold(0, |byte, place| byte | bit(place))) << (8 * eight);
        }
        word
    }

    #[inline(always)]
    fn byte_unpacker(self, width: usize) -> Self::ByteUnpacker {
        (width, [Split::new(4 * width, 64), Split::new(2 * width, 32), Split::new(width, 16)])
    }

    #[inline(always)]
    fn unpack_bytes(self, (width, splits): &Self::ByteUnpacker, packed: &[u8; BLOCK], out: &mut [u8; BLOCK]) {
        let eights = u64x2::from_array([bits_at(packed, 0), bits_at(packed, 8 * width.min(&8))]);
        cast_mut::<_, [[u8; 16]; 4]>(out)[0] = cast(splits.iter().fold(eights, |fields, split| split.apply(fields)));
    }

    #[inline(always)]
    fn word_unpacker(self, width: usize) -> WordUnpacker {
        match width {
            ..=16 => WordUnpacker::Narrow(width, [Split::new(2 * width, 64), Split::new(width, 32)]),
            _ => WordUnpacker::Wide(width, Split::new(width, 64)),
        }
    }

    #[inline(always)]
    fn unpack_words(self, unpacker: &WordUnpacker, packed: &[u8; PACKED_BLOCK], out: &mut [u32; BLOCK]) {
        let groups = out.as_chunks_mut::<8>().0.iter_mut().enumerate();
        match unpacker {
            WordUnpacker::Narrow(width, [pairs, singles]) => {
                let width = *width.min(&16);
                for (group, out) in groups {
                    let packed = &packed[group * width..];
                    let fours = u64x2::from_array([bits_at(packed, 0), bits_at(packed, 4 * width)]);
                    *out = u32x8::from(cast::<_, u16x8>(singles.apply(pairs.apply(fours)))).to_array();
                }
            }
            WordUnpacker::Wide(width, singles) => {
                let width = *width.min(&32);
                for (group, out) in groups {
                    // Two values and their offset can pass 64 bits.
                    let pairs: [u64; 4] = array::from_fn(|pair| {
                        let bytes = &packed[group * width + pair * width / 4..][..16];
                        (u128::from_le(pod_read_unaligned(bytes)) >> (2 * pair * width % 8)) as u64
                    });
                    *out = cast(cast::<_, [u64x2; 2]>(pairs).map(|pairs| singles.apply(pairs)));
                }
            }
        }
    }

    #[inline(always)]
    fn compress<T: Pod>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]) {
        for (kept, slot) in ones(mask).enumerate() {
            out[kept % BLOCK] = values[slot];
        }
    }

    #[inline(always)]
    fn expand<T: Pod>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]) {
        *out = [T::zeroed(); BLOCK];
        for (kept, slot) in ones(mask).enumerate() {
            out[slot] = values[kept % BLOCK];
        }
    }

    #[inline(always)]
    fn running_sums(self, values: &[i32; BLOCK], before: i32, out: &mut [i32; BLOCK]) -> i32 {
        let mut sum = before;
        for (out, value) in out.iter_mut().zip(values) {
            sum = sum.wrapping_add(*value);
            *out = sum;
        }
        sum
    }

    #[inline(always)]
    fn permute(self, table: &[u32; BLOCK], codes: &[u32; BLOCK], out: &mut [u32; BLOCK]) {
        *out = codes.map(|code| table[code as usize % BLOCK]);
    }
}
