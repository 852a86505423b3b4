//! `IN (subquery)`.

use std::cell::RefCell;

use striate_expr::{Error, Expr, Result, Subqueries, syntax::Query};

use super::Planner;
use crate::plan::{BuildSide, Shared};

/// The subqueries of one SELECT, which are planned as the binder meets them.
pub struct Sets<'a> {
    planner: &'a Planner<'a>,
    /// Each with its text, since one that is written twice must be one key of GROUP BY.
    planned: RefCell<Vec<(&'a str, Shared<BuildSide>)>>,
}

impl<'a> Sets<'a> {
    pub fn new(planner: &'a Planner<'a>) -> Self {
        Self { planner, planned: RefCell::default() }
    }

    /// Them all, by number.
    pub fn planned(&self) -> Vec<Shared<BuildSide>> {
        self.planned.borrow().iter().map(|(_, side)| side.clone()).collect()
    }
}

impl Subqueries for Sets<'_> {
    fn plan(&self, value: Expr, subquery: &Query) -> Result<(usize, Expr)> {
        let relation = self.planner.query(subquery).map_err(|error| match error {
            crate::Error::Query(error) if error.message.contains("has no field named") => Error {
                message: format!(
                    "{}; a subquery sees only its own table, since correlated subqueries are not supported",
                    error.message
                ),
                ..error
            },
            crate::Error::Query(error) => error,
            other => Error::new(other.to_string()),
        })?;
        let ty = Expr::common_type("IN", &[value.clone(), relation.only_value()?])?;
        let (text, mut planned) = (subquery.span.text(self.planner.sql), self.planned.borrow_mut());
        let number =
            planned.iter().position(|(known, side)| *known == text && side.types == [ty]).unwrap_or(planned.len());
        if number == planned.len() {
            planned.push((text, Shared::new(BuildSide::of_values(relation, ty)?)));
        }
        Ok((number, value.coerce(ty)?))
    }
}
