//! From SQL to a plan. This layer only resolves names and puts the clauses in order.

mod clauses;
mod extent;
mod from;
mod function;
mod join;
mod outputs;
mod select;
mod subqueries;
mod tables;
mod zip;

use std::rc::Rc;

use striate_expr::{
    Binder, Error, Expr, Span,
    syntax::{Body, Output, Query, Select},
};

use self::extent::{Extent, Inputs};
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
    named: Vec<Rc<Named>>,
    /// What the query that is being planned has read so far.
    inputs: Rc<Inputs>,
}

struct Named {
    name: String,
    relation: Relation,
    extent: Extent,
}

impl<'a> Planner<'a> {
    /// For queries that were parsed from `sql`.
    pub fn new(sql: &'a str, catalog: &'a Catalog) -> Self {
        let named =
            catalog.relations().map(|(name, relation)| Named { name, relation, extent: Extent::default() }.into());
        Self { sql, extensions: &catalog.options.extensions, catalog, named: named.collect(), inputs: Rc::default() }
    }

    /// Teaches `binder` the embedder's functions and the parameters.
    fn declare(&self, binder: &mut Binder) {
        binder.add_functions(&self.extensions.functions);
        for (number, (name, ty)) in self.catalog.parameters.iter().enumerate() {
            binder.add_parameter(name, Expr::parameter(number, *ty));
        }
    }

    pub fn query(&self, query: &Query) -> Result<Relation> {
        let (relation, extent) = self.measured(query)?;
        self.inputs.add(extent).map_err(|error| error.at(query.span))?;
        Ok(relation)
    }

    fn measured(&self, query: &Query) -> Result<(Relation, Extent)> {
        let mut planner = Self { inputs: Rc::default(), ..self.clone() };
        for (name, query) in &query.with {
            if planner.named[self.named.len()..].iter().any(|known| known.name == name.text) {
                return Err(Error::new(format!("WITH names {} twice", name.text)).at(name.span).into());
            }
            let (relation, extent) = planner.measured(query)?;
            planner.named.push(Named { name: name.text.clone(), relation, extent }.into());
        }
        let count = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
        let window = Window { offset: count(query.offset), limit: query.limit.map(count) };
        let relation = match &query.body {
            Body::Select(select) => planner.select(select, &query.order_by, window),
            Body::UnionAll(parts) => {
                let parts = parts.iter().map(|part| planner.query(part)).collect::<Result<Vec<_>>>()?;
                let all = Relation::union(parts).map_err(|error| error.at(query.span))?;
                planner.select_from(all.into(), &everything(query.span), &query.order_by, window)
            }
        };
        Ok((relation.map_err(|error| error.at(query.span))?, planner.inputs.reader()))
    }
}

/// `SELECT *`.
fn everything(span: Span) -> Select {
    let outputs = vec![Output::Star { path: None, span }];
    Select { distinct: false, outputs, from: None, filter: None, omit: None, group_by: Vec::new(), having: None }
}
