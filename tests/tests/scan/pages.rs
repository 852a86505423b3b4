//! Pages and values as other writers lay them out.

use std::{io::Write, sync::Arc};

use arrow_array::{ArrayRef, Float32Array, Float64Array, RecordBatch};
use flate2::write::GzEncoder;
use parquet::{
    basic::{
        CompressionCodec::{GZIP, LZ4, LZO, SNAPPY, ZSTD},
        Encoding::{self, PLAIN, RLE_DICTIONARY},
    },
    file::properties::WriterProperties,
};
use striate_scan::{ParquetFile, ReaderBuilder};

use crate::{
    assert_mentions,
    by_hand::{Page, file, file_with, ints, levels},
    file_of, spelt, with_seeds,
};

fn plain(slots: i32, parts: &[&[u8]]) -> Page {
    Page::v1(slots, PLAIN, parts)
}

#[test]
fn a_record_may_span_pages_and_a_page_may_be_empty() {
    let page = |repetition: &[u8], values: &[i32]| {
        plain(values.len() as i32, &[&levels(repetition), &levels(&vec![1; values.len()]), &ints(values)])
    };
    let pages = [page(&[0, 1], &[1, 2]), page(&[], &[]), page(&[1], &[3]), page(&[1, 0], &[4, 5])];
    assert_eq!(spelt(file("repeated int32 x;", 2, &pages)), "[{x: [1, 2, 3, 4]}, {x: [5]}]");
    assert_mentions(
        &spelt(file("repeated int32 x;", 3, &pages)),
        "column x: corrupt Parquet: the column chunk ends before",
    );
    assert_mentions(&spelt(file("repeated int32 x;", 1, &pages)), "more records than its row group");
    assert_mentions(&spelt(file("repeated int32 x;", 1, &pages[2..])), "starts within a record");
}

#[test]
fn siblings_must_have_their_elements_in_the_same_slots() {
    let of = |definition: &[u8]| {
        let page = plain(2, &[&levels(&[0, 0]), &levels(definition), &ints(&[7])]);
        file("repeated group g { optional int32 a; optional int32 b; }", 2, &[page])
    };
    let (first, second) = (of(&[2, 0]), of(&[0, 2]));
    assert_eq!(spelt(first.clone()), "[{g: [{a: 7, b: 7}]}, {g: []}]");
    // The two files are laid out alike, so `a` can come from one and `b` from the other.
    let b = ParquetFile::open(&first).unwrap().metadata().row_group(0).column(1).data_page_offset() as usize;
    assert_mentions(&spelt([&first[..b], &second[b..]].concat().into()), "disagrees with another column");
}

#[test]
fn a_few_bytes_of_deltas_are_not_believed_to_be_gigabytes() {
    // One block of 2^27 equal deltas, in one miniblock.
    let count = [0x80, 0x80, 0x80, 0x40];
    let page = Page::v1(1 << 27, Encoding::DELTA_BINARY_PACKED, &[&count, &[1], &count, &[0, 0, 0]]);
    assert_mentions(&spelt(file("required int64 x;", 1 << 27, &[page])), "does not hold INT64 values");
}

#[test]
fn bit_packed_levels_run_from_the_high_bit() {
    let page = plain(3, &[&[0b10_01_00_00], &ints(&[7])]).bit_packed();
    assert_eq!(
        spelt(file("optional group a { optional int32 b; }", 3, &[page])),
        "[{a: {b: 7}}, {a: {b: NULL}}, {a: NULL}]"
    );
}

#[test]
fn a_v2_page_of_nulls_may_store_no_values() {
    let file = file_with("optional int32 x;", 2, &[Page::v2(2, 2, &[2 << 1, 0], &[])], SNAPPY, |_| {});
    assert_eq!(spelt(file), "[{x: NULL}, {x: NULL}]");
}

#[test]
fn a_chunk_may_abandon_its_dictionary() {
    let pages = [Page::dictionary(1, &ints(&[9])), Page::v1(2, RLE_DICTIONARY, &[&[0]]), plain(1, &[&ints(&[4])])];
    assert_eq!(spelt(file("required int32 x;", 3, &pages)), "[{x: 9}, {x: 9}, {x: 4}]");
    assert_mentions(&spelt(file("required int32 x;", 3, &pages[1..])), "there is no dictionary");
    let stray = [pages[0].clone(), Page::v1(1, RLE_DICTIONARY, &[&[1, 2, 1]])];
    assert_mentions(&spelt(file("required int32 x;", 1, &stray)), "code 1 is outside a dictionary of 1 entries");
}

#[test]
fn gzip_may_have_several_members_and_lz4_any_framing() {
    let page = plain(2, &[&ints(&[1, 2])]);
    let read = |codec, body| spelt(file_with("required int32 x;", 2, &[page.clone().stored_as(body)], codec, |_| {}));
    let member = |value| {
        let mut encoder = GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(&ints(&[value])).unwrap();
        encoder.finish().unwrap()
    };
    let literals = |values: &[i32]| [vec![(4 * values.len() as u8) << 4], ints(values)].concat();
    let hadoop = [&[0, 0, 0, 8, 0, 0, 0, 5][..], &literals(&[1]), &[0, 0, 0, 5], &literals(&[2])].concat();
    for (codec, body) in [(GZIP, [member(1), member(2)].concat()), (LZ4, literals(&[1, 2])), (LZ4, hadoop)] {
        assert_eq!(read(codec, body), "[{x: 1}, {x: 2}]");
    }
    assert_mentions(&read(LZO, vec![1]), "LZO compression is not supported");
}

#[test]
fn a_declared_size_is_not_believed() {
    let mut page = plain(1, &[&ints(&[1])]);
    page.plain_len = i32::MAX;
    for codec in [SNAPPY, ZSTD, LZ4, GZIP] {
        assert_mentions(
            &spelt(file_with("required int32 x;", 1, &[page.clone()], codec, |_| {})),
            "does not decompress",
        );
    }
    assert_mentions(
        &spelt(file("required int32 x;", 1, &[Page::dictionary(i32::MAX, &[]), Page::v1(1, RLE_DICTIONARY, &[&[0]])])),
        "a dictionary ends before",
    );
    assert!(striate_kernel::allocated_bytes() < 1 << 30);
}

#[test]
fn checksums_are_verified() {
    // The standard check value of CRC-32 is that of these nine bytes.
    let mut page = plain(1, &[b"123456789"]);
    page.checksum = Some(0xCBF4_3926);
    assert_eq!(spelt(file("required fixed_len_byte_array(9) x;", 1, &[page.clone()])), r#"[{x: "123456789"}]"#);
    page.body[0] ^= 1;
    assert_mentions(&spelt(file("required fixed_len_byte_array(9) x;", 1, &[page])), "fails its checksum");
}

#[test]
fn encrypted_files_are_refused_by_name() {
    let mut bytes = file("required int32 x;", 1, &[plain(1, &[&ints(&[1])])]).to_vec();
    assert_mentions(&spelt([&bytes[..bytes.len() - 1], b"E"].concat().into()), "encrypted Parquet is not supported");

    // A footer in plain text names the cipher in its field 8, and the pages are noise.
    let trailer = bytes.split_off(bytes.len() - 8);
    let cipher = [12, 8 << 1, 0x1c, 0, 0];
    bytes.splice(bytes.len() - 1..bytes.len() - 1, cipher);
    bytes.extend(
        (u32::from_le_bytes(trailer[..4].try_into().unwrap()) + cipher.len() as u32)
            .to_le_bytes()
            .iter()
            .chain(b"PAR1"),
    );
    bytes[4..12].fill(0xff);
    assert_mentions(&spelt(bytes.into()), "column x: encrypted Parquet is not supported");
}

#[test]
fn integers_hold_what_their_type_says() {
    let read = |annotation| spelt(file(&format!("required int32 x ({annotation});"), 1, &[plain(1, &[&ints(&[-18])])]));
    assert_eq!(
        ["UINT_8", "INT_8", "UINT_16", "UINT_32"].map(read),
        ["[{x: 238}]", "[{x: -18}]", "[{x: 65518}]", "[{x: 4294967278}]"]
    );
    assert_mentions(&read("DECIMAL(1, 0)"), "too many digits for DECIMAL(1, 0)");
}

#[test]
fn byte_decimals_are_big_endian_at_any_length() {
    for len in [2, 7, 9, 16, 20] {
        let (negative, positive) =
            ([vec![0xff; len - 1], vec![0x85]].concat(), [vec![0; len - 2], vec![1, 0]].concat());
        let field = format!("required fixed_len_byte_array({len}) x (DECIMAL(4, 2));");
        assert_eq!(spelt(file(&field, 2, &[plain(2, &[&negative, &positive])])), "[{x: -1.23}, {x: 2.56}]");
    }
}

#[test]
fn int96_is_nanoseconds_while_they_fit() {
    let read = |day| spelt(file("required int96 x;", 1, &[plain(1, &[&5i64.to_le_bytes(), &ints(&[day])])]));
    assert_eq!(read(2_440_589), "[{x: 86400.000000005}]");
    assert_mentions(&read(5_373_484), "an INT96 timestamp outside 64-bit nanoseconds");
}

#[test]
fn text_must_be_utf8_to_become_arrow() {
    assert_mentions(
        &spelt(file("required binary x (STRING);", 1, &[plain(1, &[&ints(&[1]), &[0xe9]])])),
        "x: a text is not valid UTF-8",
    );
    let halves = plain(2, &[&ints(&[1]), &[0xc3], &ints(&[1]), &[0xa9]]);
    assert_mentions(&spelt(file("required binary x (STRING);", 2, &[halves])), "not valid UTF-8");
}

#[test]
fn alp_gives_back_every_bit() {
    with_seeds(10, |dice| {
        let reach = dice.pick(&[1, 1000, 1i64 << 45]);
        let odd = [f64::NAN, -0.0, f64::INFINITY, std::f64::consts::PI];
        let values = dice.several(1..=3000, |dice| {
            let value = if dice.percent(3) { dice.pick(&odd) } else { dice.range(-reach..=reach) as f64 / 100.0 };
            dice.percent(90).then_some(value)
        });
        let singles: Float32Array = values.iter().map(|value| value.map(|value| value as f32)).collect();
        let columns: [ArrayRef; 2] = [Arc::new(Float64Array::from(values)), Arc::new(singles)];
        let batch = RecordBatch::try_from_iter(["double", "single"].into_iter().zip(columns)).unwrap();
        let file = file_of(
            &batch,
            WriterProperties::builder().set_dictionary_enabled(false).set_encoding(Encoding::ALP).build(),
        );
        assert!(
            ParquetFile::open(&file).unwrap().metadata().row_group(0).column(0).encodings_mask().is_set(Encoding::ALP)
        );
        assert_eq!(
            ReaderBuilder::new(file).unwrap().build().unwrap().next().unwrap().unwrap().columns(),
            batch.columns()
        );
    });
}
