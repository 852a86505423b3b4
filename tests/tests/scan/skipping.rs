//! Each kind of skipping spares work, and none changes an answer.

use std::{array, fs, sync::Arc};

use arrow_array::{
    ArrayRef, Decimal128Array, Float32Array, Float64Array, Int64Array, ListArray, RecordBatch, StringArray,
    UInt32Array, UInt64Array, types::Int64Type,
};
use bytes::Bytes;
use parquet::{
    basic::{CompressionCodec, Encoding, Type as Physical},
    column::writer::ColumnCloseResult,
    file::{
        metadata::ColumnIndexBuilder,
        properties::{WriterProperties, WriterVersion},
        statistics::Statistics,
    },
};
use striate::Options;
use striate_expr::{Expr, Type};
use striate_kernel::{FieldId, Scope};
use striate_scan::{ParquetFile, ReaderBuilder, Request, Skipping, Source, Tablet, Want};
use striate_tests::{arrow::records, random::Dice};

use crate::{
    answer,
    by_hand::{Page, file_with, ints, levels},
    file_of, read, with_seeds,
};

/// Each kind by itself.
const KINDS: [Skipping; 4] = [
    Skipping { statistics: true, ..Skipping::NONE },
    Skipping { bloom_filters: true, ..Skipping::NONE },
    Skipping { dictionaries: true, ..Skipping::NONE },
    Skipping { page_indexes: true, ..Skipping::NONE },
];

/// The values of each column, in order, as SQL writes them.
const COLUMNS: [(&str, [&str; 7]); 8] = [
    ("int", ["-9223372036854775807", "-4", "0", "1", "2", "9", "9223372036854775807"]),
    ("uint", ["0", "1", "5", "2147483647", "2147483648", "2147483650", "4294967295"]),
    ("ubig", ["0", "1", "5", "9", "9223372036854775807", "9223372036854775808", "18446744073709551615"]),
    ("single", ["-inf", "-1.5", "-0.0", "0.0", "0.1", "inf", "NaN"]),
    ("double", ["-inf", "-1.5", "-0.0", "0.0", "0.1", "inf", "NaN"]),
    ("decimal", ["-300.00", "-0.01", "0.00", "1.00", "1.28", "2.00", "300.00"]),
    ("text", ["", "a", "abc", "abcd", "abd", "z\u{10ffff}", "éé"]),
    ("list", ["-4", "0", "1", "2", "3", "5", "9"]),
];

/// Values that drift, so that bounds are narrow, with stretches of nulls.
fn drifting<'a>(dice: &mut Dice, values: &[&'a str; 7], len: usize) -> Vec<Option<&'a str>> {
    let (mut place, mut is_null, change) = (dice.range(0..=6), false, dice.pick(&[2, 5, 20]));
    let mut next = || {
        place = if dice.percent(change) { (place + dice.pick(&[1, 1, 6])) % 7 } else { place };
        is_null ^= dice.percent(if is_null { 10 } else { 1 });
        (!is_null).then_some(values[place])
    };
    (0..len).map(|_| next()).collect()
}

fn awkward_file(dice: &mut Dice) -> Bytes {
    const RECORDS: usize = 300;
    fn parsed<T: std::str::FromStr, A: FromIterator<Option<T>>>(texts: &[Option<&str>]) -> A {
        texts.iter().map(|text| (*text)?.parse().ok()).collect()
    }
    let texts: [_; 8] =
        array::from_fn(|column| drifting(dice, &COLUMNS[column].1, RECORDS * if column == 7 { 3 } else { 1 }));
    let decimals: Decimal128Array = texts[5].iter().map(|text| (*text)?.replace('.', "").parse().ok()).collect();
    let lists = texts[7].chunks(3).map(|three| {
        let elements = three[..dice.range(0..=3)].iter().map(|text| (*text)?.parse().ok());
        dice.percent(95).then(|| elements.collect::<Vec<_>>())
    });
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>(lists);
    let arrays: [ArrayRef; 8] = [
        Arc::new(parsed::<i64, Int64Array>(&texts[0])),
        Arc::new(parsed::<u32, UInt32Array>(&texts[1])),
        Arc::new(parsed::<u64, UInt64Array>(&texts[2])),
        Arc::new(parsed::<f32, Float32Array>(&texts[3])),
        Arc::new(parsed::<f64, Float64Array>(&texts[4])),
        Arc::new(decimals.with_precision_and_scale(dice.pick(&[5, 15, 25]), 2).unwrap()),
        Arc::new(StringArray::from(texts[6].clone())),
        Arc::new(lists),
    ];
    let properties = WriterProperties::builder()
        .set_writer_version(dice.pick(&[WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]))
        .set_max_row_group_row_count(Some(dice.pick(&[20, 100, 300])))
        .set_write_batch_size(dice.pick(&[1, 4]))
        .set_data_page_row_count_limit(dice.pick(&[4, 15]))
        .set_dictionary_page_size_limit(dice.pick(&[12, 1000]))
        .set_statistics_truncate_length(Some(dice.pick(&[1, 2, 64])))
        .set_column_index_truncate_length(Some(dice.pick(&[1, 2, 64])))
        .set_bloom_filter_max_ndv(100)
        .set_bloom_filter_enabled(true)
        .set_bloom_filter_for_dictionary_encoded_chunks(true);
    file_of(&RecordBatch::try_from_iter(COLUMNS.iter().map(|column| column.0).zip(arrays)).unwrap(), properties.build())
}

fn random_condition(dice: &mut Dice, depth: usize) -> String {
    let (name, values) = dice.pick(&COLUMNS);
    let literal = |dice: &mut Dice| match (name, dice.pick(&values)) {
        (_, value) if name == "text" || value.ends_with(char::is_alphabetic) => format!("'{value}'"),
        (_, value) => dice.pick(&[value, value, value, "1.5", "1.281", "NULL"]).into(),
    };
    match dice.range(if depth == 0 { 0..=7 } else { 0..=13 }) {
        0..=3 => format!("\"{name}\" {} {}", dice.pick(&["=", "=", "<>", "<", "<=", ">", ">="]), literal(dice)),
        4 => format!("\"{name}\" IN ({})", dice.several(1..=20, literal).join(", ")),
        5 => format!("\"{name}\" IS {}NULL", dice.pick(&["", "NOT "])),
        6 => format!("\"text\" LIKE '{}%'", dice.pick(&COLUMNS[6].1)),
        7 => format!("{}(list > {}) WITHIN RECORD", dice.pick(&["SOME", "EVERY"]), dice.pick(&COLUMNS[7].1)),
        8..=9 => format!("NOT ({})", random_condition(dice, depth - 1)),
        10 => format!("({}) IS NOT TRUE", random_condition(dice, depth - 1)),
        _ => format!(
            "({}) {} ({})",
            random_condition(dice, depth - 1),
            dice.pick(&["AND", "OR"]),
            random_condition(dice, depth - 1)
        ),
    }
}

#[test]
fn no_kind_of_skipping_changes_an_answer() {
    with_seeds(25, |dice| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, awkward_file(dice)).unwrap();
        for _ in 0..20 {
            let (name, _) = dice.pick(&COLUMNS);
            let totals = ["COUNT(*), COUNT(@)", "MIN(@)", "MAX(@), COUNT(*)", "SUM(list)"]
                .map(|sql| sql.replace('@', &format!("\"{name}\"")));
            let outputs = if dice.percent(50) { "list, \"text\"".into() } else { dice.pick(&totals) };
            let condition = if dice.percent(10) { "TRUE".into() } else { random_condition(dice, 2) };
            let sql = format!("SELECT {outputs} FROM '{}' WHERE {condition}", file.path().display());
            let batch_slots = dice.pick(&[7, 8192]);
            let run = |skipping| {
                let rows = striate::query(&sql, &Options { skipping, batch_slots, threads: 1, ..Options::default() })
                    .expect(&sql);
                rows.flat_map(|batch| records(&batch.expect(&sql))).collect::<Vec<_>>()
            };
            let expected = run(Skipping::NONE);
            for skipping in KINDS.into_iter().chain([Skipping::ALL]) {
                assert_eq!(run(skipping), expected, "{sql} with {skipping:?}");
            }
        }
    });
}

/// How many records a scan still gives, when it knows that only those with `path = value` matter.
fn records_left(bytes: &Bytes, path: &str, value: Expr, skipping: Skipping) -> usize {
    let (file, source) = (ParquetFile::open(bytes).unwrap(), bytes as &dyn Source);
    let mut request =
        Request::new(Scope::Record, vec![Want::Values(file.schema().innermost(file.schema().find(path).unwrap()))]);
    request.filter.push(Expr::call("=", vec![Expr::path(file.schema(), path).unwrap(), value]).unwrap());
    request.skipping = skipping;
    let tablets = (0..file.tablets()).map(|index| file.tablet(index, &request).unwrap());
    tablets.flat_map(|mut tablet| std::iter::from_fn(move || source.serve(&mut tablet, Tablet::advance).unwrap())).sum()
}

/// The even numbers below 2000, both bare and in lists, in four row groups of five pages.
fn even_numbers() -> Bytes {
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>((0..1000).map(|row| Some([Some(2 * row)])));
    let columns: [ArrayRef; 2] = [Arc::new(Int64Array::from_iter_values((0..2000).step_by(2))), Arc::new(lists)];
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(Some(250))
        .set_write_batch_size(50)
        .set_data_page_row_count_limit(50)
        .set_bloom_filter_fpp(0.0001)
        .set_bloom_filter_for_dictionary_encoded_chunks(true);
    file_of(&RecordBatch::try_from_iter(["bare", "listed"].into_iter().zip(columns)).unwrap(), properties.build())
}

#[test]
fn each_kind_skips_by_itself() {
    let file = even_numbers();
    let left = |path, value: i64| KINDS.map(|kind| records_left(&file, path, value.into(), kind));
    assert_eq!(records_left(&file, "bare", 620.into(), Skipping::NONE), 1000);
    assert_eq!(left("bare", 620), [250, 250, 250, 50]);
    assert_eq!(left("bare", 621), [250, 0, 0, 50]);
    assert_eq!(left("listed", 620), [250, 250, 250, 52]);
    assert_eq!(left("listed", 621), [250, 0, 0, 52]);
}

#[test]
fn footers_answer_for_the_row_groups_that_pass_whole() {
    let (folder, mut bytes) = (tempfile::tempdir().unwrap(), even_numbers().to_vec());
    let last = ParquetFile::open(&even_numbers()).unwrap().metadata().row_group(3).column(0).byte_range();
    bytes[last.0 as usize..][..last.1 as usize].fill(0xff);
    fs::write(folder.path().join("t.parquet"), bytes).unwrap();
    let totals =
        "SELECT COUNT(*) AS n, COUNT(bare) AS c, MIN(bare) AS lo, MAX(bare) AS hi, MAX(listed) AS top FROM '@'";
    assert_eq!(
        answer(&format!("{totals} WHERE bare > 10"), folder.path()),
        r#"{"n":994,"c":994,"lo":12,"hi":1998,"top":1998}"#
    );
    crate::assert_mentions(
        &answer(&format!("{totals} WHERE bare < 1990"), folder.path()),
        "@/t.parquet: column bare: corrupt",
    );
}

fn with_statistics(field: &str, page: Page, statistics: Statistics) -> Bytes {
    let adjust = |close: &mut ColumnCloseResult| {
        close.metadata = close.metadata.clone().into_builder().set_statistics(statistics.clone()).build().unwrap();
    };
    file_with(field, 2, &[page], CompressionCodec::UNCOMPRESSED, adjust)
}

#[test]
fn doubtful_bounds_are_not_used() {
    let page = |values: &[u8]| Page::v1(2, Encoding::PLAIN, &[values]);
    let left = |file, value| records_left(&file, "x", value, Skipping::ALL);

    // The old fields were compared as signed.
    let legacy = |low: &[u8], high: &[u8]| {
        Statistics::byte_array(Some(low.to_vec().into()), Some(high.to_vec().into()), None, None, true)
    };
    let texts = [&ints(&[1])[..], b"a", &ints(&[3]), "aé".as_bytes()].concat();
    assert_eq!(left(with_statistics("required binary x (STRING);", page(&texts), legacy(b"a", b"ab")), "aé".into()), 2);

    // With no count of NaNs, one may lie outside the bounds, and a NaN as a bound says nothing.
    let floats = page(&[1f64.to_le_bytes(), f64::NAN.to_le_bytes()].concat());
    let bounded = |low, high| {
        with_statistics(
            "required double x;",
            floats.clone(),
            Statistics::double(Some(low), Some(high), None, Some(0), false),
        )
    };
    assert_eq!(left(bounded(1.0, 1.0), f64::NAN.into()), 2);
    assert_eq!(left(bounded(1.0, 1.0), 2f64.into()), 0);
    assert_eq!(left(bounded(f64::NAN, f64::NAN), 1f64.into()), 2);
    assert_eq!(ParquetFile::open(&bounded(1.0, 1.0)).unwrap().summary(0, &[]).unwrap().max(FieldId(0)), None);
}

#[test]
fn an_index_of_pages_that_start_within_records_finds_them_whole() {
    // Record `n` is [10n, 10n + 1], and every page but the first starts with the end of a record.
    let values: Vec<_> = (0..12).flat_map(|record| [10 * record, 10 * record + 1]).collect();
    let parts: Vec<_> = [&values[..3]].into_iter().chain(values[3..].chunks(2)).collect();
    let page = |part: &&[i32]| {
        let repetition: Vec<_> = part.iter().map(|value| *value as u8 % 2).collect();
        let mut page = Page::v1(
            part.len() as i32,
            Encoding::PLAIN,
            &[&levels(&repetition), &levels(&vec![1; part.len()]), &ints(part)],
        );
        page.rows = repetition.iter().filter(|&&level| level == 0).count() as i64;
        page
    };
    let file = file_with(
        "repeated int32 x;",
        12,
        &parts.iter().map(page).collect::<Vec<_>>(),
        CompressionCodec::UNCOMPRESSED,
        |close| {
            let mut index = ColumnIndexBuilder::new(Physical::INT32);
            parts.iter().for_each(|part| index.append(false, ints(&part[..1]), ints(&part[part.len() - 1..]), 0, None));
            close.column_index = Some(index.build().unwrap());
        },
    );
    for value in values.iter().map(|&value| Expr::literal(value, Type::BIGINT)) {
        let builder = |skipping| ReaderBuilder::new(file.clone()).unwrap().skipping(skipping);
        let condition =
            Expr::call("=", vec![Expr::path(builder(Skipping::ALL).schema(), "x").unwrap(), value.clone()]).unwrap();
        assert_eq!(
            read(builder(Skipping::ALL).filter(condition.clone())),
            read(builder(Skipping::NONE).filter(condition))
        );
        assert!(records_left(&file, "x", value, Skipping::ALL) <= 3);
    }
}
