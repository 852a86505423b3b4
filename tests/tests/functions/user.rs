//! User-defined functions in queries.

use std::{
    io::Write,
    sync::{Arc, LazyLock},
};

use striate::{Batches, Extensions, Options, TableFunction, output};
use striate_expr::{Lane, Schema, Type, Value};
use striate_kernel::{Accumulate, Batch, Bitmap, Column, Groups, State, Vector, user};

/// The product of each group's values.
#[derive(Default)]
struct Product(Vec<i64>);

impl Accumulate for Product {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        self.0.resize(self.0.len().max(groups.end()), 1);
        for (&group, value) in groups.ids().iter().zip(args[0].packed().flatten().in_lane(Lane::I64).numbers::<i64>()) {
            self.0[group as usize] *= value;
        }
    }

    fn state(self: Box<Self>, end: usize) -> State {
        State::by_group(vec![self.finish(end)])
    }

    fn finish(mut self: Box<Self>, end: usize) -> Vector {
        self.0.resize(end, 1);
        Vector::new(self.0)
    }
}

/// `copies(table, n)` gives each batch `n` times. With no `n`, it leaves the columns out.
struct Copies;

impl TableFunction for Copies {
    fn name(&self) -> &str {
        "copies"
    }

    fn schema(&self, input: &Schema, args: &[Value]) -> Result<Schema, String> {
        if args.len() > 1 { Err("too many arguments".into()) } else { Ok(input.clone()) }
    }

    fn run(&self, input: Batches, args: &[Value], schema: &Arc<Schema>) -> Batches {
        let &[Value::Exact(count)] = args else {
            return Box::new(
                [Ok(Batch::new(schema.clone(), 1, vec![Column::default(); schema.ids().len()]))].into_iter(),
            );
        };
        Box::new(input.map(move |batch| Ok(Batch::concat(&vec![batch?; count as usize]))))
    }
}

static FUNCTIONS: LazyLock<[&user::UserFunction; 4]> = LazyLock::new(|| {
    let inverse = user::scalar("inverse", &[Type::Double], Type::Double, |args| {
        let values = args[0].numbers::<f64>();
        let inverses = Vector::new(Vec::from_iter(values.iter().map(|value| 1.0 / value)));
        inverses.with_fault(&Bitmap::test(values, |value| value == 0.0), |_| "zero has no inverse".into())
    });
    let short = user::scalar("short", &[Type::BIGINT], Type::BIGINT, |_| Vector::new(vec![1]));
    let mistyped = user::scalar("mistyped", &[Type::BIGINT], Type::Text, |args| Vector::new(args[0].clone()));
    let product = user::aggregate("product", &[Type::BIGINT], Type::BIGINT, Product::default);
    [inverse, short, mistyped, product]
});

/// The result as JSON lines, or the error.
fn answer(sql: &str) -> String {
    let mut file = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
    writeln!(file, "{{\"k\":1,\"x\":[2,null,3]}}\n{{\"k\":2,\"x\":[]}}\n{{\"k\":1,\"x\":[0,5]}}").unwrap();
    let functions = FUNCTIONS.to_vec();
    let extensions = Extensions { functions, table_functions: vec![Arc::new(Copies)], ..Extensions::default() };
    let (sql, mut text) = (sql.replace("$t", &format!("'{}'", file.path().display())), Vec::new());
    let rows = striate::query(&sql, &Options { extensions, ..Options::default() });
    let written = rows.and_then(|rows| output::write(rows, output::Format::Jsonl, &mut text));
    written.map_or_else(|error| error.to_string(), |()| String::from_utf8(text).unwrap().replace('\n', " "))
}

#[test]
fn a_scalar_function_skips_nulls_and_its_errors_are_lazy() {
    assert_eq!(answer("SELECT MIN(INVERSE(x)) v FROM $t WHERE x <> 0"), r#"{"v":0.2} "#);
    assert_eq!(answer("SELECT COUNT(IF(x = 0, 1, inverse(x))) v, inverse(4) w FROM $t"), r#"{"v":4,"w":0.25} "#);
    assert_eq!(answer("SELECT inverse(x) FROM $t"), "inverse(x): zero has no inverse");
    assert_eq!(answer("SELECT inverse(k > 1) FROM $t"), "inverse takes (DOUBLE), not (BOOLEAN)");
}

#[test]
fn a_scalar_function_works_in_on_and_in_a_table_functions_arguments() {
    assert_eq!(answer("SELECT COUNT(*) v FROM $t a JOIN $t b ON inverse(a.k) * 2 = b.k"), r#"{"v":4} "#);
    assert_eq!(answer("SELECT COUNT(*) v FROM copies($t, inverse(0.5)::BIGINT)"), r#"{"v":6} "#);
}

#[test]
fn an_aggregate_works_by_group_and_within() {
    assert_eq!(answer("SELECT product(x) WITHIN RECORD v FROM $t"), r#"{"v":6} {"v":1} {"v":0} "#);
    assert_eq!(
        answer("SELECT product(x) FILTER (WHERE x > 0) v FROM $t GROUP BY k ORDER BY k"),
        r#"{"v":30} {"v":1} "#
    );
}

#[test]
fn a_table_function_takes_and_gives_nested_records() {
    assert_eq!(answer("SELECT SUM(c.x) v FROM copies((SELECT x FROM $t WHERE k = 1), 1 + 2) c"), r#"{"v":30} "#);
    assert_eq!(answer("SELECT * FROM copies($t, 1, 2)"), "copies: too many arguments");
    assert!(answer("SELECT * FROM copise($t)").ends_with("did you mean copies?"));
}

#[test]
fn a_result_that_is_not_as_declared_is_an_error() {
    assert_eq!(answer("SELECT short(k) FROM $t"), "short(k): short gave 1 values for 3 slots");
    assert_eq!(
        answer("SELECT mistyped(k) FROM $t"),
        "mistyped(k): mistyped gave values that are not of its type, TEXT"
    );
    assert!(answer("SELECT * FROM copies($t)").contains("k is missing"));
}
