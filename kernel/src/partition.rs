//! Hash partitioning, for exchanges and for spilling.

use crate::{
    Buffer, BufferMut, Vector,
    aggregate::{hashes, mix},
    moves,
    simd::dispatch,
};

/// For each of `len` slots, which of `count` partitions its keys belong to.
///
/// Keys that would share a group share a partition, in any process, release, lane and encoding. Another `seed` divides
/// the keys of one partition afresh.
///
/// ```
/// use striate_kernel::{Vector, partitions};
///
/// let narrow = partitions(&[Vector::new(vec![7i32, 8, 7])], 3, 1000, 0);
/// assert!(narrow[0] == narrow[2] && narrow[0] != narrow[1]);
/// assert_eq!(*narrow, *partitions(&[Vector::new(vec![7i64, 8, 7])], 3, 1000, 0));
/// ```
pub fn partitions(keys: &[Vector], len: usize, count: u32, seed: u64) -> Buffer<u32> {
    let mut combined = BufferMut::filled(mix(seed), len);
    for key in keys {
        assert_eq!(key.len(), len, "a key for each slot");
        // NULL hashes as zero.
        let packed = hashes(&key.packed().flatten());
        let own = key.validity().map_or_else(|| packed.clone(), |validity| moves::expand(&packed, validity));
        let pairs = combined.iter_mut().zip(own.iter());
        dispatch!(|simd| pairs.for_each(|(hash, &own)| *hash = mix(*hash ^ own as u64)));
    }
    BufferMut::from_values(combined.iter().map(|hash| (((hash >> 32) * u64::from(count)) >> 32) as u32)).freeze()
}
