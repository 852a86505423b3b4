//! APPROX_COUNT_DISTINCT, by HyperLogLog.

use std::f64::consts::LN_2;

use super::{
    hash::hashes,
    items::Items,
    sketched::{Estimate, Sketch},
};
use crate::{Buffer, BufferMut, Flat, Nesting, Values, Vector, moves, pool::Charge, simd::dispatch};

/// They fit in the first-level cache, and give a standard error of 1.04 / 128.
const REGISTERS: usize = 1 << 14;

/// The low bits of a hash pick a register, which keeps the greatest rank: the place of a hash's first one, from the top.
pub(crate) struct HyperLogLog {
    registers: Box<[u8; REGISTERS]>,
    _charge: Charge,
}

impl Default for HyperLogLog {
    fn default() -> Self {
        Self { registers: bytemuck::zeroed_box(), _charge: Charge::new(REGISTERS) }
    }
}

impl Sketch for HyperLogLog {
    const EXACT_UP_TO: u32 = 2048;

    #[inline(always)]
    fn add(&mut self, hash: i64) {
        let rank = (hash | (REGISTERS as i64 - 1)).leading_zeros() as u8 + 1;
        let register = &mut self.registers[hash as usize % REGISTERS];
        *register = rank.max(*register);
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.registers.to_vec()
    }

    fn merge(&mut self, registers: &[u8]) {
        self.registers.iter_mut().zip(registers).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }

    fn is_sound(registers: &[u8]) -> bool {
        registers.len() == REGISTERS
    }
}

impl HyperLogLog {
    /// Ertl's improved estimator, which needs no table of biases for small counts.
    fn count(&self) -> i64 {
        // In fixed point the sum of 2^-rank is the same in any order, so it can be vectorised.
        const ONE: u64 = 1 << 49;
        let (empty, sum) = dispatch!(|simd| self.registers.iter().fold((0, 0), |(empty, sum), &rank| {
            (empty + u64::from(rank == 0), sum + ONE.unbounded_shr(rank.into()))
        }));
        let (all, filled_sum) = (REGISTERS as f64, (sum - empty * ONE) as f64 / ONE as f64);
        (all * all / (2.0 * LN_2) / (all * sigma(empty as f64 / all) + filled_sum)).round() as i64
    }
}

/// `x + x^2 + 2 x^4 + 4 x^8 + ...`, for a share `x` of empty registers. With one register filled, 24 terms converge.
fn sigma(x: f64) -> f64 {
    let terms = std::iter::successors(Some((1.0, x * x)), |(weight, power)| Some((weight * 2.0, power * power)));
    x + terms.take(24).map(|(weight, power)| weight * power).sum::<f64>()
}

pub(crate) struct DistinctCount;

impl Estimate for DistinctCount {
    type Sketch = HyperLogLog;

    fn items(&self, values: &Flat) -> Buffer<i64> {
        hashes(values)
    }

    fn exactly(&self, lists: &Nesting, hashes: &mut [i64]) -> Vector {
        count_each(lists, hashes)
    }

    fn estimate(&self, sketches: &[&HyperLogLog]) -> Flat {
        BufferMut::from_values(sketches.iter().map(|sketch| sketch.count())).into()
    }
}

/// The count for each list. Its values are all in memory, so a sketch would save nothing.
pub(crate) fn distinct_within(lists: &Nesting, values: &Values) -> Vector {
    count_each(lists, &Items::default().of(values, hashes))
}

/// How many hashes differ in each list.
fn count_each(lists: &Nesting, hashes: &[i64]) -> Vector {
    let lengths = lists.lengths();
    let size = (4 * moves::greatest(&lengths).unwrap_or(0)).max(1024).next_power_of_two();
    // A bucket holds a slot, plus one. Those of earlier lists count as free, so the table is never cleared.
    let (buckets, mut end) = (&mut *BufferMut::filled(0u32, size), 0);
    Vector::new(BufferMut::from_values(lengths.iter().map(|&length| {
        let (start, mut count) = (end, 0);
        end += length;
        for (&hash, slot) in hashes[start as usize..end as usize].iter().zip(start..) {
            let mut place = hash as usize & (size - 1);
            while buckets[place] > start && hashes[buckets[place] as usize - 1] != hash {
                place = (place + 1) & (size - 1);
            }
            count += i64::from(std::mem::replace(&mut buckets[place], slot + 1) <= start);
        }
        count
    })))
}
