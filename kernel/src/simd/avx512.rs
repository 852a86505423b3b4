//! The tier for x86-64 with AVX-512 and VBMI2: Ice Lake, Zen 4 and later.
#![allow(unsafe_code)]

use std::{arch::x86_64::*, array};

use bytemuck::{Pod, bytes_of, bytes_of_mut, cast, pod_read_unaligned};

use super::{BLOCK, CodeSet, PACKED_BLOCK, Simd, avx2::Avx2, low_bits};

/// Evidence that this CPU has every feature that [`with_avx512`] enables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx512(Avx2);

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512vpopcntdq");
        Avx2::detect().filter(|_| found).map(Self)
    }

    /// Compresses or expands 32- or 64-bit values, a register at a time.
    #[inline(always)]
    fn move_lanes<T: Pod, const TOGETHER: bool>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]) {
        let (size, lanes) = (size_of::<T>(), 64 / size_of::<T>());
        for apart in (0..BLOCK).step_by(lanes) {
            let together = (mask & low_bits(apart)).count_ones() as usize;
            let (from, to) = if TOGETHER { (apart, together) } else { (together, apart) };
            let (part, vector) = (mask >> apart, pod_read_unaligned(&bytes_of(values)[from * size..][..64]));
            // SAFETY: `self` proves AVX-512F.
            let moved = unsafe {
                // Compressing merges, since the zeroing form waits on its destination on Zen 4 and 5.
                match (TOGETHER, size) {
                    (true, 4) => _mm512_mask_compress_epi32(vector, part as u16, vector),
                    (true, _) => _mm512_mask_compress_epi64(vector, part as u8, vector),
                    (false, 4) => _mm512_maskz_expand_epi32(part as u16, vector),
                    (false, _) => _mm512_maskz_expand_epi64(part as u8, vector),
                }
            };
            bytes_of_mut(out)[to * size..][..64].copy_from_slice(bytes_of(&moved));
        }
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq")]
fn with_avx512<R>(body: impl FnOnce() -> R) -> R {
    body()
}

pub(crate) struct Unpacker {
    width: usize,
    /// Brings each value's bytes to its lane.
    shuffle: __m512i,
    shifts: __m512i,
    mask: __m512i,
}

impl Simd for Avx512 {
    const BYTE_STEP: usize = 64;
    const PERMUTE_REACH: usize = 64;

    type ByteUnpacker = Unpacker;
    type WordUnpacker = Unpacker;

    #[inline(always)]
    fn compile<R>(self, body: impl FnOnce() -> R) -> R {
        // SAFETY: `detect` checked for each of these features.
        unsafe { with_avx512(body) }
    }

    #[inline(always)]
    fn extract_bits(self, word: u64, mask: u64) -> u64 {
        // SAFETY: `self` proves BMI2.
        unsafe { _pext_u64(word, mask) }
    }

    #[inline(always)]
    fn deposit_bits(self, word: u64, mask: u64) -> u64 {
        // SAFETY: `self` proves BMI2.
        unsafe { _pdep_u64(word, mask) }
    }

    #[inline(always)]
    fn top_bits(self, bytes: &[u8; BLOCK]) -> u64 {
        // SAFETY: `self` proves AVX-512BW.
        unsafe { _mm512_movepi8_mask(cast(*bytes)) }
    }

    #[inline(always)]
    fn at_least(self, bytes: &[u8; BLOCK], floor: u8) -> u64 {
        // SAFETY: `self` proves AVX-512BW.
        unsafe { _mm512_cmpge_epu8_mask(cast(*bytes), cast([floor; 64])) }
    }

    #[inline(always)]
    fn members(self, set: &CodeSet, codes: &[u8; BLOCK]) -> u64 {
        self.0.members(set, codes)
    }

    #[inline(always)]
    fn byte_unpacker(self, width: usize) -> Unpacker {
        const COUNTING: u64 = 0x0706_0504_0302_0100;
        let shuffle: [u64; 8] = array::from_fn(|group| (group * width) as u64 * 0x0101_0101_0101_0101 + COUNTING);
        let (shifts, mask) = (cast([COUNTING * width as u64; 8]), cast([low_bits(width) as u8; 64]));
        Unpacker { width, shuffle: cast(shuffle), shifts, mask }
    }

    #[inline(always)]
    fn unpack_bytes(self, unpacker: &Unpacker, packed: &[u8; BLOCK], out: &mut [u8; BLOCK]) {
        // SAFETY: `self` proves AVX-512VBMI.
        *out = cast(unsafe {
            let groups = _mm512_permutexvar_epi8(unpacker.shuffle, cast(*packed));
            _mm512_and_si512(_mm512_multishift_epi64_epi8(unpacker.shifts, groups), unpacker.mask)
        });
    }

    #[inline(always)]
    fn word_unpacker(self, width: usize) -> Unpacker {
        let bits: [u32; 16] = array::from_fn(|lane| (lane * width) as u32);
        let shuffle = cast(bits.map(|bit| bit / 8 * 0x0101_0101 + 0x0302_0100));
        Unpacker { width, shuffle, shifts: cast(bits.map(|bit| bit % 8)), mask: cast([low_bits(width) as u32; 16]) }
    }

    #[inline(always)]
    fn unpack_words(self, unpacker: &Unpacker, packed: &[u8; PACKED_BLOCK], out: &mut [u32; BLOCK]) {
        let Unpacker { width, shuffle, shifts, mask } = *unpacker;
        let width = width.min(32);
        for (part, out) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let bytes = pod_read_unaligned(&packed[part * 2 * width..][..64]);
            // SAFETY: `self` proves AVX-512VBMI and VBMI2.
            *out = cast(unsafe {
                // Past 25 bits a value can reach into a fifth byte, so shift across two words.
                let low = _mm512_permutexvar_epi8(shuffle, bytes);
                let high = _mm512_permutexvar_epi8(_mm512_add_epi8(shuffle, _mm512_set1_epi8(4)), bytes);
                _mm512_and_si512(_mm512_shrdv_epi32(low, high, shifts), mask)
            });
        }
    }

    #[inline(always)]
    fn compress<T: Pod>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]) {
        match size_of::<T>() {
            4 | 8 => self.move_lanes::<T, true>(values, mask, out),
            _ => self.0.compress(values, mask, out),
        }
    }

    #[inline(always)]
    fn expand<T: Pod>(self, values: &[T; BLOCK], mask: u64, out: &mut [T; BLOCK]) {
        match size_of::<T>() {
            4 | 8 => self.move_lanes::<T, false>(values, mask, out),
            _ => self.0.expand(values, mask, out),
        }
    }

    #[inline(always)]
    fn running_sums(self, values: &[i32; BLOCK], before: i32, out: &mut [i32; BLOCK]) -> i32 {
        let (mut before, zeros) = (cast([before; 16]), cast([0; 16]));
        for (out, &values) in out.as_chunks_mut::<16>().0.iter_mut().zip(values.as_chunks::<16>().0) {
            // SAFETY: `self` proves AVX-512F.
            unsafe {
                let sums = _mm512_add_epi32(cast(values), _mm512_alignr_epi32::<15>(cast(values), zeros));
                let sums = _mm512_add_epi32(sums, _mm512_alignr_epi32::<14>(sums, zeros));
                let sums = _mm512_add_epi32(sums, _mm512_alignr_epi32::<12>(sums, zeros));
                let sums = _mm512_add_epi32(sums, _mm512_alignr_epi32::<8>(sums, zeros));
                *out = cast(_mm512_add_epi32(sums, before));
                before = _mm512_add_epi32(before, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums));
            }
        }
        cast::<_, [i32; 16]>(before)[0]
    }

    #[inline(always)]
    fn permute(self, table: &[u32; BLOCK], codes: &[u32; BLOCK], out: &mut [u32; BLOCK]) {
        let [a, b, c, d]: [__m512i; 4] = cast(*table);
        for (out, &codes) in out.as_chunks_mut::<16>().0.iter_mut().zip(codes.as_chunks::<16>().0) {
            let codes = cast(codes);
            // SAFETY: `self` proves AVX-512F.
            *out = cast(unsafe {
                let (low, high) = (_mm512_permutex2var_epi32(a, codes, b), _mm512_permutex2var_epi32(c, codes, d));
                _mm512_mask_blend_epi32(_mm512_test_epi32_mask(codes, _mm512_set1_epi32(32)), low, high)
            });
        }
    }
}
