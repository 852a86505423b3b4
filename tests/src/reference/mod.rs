//! The scalar reference: the query language, as loops over record trees.
//!
//! It is written from the language's description and shares nothing with the product, so that the two are unlikely to
//! be wrong in the same way. It is meant to be obvious, and is slow.

mod aggregate;
pub mod dremel;
mod evaluate;
mod join;
mod nested;
mod place;
mod reshape;
mod run;
mod scalar;
mod select;

use crate::model::{Join, Query, Source, Table, Value};
pub use aggregate::{may_estimate, reduce};
use run::Run;

/// What the language allows a query to give.
#[derive(Debug)]
pub enum Expected {
    /// This answer.
    Answer(Table),
    /// It meets a bad value that the answer does not depend on: this answer or an error.
    AnswerOrError(Table),
    /// The answer depends on a bad value.
    Error,
    /// The answer depends on something that the language leaves open, such as the rounding of a float sum.
    Open,
}

/// Answers `query`.
///
/// To learn whether the answer depends on a bad value, it answers twice, with a different value in its place.
pub fn expect(query: &Query) -> Expected {
    let (first, second) = (Run::new(Value::Null), Run::new(Value::int(1)));
    let answer = first.query(query);
    if first.is_open() {
        Expected::Open
    } else if !first.met_bad_value() {
        Expected::Answer(answer)
    } else if second.query(query).records == answer.records {
        Expected::AnswerOrError(answer)
    } else {
        Expected::Error
    }
}

/// How many pairs of records `join` must look at.
pub fn pairs(join: &Join) -> usize {
    Run::new(Value::Null).pairs(join)
}

/// The table that `source` stands for, with NULL for any bad value.
pub fn table(source: &Source) -> Table {
    Run::new(Value::Null).source(source)
}
