//! SQL text as a tree in which every node knows its place.
//!
//! The tree has room for the language and nothing else, so a clause that parses cannot be overlooked.
//!
//! ```
//! use striate_expr::syntax::{self, Body, Output};
//!
//! let sql = "SELECT SUM(item.amount) WITHIN RECORD FROM 'orders.parquet'";
//! let Body::Select(select) = syntax::parse(sql)?.query.body else { unreachable!() };
//! let Output::Expr { expr, .. } = &select.outputs[0] else { unreachable!() };
//! assert_eq!(expr.span.text(sql), "SUM(item.amount) WITHIN RECORD");
//! # Ok::<(), striate_expr::Error>(())
//! ```

mod calls;
mod cursor;
mod operands;
mod operators;
mod queries;
mod tables;
mod tree;
mod type_names;

pub use tree::*;

use crate::Result;
use cursor::Parser;

/// Parses a query, perhaps under EXPLAIN.
pub fn parse(sql: &str) -> Result<Statement> {
    Parser::whole(sql, Parser::statement)
}

/// Parses one expression.
pub fn parse_expr(sql: &str) -> Result<Expr> {
    Parser::whole(sql, Parser::expr)
}
