//! Walks the pages of a column chunk, asking for few more bytes than it reads.

use std::ops::Range;

use bytes::Bytes;

use super::header::Header;
use crate::{Stop, encoding::Cursor, error::corrupt};

/// How far to read for a header alone. Most are under 100 bytes; statistics of long texts make them longer.
pub(super) const HEADER_BYTES: u64 = 256;
/// How far to read when pages are small. A page of over an eighth of this is read alone, with the next header: a
/// window that ends within a page would have to be read again.
const WINDOW_BYTES: u64 = 128 << 10;
/// A chunk of at most this much is read at once, which costs less than asking for its dictionary and pages one by one.
const SMALL_BYTES: u64 = 48 << 10;

/// Some bytes of a file.
#[derive(Clone, Default)]
pub(crate) struct Window {
    pub offset: u64,
    pub bytes: Bytes,
}

impl Window {
    /// The bytes from the start of `range` on, if all of it is here.
    fn onwards(&self, range: &Range<u64>) -> Option<&[u8]> {
        let start = usize::try_from(range.start.checked_sub(self.offset)?).ok()?;
        self.bytes.get(start..).filter(|rest| rest.len() as u64 >= range.end - range.start)
    }

    /// Exactly the bytes of `range`.
    pub fn get(&self, range: Range<u64>) -> Result<Bytes, Stop> {
        let len = (range.end - range.start) as usize;
        self.onwards(&range).map(|rest| self.bytes.slice_ref(&rest[..len])).ok_or(Stop::Needs(range))
    }
}

/// A page whose header has been read.
#[derive(Clone)]
pub(crate) struct Located {
    pub header: Header,
    pub body: Range<u64>,
}

impl Located {
    fn verified(&self, body: Bytes) -> Result<Bytes, Stop> {
        if self.header.checksum.is_some_and(|checksum| checksum != crc32fast::hash(&body)) {
            return Err(
                corrupt(format!("the page whose data starts at byte {} fails its checksum", self.body.start)).into()
            );
        }
        Ok(body)
    }
}

/// The pages of a column chunk. Each method takes the bytes that the caller supplied last.
pub(crate) struct Chunk {
    pub bytes: Range<u64>,
    unread: Range<u64>,
    window: Window,
    next: Option<Located>,
}

impl Chunk {
    pub fn new(bytes: Range<u64>) -> Self {
        Self { unread: bytes.clone(), bytes, window: Window::default(), next: None }
    }

    /// The next page, if there is one. If reading is `sparse`, it may not be wanted.
    pub fn peek(&mut self, sparse: bool, supplied: &Window) -> Result<Option<Located>, Stop> {
        let Range { start, end } = self.unread;
        let ahead =
            if !sparse && self.bytes.end - self.bytes.start <= SMALL_BYTES { SMALL_BYTES } else { HEADER_BYTES };
        let mut len = 1;
        while self.next.is_none() && start < end {
            let bytes = self.hold(start..end.min(start + len), ahead, supplied)?;
            let (mut input, held) = (Cursor(bytes), bytes.len() as u64);
            if let Some(header) = Header::read(&mut input) {
                let body = start + held - input.0.len() as u64;
                let body = body..body + header.stored_len as u64;
                if body.end > end {
                    return Err(
                        corrupt(format!("the page at byte {start} runs past the end of its column chunk")).into()
                    );
                }
                self.next = Some(Located { header, body });
            } else if start + held >= end {
                return Err(corrupt(format!("there is no valid page header at byte {start}")).into());
            }
            len = 4 * held;
        }
        Ok(self.next.clone())
    }

    /// Moves past the page that [`peek`](Self::peek) gave.
    pub fn pass(&mut self) {
        if let Some(page) = self.next.take() {
            self.unread.start = page.body.end;
        }
    }

    /// The offset of the first page that has not been passed.
    pub fn position(&self) -> u64 {
        self.unread.start
    }

    /// Moves to the page at `offset`.
    pub fn seek(&mut self, offset: u64) {
        (self.unread.start, self.next) = (offset, None);
    }

    /// The stored body of the page that [`peek`](Self::peek) gave. If reading is `sparse`, the next may not be wanted.
    pub fn body(&mut self, page: &Located, sparse: bool, supplied: &Window) -> Result<Bytes, Stop> {
        let ahead =
            if sparse || 8 * page.header.stored_len as u64 > WINDOW_BYTES { HEADER_BYTES } else { WINDOW_BYTES };
        self.hold(page.body.clone(), ahead, supplied)?;
        page.verified(self.window.get(page.body.clone())?)
    }

    /// The stored body of a page that was passed. The window stays where it is.
    pub fn earlier_body(&self, page: &Located, supplied: &Window) -> Result<Bytes, Stop> {
        page.verified(self.window.get(page.body.clone()).or_else(|_| supplied.get(page.body.clone()))?)
    }

    /// Moves the window over `range`, asking for `ahead` more bytes if it has to ask.
    fn hold(&mut self, range: Range<u64>, ahead: u64, supplied: &Window) -> Result<&[u8], Stop> {
        if self.window.onwards(&range).is_none() && supplied.onwards(&range).is_some() {
            self.window = supplied.clone();
        }
        self.window.onwards(&range).ok_or(Stop::Needs(range.start..self.unread.end.min(range.end + ahead)))
    }
}
