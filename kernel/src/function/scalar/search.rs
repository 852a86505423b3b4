//! Finding one text in another.

use memchr::memmem::Finder;

use super::text::{self, LONGEST, Text};
use crate::function::pattern::Pattern;

impl Pattern for Finder<'static> {
    fn compile(source: &[u8]) -> Result<Self, String> {
        Ok(Finder::new(source).into_owned())
    }
}

#[inline(always)]
pub fn starts_with(text: &Text, part: &Text) -> bool {
    let may = text.view.may_start_with(*part.view);
    if part.size() <= 4 { may } else { may && text.starts_with(part) }
}

#[inline(always)]
pub fn ends_with(text: &[u8], part: &[u8]) -> bool {
    text.ends_with(part)
}

pub fn contains(text: &[u8], part: &Finder) -> bool {
    part.find(text).is_some()
}

pub fn find(text: &[u8], part: &Finder) -> i64 {
    part.find(text).map_or(0, |at| text::count(&text[..at]) + 1)
}

/// The pieces of `text` between the occurrences of a separator that is not empty.
fn pieces<'a>(text: &'a [u8], separator: &Finder) -> impl Iterator<Item = &'a [u8]> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = separator.find(text);
        rest = end.map(|end| &text[end + separator.needle().len()..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

pub fn replace(text: &[u8], part: &Finder, other: &[u8], out: &mut Vec<u8>) -> Option<()> {
    if part.needle().is_empty() {
        out.extend_from_slice(text);
        return Some(());
    }
    pieces(text, part).enumerate().try_for_each(|(index, piece)| {
        text::join(if index == 0 { &[] } else { other }, piece, out);
        (out.len() <= LONGEST).then_some(())
    })
}

/// An empty separator parts each character from the next.
pub fn split_part<'a>(text: &'a [u8], separator: &Finder, n: i64) -> &'a [u8] {
    fn nth<'a, I: Iterator<Item = &'a [u8]>>(pieces: impl Fn() -> I, n: i64) -> Option<&'a [u8]> {
        pieces().nth(usize::try_from(if n < 0 { pieces().count() as i64 + n } else { n - 1 }).ok()?)
    }
    let piece = if separator.needle().is_empty() {
        nth(|| text::characters(text), n)
    } else {
        nth(|| pieces(text, separator), n)
    };
    piece.unwrap_or_default()
}
