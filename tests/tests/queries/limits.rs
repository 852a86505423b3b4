//! What lies past a limit of `docs/limits.md` is refused by name, and what lies just inside it works.

use std::{
    fs,
    io::{Seek, SeekFrom, Write},
};

use striate::Options;
use striate_tests::{
    model::{Field, Table, Type, Value},
    parquet::{Layout, write},
};

use crate::{answer, with_samples};

#[track_caller]
fn assert_refused(sql: &str, cause: &str) {
    let message = answer(&with_samples(sql), &Options::default()).unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} should say {cause:?}");
}

/// `SELECT * FROM` the last of `len` names, each of which is `link` with `prior` for the name before.
fn chain(len: usize, link: &str) -> String {
    let links = (1..=len).map(|n| format!(", t{n} AS ({})", link.replace("prior", &format!("t{}", n - 1))));
    format!("WITH t0 AS (SELECT 1 AS x){} SELECT * FROM t{len}", links.collect::<String>())
}

#[test]
fn a_query_is_bounded_with_its_names_written_out() {
    let counting = "SELECT SUM(x) + 1 AS x FROM prior";
    assert_eq!(format!("{:?}", answer(&chain(100, counting), &Options::default()).unwrap()), "[{x: 101}]");
    assert_refused(&chain(3000, counting), "128 levels");
    assert_refused(&chain(60, "SELECT a.x FROM prior a JOIN prior b USING (x)"), "10000 parts");
    assert_refused(&format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000)), "128 levels");
    assert_refused(&format!("SELECT {}id{} FROM $orders", "COALESCE(".repeat(30), ", 1)".repeat(30)), "too large");
}

#[test]
fn cross_cannot_double_the_fields_for_ever() {
    let ends: String = (0..40).map(|n| format!(", item, item AS c{n})")).collect();
    assert_refused(&format!("SELECT COUNT(*) FROM {}$orders{ends}", "CROSS(".repeat(40)), "100000 fields");
}

#[test]
fn a_regular_expression_is_bounded() {
    assert_refused("SELECT REGEXP(country, '((a{1000}){1000}){1000}') FROM $orders", "size limit");
}

#[test]
fn a_schema_is_bounded() {
    // A footer with no row groups, whose schema is one leaf in 16,382 optional groups, in Thrift's compact protocol.
    let (root, group, leaf) = (b"\x48\x01r\x15\x02\0", b"\x35\x02\x18\x01a\x15\x02\0", b"\x15\x02\x25\0\x18\x01a\0");
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    let assert_refused_after = |start: &[u8], cause| {
        let footer = [start, b"\xfc\x80\x80\x01", root, &group.repeat(16_382), leaf, b"\x16\0\x19\x0c\0"].concat();
        fs::write(&file, [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()).unwrap();
        assert_refused(&format!("SELECT COUNT(*) FROM '{}'", file.path().display()), cause);
    };
    assert_refused_after(b"\x15\x02\x19", "512 groups");
    // The version claims to be a double, which would hide the schema from a reader that goes by what fields claim.
    assert_refused_after(b"\x17\x02\x19", "malformed");
}

#[test]
fn a_footer_is_bounded() {
    let mut file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    file.seek(SeekFrom::Start(1 << 30)).unwrap();
    file.write_all(&[(1u32 << 29).to_le_bytes(), *b"PAR1"].concat()).unwrap();
    assert_refused(&format!("SELECT COUNT(*) FROM '{}'", file.path().display()), "a footer of over 256 MiB");
}

#[test]
fn the_text_of_a_query_is_bounded() {
    assert_refused(&format!("SELECT 1{}", " ".repeat(4 << 20)), "longer than 4 MiB");
}

#[test]
fn levels_go_up_to_255() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    let sum_in_lists = |depth: usize| {
        let ty = (0..depth).fold(Type::BIGINT, |element, _| Type::list(element));
        let value = (0..depth).fold(Value::int(7), |element, _| Value::List([element].into()));
        let record = Value::Struct([("x".into(), value)].into());
        let table = Table { ty: Type::Struct(vec![Field::optional("x", ty)]), records: vec![record], ordered: true };
        write(file.path(), &table, Layout::default()).unwrap();
        format!("SELECT SUM(x) WITHIN RECORD AS s FROM '{}'", file.path().display())
    };
    assert_eq!(format!("{:?}", answer(&sum_in_lists(127), &Options::default()).unwrap()), "[{s: 7}]");
    assert_refused(&sum_in_lists(128), "level 255");
}

#[test]
fn a_file_that_shrinks_after_it_is_opened_is_an_error() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    fs::copy("../samples/orders.parquet", &file).unwrap();
    let mut rows = striate::query(&format!("SELECT * FROM '{}'", file.path().display()), &Options::default()).unwrap();
    file.as_file().set_len(10).unwrap();
    assert!(rows.next().unwrap().unwrap_err().to_string().contains(".parquet"));
}
