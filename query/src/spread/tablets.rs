//! Sets of tablets, and how they are written.

use std::collections::BTreeSet;

pub type Tablets = BTreeSet<usize>;

/// Such as `0-4,7`.
pub fn to_text(tablets: &Tablets) -> String {
    let all: Vec<_> = tablets.iter().collect();
    let stretch = |stretch: &[&usize]| match stretch {
        [first, .., last] => format!("{first}-{last}"),
        _ => stretch[0].to_string(),
    };
    all.chunk_by(|&&a, &&b| a + 1 == b).map(stretch).collect::<Vec<_>>().join(",")
}

/// Reads what [`to_text`] wrote, if all the tablets are below `end`.
pub fn from_text(text: &str, end: usize) -> Option<Tablets> {
    let mut tablets = Tablets::new();
    for stretch in text.split_terminator(',') {
        let (first, last) = stretch.split_once('-').unwrap_or((stretch, stretch));
        tablets.extend(first.parse::<usize>().ok()?..=last.parse().ok().filter(|&last| last < end)?);
    }
    Some(tablets)
}
