//! Regular expressions, and LIKE patterns as regular expressions.

use std::mem;

use regex::bytes::{Captures, Match, Regex};

use super::text::{LONGEST, characters, starts_character};
use crate::function::pattern::Pattern;

impl Pattern for Regex {
    fn compile(source: &[u8]) -> Result<Self, String> {
        Self::new(&String::from_utf8_lossy(source)).map_err(|error| {
            // The lines before the last draw the pattern, which the message quotes anyway.
            let error = error.to_string();
            format!(
                "a bad regular expression ({})",
                error.lines().last().unwrap_or_default().trim_start_matches("error: ")
            )
        })
    }
}

pub fn matches(text: &[u8], regex: &Regex) -> bool {
    regex.is_match(text)
}

pub fn extract<'a>(text: &'a [u8], regex: &Regex, group: i64) -> &'a [u8] {
    let found = match usize::try_from(group) {
        Ok(0) => regex.find(text),
        group => group.ok().and_then(|group| regex.captures(text)?.get(group)),
    };
    found.map_or(&[], |found| found.as_bytes())
}

pub fn replace(text: &[u8], regex: &Regex, other: &[u8], options: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let count = match options {
        b"" => 1,
        b"g" => usize::MAX,
        _ => return None,
    };
    let mut copied = 0;
    let mut pass = |found: Match, out: &mut Vec<u8>| {
        // An empty match may fall inside a character, which must stay whole.
        let counts = !found.is_empty() || text.get(found.start()).is_none_or(|&byte| starts_character(byte));
        if counts {
            out.extend_from_slice(&text[mem::replace(&mut copied, found.end())..found.start()]);
        }
        counts
    };
    // Finding a match's groups costs several times what finding the match does.
    if other.contains(&b'\\') {
        for groups in regex.captures_iter(text).take(count) {
            if pass(groups.get(0)?, out) {
                expand(other, &groups, out)?;
            }
        }
    } else {
        for found in regex.find_iter(text).take(count) {
            if pass(found, out) {
                (out.len() <= LONGEST).then(|| out.extend_from_slice(other))?;
            }
        }
    }
    out.extend_from_slice(&text[copied..]);
    Some(())
}

/// Writes `template`, in which `\1` is a group and `\\` a backslash.
fn expand(mut template: &[u8], groups: &Captures, out: &mut Vec<u8>) -> Option<()> {
    while out.len() <= LONGEST {
        let (piece, used) = match template {
            [] => return Some(()),
            [b'\\', digit @ b'0'..=b'9', ..] => {
                (groups.get((digit - b'0').into()).map_or(&[][..], |group| group.as_bytes()), 2)
            }
            [b'\\', b'\\', ..] => (&template[..1], 2),
            _ => (&template[..1], 1),
        };
        out.extend_from_slice(piece);
        template = &template[used..];
    }
    None
}

/// Fails if `escape` is more than one character, or ends the pattern.
pub fn from_like(pattern: &[u8], escape: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let literal = |character| regex::escape(&String::from_utf8_lossy(character));
    let (mut pattern, mut pieces) = (characters(pattern), vec!["^".into()]);
    while let Some(character) = pattern.next() {
        match character {
            _ if character == escape => pieces.push(literal(pattern.next()?)),
            b"%" => pieces.push(".*".into()),
            b"_" => pieces.push(".".into()),
            _ => pieces.push(literal(character)),
        }
    }
    pieces.push("$".into());
    // With no anchor before it, the first literal is found by a fast search.
    let start = if pieces[1] == ".*" { 2 } else { 0 };
    let end = pieces.len() - if pieces[pieces.len() - 2] == ".*" { 2 } else { 0 };
    out.extend(["(?s)", &pieces[start..end.max(start)].concat()].concat().bytes());
    (characters(escape).count() <= 1).then_some(())
}
