//! Cutting a huge row group into tablets that each read a range of its pages.

use std::ops::Range;

use striate_scan::ParquetFile;

/// A table with this many row groups keeps its threads busy as it is, and a whole row group is the faster to read.
pub(super) const ENOUGH_TABLETS: usize = 16;

/// A part has at least this many records, or else this many bytes once decompressed.
const RECORDS: u64 = 1 << 20;
const BYTES: u64 = 128 << 20;

/// The records of each part of a row group. There are no parts unless it is huge, and has offset indexes.
pub(super) fn parts(file: &ParquetFile, index: usize) -> Vec<Range<u64>> {
    /// A footer may claim any size.
    const MOST: u64 = 4096;
    let (group, records) = (file.metadata().row_group(index), file.records(index));
    let count = (records / RECORDS).max(group.total_byte_size().max(0) as u64 / BYTES).min(records).min(MOST);
    if count < 2 || group.columns().iter().any(|chunk| chunk.offset_index_offset().is_none()) {
        return Vec::new();
    }
    let start = |part: u64| (u128::from(records) * u128::from(part) / u128::from(count)) as u64;
    (0..count).map(|part| start(part)..start(part + 1)).collect()
}
