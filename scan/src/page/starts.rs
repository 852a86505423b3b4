//! Offset indexes.

use std::{ops::Range, sync::Arc};

use parquet::file::page_index::index_reader::decode_offset_index;

/// Where each data page of a column chunk starts, in the file and in its row group.
#[derive(Clone)]
pub(crate) struct PageStarts {
    /// After the last page's comes the end of the chunk.
    starts: Arc<[PageStart]>,
}

#[derive(Clone, Copy)]
pub(super) struct PageStart {
    pub offset: u64,
    pub row: u64,
}

impl PageStarts {
    /// Reads an offset index, if it fits a chunk that lies at `chunk` and has this many `records`.
    pub fn read(encoded: &[u8], chunk: Range<u64>, records: u64) -> Option<Self> {
        let index = decode_offset_index(encoded).ok()?;
        let pages = index
            .page_locations()
            .iter()
            .map(|page| PageStart { offset: page.offset as u64, row: page.first_row_index as u64 });
        let starts: Arc<[_]> = pages.chain([PageStart { offset: chunk.end, row: records }]).collect();
        let in_order = starts.is_sorted_by(|a, b| a.offset < b.offset && a.row <= b.row);
        (in_order && starts[0].row == 0 && starts[0].offset >= chunk.start).then_some(Self { starts })
    }

    /// The number of pages.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The records that start in a page.
    pub fn rows(&self, page: usize) -> Range<u64> {
        self.starts[page].row..self.starts[page + 1].row
    }

    /// The pages in which `rows` start.
    pub(super) fn pages_of(&self, rows: &Range<u64>) -> Range<usize> {
        let first = self.starts.partition_point(|start| start.row <= rows.start) - 1;
        first..self.starts.partition_point(|start| start.row < rows.end).clamp(first, self.len())
    }

    /// Where a page starts in the file. Past the last page, where the chunk ends.
    pub(super) fn offset(&self, page: usize) -> u64 {
        self.starts[page.min(self.len())].offset
    }

    /// The page in which a record starts.
    pub(super) fn page_of(&self, row: u64) -> PageStart {
        self.starts[self.starts.partition_point(|start| start.row <= row) - 1]
    }
}
