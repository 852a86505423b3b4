//! Partial states: any split, tree, retry or exchange gives the answer of one pass.

use std::{collections::HashMap, env, fs, sync::Arc};

use arrow_array::{ArrayRef, BinaryArray, Float64Array, Int64Array, RecordBatch, StructArray};
use arrow_schema::Field;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use serde_json::json;
use striate::{
    Options, Partial, STATE_VERSION, Spread, Table,
    expr::AggregateFunction,
    kernel::{Accumulate, Bitmap, Groups, Lane, State, Type, Vector, user},
    partition_rows,
};

use crate::{answer, assert_close, data, message, one_thread, query, records};

/// Aggregates whose states merge in any order. The two sketches do not depend on the split at all.
const UNORDERED: &str = "COUNT(*) AS n, COUNT(x) AS xs, COUNTIF(flag) AS flags, SOME(NOT flag) AS some_off, \
    EVERY(flag) AS all_on, SUM(x) AS total, AVG(x) AS mean, MIN(real) AS least, MAX(many) AS most, MIN(word) AS first_word, \
    MAX(word) AS last_word, MAX(huge)::TEXT AS widest, MEDIAN(real) AS middle, QUANTILE(x, 0.9) AS high, \
    APPROX_COUNT_DISTINCT(many) AS about, APPROX_QUANTILE(real, 0.3) AS near, SUM(real) AS float_sum, \
    AVG(real) AS float_mean, VAR_POP(real) AS float_a, VAR_SAMP(real) AS float_b, STDDEV_POP(real) AS float_c, \
    STDDEV_SAMP(real) AS float_d";
const DISTINCT: &str = "COUNT(*) AS n, COUNT(DISTINCT many) AS different, COUNT(DISTINCT word) AS words, \
    SUM(DISTINCT x) AS total, MEDIAN(DISTINCT x) AS middle, AVG(DISTINCT real) AS float_mean";
/// Those that go by file order. `few` is full of ties.
const ORDERED: &str = "MIN_BY(id, few) AS at_least, MAX_BY(word, few) AS at_most, STRING_AGG(word, '|') AS joined, \
    STRING_AGG(DISTINCT word) AS once, COUNT(DISTINCT x) AS different, earliest(id) AS user_defined";

/// An embedder's aggregate that depends on order: each group's first value.
#[derive(Default)]
struct Earliest(HashMap<u32, i64>);

impl Accumulate for Earliest {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        let values = args[0].stored().flatten().in_lane(Lane::I64);
        groups.ids().iter().zip(values.numbers()).for_each(|(&group, &value)| _ = self.0.entry(group).or_insert(value));
    }

    fn state(self: Box<Self>, end: usize) -> State {
        State::by_group(vec![self.finish(end)])
    }

    fn finish(self: Box<Self>, end: usize) -> Vector {
        let firsts: Vec<_> = (0..end as u32).map(|group| self.0.get(&group).copied()).collect();
        let known: Bitmap = firsts.iter().map(Option::is_some).collect();
        Vector::with_validity(Vec::from_iter(firsts.into_iter().flatten()), known)
    }
}

fn options() -> Options {
    let mut options = one_thread();
    options.extensions.functions.push(user::aggregate("earliest", &[Type::BIGINT], Type::BIGINT, Earliest::default));
    options
}

fn shipped(state: &Partial, to: &Spread) -> Partial {
    to.state_from_bytes(state.to_bytes().unwrap()).unwrap()
}

/// Merges `states` in a random tree, until no more than three are left. Some are sent twice, and some come late.
fn merge_at_random(mut states: Vec<Partial>, node: &Spread, random: &mut StdRng) -> Vec<Partial> {
    let mut late = Vec::new();
    while states.len() > random.random_range(1..4) {
        states.shuffle(random);
        let mut children = states.split_off(states.len() - random.random_range(2..=states.len().min(4)));
        late.extend(random.random_bool(0.3).then(|| children[0].clone()));
        children.extend(random.random_bool(0.3).then(|| children[1].clone()));
        states.push(node.merge(children.iter().map(|child| shipped(child, node))).unwrap());
    }
    states.extend(late);
    states
}

/// Runs `sql` on a random cluster, whose leaves and inner nodes have planned it apart.
fn on_a_cluster(sql: &str, table: &Table, options: &Options, random: &mut StdRng) -> Vec<serde_json::Value> {
    let [leaf, node] = [(); 2].map(|()| query(sql, table, options.clone()).spread().unwrap());
    let mut tablets: Vec<_> = (0..leaf.tablets()).collect();
    tablets.shuffle(random);
    let mut states = Vec::new();
    while !tablets.is_empty() {
        let task = tablets.split_off(tablets.len().saturating_sub(random.random_range(0..4)));
        if random.random_bool(0.3) {
            let mut failing = leaf.pipeline(task.clone()).unwrap();
            (0..random.random_range(1..4)).for_each(|_| drop(failing.step().unwrap()));
        }
        states.push(leaf.scan(task).unwrap());
    }
    let count = random.random_range(1..5);
    let mut partitions = vec![Vec::new(); count];
    for state in states {
        let parts = if count == 1 { vec![state] } else { leaf.partition(state, count as u32).unwrap() };
        partitions.iter_mut().zip(parts).for_each(|(partition, part)| partition.push(part));
    }
    let mut tops: Vec<_> = partitions.into_iter().flat_map(|states| merge_at_random(states, &node, random)).collect();
    tops.shuffle(random);
    records(node.finish(tops.iter().map(|state| shipped(state, &node))).unwrap())
}

#[test]
fn any_split_tree_retry_or_exchange_gives_the_answer_of_one_pass() {
    let (options, seeds) = (options(), env::var("STRIATE_CLUSTERS").map_or(4, |cases| cases.parse().unwrap()));
    for seed in 0..seeds {
        let random = &mut StdRng::seed_from_u64(seed);
        // Only the large tables have enough values in a group to make a sketch of.
        let len = if seed % 4 == 0 { 12_000 } else { 16 * random.random_range(1..40) };
        let rows = data::records(seed, len);
        let [whole, table] = [len, len.div_ceil(random.random_range(2..12))]
            .map(|group| Table::from_source("t", data::parquet(&rows, group, 500)).unwrap());
        let groupings = [
            "FROM t",
            "FROM t WHERE id < 0",
            ", few FROM t GROUP BY few ORDER BY few",
            ", word, flag FROM t WHERE id % 3 > 0 GROUP BY word, flag HAVING COUNT(*) > 1 ORDER BY word, flag",
        ];
        let all =
            [UNORDERED, DISTINCT, ORDERED].map(|measures| groupings.map(|rest| format!("SELECT {measures} {rest}")));
        let others = [
            "SELECT SUM(huge)::TEXT AS s FROM t",
            "SELECT DISTINCT many, real > 5e5 AS upper, huge::TEXT AS h FROM t ORDER BY 1, 2, 3",
            "SELECT huge::TEXT AS h, COUNT(*) AS n FROM t GROUP BY huge ORDER BY huge",
            "SELECT TOP(x, 5) AS x, COUNT(*) AS n FROM t",
            "SELECT APPROX_TOP(word, 5) AS word, COUNT(*) AS n FROM t",
            "SELECT SUM(FIRST(x) WITHIN RECORD + LAST(x) WITHIN RECORD + NTH(x, 2) WITHIN RECORD) AS s FROM t",
            "SELECT COUNT(*) AS n, MAX(n) AS most FROM (SELECT many, COUNT(*) AS n FROM t GROUP BY many)",
            "SELECT few, SUM(n) AS n FROM t JOIN (SELECT word, COUNT(*) AS n FROM t GROUP BY word) AS w USING (word) \
             GROUP BY few ORDER BY few",
        ];
        let all: Vec<_> = all.into_iter().flatten().chain(others.map(String::from)).collect();
        for (name, function) in AggregateFunction::names().filter(|(name, function)| *name == function.name()) {
            assert!(all.iter().any(|sql| sql.contains(&format!("{name}("))), "no query uses {function:?}");
        }
        for sql in all {
            let want = answer(&query(&sql, &whole, options.clone()));
            assert_close(&on_a_cluster(&sql, &table, &options, random), &want, &format!("seed {seed}: {sql}"));
        }
    }
}

#[test]
fn approx_top_keeps_its_error_through_any_tree() {
    const LEN: usize = 100_000;
    let table = data::table(1, LEN, LEN / 9);
    let sql = |top| format!("SELECT {top}(IF(id % 4 = 0, few, id + 7), 7) AS v, COUNT(*) AS n FROM t");
    let exact = answer(&query(&sql("TOP"), &table, one_thread()));
    for row in on_a_cluster(&sql("APPROX_TOP"), &table, &one_thread(), &mut StdRng::seed_from_u64(0)) {
        let truth = exact.iter().find(|exact| exact["v"] == row["v"]).unwrap()["n"].as_u64().unwrap();
        assert!((truth - LEN as u64 / 4096..=truth).contains(&row["n"].as_u64().unwrap()), "{row}, of {truth}");
    }
}

#[test]
fn a_partition_counts_its_own_distinct_values() {
    let counting = query("SELECT COUNT(DISTINCT id) AS n FROM t", &data::table(0, 4000, 1000), one_thread());
    let spread = counting.spread().unwrap();
    let leaves: Vec<_> = (0..4).map(|tablet| spread.partition(spread.scan([tablet]).unwrap(), 3).unwrap()).collect();
    let merged = [0, 1, 2].map(|part| spread.merge(leaves.iter().map(|parts| parts[part].clone())).unwrap());
    for (before, after) in leaves[0].iter().zip(&merged) {
        assert!((250..420).contains(&before.to_arrow().unwrap().num_rows()), "a third of a tablet's values");
        assert_eq!(after.to_arrow().unwrap().num_rows(), 1, "a count");
    }
    assert_eq!(records(spread.finish(merged).unwrap()), [json!({"n": 4000})]);
}

#[test]
fn states_that_would_give_a_wrong_answer_are_refused() {
    let (table, sql) = (data::table(0, 400, 100), "SELECT few, SUM(id) FROM t GROUP BY few");
    let spread = query(sql, &table, one_thread()).spread().unwrap();
    let scan = |tablets: &[usize]| spread.scan(tablets.to_vec()).unwrap();
    let refused = |message: String, cause: &str| assert!(message.contains(cause), "{message}");

    refused(message(spread.finish([scan(&[1])])), "these tablets are missing: 0,2-3");
    refused(message(spread.merge([scan(&[0, 1]), scan(&[1, 2])])), "overlaps another in part");
    refused(message(spread.scan([4])), "there is no tablet 4");
    let parts = spread.partition(scan(&[0, 1, 2, 3]), 3).unwrap();
    refused(message(spread.finish(parts[..2].to_vec())), "one of 3 partitions, but 2 were given");
    refused(message(spread.merge(parts.clone())), "only states of one partition merge");
    refused(message(spread.partition(parts[0].clone(), 2)), "partitioned already");

    let bytes = scan(&[0]).to_bytes().unwrap();
    for (sql, table) in [("SELECT few, SUM(many) FROM t GROUP BY few", &table), (sql, &data::table(0, 440, 110))] {
        let other = query(sql, table, one_thread()).spread().unwrap();
        refused(message(other.state_from_bytes(bytes.clone())), "it is of another plan");
        refused(message(other.merge([scan(&[0])])), "it is of another plan");
    }
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 4;
        refused(message(spread.state_from_bytes(damaged)), "damaged or cut short");
        refused(message(spread.state_from_bytes(bytes[..place].to_vec())), "damaged or cut short");
    }

    let batch = scan(&[0]).to_arrow().unwrap();
    refused(message(spread.state_from_arrow(&batch.slice(0, 1))), "does not describe its rows");
    refused(message(spread.state_from_arrow(&batch.project(&[0]).unwrap())), "not the plan's keys and measures");
    let mut metadata = batch.schema().metadata().clone();
    metadata.insert("striate.version".to_owned(), "999".to_owned());
    let schema = Arc::new(batch.schema().as_ref().clone().with_metadata(metadata));
    let newer = RecordBatch::try_new(schema, batch.columns().to_vec()).unwrap();
    refused(message(spread.state_from_arrow(&newer)), "format version 999");
}

#[test]
fn a_state_that_no_scan_could_give_is_refused() {
    let int = |value| Arc::new(Int64Array::from(vec![value])) as ArrayRef;
    let (text, float) =
        (Arc::new(BinaryArray::from_vec(vec![b"x"])) as ArrayRef, Arc::new(Float64Array::from(vec![1.0])) as ArrayRef);
    let (one, none) = (int(Some(1)), int(None));
    let cases = [
        ("COUNT(*)", vec![text.clone()]),
        ("COUNT(*)", vec![int(Some(-1))]),
        ("COUNT(*)", vec![int(Some(i64::MAX))]),
        ("SUM(id)", vec![one.clone()]),
        ("SUM(id)", vec![one.clone(), none, one.clone()]),
        ("AVG(real)", vec![float.clone(), one.clone()]),
        ("MIN(few)", vec![int(Some(1 << 40))]),
        ("MAX_BY(word, id)", vec![one.clone()]),
        ("COUNT(DISTINCT word)", vec![float]),
        ("APPROX_COUNT_DISTINCT(id)", vec![one.clone(), text.clone()]),
        ("APPROX_QUANTILE(id, 0.5)", vec![one, text]),
    ];
    for (measure, vectors) in cases {
        let spread = query(&format!("SELECT {measure} FROM t"), &data::table(0, 9, 9), one_thread()).spread().unwrap();
        let metadata = spread.scan([0]).unwrap().to_arrow().unwrap().schema().metadata().clone();
        let state = StructArray::try_from(Vec::from_iter(vectors.into_iter().map(|vector| ("state", vector)))).unwrap();
        let batch = RecordBatch::try_from_iter([("measure_0", Arc::new(state) as ArrayRef)]).unwrap();
        let schema = batch.schema().as_ref().clone().with_metadata(metadata);
        let refusal = message(spread.state_from_arrow(&batch.with_schema(schema.into()).unwrap()));
        assert!(refusal.contains("its values are not"), "{measure}: {refusal}");
    }
}

#[test]
fn a_state_whose_shared_fields_stand_for_billions_is_refused() {
    let spread = query("SELECT COUNT(*) FROM t", &data::table(0, 9, 9), one_thread()).spread().unwrap();
    let sound = spread.scan([0]).unwrap().to_arrow().unwrap();
    let doubled = (0..40).fold(sound.column(0).clone(), |inner, _| {
        let field = Arc::new(Field::new("x", inner.data_type().clone(), true));
        Arc::new(StructArray::from(vec![(field, inner); 2]))
    });
    let batch = RecordBatch::try_from_iter_with_nullable([("measure_0", doubled, true)]).unwrap();
    let schema = batch.schema().as_ref().clone().with_metadata(sound.schema().metadata().clone());
    let batch = RecordBatch::try_new(schema.into(), batch.columns().to_vec()).unwrap();
    assert!(message(spread.state_from_arrow(&batch)).contains("not the plan's keys and measures"));
}

/// If this fails, a state has changed: raise `STATE_VERSION`, and write its sample with `STRIATE_WRITE_SAMPLE=1`.
#[test]
fn a_stored_state_of_this_version_still_merges() {
    let measures = "COUNT(*) AS n, SUM(item.qty) AS units, AVG(item.qty * 1e0) AS float_mean, MAX(id) AS last, \
        MIN(tag) AS tag, VAR_POP(id) AS float_spread, MEDIAN(item.qty) AS middle, COUNT(DISTINCT item.category) AS kinds, \
        APPROX_COUNT_DISTINCT(tag) AS about, APPROX_QUANTILE(id, 0.5) AS near, MAX_BY(id, country) AS at";
    let table = Table::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/orders.parquet")).unwrap();
    let whole =
        query(&format!("SELECT country, {measures} FROM t GROUP BY country ORDER BY country"), &table, one_thread());
    let spread = whole.spread().unwrap();
    // One partition is stored and one is fresh, so that the hash is pinned too.
    let [own, fresh] = spread.partition(spread.scan(0..spread.tablets()).unwrap(), 2).unwrap().try_into().ok().unwrap();
    let path = format!("{}/tests/embed/state-{STATE_VERSION}.arrows", env!("CARGO_MANIFEST_DIR"));
    if env::var_os("STRIATE_WRITE_SAMPLE").is_some() {
        fs::write(&path, own.to_bytes().unwrap()).unwrap();
    }
    let stored = spread.state_from_bytes(fs::read(path).unwrap()).unwrap();
    assert!(stored.to_arrow().unwrap().num_rows() > 0);
    assert_close(&records(spread.finish([stored, fresh]).unwrap()), &answer(&whole), "the stored state");
}

#[test]
fn rows_with_equal_keys_meet_in_one_partition() {
    let rows = data::records(3, 3000);
    let mut homes = HashMap::new();
    let mut seen = 0;
    for half in [rows.slice(0, 1000), rows.slice(1000, 2000)] {
        for (place, part) in partition_rows(&half, &["word", "few"], 5).unwrap().into_iter().enumerate() {
            assert!(part.num_rows() > half.num_rows() / 10, "the partitions are about even");
            let part = records([Ok(part.project(&[0, 1, 3]).unwrap())]);
            assert!(part.is_sorted_by_key(|row| row["id"].as_i64()));
            for row in part {
                assert_eq!(*homes.entry(format!("{} {}", row["word"], row["few"])).or_insert(place), place);
                seen += 1;
            }
        }
    }
    assert_eq!(seen, 3000);
    assert!(message(partition_rows(&rows, &["x"], 2)).contains("x repeats"));
}
