//! What one process hands another: the manifest of a table, and the build sides of joins.

use std::{fs, path::Path};

use striate::{Catalog, Table};

use super::{answer, data, message, one_thread, query, records};

const TOTALS: &str = "SELECT day, few, COUNT(*) AS n, SUM(x) AS s FROM t GROUP BY 1, 2 ORDER BY 1, 2";

fn write(folder: &Path, day: u64, seed: u64) {
    let folder = folder.join(format!("day={day}"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("part.parquet"), data::parquet(&data::records(seed, 300), 100, 50)).unwrap();
}

fn open(path: &Path) -> Table {
    Table::open(path.to_str().unwrap()).unwrap()
}

#[test]
fn a_manifest_opens_the_same_table() {
    let folder = tempfile::tempdir().unwrap();
    (0..3).for_each(|day| write(folder.path(), day, day));
    let table = open(folder.path());
    write(folder.path(), 3, 3);
    let again = Table::from_manifest(&table.manifest().unwrap(), None).unwrap();

    let [here, there] = [&table, &again].map(|table| query(TOTALS, table, one_thread()).spread().unwrap());
    let state = there.scan(0..there.tablets()).unwrap().to_bytes().unwrap();
    let finished = here.finish([here.state_from_bytes(state).unwrap()]).unwrap();
    assert_eq!(records(finished), answer(&query(TOTALS, &table, one_thread())));

    assert!(message(Table::from_manifest("[[],[]]", None)).contains("damaged"));
    assert!(message(data::table(0, 10, 10).manifest()).contains("no path or URL"));
}

#[test]
fn a_file_that_is_written_again_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    (0..2).for_each(|day| write(folder.path(), day, day));
    let (many, one) = (open(folder.path()), open(&folder.path().join("day=1/part.parquet")));
    let promised = Table::from_manifest(&many.manifest().unwrap(), None).unwrap();
    write(folder.path(), 1, 7);
    for table in [many, one, promised] {
        let error = message(query("SELECT SUM(x) FROM t", &table, one_thread()).run().unwrap().next().unwrap());
        assert!(error.contains("part.parquet: the file has changed"), "{error}");
    }
}

#[test]
fn a_broadcast_stands_for_the_build_sides() {
    let spread = |sql, side: Table| {
        let catalog = Catalog::new(one_thread()).table("t", &data::table(1, 600, 100)).table("s", &side);
        let query = catalog.prepare(sql).unwrap().query();
        (query.spread().unwrap(), query)
    };
    let sql = "SELECT s.word, COUNT(*) AS n, SUM(s.x) AS x, MAX(s.huge) AS huge FROM t JOIN s USING (id)
        WHERE t.few IN (SELECT few FROM s WHERE id < 4) GROUP BY 1 ORDER BY 1";
    // The receiver's own side has other records, so the answer shows whose were used.
    let ((sender, whole), (receiver, _)) = (spread(sql, data::table(2, 200, 200)), spread(sql, data::table(3, 9, 9)));
    let broadcast = sender.broadcast().unwrap();
    assert!(message(receiver.receive(broadcast[1..].to_vec())).contains("damaged"));
    receiver.receive(broadcast.clone()).unwrap();
    assert_eq!(records(receiver.finish([receiver.scan(0..6).unwrap()]).unwrap()), answer(&whole));

    let (other, _) = spread("SELECT COUNT(*) FROM t JOIN s USING (id)", data::table(2, 200, 200));
    assert!(message(other.receive(broadcast)).contains("another plan"));
}
