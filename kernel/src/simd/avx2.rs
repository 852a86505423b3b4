//! The tier for x86-64 with AVX2 and BMI2.
#![allow(unsafe_code)]

use std::{arch::x86_64::*, array, hint::black_box};

use bytemuck::{Pod, bytes_of, bytes_of_mut, cast, cast_mut, cast_ref, pod_read_unaligned};

use super::{BLOCK, CodeSet, PACKED_BLOCK, Simd, low_bits, portable::Portable};

/// Evidence that this CPU has AVX2, BMI1, BMI2, LZCNT and POPCNT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx2 {
    fast_pext: bool,
}

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        // PEXT and PDEP are microcoded on AMD before Zen 3. Only AMD has SSE4a, and VAES came with Zen 3.
        found.then(|| Self { fast_pext: !is_x86_feature_detected!("sse4a") || is_x86_feature_detected!("vaes") })
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn with_avx2<R>(body: impl FnOnce() -> R) -> R {
    body()
}

// Out of line, so that loops keep their state in registers on the CPUs that never come here.
#[cold]
#[inline(never)]
fn extract_by_table(word: u64, mask: u64) -> u64 {
    Portable.extract_bits(word, mask)
}

#[cold]
#[inline(never)]
fn deposit_by_table(word: u64, mask: u64) -> u64 {
    Portable.deposit_bits(word, mask)
}

pub(crate) struct Unpacker {
    width: usize,
    /// Two byte shuffles, which bring each value's bytes to its lane.
    shuffles: [__m256i; 2],
    /// How far each lane must move: a multiplier for 16-bit lanes, which have no variable shift.
    shifts: __m256i,
    mask: __m256i,
}

/// For each mask of eight lanes, where each lane comes from when compressing, and when expanding.
/// A lane that gets nothing comes from -1.
static COMPRESS: [[i8; 8]; 256] = lane_table(true);
static EXPAND: [[i8; 8]; 256] = lane_table(false);

/// A mask of four 64-bit lanes as one of eight 32-bit lanes.
const DOUBLED: [u8; 16] = [0, 3, 12, 15, 48, 51, 60, 63, 192, 195, 204, 207, 240, 243, 252, 255];

const fn lane_table(compress: bool) -> [[i8; 8]; 256] {
    let mut table = [[-1; 8]; 256];
    let mut entry = 0usize;
    while entry < 256 * 8 {
        let (mask, apart) = (entry / 8, entry % 8);
        if mask >> apart & 1 == 1 {
            let together = (mask & ((1 << apart) - 1)).count_ones() as usize;
            let (from, to) = if compress { (apart, together) } else { (together, apart) };
            table[mask][to] = from as i8;
        }
        entry += 1;
    }
    table
}

impl Avx2 {
    /// Sixteen bytes from `low` beside sixteen from `high`, since a byte shuffle cannot cross the middle.
    #[inline(always)]
    fn load_halves(self, bytes: &[u8], low: usize, high: usize) -> __m256i {
        let half = |at: usize| pod_read_unaligned(&bytes[at..at + 16]);
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_set_m128i(half(high), half(low)) }
    }

    /// Compresses or expands bytes, eight at a time.
    #[inline(always)]
    fn move_bytes<const TOGETHER: bool>(self, values: &[u8; BLOCK], mask: u64, out: &mut [u8; BLOCK]) {
        for apart in (0..BLOCK).step_by(8) {
            let together = (mask & low_bits(apart)).count_ones() as usize;
            let (from, to, table) = if TOGETHER { (apart, together, &COMPRESS) } else { (together, apart, &EXPAND) };
            let (bytes, sources) = (pod_read_unaligned(&values[from..from + 8]), table[(mask >> apart) as u8 as usize]);
            // SAFETY: `self` proves AVX2.
            let moved = unsafe {
                _mm_cvtsi128_si64(_mm_shuffle_epi8(_mm_cvtsi64_si128(bytes), _mm_cvtsi64_si128(cast(sources))))
            };
            out[to..to + 8].copy_from_slice(&moved.to_le_bytes());
        }
    }

    /// Compresses or expands 32- or 64-bit values, a register at a time.
    #[inline(always)]
    fn move_lanes<T: Pod, const TOGETHER: bool>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]) {
        let (size, lanes) = (size_of::<T>(), 32 / size_of::<T>());
        for apart in (0..BLOCK).step_by(lanes) {
            let together = (mask & low_bits(apart)).count_ones() as usize;
            let part = (mask >> apart & low_bits(lanes)) as usize;
            let part = if lanes == 8 { part } else { DOUBLED[part].into() };
            let (from, to, table) = if TOGETHER { (apart, together, &COMPRESS) } else { (together, apart, &EXPAND) };
            let vector = pod_read_unaligned(&bytes_of(values)[from * size..][..32]);
            // SAFETY: `self` proves AVX2.
            let moved = unsafe {
                let sources = _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(cast(table[part])));
                let moved = _mm256_permutevar8x32_epi32(vector, sources);
                if TOGETHER { moved } else { _mm256_andnot_si256(_mm256_srai_epi32::<31>(sources), moved) }
            };
            bytes_of_mut(out)[to * size..][..32].copy_from_slice(bytes_of(&moved));
        }
    }
}

impl Simd for Avx2 {
    const BYTE_STEP: usize = 64;
    const PERMUTE_REACH: usize = 16;

    type ByteUnpacker = Unpacker;
    type WordUnpacker = Unpacker;

    #[inline(always)]
    fn compile<R>(self, body: impl FnOnce() -> R) -> R {
        // SAFETY: `detect` checked for each of these features.
        unsafe { with_avx2(body) }
    }

    #[inline(always)]
    fn extract_bits(self, word: u64, mask: u64) -> u64 {
        // SAFETY: `self` proves BMI2.
        if self.fast_pext { unsafe { _pext_u64(word, mask) } } else { extract_by_table(word, mask) }
    }

    #[inline(always)]
    fn deposit_bits(self, word: u64, mask: u64) -> u64 {
        // SAFETY: `self` proves BMI2.
        if self.fast_pext { unsafe { _pdep_u64(word, mask) } } else { deposit_by_table(word, mask) }
    }

    #[inline(always)]
    fn top_bits(self, bytes: &[u8; BLOCK]) -> u64 {
        let [low, high]: [__m256i; 2] = cast(*bytes);
        // SAFETY: `self` proves AVX2.
        unsafe { cast([_mm256_movemask_epi8(low), _mm256_movemask_epi8(high)]) }
    }

    #[inline(always)]
    fn at_least(self, bytes: &[u8; BLOCK], floor: u8) -> u64 {
        let mut halves: [__m256i; 2] = cast(*bytes);
        for half in &mut halves {
            // SAFETY: `self` proves AVX2.
            *half = unsafe { _mm256_cmpeq_epi8(_mm256_max_epu8(*half, cast([floor; 32])), *half) };
        }
        self.top_bits(&cast(halves))
    }

    #[inline(always)]
    fn members(self, set: &CodeSet, codes: &[u8; BLOCK]) -> u64 {
        let (low_rows, high_rows) = (cast([set.rows[0]; 2]), cast([set.rows[1]; 2]));
        let mut halves: [__m256i; 2] = cast(*codes);
        for half in &mut halves {
            // SAFETY: `self` proves AVX2.
            *half = unsafe {
                // A shuffle gives zero for an index with its top bit set, so each code reads one table.
                let flipped = _mm256_xor_si256(*half, cast([0x80u8; 32]));
                let row =
                    _mm256_or_si256(_mm256_shuffle_epi8(low_rows, *half), _mm256_shuffle_epi8(high_rows, flipped));
                let place = _mm256_and_si256(_mm256_srli_epi16::<4>(*half), cast([7u8; 32]));
                let bit = _mm256_shuffle_epi8(cast([0x8040_2010_0804_0201u64; 4]), place);
                _mm256_cmpeq_epi8(_mm256_and_si256(row, bit), bit)
            };
        }
        self.top_bits(&cast(halves))
    }

    #[inline(always)]
    fn byte_unpacker(self, width: usize) -> Unpacker {
        let bits: [u16; 16] = array::from_fn(|lane| (lane % 8 * width) as u16);
        let shuffle = |first: usize| cast(bits.map(|bit| (first as u16 + bit / 8) * 0x0101 + 0x0100));
        // If the compiler sees the multipliers, it makes three instructions of the two that use them.
        let shifts = black_box(cast(bits.map(|bit| 0x100u16 >> (bit % 8))));
        Unpacker { width, shuffles: [shuffle(0), shuffle(width)], shifts, mask: cast([low_bits(width) as u8; 32]) }
    }

    #[inline(always)]
    fn unpack_bytes(self, unpacker: &Unpacker, packed: &[u8; BLOCK], out: &mut [u8; BLOCK]) {
        let Unpacker { width, shuffles: [first, second], shifts, mask } = *unpacker;
        let width = width.min(8);
        for (half, out) in out.as_chunks_mut::<32>().0.iter_mut().enumerate() {
            let bytes = self.load_halves(packed, 4 * half * width, (4 * half + 2) * width);
            // SAFETY: `self` proves AVX2.
            *out = cast(unsafe {
                let first = _mm256_srli_epi16::<8>(_mm256_mullo_epi16(_mm256_shuffle_epi8(bytes, first), shifts));
                let second = _mm256_srli_epi16::<8>(_mm256_mullo_epi16(_mm256_shuffle_epi8(bytes, second), shifts));
                _mm256_and_si256(_mm256_packus_epi16(first, second), mask)
            });
        }
    }

    #[inline(always)]
    fn word_unpacker(self, width: usize) -> Unpacker {
        let bits: [u32; 8] = array::from_fn(|lane| (lane * width - lane / 4 * (width / 2 * 8)) as u32);
        let shuffle = |first: u32| cast(bits.map(|bit| (first + bit / 8) * 0x0101_0101 + 0x0302_0100));
        let (shifts, mask) = (cast(bits.map(|bit| bit % 8)), cast([low_bits(width) as u32; 8]));
        Unpacker { width, shuffles: [shuffle(0), shuffle(4)], shifts, mask }
    }

    #[inline(always)]
    fn unpack_words(self, unpacker: &Unpacker, packed: &[u8; PACKED_BLOCK], out: &mut [u32; BLOCK]) {
        let Unpacker { width, shuffles: [low, high], shifts, mask } = *unpacker;
        let width = width.min(32);
        for (group, out) in out.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let bytes = self.load_halves(packed, group * width, group * width + width / 2);
            // SAFETY: `self` proves AVX2.
            *out = cast(unsafe {
                let mut values = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, low), shifts);
                // Past 25 bits a value can reach into a fifth byte.
                if width > 25 {
                    let rest = _mm256_sub_epi32(_mm256_set1_epi32(32), shifts);
                    values = _mm256_or_si256(values, _mm256_sllv_epi32(_mm256_shuffle_epi8(bytes, high), rest));
                }
                _mm256_and_si256(values, mask)
            });
        }
    }

    #[inline(always)]
    fn compress<T: Pod>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]) {
        match size_of::<T>() {
            1 => self.move_bytes::<true>(cast_ref(values), mask, cast_mut(out)),
            4 | 8 => self.move_lanes::<T, true>(values, mask, out),
            _ => Portable.compress(values, mask, out),
        }
    }

    #[inline(always)]
    fn expand<T: Pod>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]) {
        match size_of::<T>() {
            1 => self.move_bytes::<false>(cast_ref(values), mask, cast_mut(out)),
            4 | 8 => self.move_lanes::<T, false>(values, mask, out),
            _ => Portable.expand(values, mask, out),
        }
    }

    #[inline(always)]
    fn running_sums(self, values: &[i32; BLOCK], before: i32, out: &mut [i32; BLOCK]) -> i32 {
        let mut before = cast([before; 8]);
        for (out, &values) in out.as_chunks_mut::<8>().0.iter_mut().zip(values.as_chunks::<8>().0) {
            // SAFETY: `self` proves AVX2.
            unsafe {
                let sums = _mm256_add_epi32(cast(values), _mm256_slli_si256::<4>(cast(values)));
                let sums = _mm256_add_epi32(sums, _mm256_slli_si256::<8>(sums));
                let half_totals = _mm256_shuffle_epi32::<0xff>(sums);
                let sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256::<0x08>(half_totals, half_totals));
                *out = cast(_mm256_add_epi32(sums, before));
                before = _mm256_add_epi32(before, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
            }
        }
        cast::<_, [i32; 8]>(before)[0]
    }

    #[inline(always)]
    fn permute(self, table: &[u32; BLOCK], codes: &[u32; BLOCK], out: &mut [u32; BLOCK]) {
        let [low, high, ..]: [__m256; 8] = cast(*table);
        for (out, &codes) in out.as_chunks_mut::<8>().0.iter_mut().zip(codes.as_chunks::<8>().0) {
            let codes = cast(codes);
            // SAFETY: `self` proves AVX2.
            *out = cast(unsafe {
                let is_high = cast(_mm256_slli_epi32::<28>(codes));
                _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, codes), _mm256_permutevar8x32_ps(high, codes), is_high)
            });
        }
    }
}
