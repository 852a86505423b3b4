//! The expressions. The build script reads this too.

use striate_expr::{FieldTree, Kind, Schema, Type};

/// An expression and its inputs.
pub struct Expression {
    /// What the tables call it.
    pub name: &'static str,
    /// Its text.
    pub sql: &'static str,
    /// Whether it is a sum with a filter of its own. The others are given a selection, as if by an earlier filter.
    pub is_total: bool,
    /// The list whose elements hold the fields, unless the record does.
    pub list: Option<&'static str>,
    /// The leaves that it reads.
    pub fields: &'static [(&'static str, Type)],
}

const MONEY: Type = Type::Decimal { precision: 15, scale: 2 };
const INTEGERS: &[(&str, Type)] = &[("a", Type::BIGINT), ("b", Type::BIGINT), ("c", Type::BIGINT)];

const fn flat(name: &'static str, sql: &'static str, fields: &'static [(&'static str, Type)]) -> Expression {
    Expression { name, sql, is_total: false, list: None, fields }
}

/// All six.
pub static EXPRESSIONS: [Expression; 6] = [
    flat("q1", "price * (1 - discount) * (1 + tax)", &[("price", MONEY), ("discount", MONEY), ("tax", MONEY)]),
    Expression {
        is_total: true,
        ..flat(
            "q6",
            "SUM(price * discount) FILTER (WHERE shipped >= DATE '1994-01-01' AND shipped < DATE '1995-01-01'
                AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24)",
            &[("price", MONEY), ("discount", MONEY), ("quantity", MONEY), ("shipped", Type::Date)],
        )
    },
    flat("checked", "a * b + c", INTEGERS),
    flat("circle", "SQRT(x * x + y * y) < r", &[("x", Type::Double), ("y", Type::Double), ("r", Type::Double)]),
    flat("case", "CASE WHEN a < -1000000000 THEN b + 1 WHEN a < 1000000000 THEN b - c ELSE c END", INTEGERS),
    Expression {
        list: Some("item"),
        ..flat(
            "within",
            "SUM(item.amount * item.qty) WITHIN RECORD",
            &[("amount", Type::BIGINT), ("qty", Type::BIGINT)],
        )
    },
];

impl Expression {
    /// The schema of its batches.
    pub fn schema(&self, nullable: bool) -> Schema {
        let leaves =
            self.fields.iter().map(|&(name, ty)| FieldTree { nullable, ..FieldTree::leaf(name, ty) }).collect();
        let required =
            |name, kind, children| vec![FieldTree { nullable: false, ..FieldTree::new(name, kind, children) }];
        Schema::new(match self.list {
            Some(list) => required(list, Kind::List, required("element", Kind::Struct, leaves)),
            None => leaves,
        })
    }
}
