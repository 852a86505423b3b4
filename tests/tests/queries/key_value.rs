//! The lookup join, which asks a caller's source for each batch of keys.

use std::{
    error::Error,
    sync::{Arc, Mutex},
};

use arrow_array::{Int8Array, RecordBatch, StringArray, cast::AsArray, types::Int8Type};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use striate::{KeyValueSource, Options};

use crate::{answer, with_samples};

/// Has `n % 3` records for the key `n`, and notes what it is asked for. It fails on 99, and answers 98 with no names.
#[derive(Debug, Default)]
struct Names {
    requests: Mutex<Vec<Vec<i8>>>,
}

impl KeyValueSource for Names {
    fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(vec![Field::new("n", DataType::Int8, true), Field::new("name", DataType::Utf8, true)]))
    }

    fn fetch(&self, keys: &RecordBatch) -> Result<RecordBatch, Box<dyn Error + Send + Sync>> {
        let asked: Vec<_> = keys["n"].as_primitive::<Int8Type>().iter().map(|key| key.expect("no NULL")).collect();
        self.requests.lock().unwrap().push(asked.clone());
        match asked[..] {
            [99] => return Err("the store is down".into()),
            [98] => return Ok(keys.clone()),
            _ => {}
        }
        let records = asked.iter().rev().flat_map(|&n| (0..n % 3).map(move |copy| (n, format!("{n}.{copy}"))));
        let (keys, names): (Vec<_>, Vec<_>) = records.unzip();
        Ok(RecordBatch::try_new(
            self.schema(),
            vec![Arc::new(Int8Array::from(keys)), Arc::new(StringArray::from(names))],
        )?)
    }
}

/// The answer or the error, and the keys of each request.
fn ask(sql: &str, batch_slots: usize) -> (String, Vec<Vec<i8>>) {
    let (source, mut options) = (Arc::new(Names::default()), Options { batch_slots, ..Options::default() });
    options.extensions.sources.push(("names".into(), source.clone()));
    let outcome = answer(&with_samples(sql), &options);
    let requests = source.requests.lock().unwrap().clone();
    (outcome.map_or_else(|error| error.to_string(), |records| format!("{records:?}")), requests)
}

/// Orders 1 to 5, with the keys 1, 2, 3, 1 and NULL.
const KEYED: &str = "(SELECT id, CASE id WHEN 4 THEN 1 WHEN 5 THEN NULL ELSE id END AS k FROM $orders)";

#[test]
fn each_batch_asks_once_for_each_of_its_keys() {
    let sql =
        format!("SELECT STRING_AGG(name) AS s FROM (SELECT name FROM {KEYED} JOIN names ON k = n ORDER BY id, name)");
    let names = r#"[{s: "1.0,2.0,2.1,1.0"}]"#.to_owned();
    assert_eq!(ask(&sql, 100), (names.clone(), vec![vec![1, 2, 3]]));
    assert_eq!(ask(&sql, 2), (names, vec![vec![1, 2], vec![3, 1]]));
}

#[test]
fn every_kind_of_join_works() {
    for (kind, ids) in [("INNER", "1,2,4"), ("LEFT", "1,2,3,4,5"), ("SEMI", "1,2,4"), ("ANTI", "3,5")] {
        let joined = format!("SELECT id FROM {KEYED} {kind} JOIN names ON k = n AND name <> '2.0' ORDER BY id");
        let (answer, _) = ask(&format!("SELECT STRING_AGG(CAST(id AS TEXT)) AS ids FROM ({joined})"), 100);
        assert_eq!(answer, format!(r#"[{{ids: "{ids}"}}]"#), "{kind}");
    }
}

#[test]
fn keys_that_are_pruned_or_out_of_range_are_not_asked_for() {
    let sql = "SELECT name FROM (SELECT id * 50 AS k FROM $orders) JOIN names ON k = n WHERE k > 50";
    assert_eq!(ask(sql, 100), (r#"[{name: "100.0"}]"#.into(), vec![vec![100]]));
}

#[test]
fn misuse_and_failure_are_errors() {
    for (sql, cause) in [
        ("SELECT name FROM (SELECT 99 AS n) JOIN names USING (n)", "the store is down"),
        ("SELECT name FROM (SELECT 98 AS n) JOIN names USING (n)", "the schema that it declares"),
        ("SELECT name FROM $orders JOIN names ON id = n + 1", "key fields"),
        ("SELECT name FROM $orders JOIN names ON id < n", "key fields"),
        ("SELECT name FROM names", "cannot be scanned"),
    ] {
        let (message, _) = ask(sql, 100);
        assert!(message.contains(cause), "{sql}: {message}");
    }
}
