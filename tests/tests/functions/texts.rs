//! Twins of the functions of text.

use striate_expr::Value;

use crate::{Twin, ok};

fn text(text: impl AsRef<str>) -> Option<Value> {
    ok(text.as_ref())
}

fn count(text: &str) -> i64 {
    text.chars().count() as i64
}

/// The characters whose places, from 1, are wanted.
fn at(all: &str, wanted: impl Fn(i64) -> bool) -> Option<Value> {
    text(String::from_iter((1..).zip(all.chars()).filter(|&(place, _)| wanted(place)).map(|(_, c)| c)))
}

/// What is kept of `all` in `length` characters, and the filling.
fn padded(all: &str, length: i64, filler: &str) -> Option<(String, String)> {
    let lacking = (length - count(all)).max(0) as usize;
    let filling: String = filler.chars().cycle().take(lacking).collect();
    (filling.chars().count() == lacking).then(|| (all.chars().take(length.max(0) as usize).collect(), filling))
}

fn like(text: &[char], pattern: &[char]) -> bool {
    match pattern {
        [] => text.is_empty(),
        ['%', rest @ ..] => (0..=text.len()).any(|skipped| like(&text[skipped..], rest)),
        [first, rest @ ..] => text.first().is_some_and(|c| c == first || *first == '_') && like(&text[1..], rest),
    }
}

fn is_like(text: &str, pattern: &str) -> Option<Value> {
    ok(like(&Vec::from_iter(text.chars()), &Vec::from_iter(pattern.chars())))
}

pub const TWINS: &[Twin] = &[
    ("s = t", |r| ok(r.s == r.t)),
    ("s = LEFT(s, 13)", |r| ok(count(&r.s) <= 13)),
    ("s < t || s", |r| ok(r.s < format!("{}{}", r.t, r.s))),
    ("t IN ('a', 'ab', '')", |r| ok(["a", "ab", ""].contains(&r.t.as_str()))),
    ("GREATEST(s, t) + LEAST(s, t)", |r| text(format!("{}{}", (&r.s).max(&r.t), (&r.s).min(&r.t)))),
    ("CONCAT(t, maybe, '!')", |r| text(format!("{}{}!", r.t, r.maybe.map_or(String::new(), |n| n.to_string())))),
    ("LENGTH(s)", |r| ok(count(&r.s))),
    ("LENGTH(s::BINARY || X'ff00')", |r| ok(r.s.len() as i64 + 2)),
    ("CountWords(s)", |r| ok(r.s.split_whitespace().count() as i64)),
    ("UPPER(s) || LOWER(s)", |r| text(r.s.to_uppercase() + &r.s.to_lowercase())),
    ("SUBSTR(s, n, m)", |r| {
        let start = if r.n < 0 { count(&r.s) + 1 + r.n } else { r.n };
        at(&r.s, |place| (start..start + r.m).contains(&place) || (start + r.m..start).contains(&place))
    }),
    ("SUBSTRING(s FROM n)", |r| at(&r.s, |place| if r.n < 0 { place > count(&r.s) + r.n } else { place >= r.n })),
    ("LEFT(s, n)", |r| at(&r.s, |place| place <= if r.n < 0 { count(&r.s) + r.n } else { r.n })),
    ("RIGHT(s, n)", |r| at(&r.s, |place| place > if r.n < 0 { -r.n } else { count(&r.s) - r.n })),
    ("TRIM(s)", |r| text(r.s.trim_matches(' '))),
    ("LTRIM(s, t)", |r| text(r.s.trim_start_matches(|c| r.t.contains(c)))),
    ("TRIM(TRAILING t FROM s)", |r| text(r.s.trim_end_matches(|c| r.t.contains(c)))),
    ("LPAD(s, n, t)", |r| padded(&r.s, r.n, &r.t).and_then(|(kept, filling)| text(filling + &kept))),
    ("RPAD(t, n)", |r| padded(&r.t, r.n, " ").and_then(|(kept, filling)| text(kept + &filling))),
    ("REPEAT(t, n)", |r| text(r.t.repeat(r.n.max(0) as usize))),
    ("REVERSE(s)", |r| text(String::from_iter(r.s.chars().rev()))),
    ("ASCII(s)", |r| ok(r.s.chars().next().map_or(0, |c| c as i64))),
    ("CHR(n * 8000)", |r| text(char::from_u32((r.n * 8000).try_into().ok()?)?.to_string())),
    ("HEX(t) || HEX(a)", |r| {
        text(r.t.bytes().map(|byte| format!("{byte:02X}")).collect::<String>() + &format!("{:X}", r.a))
    }),
    ("UNHEX(HEX(s))::TEXT", |r| text(&r.s)),
    ("s CONTAINS t", |r| ok(r.s.contains(&r.t))),
    ("s CONTAINS 'ab,'", |r| ok(r.s.contains("ab,"))),
    ("STARTS_WITH(s, t)", |r| ok(r.s.starts_with(&r.t))),
    ("STARTS_WITH(s, LEFT(s, 4) || t)", |r| ok(r.s.starts_with(&(String::from_iter(r.s.chars().take(4)) + &r.t)))),
    ("ENDS_WITH(s, t)", |r| ok(r.s.ends_with(&r.t))),
    ("POSITION(t IN s)", |r| ok(r.s.find(&r.t).map_or(0, |at| count(&r.s[..at]) + 1))),
    ("REPLACE(s, t, '-')", |r| text(if r.t.is_empty() { r.s.clone() } else { r.s.replace(&r.t, "-") })),
    ("SPLIT_PART(s, 'b', n)", |r| {
        let pieces: Vec<_> = r.s.split('b').collect();
        let index = usize::try_from(if r.n < 0 { pieces.len() as i64 + r.n } else { r.n - 1 });
        text(index.ok().and_then(|index| pieces.get(index)).unwrap_or(&""))
    }),
    ("s LIKE t || '%'", |r| is_like(&r.s, &format!("{}%", r.t))),
    ("s LIKE '%a_b%'", |r| is_like(&r.s, "%a_b%")),
    ("s LIKE '%a%b'", |r| is_like(&r.s, "%a%b")),
    ("s LIKE 'a%b%%b%'", |r| is_like(&r.s, "a%b%b%")),
    ("t LIKE 'a%a'", |r| is_like(&r.t, "a%a")),
    ("t = 'ab'", |r| ok(r.t == "ab")),
    ("t ILIKE '%'", |_| ok(true)),
    ("t ILIKE ''", |r| ok(r.t.is_empty())),
    ("REPEAT(s, 60) = REPEAT(s || s, 30)", |_| ok(true)),
    ("s LIKE '%b'", |r| is_like(&r.s, "%b")),
    ("s ILIKE 'z%'", |r| ok(r.s.starts_with('Z'))),
    ("s LIKE '%!%' ESCAPE '!'", |r| ok(r.s.ends_with('%'))),
    ("REGEXP(s, '^ab')", |r| ok(r.s.starts_with("ab"))),
    ("REGEXP(s, 'Z|,$')", |r| ok(r.s.contains('Z') || r.s.ends_with(','))),
    ("REGEXP_EXTRACT(s, ',([^,]*),', 1)", |r| {
        text(r.s.split(',').nth(1).filter(|_| r.s.matches(',').count() > 1).unwrap_or(""))
    }),
    (r"REGEXP_REPLACE(s, '(a)(b)', '\2\\\1')", |r| text(r.s.replacen("ab", r"b\a", 1))),
    ("REGEXP_REPLACE(t, '', '-', 'g')", |r| text(r.t.replace("", "-"))),
];
