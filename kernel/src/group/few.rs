//! Groups that a byte tells apart. Aggregates add up by that byte, and look up its group once a batch.

use std::sync::{Arc, OnceLock};

use bytemuck::Pod;

use crate::{Bitmap, Buffer, BufferMut, Coded, simd::dispatch};

/// Neighbouring slots often share a group, and each would wait for the store of the last. So each code has this many
/// cells, which slots use in turn.
const STRIPES: usize = 8;

/// The cells from one stripe to the next. With no slack, they would all fall in the same few sets of the cache.
const STRIPE: usize = Coded::BYTE_ENTRIES + 40;

/// Up to this many codes, a pass of comparisons for each beats a store for each slot.
const COMPARED: usize = 16;

/// A code for each slot, and a group for each code.
#[derive(Clone, Debug)]
pub struct Few {
    codes: Buffer<u8>,
    /// It is 0 for a code that no slot has had.
    groups: Buffer<u32>,
    end: usize,
    /// The slots of each code, for all the aggregates of a batch to share.
    counts: Arc<OnceLock<Buffer<i64>>>,
}

impl Few {
    pub(super) fn new(codes: Buffer<u8>, groups: Buffer<u32>, end: usize) -> Self {
        Self { codes, groups, end, counts: Arc::default() }
    }

    pub(super) fn with_codes(&self, codes: Buffer<u8>) -> Self {
        Self::new(codes, self.groups.clone(), self.end)
    }

    pub(crate) fn codes(&self) -> &Buffer<u8> {
        &self.codes
    }

    /// The group of each code.
    pub(crate) fn groups(&self) -> &Buffer<u32> {
        &self.groups
    }

    pub(crate) fn end(&self) -> usize {
        self.end
    }

    /// The number of slots that have each code.
    pub(crate) fn counts(&self) -> &Buffer<i64> {
        self.counts.get_or_init(|| match self.groups.len() {
            size @ ..=COMPARED => {
                let from: Vec<_> = (0..=size as u8).map(|code| self.count_from(code)).collect();
                from.array_windows().map(|[from, later]| from - later).collect()
            }
            _ => self.tally(&self.codes, |count, _| *count += 1, |count, more| *count += more).freeze(),
        })
    }

    /// Spares [`counts`](Self::counts) its work, where an aggregate has counted on its way.
    pub(crate) fn offer_counts(&self, counts: impl Iterator<Item = i64>) {
        self.counts.get_or_init(|| counts.collect());
    }

    /// The number of slots whose code is `floor` or more.
    fn count_from(&self, floor: u8) -> i64 {
        if floor == 0 || usize::from(floor) == self.groups.len() {
            return if floor == 0 { self.codes.len() as i64 } else { 0 };
        }
        let codes = &*self.codes;
        dispatch!(move |simd| Bitmap::of_blocks(
            codes,
            #[inline(always)]
            move |codes| simd.at_least(codes, floor)
        ))
        .count_ones() as i64
    }

    /// For each code, a cell that began as zeros and has had its slots' values added.
    #[inline]
    pub(crate) fn tally<C: Pod, V: Copy>(
        &self,
        values: &[V],
        add: impl Fn(&mut C, V) + Copy,
        merge: impl Fn(&mut C, C),
    ) -> BufferMut<C> {
        assert_eq!(self.codes.len(), values.len(), "a group for each value");
        let (size, mut cells) = (self.groups.len(), BufferMut::<C>::with_len(STRIPE * STRIPES));
        let stripes: &mut [[C; STRIPE]; STRIPES] = cells.as_chunks_mut().0.try_into().expect("that long");
        stripes.iter_mut().for_each(|stripe| stripe[..size].fill(C::zeroed()));
        let ((codes, last_codes), (values, last_values)) = (self.codes.as_chunks(), values.as_chunks::<STRIPES>());
        let cells_in_turn = &mut *stripes;
        dispatch!(move |simd| for (&codes, values) in codes.iter().zip(values) {
            // One load brings eight codes, which leaves the load ports to the cells.
            let codes = u64::from_le_bytes(codes);
            for stripe in 0..STRIPES {
                add(&mut cells_in_turn[stripe][usize::from((codes >> (8 * stripe)) as u8)], values[stripe]);
            }
        });
        let [first, others @ ..] = stripes;
        last_codes.iter().zip(last_values).for_each(|(&code, &value)| add(&mut first[usize::from(code)], value));
        for other in others {
            first[..size].iter_mut().zip(other).for_each(|(cell, other)| merge(cell, *other));
        }
        cells.set_len(size);
        cells
    }
}
