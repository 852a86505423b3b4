//! How large a query is once each name from WITH is written out, as it is when the query runs.

use std::cell::Cell;

use striate_expr::{Error, Result};

/// Running a query recurses through those that it reads, so this bounds the stack.
const MAX_DEPTH: usize = 128;

/// A name that is read twice runs twice, so a few dozen of them could stand for more work than would ever end.
const MAX_QUERIES: usize = 10_000;

/// A query with those inside it.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    depth: usize,
    queries: usize,
}

/// Adds up the queries that one query reads.
#[derive(Default)]
pub struct Inputs(Cell<Extent>);

impl Inputs {
    pub fn add(&self, input: Extent) -> Result<()> {
        let Extent { depth, queries } = self.0.get();
        let all = Extent { depth: depth.max(input.depth), queries: queries + input.queries };
        self.0.set(all);
        let excess = match all {
            Extent { depth: MAX_DEPTH.., .. } => format!("nests more than {MAX_DEPTH} levels deep"),
            Extent { queries: MAX_QUERIES.., .. } => format!("has more than {MAX_QUERIES} parts"),
            _ => return Ok(()),
        };
        Err(Error::new(format!("with each name from WITH written out, the query {excess}")))
    }

    /// The extent of the query that reads them.
    pub fn reader(&self) -> Extent {
        let Extent { depth, queries } = self.0.get();
        Extent { depth: depth + 1, queries: queries + 1 }
    }
}
