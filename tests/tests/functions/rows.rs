//! The rows that the twins read, and the same rows as batches.

use std::sync::Arc;

use striate_expr::{Binder, Clause, Expr, FieldTree, Schema, TimeUnit, Type, Value, syntax};
use striate_kernel::{Batch, Coded, Column, Vector};
use striate_tests::random::Dice;

#[derive(Debug)]
pub struct Row {
    /// Integers up to a size that depends on the seed.
    pub a: i64,
    pub b: i64,
    /// Small integers.
    pub n: i64,
    pub m: i64,
    /// NULL a third of the time.
    pub maybe: Option<i64>,
    /// Hundredths.
    pub d: i64,
    pub x: f64,
    pub y: f64,
    pub s: String,
    /// A short text.
    pub t: String,
    pub day: i64,
    /// Microseconds.
    pub at: i64,
}

const PIECES: [&str; 14] = ["a", "b", "ab", " ", "  ", ",", "\t", "Z", "12", "%", "é", "ß", "語", "\u{a0}"];
const ODD: [f64; 12] =
    [0.0, -0.0, 0.5, 1.0, -2.5, 710.0, -740.0, 1e-310, 3e18, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

pub fn rows(seed: u64) -> Vec<Row> {
    let dice = &mut Dice::new(seed);
    let (bits, is_tame) = ([6, 15, 30, 31, 32, 50, 62, 63][seed as usize % 8], seed.is_multiple_of(2));
    let integer = |dice: &mut Dice| {
        let most = 1i128 << dice.range(bits - 5..=bits);
        let any = dice.range(-most..=most - 1);
        dice.pick(&[any, any, any, -most, most - 1]) as i64
    };
    let float = |dice: &mut Dice| match dice.percent(15) && !is_tame {
        true => dice.pick(&ODD),
        false => dice.range(-1.0..=1.0) * 2f64.powi(dice.range(-8..=if is_tame { 8 } else { 40 })),
    };
    let text = |dice: &mut Dice, most| {
        dice.several(0..=most, |dice| dice.pick(&PIECES[..if is_tame { 10 } else { 14 }])).concat()
    };
    dice.several(150..=150, |dice| {
        let longest = dice.pick(&[3, 12, 70, 300]);
        Row {
            a: integer(dice),
            b: integer(dice),
            n: dice.range(-7..=7),
            m: dice.range(-7..=7),
            maybe: dice.percent(67).then(|| dice.range(-7..=7)),
            d: integer(dice) % 10i64.pow(15),
            x: float(dice),
            y: float(dice),
            s: text(dice, longest),
            t: text(dice, 2),
            day: dice.range(-700_000..=2_000_000),
            at: dice.range(-(1 << 55)..=1 << 57),
        }
    })
}

type Getter = fn(&Row) -> Value;

const COLUMNS: [(&str, Type, Getter); 12] = [
    ("a", Type::BIGINT, |row| row.a.into()),
    ("b", Type::BIGINT, |row| row.b.into()),
    ("n", Type::BIGINT, |row| row.n.into()),
    ("m", Type::BIGINT, |row| row.m.into()),
    ("maybe", Type::BIGINT, |row| row.maybe.into()),
    ("d", Type::Decimal { precision: 15, scale: 2 }, |row| row.d.into()),
    ("x", Type::Double, |row| row.x.into()),
    ("y", Type::Double, |row| row.y.into()),
    ("s", Type::Text, |row| row.s.as_str().into()),
    ("t", Type::Text, |row| row.t.as_str().into()),
    ("day", Type::Date, |row| row.day.into()),
    ("at", Type::Timestamp { unit: TimeUnit::Micro, utc: false }, |row| row.at.into()),
];

fn schema() -> Schema {
    Schema::new(COLUMNS.map(|(name, ty, _)| FieldTree::leaf(name, ty)).into())
}

pub fn bind(sql: &str) -> Expr {
    let bound = syntax::parse_expr(sql).and_then(|expr| Binder::new(&schema()).bind(&expr, Clause::Select));
    bound.unwrap_or_else(|error| panic!("{}", error.render(sql)))
}

/// The rows flat, and dictionary-coded.
pub fn batches(rows: &[Row]) -> [Batch; 2] {
    let flat = COLUMNS.map(|(_, _, value)| Vector::from_iter(rows.iter().map(value)));
    let coded = flat.clone().map(|column| {
        let backwards = Vec::from_iter((0..column.stored().len() as u32).rev());
        let entries = Arc::new(column.stored().flatten().gather(&backwards));
        Vector::with_validity(Coded::new(backwards.into(), entries).unwrap(), column.validity().cloned())
    });
    [flat, coded].map(|columns| Batch::new(Arc::new(schema()), rows.len(), columns.map(Column::from).into()))
}
