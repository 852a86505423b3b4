//! Text, a character at a time. A character starts at each byte that does not continue one, so no bytes are an error.

use std::{io::Write, ops::Deref};

use bytemuck::cast;

use crate::{
    View,
    simd::first_block,
    vector::{TextReader, head},
};

/// The most bytes in a text that a function makes.
pub const LONGEST: usize = 1 << 30;

/// One text, with its view at hand, which often answers without a look at the bytes.
pub struct Text<'a> {
    pub(super) view: &'a View,
    slot: usize,
    reader: TextReader<'a>,
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub(crate) fn new(reader: TextReader<'a>, slot: usize) -> Self {
        Self { view: &reader.views[slot], slot, reader }
    }

    /// Its length in bytes.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.view.size()
    }

    /// A view of `part`, which is empty or lies within this text.
    #[inline(always)]
    pub fn view_of(&self, part: &[u8]) -> View {
        let (onward, [_, _, buffer, offset]) = (self.onward(), cast::<_, [u32; 4]>(*self.view));
        let start = if part.is_empty() { 0 } else { part.as_ptr().addr() - onward.as_ptr().addr() };
        View::with_head(head(&onward[start..]), part.len(), buffer, offset as usize + start)
    }

    /// Its bytes and whatever lies after them, so that SIMD can read whole blocks.
    #[inline(always)]
    pub fn onward(&self) -> &'a [u8] {
        self.reader.onward(self.view, self.slot)
    }
}

impl Deref for Text<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.onward()[..self.size()]
    }
}

#[inline(always)]
pub fn equal(a: &Text, b: &Text) -> bool {
    if b.size() <= View::INLINE {
        return a.view == b.view;
    }
    // Texts that begin alike often end differently.
    a.view.0 as u64 == b.view.0 as u64 && a.last_chunk::<8>() == b.last_chunk() && **a == **b
}

#[inline(always)]
pub fn less(a: &Text, b: &Text) -> bool {
    let (left, right) = (a.view.prefix(), b.view.prefix());
    if left == right { **a < **b } else { left.swap_bytes() < right.swap_bytes() }
}

#[inline(always)]
pub fn byte_length(text: &Text) -> i32 {
    text.size() as i32
}

pub fn greatest(a: &[u8], b: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(a.max(b));
}

pub fn least(a: &[u8], b: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(a.min(b));
}

pub fn join(a: &[u8], b: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(a);
    out.extend_from_slice(b);
}

/// Whether `byte` is the first of a character.
#[inline(always)]
pub fn starts_character(byte: u8) -> bool {
    byte as i8 >= -0x40
}

/// The bytes of each character.
pub fn characters(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    text.chunk_by(|_, &next| !starts_character(next))
}

/// The number of characters.
pub fn count(text: &[u8]) -> i64 {
    if text.is_ascii() { text.len() as i64 } else { characters(text).count() as i64 }
}

/// `text` split after `count` characters, or at its nearer end.
#[inline(always)]
fn split(text: &[u8], count: i64) -> (&[u8], &[u8]) {
    let count = count.clamp(0, text.len() as i64) as usize;
    // The byte after an ASCII one starts a character.
    text.split_at(if text[..count].is_ascii() { count } else { characters(text).take(count).map(<[u8]>::len).sum() })
}

#[inline(always)]
pub fn substring(text: &[u8], start: i64, length: i64) -> &[u8] {
    let start = if start < 0 { count(text) + start } else { start - 1 };
    let end = start.saturating_add(length);
    split(split(text, start.max(end)).0, start.min(end)).1
}

#[inline(always)]
pub fn left(text: &[u8], n: i64) -> &[u8] {
    split(text, if n < 0 { count(text) + n } else { n }).0
}

#[inline(always)]
pub fn right(text: &[u8], n: i64) -> &[u8] {
    split(text, if n < 0 { n.saturating_neg() } else { count(text) - n }).1
}

/// Whether one of the characters of `set` is this one.
fn is_among(character: &[u8], set: &[u8]) -> bool {
    characters(set).any(|member| member == character)
}

#[inline(always)]
pub fn trim<'a>(text: &'a [u8], set: &[u8]) -> &'a [u8] {
    trim_end(trim_start(text, set), set)
}

#[inline(always)]
pub fn trim_start<'a>(text: &'a [u8], set: &[u8]) -> &'a [u8] {
    &text[match set {
        [only] => text.iter().take_while(|&byte| byte == only).count(),
        _ => characters(text).take_while(|character| is_among(character, set)).map(<[u8]>::len).sum(),
    }..]
}

#[inline(always)]
pub fn trim_end<'a>(text: &'a [u8], set: &[u8]) -> &'a [u8] {
    let dropped = match set {
        [only] => text.iter().rev().take_while(|&byte| byte == only).count(),
        _ => characters(text).rev().take_while(|character| is_among(character, set)).map(<[u8]>::len).sum(),
    };
    &text[..text.len() - dropped]
}

/// Writes as many characters of `filler`, over and over, as `text` lacks of `length`.
fn fill(text: &[u8], length: i64, filler: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let lacking = length.saturating_sub(count(text));
    if lacking > 0 {
        repeat(filler, lacking.checked_div(count(filler))?, out)?;
        out.extend_from_slice(left(filler, lacking % count(filler)));
    }
    Some(())
}

pub fn pad_start(text: &[u8], length: i64, filler: &[u8], out: &mut Vec<u8>) -> Option<()> {
    fill(text, length, filler, out).map(|()| out.extend_from_slice(split(text, length).0))
}

pub fn pad_end(text: &[u8], length: i64, filler: &[u8], out: &mut Vec<u8>) -> Option<()> {
    out.extend_from_slice(split(text, length).0);
    fill(text, length, filler, out)
}

pub fn repeat(text: &[u8], n: i64, out: &mut Vec<u8>) -> Option<()> {
    let size = n.max(0).checked_mul(text.len() as i64).filter(|&size| size <= LONGEST as i64)?;
    out.extend(text.iter().cycle().take(size as usize));
    Some(())
}

pub fn reverse(text: &[u8], out: &mut Vec<u8>) {
    characters(text).rev().for_each(|character| out.extend_from_slice(character));
}

/// ASCII goes in whole steps, with whatever follows the text, since a branch on each length would be mispredicted.
#[inline(always)]
fn recase(text: &Text, out: &mut Vec<u8>, ascii: impl Fn(u8) -> u8, unicode: fn(&str) -> String) {
    const STEP: usize = 48;
    let (bytes, before, mut bits) = (text.onward(), out.len(), 0u8);
    for start in (0..text.size()).step_by(STEP) {
        let mut spare = None;
        let step: &[u8; STEP] = first_block(&bytes[start..], &mut spare);
        out.extend(step.iter().map(|&byte| ascii(byte)));
        bits = step.iter().fold(bits, |bits, byte| bits | byte);
    }
    if bits.is_ascii() || text.is_ascii() {
        out.truncate(before + text.size());
    } else {
        out.truncate(before);
        out.extend_from_slice(unicode(&String::from_utf8_lossy(text)).as_bytes());
    }
}

pub fn upper(text: &Text, out: &mut Vec<u8>) {
    recase(text, out, |byte| byte.to_ascii_uppercase(), str::to_uppercase);
}

pub fn lower(text: &Text, out: &mut Vec<u8>) {
    recase(text, out, |byte| byte.to_ascii_lowercase(), str::to_lowercase);
}

pub fn code_point(text: &[u8]) -> i64 {
    String::from_utf8_lossy(split(text, 1).0).chars().next().map_or(0, |first| u32::from(first).into())
}

pub fn character(code_point: i64, out: &mut Vec<u8>) -> Option<()> {
    write!(out, "{}", char::from_u32(code_point.try_into().ok()?)?).ok()
}

pub fn hex(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend(
        bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| b"0123456789ABCDEF"[usize::from(digit)]),
    );
}

pub fn hex_of_integer(n: i128, out: &mut Vec<u8>) -> Option<()> {
    if let Ok(n) = i64::try_from(n) { write!(out, "{n:X}") } else { write!(out, "{n:X}") }.ok()
}

pub fn unhex(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    for digits in text.rchunks(2).rev() {
        out.push(digits.iter().try_fold(0, |byte, &digit| Some(byte << 4 | char::from(digit).to_digit(16)? as u8))?);
    }
    Some(())
}
