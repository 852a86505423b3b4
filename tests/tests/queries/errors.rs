//! A refusal says why, and points at the place in the text.

use striate::{Error, Options};

/// `marked` is a query with its fault between `«` and `»`, in which `$name` is a table in `samples/`.
#[track_caller]
fn assert_refused(marked: &str, cause: &str) {
    let marked = crate::with_samples(marked);
    let sql = marked.replace(['«', '»'], "");
    let Err(Error::Query(error)) = striate::query(&sql, &Options::default()) else { panic!("{sql} is not refused") };
    assert!(error.message.contains(cause), "{:?} should say {cause:?}", error.message);
    let span = error.span.expect("a place");
    assert_eq!(format!("{}«{}»{}", &sql[..span.start], span.text(&sql), &sql[span.end..]), marked);
}

#[test]
fn syntax_names_and_types() {
    assert_refused("SELECT id FROM $orders WHERE «AND»", "expected an expression");
    assert_refused("SELECT item.«qyt» FROM $orders", "did you mean item.qty");
    assert_refused("SELECT id, 1 + «SUM(country)» FROM $orders", "needs a number");
    assert_refused("SELECT «item.category = tag» FROM $orders", "repeat independently");
    assert_refused("SELECT «*»", "needs a table");
    assert_refused("WITH a AS (SELECT 1), «a» AS (SELECT 2) SELECT * FROM a", "twice");
}

#[test]
fn groups() {
    assert_refused("SELECT tag, MAX(id), «SUM(id)», COUNT(*) FROM $orders GROUP BY 1", "FLATTEN");
    assert_refused("SELECT SUM(id), «id + 1» FROM $orders", "many values in a group");
    assert_refused("SELECT «id», SUM(id) FROM $orders", "many values in a group");
    assert_refused("SELECT COUNT(*) FROM $orders GROUP BY id, tag, «item.qty», country", "repeat independently");
    assert_refused("SELECT id FROM $orders GROUP BY id, «SUM(item.qty)»", "GROUP BY cannot");
    assert_refused("SELECT country FROM $orders GROUP BY 1 HAVING «id > 1» ORDER BY 1", "many values in a group");
    assert_refused("SELECT DISTINCT country FROM $orders ORDER BY 1, «id» DESC", "many values in a group");
    assert_refused("SELECT id, «COUNT(*) FILTER (WHERE tag = 'x')» FROM $orders GROUP BY 1", "SOME");
    assert_refused("SELECT TOP(tag, 2), «TOP(id, 2)» FROM $orders", "only one");
    assert_refused("SELECT APPROX_TOP(id, 2), COUNT(*), «SUM(id)» FROM $orders", "only COUNT(*)");
}

#[test]
fn pruning_and_results() {
    assert_refused("SELECT event, «Jet_eta», MET_pt FROM $collisions WHERE Jet_pt > 40", "ZIP");
    assert_refused(
        "SELECT 1 FROM (SELECT * FROM $collisions WHERE Jet_pt > 40) WHERE event > 1 AND «Jet_eta > 0»",
        "ZIP",
    );
    assert_refused("SELECT id, «item[1].qty» FROM $orders WHERE item.qty > 1", "NTH");
    assert_refused("SELECT id FROM $orders ORDER BY id, «item.qty», country", "one value a record");
    assert_refused("SELECT * FROM (SELECT id, «country» AS id, placed FROM $orders)", "two fields named id");
}

#[test]
fn tables() {
    assert_refused("SELECT * FROM «CROSS($orders, tag, item AS other)»", "list of structs");
    assert_refused("SELECT 1 FROM $orders a JOIN $orders b ON «a.tag = b.country»", "FLATTEN");
    assert_refused("SELECT * FROM («SELECT 1 UNION ALL SELECT 'a'»)", "cannot mix");
}
