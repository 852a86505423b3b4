//! SQL text to typed expressions.

#![cfg(feature = "sql")]

use striate_expr::{
    Binder, Clause, Expr, FieldTree, Kind, Result, Schema, TimeUnit, Type, calendar::Civil, notation,
    syntax::parse_expr,
};

fn schema() -> Schema {
    let leaf = FieldTree::leaf;
    let list = |name, element| FieldTree::new(name, Kind::List, vec![element]);
    let structs = |name, fields| list(name, FieldTree::new("element", Kind::Struct, fields));
    Schema::new(vec![
        leaf("id", Type::BIGINT),
        leaf("i", Type::Int { bits: 32, signed: true }),
        leaf("u", Type::UBIGINT),
        leaf("d", Type::Decimal { precision: 15, scale: 2 }),
        leaf("f", Type::Float),
        leaf("s", Type::Text),
        leaf("day", Type::Date),
        leaf("at", Type::Timestamp { unit: TimeUnit::Milli, utc: true }),
        structs("Name", vec![leaf("Url", Type::Text), structs("Language", vec![leaf("Code", Type::Text)])]),
        list("g", list("element", leaf("element", Type::BIGINT))),
    ])
}

fn bind(schema: &Schema, sql: &str, clause: Clause) -> Result<Expr> {
    Binder::new(schema).bind(&parse_expr(sql)?, clause)
}

#[test]
fn expressions_get_their_casts_types_and_scopes() {
    let schema = schema();
    for (sql, wanted) in [
        ("i + 1", "i + 1: INT64 in RECORD"),
        ("u - 1", "u - 1: DECIMAL(21, 0) in RECORD"),
        ("d * (1 - d)", "d * (1.00 - d): DECIMAL(31, 4) in RECORD"),
        ("d BETWEEN 0.05 AND 1", "(d >= 0.05) AND (d <= 1.00): BOOLEAN in RECORD"),
        ("i < 1.5", "CAST(i AS DECIMAL(11, 1)) < 1.5: BOOLEAN in RECORD"),
        ("f / 4 + 1e-1", "(f / 4.0) + 0.1: FLOAT in RECORD"),
        ("f * i", "CAST(f AS DOUBLE) * CAST(i AS DOUBLE): DOUBLE in RECORD"),
        ("f + CAST(1 AS DOUBLE)", "CAST(f AS DOUBLE) + CAST(1 AS DOUBLE): DOUBLE in RECORD"),
        ("10 / i", "10.0 / CAST(i AS DOUBLE): DOUBLE in RECORD"),
        ("-9223372036854775808", "-9223372036854775808: INT64 in RECORD"),
        ("'1998-09-02' >= day", "day <= DATE '1998-09-02': BOOLEAN in RECORD"),
        ("day - INTERVAL '2' week", "day + (NEGATE(2) * 7): DATE in RECORD"),
        ("EXTRACT(hour FROM at)", "DIVIDE_DOWN(MODULO(at, 86400000), 3600000): INT64 in RECORD"),
        ("s LIKE 'a%'", "STARTS_WITH(s, 'a'): BOOLEAN in RECORD"),
        ("i NOT IN (1, NULL)", "NOT ((i = 1) OR (i = NULL)): BOOLEAN in RECORD"),
        ("COALESCE(i, 0.5)", "IF(i IS NOT NULL, CAST(i AS DECIMAL(11, 1)), 0.5): DECIMAL(11, 1) in RECORD"),
        ("name.url + Name.Language.Code", "Name.Url || Name.Language.Code: TEXT in Name.Language"),
        ("Name IS NULL", "NOT PRESENT(Name): BOOLEAN in Name"),
        ("COUNT(Name.Language) WITHIN Name", "COUNTIF(PRESENT(Name.Language)) WITHIN Name: INT64 in Name"),
        ("COUNT(DISTINCT i > 1)", "COUNT(DISTINCT i > 1): INT64 in RECORD"),
        ("SUM(g) FILTER (WHERE id = 1) WITHIN g", "SUM(g) FILTER (WHERE id = 1) WITHIN g: INT64 in g"),
        ("CARDINALITY(g[]) + POSITION(g[])", "CARDINALITY(g[]) + POSITION(g[]): INT64 in g[]"),
        ("SUM(d)", "SUM(d): DECIMAL(38, 2) in RECORD"),
    ] {
        let expr = bind(&schema, sql, Clause::Select).unwrap();
        assert_eq!(format!("{}: {} in {}", expr.display(&schema), expr.ty, schema.scope_name(expr.scope)), wanted);
    }
}

#[test]
fn errors_name_the_field_and_the_cause() {
    for (sql, clause, words) in [
        ("COUNT(Name.Ulr)", Clause::Select, "Ulr Name.Url"),
        ("Code", Clause::Select, "Name.Language.Code"),
        ("LENGTH(Name.Url) + g", Clause::Select, "Name.Url g independently"),
        ("MIN_BY(Name.Url, g)", Clause::Select, "Name.Url g independently"),
        ("Name", Clause::Select, "Url Language"),
        ("SUM(id) WITHIN Name", Clause::Select, "Name id"),
        ("SUM(id) WITHIN id", Clause::Select, "list id"),
        ("COUNT(*) WITHIN RECORD", Clause::Select, "CARDINALITY"),
        ("SUM(id) FILTER (WHERE g > 0)", Clause::Select, "SOME"),
        ("SUM(SUM(g))", Clause::Select, "SUM(g) WITHIN"),
        ("FIRST(g)", Clause::Select, "WITHIN"),
        ("QUANTILE(g, 2)", Clause::Select, "QUANTILE 1"),
        ("SUM(g) > 1", Clause::Where, "WITHIN HAVING"),
        ("g > 1", Clause::Omit, "g SOME"),
        ("s < 1", Clause::Select, "TEXT INT64"),
        ("day = 'soon'", Clause::Select, "soon DATE"),
        ("SQTR(f)", Clause::Select, "SQTR SQRT"),
        ("substr(s)", Clause::Select, "SUBSTR start"),
        ("json_extract(s, 'a')", Clause::Select, "JSON"),
        ("ABS(i) WITHIN RECORD", Clause::Select, "ABS aggregate"),
    ] {
        let error = bind(&schema(), sql, clause).unwrap_err();
        assert!(error.span.is_some() && words.split(' ').all(|word| error.message.contains(word)), "{sql}: {error}");
    }
}

#[test]
fn each_clause_has_its_own_order_of_names() {
    let schema = schema();
    let mut binder = Binder::new(&schema);
    binder.add_table("t", 0..2);
    binder.add_alias("id", 1.into());
    binder.add_alias("name", 2.into());
    let show =
        |sql, clause| binder.bind(&parse_expr(sql).unwrap(), clause).map(|expr| expr.display(&schema).to_string());
    assert_eq!(show("id + name", Clause::Select).unwrap(), "id + 2");
    assert_eq!(show("id + t.id + SUM(id)", Clause::AfterSelect).unwrap(), "(1 + id) + SUM(id)");
    assert_eq!(show("COUNT(g) < id", Clause::Omit).unwrap(), "COUNT(g) WITHIN RECORD < id");
    assert!(show("name + 1", Clause::Where).is_err() && show("t.s", Clause::Where).is_err());
    assert_eq!(binder.conjuncts(&parse_expr("g > 1 AND (Name.Url = 'a' AND id = 1)").unwrap()).unwrap().len(), 3);
}

#[test]
fn trees_are_bounded() {
    let schema = schema();
    let doubling = format!("{}i{}", "COALESCE(".repeat(60), ", 0)".repeat(60));
    assert!(bind(&schema, &doubling, Clause::Select).unwrap_err().message.contains("too large"));
    assert!(bind(&schema, &format!("{}i{}", "ABS(".repeat(126), ")".repeat(126)), Clause::Select).is_ok());
    let branches: String = (0..1000).map(|n| format!("WHEN {n} THEN {n} ")).collect();
    assert!(bind(&schema, &format!("CASE i {branches} END"), Clause::Select).is_ok());
}

#[test]
fn the_calendar_agrees_with_counting_days() {
    let mut civil = Civil { year: -400, month: 1, day: 1 };
    for days in -865_625..200_000 {
        assert_eq!((Civil::from_days(days), civil.days()), (civil, days.into()));
        civil = match civil {
            Civil { year, month: 12, day: 31 } => Civil { year: year + 1, month: 1, day: 1 },
            _ if civil.day == civil.month_length() => Civil { month: civil.month + 1, day: 1, ..civil },
            _ => Civil { day: civil.day + 1, ..civil },
        };
    }
    for days in [i32::MIN, -719_529, 0, i32::MAX].map(i128::from) {
        assert_eq!(notation::parse_exact(&notation::exact(days, Type::Date), Type::Date), Some(days));
    }
}
