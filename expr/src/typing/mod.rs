//! The type checker: the rules that the function table names.
//!
//! A rule takes typed arguments and gives a tree of calls that have bodies. Exact operands are brought to one scale
//! but keep their own types, since a loop sees only lanes.

mod cast;
pub(crate) mod choice;
mod classes;
mod coerce;
pub(crate) mod compare;
pub(crate) mod numbers;
mod params;
pub(crate) mod text;
pub(crate) mod time;

pub use params::Param;

use crate::Expr;

/// Arguments whose number the table has checked.
fn counted<const N: usize>(args: Vec<Expr>) -> [Expr; N] {
    args.try_into().expect("the row's usage gives the number of arguments")
}
