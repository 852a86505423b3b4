//! Splits CSV into rows of fields.

use std::{
    io::{BufRead, Read},
    ops::Range,
    path::Path,
};

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use striate_scan::{Error, Result};

use crate::source::text::{self, Text};

/// How much of the first line is looked at to find the separator.
const HEADER_BYTES: u64 = 1 << 16;

/// Reads rows, passing over those with nothing in them. Spaces around a field, outside any quotes, are no part of it.
pub(super) struct Rows {
    pub separator: u8,
    input: Text,
    parser: Reader,
    /// The current row's fields, end to end, and then spare room.
    bytes: Vec<u8>,
    fields: Vec<Range<usize>>,
}

/// The fields of one row.
pub(super) struct Row<'a> {
    text: &'a str,
    fields: &'a [Range<usize>],
    /// The line on which it starts, from 1.
    pub line: u64,
}

impl<'a> Row<'a> {
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let text = self.text;
        self.fields.iter().map(move |field| &text[field.clone()])
    }

    pub fn field(&self, column: usize) -> &'a str {
        self.fields.get(column).map_or("", |field| &self.text[field.clone()])
    }
}

impl Rows {
    pub fn open(path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        text::open(path)?.take(HEADER_BYTES).read_to_end(&mut start)?;
        let separator = separator(&start);
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Ok(Self { separator, input: text::open(path)?, parser, bytes: vec![0; 1 << 12], fields: Vec::new() })
    }

    pub fn next(&mut self) -> Result<Option<Row<'_>>> {
        let mut line;
        loop {
            self.fields.clear();
            line = self.skip(b" \r\n")?;
            if self.input.fill_buf()?.is_empty() {
                return Ok(None);
            }
            while !self.read_field(line)? {}
            if self.fields.iter().any(|field| !field.is_empty()) {
                break;
            }
        }
        let text = str::from_utf8(&self.bytes[..self.end()]).ok();
        let text = text.filter(|text| self.fields.iter().all(|field| text.is_char_boundary(field.start)));
        let text =
            text.ok_or_else(|| Error::Invalid(format!("line {line} is not UTF-8: save the file in that encoding")))?;
        Ok(Some(Row { text, fields: &self.fields, line }))
    }

    fn end(&self) -> usize {
        self.fields.last().map_or(0, |field| field.end)
    }

    /// Passes over any of `blanks`, and gives the line that comes next.
    fn skip(&mut self, blanks: &[u8]) -> Result<u64> {
        while let Some(&blank) = self.input.fill_buf()?.first().filter(|byte| blanks.contains(byte)) {
            self.parser.set_line(self.parser.line() + u64::from(blank == b'\n'));
            self.input.consume(1);
        }
        Ok(self.parser.line())
    }

    /// Adds a field to the row that starts on `line`, and says whether it is the last.
    fn read_field(&mut self, line: u64) -> Result<bool> {
        self.skip(b" ")?;
        let is_quoted = self.input.fill_buf()?.starts_with(b"\"");
        let mut field = self.end()..self.end();
        let is_last = loop {
            let input = self.input.fill_buf()?;
            // A line break ends the last row, unless a quote is open, which the end of the input would hide.
            let at_end = input.is_empty();
            let (result, read, written) =
                self.parser.read_field(if at_end { b"\n" } else { input }, &mut self.bytes[field.end..]);
            self.input.consume(if at_end { 0 } else { read });
            field.end += written;
            match result {
                ReadFieldResult::Field { record_end } => break record_end,
                ReadFieldResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                _ if at_end => return Err(Error::Invalid(format!("a quote on line {line} is never closed"))),
                _ => {}
            }
        };
        if !is_quoted {
            field.end = field.start + self.bytes[field.clone()].trim_ascii_end().len();
        }
        self.fields.push(field);
        Ok(is_last)
    }
}

/// The separator that occurs most in the first line of `start`, outside quotes. A tie goes to the comma.
fn separator(start: &[u8]) -> u8 {
    let unquoted = start.trim_ascii_start().split(|&byte| byte == b'"').step_by(2).flatten();
    let header: Vec<_> = unquoted.take_while(|byte| !b"\r\n".contains(byte)).collect();
    let count = |separator: &u8| header.iter().filter(|&&byte| byte == separator).count();
    b"|\t;,".iter().copied().max_by_key(count).unwrap_or(b',')
}
