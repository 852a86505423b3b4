//! LIKE patterns whose only wildcard is `%`, as a search for each piece in turn.

use memchr::memmem::Finder;

use crate::function::pattern::Pattern;

/// What lies around and between the `%` of a pattern.
pub struct Pieces {
    first: Box<[u8]>,
    middle: Vec<Finder<'static>>,
    last: Box<[u8]>,
}

impl Pattern for Pieces {
    fn compile(source: &[u8]) -> Result<Self, String> {
        let pieces: Vec<_> = source.split(|&byte| byte == b'%').collect();
        let &[first, ref middle @ .., last] = &pieces[..] else { return Err("a pattern with no %".into()) };
        let finder = |piece: &&[u8]| Finder::new(piece).into_owned();
        Ok(Self { first: first.into(), middle: middle.iter().map(finder).collect(), last: last.into() })
    }
}

pub fn matches(text: &[u8], pieces: &Pieces) -> bool {
    pieces.find(text).is_some()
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
