//! Regular expressions, and LIKE patterns as regular expressions.

use regex::bytes::{Captures, Regex};

use super::text::{LONGEST, characters};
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

pub fn extract(text: &[u8], regex: &Regex, group: i64, out: &mut Vec<u8>) {
    let found = match usize::try_from(group) {
        Ok(0) => regex.find(text),
        group => group.ok().and_then(|group| regex.captures(text)?.get(group)),
    };
    out.extend_from_slice(found.map_or(&[], |found| found.as_bytes()));
}

pub fn replace(text: &[u8], regex: &Regex, other: &[u8], options: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let count = match options {
        b"" => 1,
        b"g" => usize::MAX,
        _ => return None,
    };
    let mut copied = 0;
    for groups in regex.captures_iter(text).take(count) {
        let found = groups.get(0)?;
        // An empty match may fall inside a character, which must stay whole.
        if found.is_empty() && text.get(found.start()).is_some_and(|&byte| !super::text::starts_character(byte)) {
            continue;
        }
        out.extend_from_slice(&text[copied..found.start()]);
        expand(other, &groups, out)?;
        copied = found.end();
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
    let mut pattern = characters(pattern);
    out.extend_from_slice(b"(?s)^");
    while let Some(character) = pattern.next() {
        match character {
            _ if character == escape => out.extend(literal(pattern.next()?).bytes()),
            b"%" => out.extend_from_slice(b".*"),
            b"_" => out.push(b'.'),
            _ => out.extend(literal(character).bytes()),
        }
    }
    out.push(b'$');
    (characters(escape).count() <= 1).then_some(())
}
