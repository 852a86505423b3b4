//! What a file can hold. The first byte says whether the input is a whole file, one page, or one stream of levels.

#![no_main]

#[allow(dead_code)]
#[path = "../../tests/tests/scan/by_hand.rs"]
mod by_hand;
mod common;

use bytes::Bytes;
use libfuzzer_sys::fuzz_target;
use parquet::basic::Encoding;
use striate::{
    Catalog, Options, Table,
    kernel::{BufferMut, Hybrid, Kind, Tier, Type},
    output::Format,
};

use self::by_hand::Page;

fuzz_target!(|input: &[u8]| {
    let tier = Tier::available().nth(input.len() % Tier::available().count()).expect("there is a tier");
    match input {
        [b'L', width, piece, runs @ ..] => levels(*width, usize::from(*piece) + 1, runs),
        [b'G', page @ ..] => around_page(page).into_iter().for_each(|file| tier.enter(|| query(file))),
        file => tier.enter(|| query(Bytes::copy_from_slice(file))),
    }
});

/// Reads it all, then some leaves in the ways that take other paths: from statistics, by skipping, and by code.
fn query(file: Bytes) {
    let choice = file.iter().map(|&byte| usize::from(byte)).sum::<usize>();
    let Ok(table) = Table::from_source("t", file) else { return };
    let options = Options { batch_slots: [7, 1000, 60_000][choice % 3], ..common::options() };
    let (catalog, schema) = (Catalog::new(options).table("t", &table), table.schema());
    let run = |sql: &str, format| drop(common::run(&catalog, sql, format));
    run("SELECT * FROM t", [Format::Arrow, Format::Arrow, Format::Jsonl, Format::Table][choice / 3 % 4]);

    let leaves = schema.ids().filter_map(|id| if let Kind::Leaf(ty) = schema[id].kind { Some((id, ty)) } else { None });
    let leaves: Vec<_> = leaves.collect();
    let Some(&(leaf, ty)) = leaves.get(choice / 12 % leaves.len().max(1)) else { return };
    let (a, b) = (schema.path(leaf), schema.path(leaves[choice / 7 % leaves.len()].0));
    let literal = if ty == Type::Bool {
        "TRUE"
    } else if ty == Type::Date {
        "'2000-01-01'"
    } else {
        "'7'"
    };
    let sql = match choice / 5 % 5 {
        0 => format!("SELECT MIN({a}), MAX({a}), COUNT({b}) FROM t"),
        1 => format!("SELECT {b} FROM t WHERE {a} = {literal}"),
        2 => format!("SELECT MAX({b}) WITHIN RECORD FROM t WHERE {a} > {literal} OR {a} IS NULL"),
        3 => format!("SELECT {a}, COUNT(*) FROM t GROUP BY 1"),
        _ => format!("SELECT SUM({a}) FROM t"),
    };
    run(&sql, Format::Arrow);
}

/// The leaves that a page can be of. `fuzz_seeds.rs` goes by the first eight, which are Parquet's types in order.
const LEAVES: [&str; 16] = [
    "boolean x",
    "int32 x",
    "int64 x",
    "int96 x",
    "float x",
    "double x",
    "binary x",
    "fixed_len_byte_array(WIDTH) x",
    "int32 x (INTEGER(8, true))",
    "int32 x (DECIMAL(5, 2))",
    "int64 x (INTEGER(64, false))",
    "int64 x (TIME(MICROS, true))",
    "binary x (DECIMAL(30, 2))",
    "fixed_len_byte_array(2) x (FLOAT16)",
    "binary x (STRING)",
    "fixed_len_byte_array(WIDTH) x (DECIMAL(2, 1))",
];

/// A sound file around the body of a dictionary and that of a data page, so that every change reaches a decoder.
fn around_page(input: &[u8]) -> Option<Bytes> {
    let (&[leaf, width, depth, lists, encoding, entries], rest) = input.split_first_chunk()?;
    let (counts, bodies) = rest.split_first_chunk::<6>()?;
    let [slots, records, split] = [0, 2, 4].map(|at| u16::from_le_bytes([counts[at], counts[at + 1]]));
    let (dictionary, body) = bodies.split_at_checked(split.into())?;

    // Each bit of `lists` makes one of the groups around the leaf repeated.
    let leaf = LEAVES[usize::from(leaf) % LEAVES.len()].replace("WIDTH", &(width % 32).max(1).to_string());
    let field = (0..depth % 9).fold(format!("required {leaf};"), |inner, level| {
        format!("{} group g {{ {inner} }}", if lists >> level & 1 == 1 { "repeated" } else { "optional" })
    });
    let mut page = Page::v1(slots.into(), *Encoding::VARIANTS.get(usize::from(encoding % 128))?, &[body]);
    page.rows = records.into();
    let page = if encoding >= 128 { page.bit_packed() } else { page };
    let pages = [Page::dictionary(entries.into(), dictionary), page];
    Some(by_hand::file(&field, records.into(), &pages[usize::from(entries == 0)..]))
}

/// Every tier must read the same values from a stream, as words or as bytes, whatever it skips.
fn levels(width: u8, piece: usize, runs: &[u8]) {
    const PIECES: usize = 40;
    let Ok(start) = Hybrid::new(runs.to_vec(), width) else { return };
    let (mut all, mut known) = (start.clone(), BufferMut::default());
    while known.len() < PIECES * piece {
        let mut next = BufferMut::default();
        let Ok(()) = all.read_words(1, &mut next) else { break };
        known.extend_from_slice(&next);
    }
    for tier in Tier::available() {
        let mut stream = start.clone();
        tier.enter(|| {
            for (turn, want) in known.chunks(piece).enumerate() {
                let (mut words, mut bytes) = (BufferMut::default(), BufferMut::default());
                if turn % 3 == 2 {
                    stream.skip(want.len()).unwrap();
                } else if turn % 3 == 1 && width <= 8 {
                    stream.read_bytes(want.len(), &mut bytes).unwrap();
                    assert!(bytes.iter().map(|&byte| u32::from(byte)).eq(want.iter().copied()));
                } else {
                    stream.read_words(want.len(), &mut words).unwrap();
                    assert_eq!(*words, *want);
                }
            }
        });
    }
}
