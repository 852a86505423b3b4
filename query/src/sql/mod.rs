//! From SQL to a plan. This layer only resolves names and puts the clauses in order.

mod from;
mod function;
mod outputs;
mod select;

use striate_expr::syntax::{Body, Query};

use crate::{
    Extensions, Result,
    plan::{Relation, Window},
};

/// What the names in a query can stand for.
#[derive(Clone)]
pub struct Planner<'a> {
    sql: &'a str,
    extensions: &'a Extensions,
    /// The tables of the WITH clauses around the query, outermost first.
    named: Vec<(String, Relation)>,
}

impl<'a> Planner<'a> {
    /// For queries that were parsed from `sql`.
    pub fn new(sql: &'a str, extensions: &'a Extensions) -> Self {
        Self { sql, extensions, named: Vec::new() }
    }

    pub fn query(&self, query: &Query) -> Result<Relation> {
        let mut planner = self.clone();
        for (name, query) in &query.with {
            let relation = planner.query(query)?;
            planner.named.push((name.text.clone(), relation));
        }
        let count = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
        let window = Window { offset: count(query.offset), limit: query.limit.map(count) };
        match &query.body {
            Body::Select(select) => planner.select(select, &query.order_by, window),
            Body::UnionAll(_) => Err(striate_expr::Error::new("UNION ALL is not supported").at(query.span).into()),
        }
    }
}
