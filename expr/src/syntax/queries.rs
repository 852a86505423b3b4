//! The grammar of queries and their clauses.

use super::{Body, Explain, Name, OrderKey, Output, Query, Select, Statement, cursor::Parser};
use crate::Result;

impl Parser<'_> {
    pub fn statement(&mut self) -> Result<Statement> {
        let explain = if self.eat("EXPLAIN ANALYZE") {
            Some(Explain::Analyze)
        } else {
            self.eat("EXPLAIN").then_some(Explain::Plan)
        };
        let query = self.query()?;
        self.eat(";");
        Ok(Statement { explain, query })
    }

    /// Whether a query comes next, after any opening parentheses.
    pub fn sees_query(&self) -> bool {
        let opened = (0..).take_while(|&ahead| self.sees_at(ahead, "(")).count();
        self.sees_at(opened, "SELECT") || self.sees_at(opened, "WITH")
    }

    pub fn query(&mut self) -> Result<Query> {
        self.nested(|p| {
            let start = p.here();
            p.refuse(&["WITH RECURSIVE"], "a query cannot read its own result")?;
            let with = p.after("WITH", |p| p.list(Self::named_query))?.unwrap_or_default();
            let body = p.body()?;
            let order_by = p.after("ORDER BY", |p| p.list(Self::order_key))?.unwrap_or_default();
            let early_offset = p.after("OFFSET", Self::natural)?;
            let limit = p.after("LIMIT", Self::natural)?;
            let offset = if early_offset.is_some() { early_offset } else { p.after("OFFSET", Self::natural)? };
            p.refuse(&["FETCH"], "use LIMIT")?;
            Ok(Query { with, body, order_by, limit, offset: offset.unwrap_or(0), span: p.since(start) })
        })
    }

    fn named_query(&mut self) -> Result<(Name, Query)> {
        let name = self.name()?;
        self.expect("AS")?;
        Ok((name, self.enclosed(Self::query)?))
    }

    fn body(&mut self) -> Result<Body> {
        let enclosed = self.sees("(");
        let mut terms = vec![self.term()?];
        while self.eat("UNION ALL") {
            terms.push(self.term()?);
        }
        self.refuse(&["UNION"], "use SELECT DISTINCT over UNION ALL")?;
        self.refuse(&["INTERSECT", "EXCEPT"], "use a SEMI JOIN or an ANTI JOIN")?;
        Ok(if terms.len() == 1 && !enclosed { terms.remove(0).body } else { Body::UnionAll(terms) })
    }

    fn term(&mut self) -> Result<Query> {
        if self.sees("(") {
            return self.enclosed(Self::query);
        }
        let start = self.here();
        let body = Body::Select(self.select()?);
        Ok(Query { with: Vec::new(), body, order_by: Vec::new(), limit: None, offset: 0, span: self.since(start) })
    }

    fn select(&mut self) -> Result<Box<Select>> {
        self.expect("SELECT")?;
        self.refuse(&["DISTINCT ON ("], "use GROUP BY with MIN_BY")?;
        let distinct = self.eat("DISTINCT");
        let outputs = self.list(Self::output)?;
        let from = self.after("FROM", Self::joined_tables)?;
        self.refuse(&[","], "tables are combined by JOIN ... ON, and lists by FLATTEN or CROSS")?;
        let early_omit = self.after("OMIT RECORD IF", Self::expr)?;
        let filter = self.after("WHERE", Self::expr)?;
        let omit = if early_omit.is_some() { early_omit } else { self.after("OMIT RECORD IF", Self::expr)? };
        self.refuse(&["GROUP BY ALL"], "name the keys, or give their positions")?;
        self.refuse(&["GROUP BY ROLLUP (", "GROUP BY CUBE (", "GROUP BY GROUPING SETS"], "use UNION ALL")?;
        let group_by = self.after("GROUP BY", |p| p.list(Self::expr))?.unwrap_or_default();
        let having = self.after("HAVING", Self::expr)?;
        self.refuse(&["WINDOW", "QUALIFY"], "the language has no window functions")?;
        Ok(Box::new(Select { distinct, outputs, from, filter, omit, group_by, having }))
    }

    fn output(&mut self) -> Result<Output> {
        let start = self.here();
        let path = if self.eat("*") {
            None
        } else {
            let expr = self.expr()?;
            match expr.path() {
                Some(path) if self.eat(". *") => Some(path.clone()),
                _ => return Ok(Output::Expr { expr, alias: self.alias()? }),
            }
        };
        self.refuse(&["EXCLUDE", "REPLACE"], "name the fields that you want")?;
        Ok(Output::Star { path, span: self.since(start) })
    }

    fn order_key(&mut self) -> Result<OrderKey> {
        let expr = self.expr()?;
        let descending = !self.eat("ASC") && self.eat("DESC");
        let nulls_first = !self.eat("NULLS LAST") && self.eat("NULLS FIRST");
        Ok(OrderKey { expr, descending, nulls_first })
    }
}
