//! The pages of one leaf that the current batch lies in, read as one run of slots.
//!
//! Only loading can stop for bytes, and it can be repeated. So each reader loads first, and then moves its cursor.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use bytemuck::Pod;
use parquet::basic::Encoding;
use striate_kernel::{Bitmap, Buffer, BufferMut, Coded, Flat, Hybrid, Levels, Values};

use super::{
    chunk::{Chunk, HEADER_BYTES, Located, Window},
    codec::decompress,
    data::{DataPage, ReadCodes},
    header::PageKind,
    starts::PageStarts,
};
use crate::{Error, Result, Stop, Tally, encoding::Format, error::corrupt};

pub(crate) struct Pages {
    pub format: Format,
    /// Given only if so few records are read that it pays to jump.
    pub starts: Option<PageStarts>,
    chunk: Chunk,
    loaded: VecDeque<DataPage>,
    /// The first slot of the first page that has been neither loaded nor passed over.
    next_slot: u64,
    dictionary: Dictionary,
    tally: Tally,
}

enum Dictionary {
    None,
    Stored(Located),
    Open(Arc<Flat>),
}

impl Pages {
    /// The pages in these `bytes` of the file.
    pub fn new(bytes: Range<u64>, format: Format) -> Self {
        let chunk = Chunk::new(bytes);
        Self {
            format,
            starts: None,
            chunk,
            loaded: VecDeque::new(),
            next_slot: 0,
            dictionary: Dictionary::None,
            tally: Tally::default(),
        }
    }

    /// The bytes that reading `rows` is likely to ask for.
    pub fn ranges(&self, rows: &[Range<u64>]) -> Vec<Range<u64>> {
        let Range { start, end } = self.chunk.bytes;
        let Some(starts) = &self.starts else { return vec![self.chunk.bytes.clone()] };
        // A record is known to have ended only when the next is seen, which may be on the next page.
        let beyond = usize::from(self.format.max_repetition > 0);
        let pages = rows.iter().map(|rows| starts.pages_of(rows));
        let pages = pages.map(|pages| starts.offset(pages.start)..starts.offset(pages.end + beyond));
        let with_next_header = |bytes: Range<u64>| bytes.start..end.min(bytes.end + HEADER_BYTES + 1);
        std::iter::once(start..starts.offset(0)).chain(pages).map(with_next_header).collect()
    }

    /// What has been read so far, where the tablet is made of `rows`.
    pub fn tally(&self, rows: &Range<u64>) -> Tally {
        let unread = |starts: &PageStarts| (starts.pages_of(rows).len() as u64).saturating_sub(self.tally.pages);
        Tally { skipped_pages: self.starts.as_ref().map_or(self.tally.skipped_pages, unread), ..self.tally }
    }

    /// Frees the pages that end before `slot`.
    pub fn release(&mut self, slot: u64) {
        while self.loaded.pop_front_if(|page| page.slots.end <= slot).is_some() {}
    }

    /// The next data page, if there is one.
    fn peek(&mut self, supplied: &Window) -> Result<Option<Located>, Stop> {
        while let Some(page) = self.chunk.peek(self.starts.is_some(), supplied)? {
            match (page.header.kind, &self.dictionary) {
                (PageKind::V1 { .. } | PageKind::V2 { .. }, _) => return Ok(Some(page)),
                (PageKind::Dictionary, Dictionary::None) => self.dictionary = Dictionary::Stored(page),
                (PageKind::Dictionary, _) => return Err(corrupt("a column chunk has two dictionaries").into()),
                (PageKind::Other, _) => {}
            }
            self.chunk.pass();
        }
        Ok(None)
    }

    /// Jumps to the page in which the record after `rows` starts, if that spares some of them. Gives the page's first
    /// row, and the number that its first slot will have.
    pub fn jump(&mut self, rows: Range<u64>, supplied: &Window) -> Result<Option<(u64, u64)>, Stop> {
        let page = self.starts.as_ref().map(|starts| starts.page_of(rows.end));
        let Some(page) = page.filter(|page| page.row > rows.start && page.offset >= self.chunk.position()) else {
            return Ok(None);
        };
        self.find_dictionary(supplied)?;
        self.chunk.seek(page.offset);
        self.loaded.clear();
        Ok(Some((page.row, self.next_slot)))
    }

    /// How many slots from `slot` on lie in one page of values that are not coded, if reading has come that far.
    pub fn flat_slots(&mut self, slot: u64, supplied: &Window) -> Result<Option<usize>, Stop> {
        Ok(match self.loaded.iter().find(|page| page.slots.end > slot) {
            Some(page) => (!page.header.is_coded()).then_some((page.slots.end - slot) as usize),
            None if self.loaded.is_empty() || slot != self.next_slot => None,
            None => self.peek(supplied)?.filter(|page| !page.header.is_coded()).map(|page| page.header.count),
        })
    }

    /// Starts again from the first page, and never jumps.
    pub fn rewind(&mut self) {
        *self = Self::new(self.chunk.bytes.clone(), self.format);
    }

    fn find_dictionary(&mut self, supplied: &Window) -> Result<(), Stop> {
        if self.chunk.position() == self.chunk.bytes.start { self.peek(supplied).map(drop) } else { Ok(()) }
    }

    /// The chunk's dictionary, if it has one of at most `most` entries.
    pub fn short_dictionary(&mut self, most: usize, supplied: &Window) -> Result<Option<Arc<Flat>>, Stop> {
        self.find_dictionary(supplied)?;
        match &self.dictionary {
            Dictionary::Stored(page) if page.header.count > most => Ok(None),
            _ => self.dictionary(supplied),
        }
    }

    /// Loads the pages of `slots`, and says whether the chunk has them all. Of earlier pages it reads only headers.
    fn load(&mut self, slots: Range<u64>, supplied: &Window) -> Result<bool, Stop> {
        if self.format.max_repetition == 0
            && let Some((row, _)) = self.jump(self.next_slot..slots.start, supplied)?
        {
            self.next_slot = row;
        }
        while self.next_slot < slots.end {
            let Some(page) = self.peek(supplied)? else { return Ok(false) };
            let end = self.next_slot + page.header.count as u64;
            if end > slots.start.max(self.next_slot) {
                let body = self.chunk.body(&page, self.starts.is_some(), supplied)?;
                self.loaded.push_back(DataPage::new(page.header, body, self.next_slot, &self.format)?);
                self.tally.pages += 1;
                self.tally.bytes += page.header.stored_len as u64;
            } else {
                self.tally.skipped_pages += 1;
            }
            self.chunk.pass();
            self.next_slot = end;
        }
        Ok(true)
    }

    /// Appends up to `most` repetition levels, from `slot` to the end of its page at the latest, and gives their
    /// number. Calls must leave no slot out.
    pub fn read_repetition(
        &mut self,
        slot: u64,
        most: usize,
        out: &mut Levels,
        supplied: &Window,
    ) -> Result<usize, Stop> {
        self.load(slot..slot + 1, supplied)?;
        let Some(page) = self.loaded.iter_mut().rfind(|page| page.slots.contains(&slot)) else { return Ok(0) };
        let count = most.min((page.slots.end - slot) as usize);
        out.decode(&mut page.repetition, count)?;
        Ok(count)
    }

    /// The definition levels of `slots`, and which of those slots have a value. Calls must move forwards.
    pub fn read_definition(&mut self, slots: Range<u64>, supplied: &Window) -> Result<(Levels, Bitmap), Stop> {
        let mut levels = Levels::new(self.format.max_definition);
        self.enter(&slots, Some(&mut levels), supplied)?;
        let stored = levels.at_least(levels.max());
        self.count_values(&slots, &stored);
        Ok((levels, stored))
    }

    /// In place of [`read_definition`](Self::read_definition), where it is known which `slots` have a value.
    pub fn assume_definition(&mut self, slots: Range<u64>, stored: &Bitmap, supplied: &Window) -> Result<(), Stop> {
        self.enter(&slots, None, supplied)?;
        self.count_values(&slots, stored);
        Ok(())
    }

    fn enter(&mut self, slots: &Range<u64>, mut levels: Option<&mut Levels>, supplied: &Window) -> Result<(), Stop> {
        if !self.load(slots.clone(), supplied)? {
            return Err(corrupt("the column chunk ends before its row group does").into());
        }
        for (page, part) in overlapping(&mut self.loaded, slots) {
            page.read_definition(part, self.format.max_definition, levels.as_deref_mut())?;
        }
        Ok(())
    }

    fn count_values(&mut self, slots: &Range<u64>, stored: &Bitmap) {
        let mut counted = 0;
        for (page, part) in overlapping(&mut self.loaded, slots) {
            let so_far = stored.rank((part.end - slots.start) as usize);
            page.count_values(so_far - counted);
            counted = so_far;
        }
    }

    /// The non-null values of `slots`, whose definition levels were the last to be read.
    pub fn read_values(&mut self, slots: Range<u64>, supplied: &Window) -> Result<Values, Stop> {
        let coded =
            overlapping(&mut self.loaded, &slots).any(|(page, _)| page.header.is_coded() && !page.values.is_empty());
        let dictionary = if coded { self.dictionary(supplied)? } else { None };

        let pages = overlapping(&mut self.loaded, &slots).map(|(page, _)| page);
        let mut pages: Vec<_> = pages.filter(|page| !page.values.is_empty()).collect();
        let mut parts = Vec::new();
        for alike in pages.chunk_by_mut(|page, next| page.header.is_coded() && next.header.is_coded()) {
            parts.push(match &dictionary {
                _ if !alike[0].header.is_coded() => alike[0].read_flat(&self.format)?.into(),
                Some(dictionary) => read_coded(alike, dictionary.clone(), &self.format)?.into(),
                None => return Err(corrupt("a page has codes, but there is no dictionary").into()),
            });
        }
        Ok(match parts.len() {
            0 => Flat::empty(self.format.ty.lane().narrowest()).into(),
            1 => parts.remove(0),
            _ => Values::concat(&parts),
        })
    }

    /// The dictionary, if one has come so far.
    fn dictionary(&mut self, supplied: &Window) -> Result<Option<Arc<Flat>>, Stop> {
        if let Dictionary::Stored(page) = &self.dictionary {
            let header = page.header;
            if !matches!(header.encoding()?, Encoding::PLAIN | Encoding::PLAIN_DICTIONARY) {
                return Err(Error::Unsupported(format!("a dictionary encoded as {}", header.encoding()?)).into());
            }
            let bytes = decompress(self.format.codec, self.chunk.earlier_body(page, supplied)?, header.plain_len)?;
            let entries = self.format.plain(bytes, header.count)?;
            if entries.len() < header.count {
                return Err(corrupt(format!("a dictionary ends before its {} entries do", header.count)).into());
            }
            self.tally.bytes += header.stored_len as u64;
            self.dictionary = Dictionary::Open(Arc::new(entries.narrowed()));
        }
        Ok(if let Dictionary::Open(entries) = &self.dictionary { Some(entries.clone()) } else { None })
    }
}

/// The current values of coded pages, end to end.
fn read_coded(pages: &mut [&mut DataPage], dictionary: Arc<Flat>, format: &Format) -> Result<Coded> {
    fn codes<T: Pod>(pages: &mut [&mut DataPage], format: &Format, read: ReadCodes<T>) -> Result<Buffer<T>> {
        let mut codes = BufferMut::with_capacity(pages.iter().map(|page| page.values.len()).sum());
        pages.iter_mut().try_for_each(|page| page.read_codes(format, read, &mut codes))?;
        Ok(codes.freeze())
    }
    let mut are_bytes = dictionary.len() <= Coded::BYTE_ENTRIES;
    for page in pages.iter_mut() {
        are_bytes &= page.has_byte_codes(format)?;
    }
    Ok(if are_bytes {
        Coded::from_bytes(codes(pages, format, Hybrid::read_bytes)?, dictionary)?
    } else {
        Coded::new(codes(pages, format, Hybrid::read_words)?, dictionary)?
    })
}

/// The pages that hold some of `slots`, each with its part of them.
fn overlapping<'a>(
    pages: &'a mut VecDeque<DataPage>,
    slots: &Range<u64>,
) -> impl Iterator<Item = (&'a mut DataPage, Range<u64>)> {
    pages.iter_mut().filter_map(|page| {
        let part = slots.start.max(page.slots.start)..slots.end.min(page.slots.end);
        (!part.is_empty()).then_some((page, part))
    })
}
