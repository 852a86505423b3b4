//! Folders, globs, Hive's partitions, Arrow IPC, and files whose schemas differ.

use std::{fs, path::Path};

use tempfile::TempDir;

use crate::{answer, assert_mentions};

/// A folder with a file for each name. JSON Lines and CSV are given as text, and anything else as a query.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for &(name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if content.starts_with("SELECT") {
            save(content, folder.path(), &path)
        } else {
            fs::write(path, content).unwrap()
        }
    }
    folder
}

fn save(sql: &str, folder: &Path, path: &Path) {
    let rows = striate::query(&sql.replace('@', folder.to_str().unwrap()), &Default::default()).unwrap();
    striate::output::save(
        rows,
        striate::output::Format::of_file(path).unwrap_or(striate::output::Format::Parquet),
        path,
    )
    .unwrap();
}

fn lines(lines: &[&str]) -> String {
    lines.join("\n")
}

#[test]
fn a_folder_is_its_visible_files_in_order() {
    let folder = folder(&[
        ("b/000000_0", "SELECT 2 AS x"),
        ("a.parquet", "SELECT 1 AS x"),
        ("c.arrow", "SELECT 3 AS x"),
        ("_SUCCESS", "done"),
        (".a.parquet.crc", "noise"),
        ("_temporary/d.parquet", "SELECT 9 AS x"),
        ("b_$folder$", ""),
    ]);
    let all = lines(&[r#"{"x":1}"#, r#"{"x":2}"#, r#"{"x":3}"#]);
    for path in ["@", "@/*", "@/**/*"] {
        assert_eq!(answer(&format!("SELECT x FROM '{path}'"), folder.path()), all);
    }
    assert_eq!(answer("SELECT x FROM '@/**/*.parquet'", folder.path()), r#"{"x":1}"#);
    assert_eq!(answer("SELECT x FROM '@/_temporary/*'", folder.path()), r#"{"x":9}"#);
    assert_eq!(answer("SELECT x FROM '@/*.csv'", folder.path()), "@/*.csv: no data file is there");
    assert_mentions(&answer("SELECT x FROM '@/_SUCCESS'", folder.path()), "@/_SUCCESS: not a Parquet file");
}

#[test]
fn a_delta_table_is_refused() {
    let folder = folder(&[("a.parquet", "SELECT 1 AS x"), ("_delta_log/0.json", "{}")]);
    assert_eq!(answer("SELECT x FROM '@'", folder.path()), "@: a Delta Lake table is not supported");
}

#[test]
fn hive_folders_are_columns() {
    let folder = folder(&[
        ("month=01/day=2024-01-05/city=S%C3%A3o Paulo/a.parquet", "SELECT 1 AS x"),
        ("month=12/day=2024-12-31/city=__HIVE_DEFAULT_PARTITION__/a.parquet", "SELECT 2 AS x"),
        ("x=3/a.csv", "y\n4"),
    ]);
    let expected = lines(&[
        r#"{"x":1,"y":null,"month":1,"day":"2024-01-05","city":"São Paulo"}"#,
        r#"{"x":2,"y":null,"month":12,"day":"2024-12-31","city":null}"#,
        r#"{"x":3,"y":4,"month":null,"day":null,"city":null}"#,
    ]);
    assert_eq!(answer("SELECT * FROM '@'", folder.path()), expected);
    assert_eq!(
        answer("SELECT COUNT(*) AS n, COUNT(city) AS c, SUM(x) AS s FROM '@' WHERE month > 6", folder.path()),
        r#"{"n":1,"c":0,"s":2}"#
    );
    assert_eq!(answer("SELECT COUNT(*) AS n FROM '@' WHERE month IS NULL", folder.path()), r#"{"n":1}"#);
}

#[test]
fn a_missing_field_is_null_at_any_depth() {
    let folder = folder(&[
        ("a.jsonl", r#"{"id": 1, "item": [{"qty": 2}, {"qty": 3}], "tags": null}"#),
        ("b.jsonl", r#"{"item": [{"parts": [5, 6], "qty": 1.5}], "tags": ["new"], "id": 2}"#),
        ("c.jsonl", r#"{"id": 3}"#),
        ("p/a.parquet", "SELECT * FROM '@/a.jsonl'"),
        ("p/b.parquet", "SELECT * FROM '@/b.jsonl'"),
        ("p/c.parquet", "SELECT * FROM '@/c.jsonl'"),
    ]);
    for path in ["@/*.jsonl", "@/p"] {
        let ask = |sql: &str| answer(&sql.replace("$t", &format!("'{path}'")), folder.path());
        let records = lines(&[
            r#"{"id":1,"item":[{"qty":2.0,"parts":null},{"qty":3.0,"parts":null}],"tags":null}"#,
            r#"{"id":2,"item":[{"qty":1.5,"parts":[5,6]}],"tags":["new"]}"#,
            r#"{"id":3,"item":null,"tags":null}"#,
        ]);
        assert_eq!(ask("SELECT * FROM $t"), records);
        assert_eq!(ask("SELECT SUM(item.parts) AS s FROM $t"), r#"{"s":11}"#);
        assert_eq!(
            ask("SELECT MAX(item.qty) AS q, COUNT(item) AS n FROM $t WHERE item.qty < 2.5"),
            r#"{"q":2.0,"n":2}"#
        );
        assert_eq!(ask("SELECT SUM(id) AS s FROM $t WHERE item.parts IS NULL"), r#"{"s":4}"#);
    }
}

#[test]
fn narrower_types_widen_and_others_conflict() {
    let folder = folder(&[
        (
            "a.parquet",
            "SELECT CAST(7 AS TINYINT) AS n, CAST(1.5 AS DECIMAL(3, 1)) AS d, DATE '2024-01-02' AS t, 1 AS x",
        ),
        ("b.parquet", "SELECT 5000000000 AS n, CAST(2.25 AS DECIMAL(4, 2)) AS d, TIMESTAMP '2024-01-02 03:04:05' AS t"),
        ("c.parquet", "SELECT 'one' AS x"),
    ]);
    let widened = lines(&[
        r#"{"n":7,"d":1.50,"t":"2024-01-02T00:00:00"}"#,
        r#"{"n":5000000000,"d":2.25,"t":"2024-01-02T03:04:05"}"#,
    ]);
    assert_eq!(answer("SELECT n, d, t FROM '@/[ab].parquet'", folder.path()), widened);
    assert_eq!(answer("SELECT MIN(d) AS d FROM '@/[ab].parquet' WHERE d = 1.50", folder.path()), r#"{"d":1.50}"#);
    assert_eq!(answer("SELECT n FROM '@'", folder.path()), "x is INT64 in @/a.parquet but TEXT in @/c.parquet");
}

#[test]
fn an_ipc_file_gives_all_its_batches_in_order() {
    let folder = folder(&[("all.csv", &format!("x,y\n{}", (0..100).map(|x| format!("{x},a\n")).collect::<String>()))]);
    let options = striate::Options { batch_slots: 2, ..Default::default() };
    let rows = striate::query(&format!("SELECT * FROM '{}/all.csv'", folder.path().display()), &options).unwrap();
    let file = fs::File::create(folder.path().join("all.feather")).unwrap();
    let mut writer = arrow_ipc::writer::FileWriter::try_new(file, &rows.schema()).unwrap();
    rows.for_each(|batch| writer.write(&batch.unwrap()).unwrap());
    writer.finish().unwrap();
    assert_eq!(
        answer("SELECT x FROM '@/all.feather'", folder.path()),
        answer("SELECT x FROM '@/all.csv'", folder.path())
    );
    assert_eq!(answer("SELECT COUNT(*) AS n FROM '@/all.feather'", folder.path()), r#"{"n":100}"#);
}
