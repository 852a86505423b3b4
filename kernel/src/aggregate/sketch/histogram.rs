//! APPROX_QUANTILE, by a histogram whose buckets are the leading bits of each double.
//!
//! As in DDSketch, the error is in the value and relative to it, so a far tail is as good as the median. Unlike
//! t-digest and KLL, the result does not depend on the order of the values.

use bytemuck::{Pod, Zeroable};
use striate_expr::Type;

use super::sketched::{Estimate, Sketch};
use crate::{
    Buffer, BufferMut, Flat, Fraction, Native, Nesting, Vector,
    aggregate::{
        holistic::{between, quantiles_of_keys},
        soundness::MOST_COUNTED,
    },
    pool::Charge,
    simd::dispatch,
};

/// Buckets are made wider until this many span the values, so that close ones, such as times, are still told apart.
const SPAN: u64 = 1024;

/// But they keep 7 of the mantissa's 52 bits, so none is wider than 1/128 of its values.
const MOST_SHIFT: u32 = 52 - 7;

/// The keys that agree but for their last bits. It is free if its count is zero.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Bucket {
    least: i64,
    greatest: i64,
    count: u64,
}

/// The bucket that holds `key`. Negative ones mirror the others, so that -Infinity has one to itself too.
#[inline(always)]
fn number(key: i64, shift: u32) -> i64 {
    key.wrapping_add(key >> 63) >> shift
}

pub(crate) struct Histogram {
    /// A hash table by [`number`], since zero and the two signs lie far apart.
    buckets: Vec<Bucket>,
    used: usize,
    shift: u32,
    /// Some key from the first bucket, and some from the last.
    ends: (i64, i64),
    _charge: Charge,
}

impl Default for Histogram {
    fn default() -> Self {
        Self::empty(16, 0, (i64::MAX, i64::MIN))
    }
}

impl Histogram {
    fn empty(size: usize, shift: u32, ends: (i64, i64)) -> Self {
        let _charge = Charge::new(size * size_of::<Bucket>());
        Self { buckets: vec![Bucket::zeroed(); size], used: 0, shift, ends, _charge }
    }

    /// The place of the bucket for `key`, or of a free one. Fibonacci hashing keeps a run of neighbours from colliding.
    #[inline(always)]
    fn place(&self, key: i64) -> usize {
        let (wanted, size) = (number(key, self.shift), self.buckets.len());
        let mut place = ((wanted as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - size.trailing_zeros())) as usize;
        while number(self.buckets[place].least, self.shift) != wanted && self.buckets[place].count != 0 {
            place = (place + 1) & (size - 1);
        }
        place
    }

    #[inline(always)]
    fn absorb(&mut self, more: Bucket) {
        let place = self.place(more.least);
        let Bucket { least, greatest, count } = &mut self.buckets[place];
        if *count == 0 {
            return self.open(place, more);
        }
        (*least, *greatest, *count) = (more.least.min(*least), more.greatest.max(*greatest), more.count + *count);
    }

    #[cold]
    fn open(&mut self, place: usize, bucket: Bucket) {
        self.buckets[place] = bucket;
        self.used += 1;
        self.make_room(bucket.least, bucket.greatest);
    }

    /// Widens the buckets until they span these keys too, and grows the table until it is at most 3/8 full.
    fn make_room(&mut self, least: i64, greatest: i64) {
        self.ends = (self.ends.0.min(least), self.ends.1.max(greatest));
        let spans = |&shift: &u32| number(self.ends.1, shift).abs_diff(number(self.ends.0, shift)) < SPAN;
        let shift = (self.shift..MOST_SHIFT).find(spans).unwrap_or(MOST_SHIFT);
        let size = self.buckets.len() << u32::from(self.used * 8 > self.buckets.len() * 3);
        if (shift, size) != (self.shift, self.buckets.len()) {
            let wider = Self::empty(size, shift, self.ends);
            std::mem::replace(self, wider).filled().for_each(|bucket| self.absorb(bucket));
        }
    }

    fn filled(&self) -> impl Iterator<Item = Bucket> {
        self.buckets.iter().copied().filter(|bucket| bucket.count != 0)
    }

    fn sorted(&self) -> Vec<Bucket> {
        let mut buckets: Vec<_> = self.filled().collect();
        buckets.sort_unstable_by_key(|bucket| bucket.least);
        buckets
    }

    fn quantile(&self, fraction: f64) -> f64 {
        let buckets = self.sorted();
        let mut place = fraction * (buckets.iter().map(|bucket| bucket.count).sum::<u64>() - 1) as f64;
        for (index, bucket) in buckets.iter().enumerate() {
            let last = (bucket.count - 1) as f64;
            if place < last {
                // Within a bucket, the values are taken to be evenly spaced.
                return between(bucket.least, bucket.greatest, place / last);
            } else if place < last + 1.0 {
                let next = buckets.get(index + 1).map_or(bucket.greatest, |next| next.least);
                return between(bucket.greatest, next, place - last);
            }
            place -= last + 1.0;
        }
        unreachable!("the place is before the end")
    }
}

impl Sketch for Histogram {
    const EXACT_UP_TO: u32 = 4096;

    #[inline(always)]
    fn add(&mut self, key: i64) {
        self.absorb(Bucket { least: key, greatest: key, count: 1 });
    }

    fn to_bytes(&self) -> Vec<u8> {
        bytemuck::cast_slice(&self.sorted()).to_vec()
    }

    fn merge(&mut self, bytes: &[u8]) {
        let theirs: Vec<Bucket> = bytemuck::pod_collect_to_vec(bytes);
        if let (Some(first), Some(last)) = (theirs.first(), theirs.last()) {
            // Ours are then at least as wide as theirs, so none of theirs straddles two.
            self.make_room(first.least, last.greatest);
        }
        theirs.into_iter().for_each(|bucket| self.absorb(bucket));
    }

    fn is_sound(bytes: &[u8]) -> bool {
        let buckets: Vec<Bucket> = bytemuck::pod_collect_to_vec(bytes);
        let total = buckets.iter().fold(0u64, |total, bucket| total.saturating_add(bucket.count));
        size_of_val(&buckets[..]) == bytes.len()
            && (1..=MOST_COUNTED).contains(&total)
            && buckets.iter().all(|bucket| bucket.count > 0)
            && buckets.iter().flat_map(|bucket| [bucket.least, bucket.greatest]).is_sorted()
    }
}

pub(crate) struct Quantiles {
    scale: u8,
    fraction: Fraction,
}

impl Quantiles {
    pub(crate) fn new(input: Type, fraction: Fraction) -> Self {
        Self { scale: input.scale(), fraction }
    }
}

impl Estimate for Quantiles {
    type Sketch = Histogram;

    fn items(&self, values: &Flat) -> Buffer<i64> {
        // NaN's own key is next to Infinity's, and they must not share a bucket.
        let key = |value: &f64| if value.is_nan() { i64::MAX } else { value.key() };
        let doubles = values.doubles(self.scale);
        dispatch!(|simd| BufferMut::from_values(doubles.iter().map(key))).freeze()
    }

    fn exactly(&self, lists: &Nesting, keys: &mut [i64]) -> Vector {
        Vector::with_validity(quantiles_of_keys(keys, lists, self.fraction.get()), lists.filled().clone())
    }

    fn estimate(&self, sketches: &[&Histogram]) -> Flat {
        BufferMut::from_values(sketches.iter().map(|sketch| sketch.quantile(self.fraction.get()))).into()
    }
}
