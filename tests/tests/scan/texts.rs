//! CSV and JSON Lines as people save them.

use std::{fs, io::Write};

use crate::{answer, assert_mentions};

fn read(name: &str, content: impl AsRef<[u8]>) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    answer(&format!("SELECT * FROM '@/{name}'"), folder.path())
}

#[test]
fn csv_is_read_however_it_is_saved() {
    let plain = "id,name,note\n1,Zoë,\"a, \"\"b\"\"\"\n2,Bob,\n";
    let expected = [r#"{"id":1,"name":"Zoë","note":"a, \"b\""}"#, r#"{"id":2,"name":"Bob","note":null}"#].join("\n");
    let forms = [
        plain.into(),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', ",\n"),
        format!("\u{feff}{}", plain.trim_end()),
        plain.replace("\n2", "\n  \n\n,,\n2"),
        "id ; name ; note\n1 ; Zoë ; \"a, \"\"b\"\"\"\n2 ; Bob ; \n".into(),
        "\"id\"\t\"name\"\t\"note\"\n\"1\"\t\"Zoë\"\t\"a, \"\"b\"\"\"\n\"2\"\t\"Bob\"\t\"\"\n".into(),
    ];
    for form in forms {
        assert_eq!(read("t.CSV", &form), expected, "{form:?}");
    }
    let utf16: Vec<_> = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("t.csv", utf16), expected);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(plain.as_bytes()).unwrap();
    assert_eq!(read("t.csv.gz", gzip.finish().unwrap()), expected);
}

#[test]
fn a_csv_column_has_a_type_only_if_nothing_is_lost() {
    let column = |a: &str, b: &str| {
        read("t.csv", format!("x\n{a}\n{b}")).replace(r#"{"x":"#, "").replace('}', "").replace('\n', " ")
    };
    assert_eq!(column("1", "-2.5e1"), "1.0 -25.0");
    assert_eq!(column("1", "n/a"), "1 null");
    assert_eq!(column("NA", "US"), r#""NA" "US""#);
    assert_eq!(column("501", "00501"), r#""501" "00501""#);
    assert_eq!(column("1", "18446744073709551617"), "1 18446744073709551617");
    assert_eq!(column("TRUE", "false"), "true false");
    assert_eq!(column("1.5", "NaN"), r#"1.5 "NaN""#);
    assert_eq!(column("01/02/2024", "\" a \""), r#""01/02/2024" " a ""#);
    assert_eq!(column("2024-01-02", "2024-01-02 03:04:05"), r#""2024-01-02T00:00:00" "2024-01-02T03:04:05""#);
    assert_eq!(
        column("2024-01-02T03:00:00Z", "2024-01-02T03:00:00+02:00"),
        r#""2024-01-02T03:00:00Z" "2024-01-02T01:00:00Z""#
    );
}

#[test]
fn a_file_with_semicolons_has_the_decimal_mark_that_its_columns_show() {
    let row = |row: &str| read("t.csv", format!("a;b\n{row}"));
    assert_eq!(row("-1.224,5;1.200"), r#"{"a":-1224.5,"b":1200}"#);
    assert_eq!(row("0,25;1\u{a0}200"), r#"{"a":0.25,"b":1200}"#);
    assert_eq!(row("0.125;1.200"), r#"{"a":0.125,"b":1.2}"#);
    assert_eq!(row("7;1.200"), r#"{"a":7,"b":"1.200"}"#);
    assert_eq!(row("1,5;2.5"), r#"{"a":"1,5","b":2.5}"#);
    assert_eq!(row("1,2,3;10.0.0.1"), r#"{"a":"1,2,3","b":"10.0.0.1"}"#);
    assert_eq!(read("t.csv", "a,b\n\"1,5\",1.200"), r#"{"a":"1,5","b":1.2}"#);
}

#[test]
fn a_doubtful_csv_file_is_refused_with_its_line() {
    assert_mentions(
        &read("t.csv", "Sales\n\nid,x\n1,2"),
        "@/t.csv: line 3 has 2 fields, but the header on line 1 has 1",
    );
    assert_mentions(
        &read("t.csv", "Sales,,\r\nid,x,y\r\n1,2,3"),
        "line 1 must be the header, but it has no name for column 2",
    );
    assert_mentions(&read("t.csv", "x,x\n1,2"), "it names two columns x");
    assert_mentions(&read("t.csv", "id,x\r\n1,2\r\nTotal,2\r\n"), "line 3 looks like a row of totals");
    assert_mentions(&read("t.csv", "id,x\n1,\"a\n2,b\n"), "a quote on line 2 is never closed");
    assert_mentions(&read("t.csv", b"x\nZo\xeb"), "line 2 is not UTF-8");
    assert_mentions(&read("t.csv", ""), "the file is empty");
}

#[test]
fn json_keeps_its_order_nesting_and_digits() {
    let records = [
        r#"{"z":18446744073709551615,"a":{"t":"2024-01-02","x":[[1.5],[],null]},"e":[]}"#,
        r#"{"z":-1,"a":{"t":null,"x":[["NaN"]]},"e":null}"#,
    ];
    assert_eq!(read("t.jsonl", records.join("\r\n \n")), records.join("\n"));
    assert_eq!(read("t.json", format!("\u{feff}[\n{}\n]\n", records.join(",\n"))), records.join("\n"));
    assert_eq!(
        read("t.ndjson", "{\"x\":1}\n{\"x\":\"a\",\"y\":true}"),
        "{\"x\":\"1\",\"y\":null}\n{\"x\":\"a\",\"y\":true}"
    );
}

#[test]
fn bad_json_is_refused_with_its_line() {
    assert_mentions(
        &read("t.jsonl", "{\"a\":{\"x\":[1]}}\n{\"a\":{\"x\":2}}"),
        "a.x was an array before, but is a single value at line 2",
    );
    assert_mentions(&read("t.jsonl", "{\"x\":1}\n{\"x\":2,}"), "trailing comma at line 2");
    assert_mentions(&read("t.jsonl", "{\"x\":1}\n{\"x\":NaN}"), "line 2 column 6: `NaN}` is not JSON");
    assert_mentions(&read("t.jsonl", "{\"x\":1}\n7"), "expected an object for each record at line 2");
}
