//! LIKE patterns whose only wildcard is `%`, as a search for each piece in turn.

use memchr::memmem::Finder;

use super::{
    scan::{Part, contains},
    text::Text,
};
use crate::{function::pattern::Pattern, simd::Simd};

/// What lies around and between the `%` of a pattern.
pub struct Pieces {
    first: Box<[u8]>,
    middle: Vec<Finder<'static>>,
    last: Box<[u8]>,
    /// The piece that is likeliest to rule a text out.
    longest: Part,
}

impl Pattern for Pieces {
    fn compile(source: &[u8]) -> Result<Self, String> {
        let pieces: Vec<_> = source.split(|&byte| byte == b'%').collect();
        let &[first, ref middle @ .., last] = &pieces[..] else { return Err("a pattern with no %".into()) };
        let finder = |piece: &&[u8]| Finder::new(piece).into_owned();
        let longest = Part::compile(pieces.iter().max_by_key(|piece| piece.len()).unwrap_or(&first))?;
        Ok(Self { first: first.into(), middle: middle.iter().map(finder).collect(), last: last.into(), longest })
    }
}

#[inline(always)]
pub fn matches(simd: impl Simd, text: &Text, pieces: &Pieces) -> bool {
    contains(simd, text, &pieces.longest) && pieces.find(text).is_some()
}

impl Pieces {
    /// Taking each piece where it first occurs leaves the most room for the next.
    fn find(&self, text: &[u8]) -> Option<()> {
        let between = text.strip_prefix(&*self.first)?.strip_suffix(&*self.last)?;
        self.middle
            .iter()
            .try_fold(between, |rest, piece| Some(&rest[piece.find(rest)? + piece.needle().len()..]))
            .map(drop)
    }
}
