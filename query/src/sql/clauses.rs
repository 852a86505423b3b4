//! The order in which the clauses of a SELECT are planned.

use striate_expr::{Aggregate, AggregateFunction, Error, Expr, Node, Schema, Span, Value};
use striate_kernel::Order;

use super::outputs::Item;
use crate::{
    Result,
    plan::{Output, Relation, Window},
};

/// A SELECT whose names have been resolved.
#[derive(Clone)]
pub struct Clauses {
    /// The parts of WHERE, and OMIT RECORD IF.
    pub parts: Vec<Expr>,
    pub keys: Vec<Expr>,
    pub items: Vec<Item>,
    pub having: Option<Expr>,
    pub order: Vec<(Expr, Order)>,
    pub window: Window,
    pub distinct: bool,
}

impl Clauses {
    /// Plans them over `table`, which removes the parts of WHERE that it applies itself.
    ///
    /// `spans` has the place of each expression, in the order of the fields. A plan knows nothing of text, so an error is
    /// placed by finding the fewest expressions that cause it.
    pub fn plan_or_blame(
        &self,
        spans: &[Span],
        table: impl Fn(&mut Vec<Expr>) -> Result<Relation>,
    ) -> Result<Relation> {
        let has_groups = self.has_groups();
        let plan = |count: usize| {
            let mut clauses = self.first(count);
            let relation = table(&mut clauses.parts)?;
            clauses.plan(relation, has_groups)
        };
        plan(spans.len()).map_err(|error| {
            let is_spared = |&count: &usize| !plan(count).is_err_and(|same| same.to_string() == error.to_string());
            match Vec::from_iter(0..spans.len()).partition_point(is_spared).checked_sub(1) {
                Some(last) => error.at(spans[last]),
                None => error,
            }
        })
    }

    fn has_groups(&self) -> bool {
        let values = self.items.iter().filter_map(|item| match &item.output {
            Output::Value { expr, .. } => Some(expr),
            _ => None,
        });
        let mut values = values.chain(self.order.iter().map(|(key, _)| key));
        !self.keys.is_empty() || self.having.is_some() || values.any(|expr| expr.group_aggregate().is_some())
    }

    /// The same with only so many expressions.
    fn first(&self, count: usize) -> Self {
        let mut room = 0..count;
        let mut clauses = self.clone();
        clauses.parts.retain(|_| room.next().is_some());
        clauses.keys.retain(|_| room.next().is_some());
        clauses.items.retain(|_| room.next().is_some());
        clauses.having.take_if(|_| room.next().is_none());
        clauses.order.retain(|_| room.next().is_some());
        clauses
    }

    fn plan(self, relation: Relation, has_groups: bool) -> Result<Relation> {
        let Self { parts, keys, items, having, order, window, distinct } = self;
        let (schema, relation) = (relation.schema().clone(), relation.prune(parts)?);
        if !has_groups && !distinct {
            let outputs: Vec<_> = items.into_iter().map(|item| item.output).collect();
            return Ok(relation.select(&outputs, &order, window)?);
        }
        let outputs = items.iter().map(|item| item.flat(&schema)).collect::<striate_expr::Result<_>>()?;
        let mut grouped = Grouped { outputs, keys, having, order, window, approx_top: None };
        grouped.expand_top(&schema)?;
        grouped.plan(relation, has_groups, distinct)
    }
}

/// The clauses of a query that has groups. Its result is flat.
struct Grouped {
    outputs: Vec<(String, Expr)>,
    keys: Vec<Expr>,
    having: Option<Expr>,
    order: Vec<(Expr, Order)>,
    window: Window,
    /// The `k` of APPROX_TOP, whose value is the one key.
    approx_top: Option<u64>,
}

impl Grouped {
    /// `TOP(x, k)` is `x`, with `GROUP BY x ORDER BY COUNT(*) DESC, x LIMIT k`.
    fn expand_top(&mut self, schema: &Schema) -> Result<()> {
        let top = |expr: &Expr| match &expr.node {
            Node::Aggregate(top) if matches!(top.function, AggregateFunction::Top | AggregateFunction::ApproxTop) => {
                Some(top.clone())
            }
            _ => None,
        };
        if self.outputs.iter().filter_map(|(_, value)| top(value)).count() > 1 {
            return Err(Error::new("TOP gives several rows, so a SELECT has only one").into());
        }
        let Some((value, top)) = self.outputs.iter_mut().find_map(|(_, value)| top(value).map(|top| (value, top)))
        else {
            return Ok(());
        };
        if !self.keys.is_empty() || !self.order.is_empty() || top.filter.is_some() || top.distinct {
            return Err(Error::new(
                "TOP groups and orders by itself: it takes no GROUP BY, ORDER BY, FILTER or DISTINCT",
            )
            .into());
        }
        let Some(&Value::Exact(k)) = top.args[1].value() else { unreachable!("the checker wants a literal") };
        let count = Aggregate::new(AggregateFunction::Count, Vec::new()).check(schema)?;
        self.approx_top = (top.function == AggregateFunction::ApproxTop).then(|| u64::try_from(k).unwrap_or(u64::MAX));
        *value = top.args[0].clone();
        self.keys = vec![value.clone()];
        self.order = vec![(count, Order { descending: true, nulls_first: false }), (value.clone(), Order::default())];
        let end = self.window.end().min(usize::try_from(k).unwrap_or(usize::MAX));
        self.window.limit = Some(end.saturating_sub(self.window.offset));
        Ok(())
    }

    fn plan(mut self, mut relation: Relation, has_groups: bool, distinct: bool) -> Result<Relation> {
        if has_groups {
            let keys = std::mem::take(&mut self.keys);
            let groups = match self.approx_top {
                Some(k) => relation.count_commonest(&keys[0], k, &mut self.results()),
                None => relation.group(&keys, &mut self.results()),
            };
            relation = groups?.prune(self.having.take().into_iter().collect())?;
        }
        if distinct {
            let keys: Vec<_> = self.outputs.iter().map(|(_, value)| value.clone()).collect();
            relation = relation.group(&keys, &mut self.results())?;
        }
        let outputs: Vec<_> = self.outputs.into_iter().map(|(name, expr)| Output::Value { expr, name }).collect();
        Ok(relation.select(&outputs, &self.order, self.window)?)
    }

    fn results(&mut self) -> Vec<&mut Expr> {
        let outputs = self.outputs.iter_mut().map(|(_, value)| value);
        outputs.chain(&mut self.having).chain(self.order.iter_mut().map(|(key, _)| key)).collect()
    }
}
