//! The `striate` command, as a shell sees it.

use std::{
    fs,
    process::{Command, Output},
};

use tempfile::NamedTempFile;

/// `{"id": [1, 2, 3], "tags": [["north", "south"], [], ["east"]]}`, written by pyarrow with page checksums.
const FILE: &[u8] = include_bytes!("checksummed.parquet");

/// Runs the command with `args`, in which `FILE` stands for the path of a file that holds `contents`.
fn striate(contents: &[u8], args: &[&str]) -> Output {
    let file = NamedTempFile::with_suffix(".parquet").unwrap();
    fs::write(&file, contents).unwrap();
    let args = args.iter().map(|arg| arg.replace("FILE", file.path().to_str().unwrap()));
    Command::new(env!("CARGO_BIN_EXE_striate")).args(args).output().unwrap()
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(output: Output, status: i32, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert!(message.contains(cause), "{message:?} should name {cause:?}");
}

#[test]
fn the_memory_limit_is_a_size_with_a_unit() {
    let numbers: String = (0..200_000).map(|number| format!("{number}\n")).collect();
    let file = NamedTempFile::with_suffix(".csv").unwrap();
    fs::write(&file, format!("n\n{numbers}")).unwrap();
    let limited = |limit, sql: &str| {
        let sql = sql.replace("NUMBERS", file.path().to_str().unwrap());
        striate(FILE, &["query", "--format", "csv", "--memory-limit", limit, &sql])
    };
    assert_eq!(printed(limited("2MB", "SELECT COUNT(DISTINCT n) AS c FROM 'NUMBERS'")), "c\n200000\n");
    assert_fails(
        limited("2MiB", "SELECT n FROM 'NUMBERS' ORDER BY -n"),
        1,
        "ORDER BY does not fit in the memory limit",
    );
    assert_fails(limited("plenty", "SELECT 1"), 2, "--memory-limit");
}

#[test]
fn a_result_prints_as_a_table_or_as_json_lines() {
    let sql = "SELECT id, COUNT(tags) WITHIN RECORD AS n FROM 'FILE' WHERE id < 3";
    let table = printed(striate(FILE, &["query", sql]));
    let cells: Vec<_> = table.split(|c: char| !c.is_alphanumeric()).filter(|cell| !cell.is_empty()).collect();
    assert_eq!(cells, ["id", "n", "1", "2", "2", "0"]);

    let lines = printed(striate(FILE, &["query", "--threads", "2", "--format", "jsonl", sql]));
    assert_eq!(lines, "{\"id\":1,\"n\":2}\n{\"id\":2,\"n\":0}\n");
}

#[test]
fn schema_shows_each_path_with_its_type_scope_and_levels() {
    let schema = printed(striate(FILE, &["schema", "FILE"]));
    let line = schema.lines().find(|line| line.contains("TEXT")).unwrap();
    let cells: Vec<_> = line.split(|c: char| !c.is_alphanumeric()).filter(|cell| !cell.is_empty()).collect();
    assert_eq!(cells, ["tags", "TEXT", "tags", "1", "3"]);
}

#[test]
fn a_bad_query_exits_with_1() {
    assert_fails(striate(FILE, &["query", "SELECT tasg FROM 'FILE'"]), 1, "tags");
    assert_fails(striate(FILE, &["query", "SELECT id FROM 'FILE' WHERE"]), 1, "expression");
    assert_fails(striate(FILE, &["query", "SELECT 1 / (id - 2) FROM 'FILE'"]), 1, "zero");
}

#[test]
fn a_bad_flag_exits_with_2() {
    assert_fails(striate(FILE, &["query", "--format", "xml", "SELECT id FROM 'FILE'"]), 2, "xml");
    assert_fails(striate(FILE, &["query", "--threads", "many", "SELECT id FROM 'FILE'"]), 2, "many");
    assert_fails(striate(FILE, &["query"]), 2, "SQL");
}

#[test]
fn a_missing_file_is_named() {
    assert_fails(striate(FILE, &["schema", "nowhere.parquet"]), 1, "nowhere.parquet");
    assert_fails(striate(FILE, &["query", "SELECT id FROM 'nowhere.parquet'"]), 1, "nowhere.parquet");
}

#[test]
fn a_truncated_file_is_named() {
    for len in [0, 3, 8, 12, FILE.len() / 2, FILE.len() - 1] {
        assert_fails(striate(&FILE[..len], &["query", "SELECT * FROM 'FILE'"]), 1, ".parquet");
        assert_fails(striate(&FILE[..len], &["schema", "FILE"]), 1, ".parquet");
    }
}

#[test]
fn a_page_that_fails_its_checksum_is_refused() {
    let mut damaged = FILE.to_vec();
    damaged[FILE.windows(5).position(|text| text == b"north").unwrap()] = b'f';
    assert_fails(striate(&damaged, &["query", "SELECT MIN(tags) FROM 'FILE'"]), 1, "checksum");
}

#[test]
fn no_damaged_byte_makes_it_panic() {
    for place in (0..FILE.len()).step_by(3) {
        let mut damaged = FILE.to_vec();
        damaged[place] ^= 0xff;
        let output = striate(&damaged, &["query", "SELECT * FROM 'FILE'"]);
        assert!(matches!(output.status.code(), Some(0 | 1)), "byte {place}: {output:?}");
    }
}

#[test]
fn control_characters_from_a_file_never_reach_the_terminal() {
    let file = NamedTempFile::with_suffix(".jsonl").unwrap();
    fs::write(&file, r#"{"a\u001b[2J": "b\u001b]0;c\u0007\r\u009b", "list": ["\u009b\u007f"], "bad": "\u001b[31m"}"#)
        .unwrap();
    let path = file.path().to_str().unwrap();
    let queries = ["*", "missing", "CAST(bad AS INT)"].map(|outputs| format!("SELECT {outputs} FROM '{path}'"));
    for args in queries.iter().map(|sql| ["query", sql]).chain([["schema", path]]) {
        let output = striate(FILE, &args);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains(r"\u{1b}") && !text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}
