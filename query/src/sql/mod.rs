//! From SQL to a plan. This layer only resolves names and puts the clauses in order.

mod clauses;
mod from;
mod function;
mod join;
mod outputs;
mod select;
mod subqueries;
mod zip;

use striate_expr::{
    Binder, Error, Expr, Span,
    syntax::{Body, Output, Query, Select},
};

use crate::{
    Catalog, Extensions, Result,
    plan::{Relation, Window},
};

/// What the names in a query can stand for.
#[derive(Clone)]
pub struct Planner<'a> {
    sql: &'a str,
    extensions: &'a Extensions,
    catalog: &'a Catalog,
    /// The catalog's tables, then those of the WITH clauses around the query, outermost first.
    named: Vec<(String, Relation)>,
}

impl<'a> Planner<'a> {
    /// For queries that were parsed from `sql`.
    pub fn new(sql: &'a str, catalog: &'a Catalog) -> Self {
        Self { sql, extensions: &catalog.options.extensions, catalog, named: catalog.relations().collect() }
    }

    /// Teaches `binder` the embedder's functions and the parameters.
    fn declare(&self, binder: &mut Binder) {
        binder.add_functions(&self.extensions.functions);
        for (number, (name, ty)) in self.catalog.parameters.iter().enumerate() {
            binder.add_parameter(name, Expr::parameter(number, *ty));
        }
    }

    pub fn query(&self, query: &Query) -> Result<Relation> {
        let mut planner = self.clone();
        for (name, query) in &query.with {
            if planner.named[self.named.len()..].iter().any(|(known, _)| *known == name.text) {
                return Err(Error::new(format!("WITH names {} twice", name.text)).at(name.span).into());
            }
            let relation = planner.query(query)?;
            planner.named.push((name.text.clone(), relation));
        }
        let count = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
        let window = Window { offset: count(query.offset), limit: query.limit.map(count) };
        match &query.body {
            Body::Select(select) => planner.select(select, &query.order_by, window),
            Body::UnionAll(parts) => {
                let parts = parts.iter().map(|part| planner.query(part)).collect::<Result<Vec<_>>>()?;
                let all = Relation::union(parts).map_err(|error| error.at(query.span))?;
                planner.select_from(all.into(), &everything(query.span), &query.order_by, window)
            }
        }
        .map_err(|error| error.at(query.span))
    }
}

/// `SELECT *`.
fn everything(span: Span) -> Select {
    let outputs = vec![Output::Star { path: None, span }];
    Select { distinct: false, outputs, from: None, filter: None, omit: None, group_by: Vec::new(), having: None }
}
