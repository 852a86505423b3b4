//! From a mask in each lane to a bit for each slot.
//!
//! A comparison leaves masks as wide as its operands. Taking their signs as they are spares the compiler from
//! narrowing them to bytes, which it does a lane at a time for all but the simplest tests.
#![allow(unsafe_code)]

use bytemuck::cast;
use wide::{i32x4, i64x2};

use super::{BLOCK, portable::Portable};

/// A SIMD tier, as a generated loop sees it.
pub trait Masks: Copy {
    /// The sign bit of each 32-bit lane.
    fn signs_32(self, lanes: &[i32; BLOCK]) -> u64;

    /// The sign bit of each 64-bit lane.
    fn signs_64(self, lanes: &[i64; BLOCK]) -> u64;

    /// Which slots of a block pass a test of 32-bit numbers.
    #[inline(always)]
    fn test_32(self, mut passes: impl FnMut(usize) -> bool) -> u64 {
        let mut lanes = [0; BLOCK];
        for (slot, lane) in lanes.iter_mut().enumerate() {
            *lane = -i32::from(passes(slot));
        }
        self.signs_32(&lanes)
    }

    /// Which slots of a block pass a test of 64-bit numbers.
    #[inline(always)]
    fn test_64(self, mut passes: impl FnMut(usize) -> bool) -> u64 {
        let mut lanes = [0; BLOCK];
        for (slot, lane) in lanes.iter_mut().enumerate() {
            *lane = -i64::from(passes(slot));
        }
        self.signs_64(&lanes)
    }
}

/// The bits of each of `N` registers, side by side.
#[inline(always)]
fn joined<R: Copy, const N: usize>(registers: [R; N], bits: impl Fn(R) -> u32) -> u64 {
    let mut word = 0;
    for (index, &register) in registers.iter().enumerate() {
        word |= u64::from(bits(register)) << (index * BLOCK / N);
    }
    word
}

impl Masks for Portable {
    #[inline(always)]
    fn signs_32(self, lanes: &[i32; BLOCK]) -> u64 {
        joined::<i32x4, 16>(cast(*lanes), i32x4::to_bitmask)
    }

    #[inline(always)]
    fn signs_64(self, lanes: &[i64; BLOCK]) -> u64 {
        joined::<i64x2, 32>(cast(*lanes), i64x2::to_bitmask)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{BLOCK, Masks, cast, joined};
    use crate::simd::{avx2::Avx2, avx512::Avx512};

    impl Masks for Avx2 {
        #[inline(always)]
        fn signs_32(self, lanes: &[i32; BLOCK]) -> u64 {
            // SAFETY: `self` proves AVX2.
            joined::<_, 8>(
                cast(*lanes),
                #[inline(always)]
                |register| unsafe { _mm256_movemask_ps(register) as u32 },
            )
        }

        #[inline(always)]
        fn signs_64(self, lanes: &[i64; BLOCK]) -> u64 {
            // SAFETY: `self` proves AVX2.
            joined::<_, 16>(
                cast(*lanes),
                #[inline(always)]
                |register| unsafe { _mm256_movemask_pd(register) as u32 },
            )
        }
    }

    impl Masks for Avx512 {
        #[inline(always)]
        fn signs_32(self, lanes: &[i32; BLOCK]) -> u64 {
            // SAFETY: `self` proves AVX-512DQ.
            joined::<_, 4>(
                cast(*lanes),
                #[inline(always)]
                |register| unsafe { _mm512_movepi32_mask(register).into() },
            )
        }

        #[inline(always)]
        fn signs_64(self, lanes: &[i64; BLOCK]) -> u64 {
            // SAFETY: `self` proves AVX-512DQ.
            joined::<_, 8>(
                cast(*lanes),
                #[inline(always)]
                |register| unsafe { _mm512_movepi64_mask(register).into() },
            )
        }
    }
}
