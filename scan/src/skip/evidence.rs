//! Tests an atom against the metadata that lies outside the footer.

use std::{collections::HashMap, ops::Range};

use parquet::{basic::Encoding, file::page_index::index_reader::decode_column_index};
use striate_expr::FieldId;

use super::{Rows, bloom, condition::Atom, zone::Zone};
use crate::{
    ParquetFile, Stop,
    page::{PageStarts, Pages, Window},
};

/// A dictionary is searched only if it has at most one entry to this many slots, or no more than
/// [`SHORT_DICTIONARY`]. Searching a longer one would cost as much as filtering its column.
const SLOTS_PER_ENTRY: usize = 16;
const SHORT_DICTIONARY: usize = 1024;

/// The metadata of a row group, with what must be remembered while a test stops for more.
pub(super) struct Evidence {
    file: ParquetFile,
    index: usize,
    bloom_blocks: HashMap<FieldId, Option<Range<u64>>>,
    page_starts: HashMap<FieldId, Option<PageStarts>>,
}

impl Evidence {
    pub fn new(file: ParquetFile, index: usize) -> Self {
        Self { file, index, bloom_blocks: HashMap::new(), page_starts: HashMap::new() }
    }

    pub fn records(&self) -> u64 {
        self.file.records(self.index)
    }

    /// Whether a list of the chunk's values could rule `atom` out: that is, it cannot pass by a null.
    fn needs_a_value(&self, atom: &Atom) -> bool {
        !atom.or_null || self.file.zone(self.index, atom.leaf).is_some_and(|zone| !zone.may_have_nulls)
    }

    pub fn bloom_filter_rules_out(&mut self, atom: &Atom, supplied: &Window) -> Result<bool, Stop> {
        let offset = self.file.chunk(self.index, atom.leaf).bloom_filter_offset();
        let Some(header) = offset.and_then(|offset| self.file.locate(offset, bloom::BLOCK as i64)) else {
            return Ok(false);
        };
        let forms = bloom::stored_forms(&atom.values, &self.file.format(self.index, atom.leaf)?);
        let Some(forms) = forms.filter(|_| self.needs_a_value(atom)) else { return Ok(false) };
        if !self.bloom_blocks.contains_key(&atom.leaf) {
            let blocks = bloom::blocks(&supplied.get(header.clone())?);
            let place = |blocks: Range<u64>| {
                self.file.locate((header.start + blocks.start) as i64, (blocks.end - blocks.start) as i64)
            };
            self.bloom_blocks.insert(atom.leaf, blocks.and_then(place));
        }
        self.bloom_blocks[&atom.leaf]
            .as_ref()
            .map_or(Ok(false), |blocks| Ok(!bloom::may_hold(blocks, &forms, supplied)?))
    }

    pub fn dictionary_rules_out(&self, atom: &Atom, pages: &mut Pages, supplied: &Window) -> Result<bool, Stop> {
        let chunk = self.file.chunk(self.index, atom.leaf);
        let is_all_coded = chunk
            .page_encoding_stats_mask()
            .is_some_and(|used| used.is_only(Encoding::RLE_DICTIONARY) || used.is_only(Encoding::PLAIN_DICTIONARY));
        if !is_all_coded || !self.needs_a_value(atom) {
            return Ok(false);
        }
        let most = (chunk.num_values().max(0) as usize / SLOTS_PER_ENTRY).max(SHORT_DICTIONARY);
        let entries = pages.short_dictionary(most, supplied).map_err(|stop| self.file.blame(atom.leaf, stop))?;
        let is_sieved = |entries| atom.sieve.as_ref().is_some_and(|sieve| !(sieve.passes_any)(entries));
        Ok(entries.as_ref().is_some_and(|entries| !atom.values.contains_any(entries) || is_sieved(entries)))
    }

    /// The records of the pages that may pass, if the leaf has a column index.
    pub fn passing_pages(&mut self, atom: &Atom, supplied: &Window) -> Result<Option<Rows>, Stop> {
        let chunk = self.file.chunk(self.index, atom.leaf);
        let Some(place) = self.locate(chunk.column_index_offset(), chunk.column_index_length()) else {
            return Ok(None);
        };
        let Some(starts) = self.page_starts(atom.leaf, supplied)? else { return Ok(None) };
        let (format, order) = (self.file.format(self.index, atom.leaf)?, self.file.order(atom.leaf));
        let index = decode_column_index(&supplied.get(place)?, format.physical).ok();
        let Some(index) = index.filter(|index| index.num_pages() == starts.len() as u64) else { return Ok(None) };

        // Some writers break pages within a record, which then has slots in the pages on both sides.
        let overlap = u64::from(format.max_repetition > 0);
        let pages = (0..starts.len()).map(|page| (page, starts.rows(page)));
        let passing = pages
            .filter(|(page, rows)| Zone::of_page(&index, *page, rows.end - rows.start, &format, order).may_pass(atom));
        Ok(Some(passing.map(|(_, rows)| rows.start.saturating_sub(overlap)..rows.end + overlap).collect()))
    }

    /// The leaf's offset index, if it has one.
    pub fn page_starts(&mut self, leaf: FieldId, supplied: &Window) -> Result<Option<PageStarts>, Stop> {
        if !self.page_starts.contains_key(&leaf) {
            let chunk = self.file.chunk(self.index, leaf);
            let place = self.locate(chunk.offset_index_offset(), chunk.offset_index_length());
            let (bytes, pages) =
                (place.map(|place| supplied.get(place)).transpose()?, self.file.pages(self.index, leaf)?);
            self.page_starts.insert(leaf, bytes.and_then(|bytes| PageStarts::read(&bytes, pages, self.records())));
        }
        Ok(self.page_starts[&leaf].clone())
    }

    fn locate(&self, offset: Option<i64>, len: Option<i32>) -> Option<Range<u64>> {
        self.file.locate(offset?, len?.into()).filter(|place| !place.is_empty())
    }
}
