//! One SELECT, clause by clause.

use striate_expr::{
    Aggregate, AggregateFunction, Binder, Clause, Error, Expr, Node, Schema, Value,
    syntax::{self, OrderKey, Select},
};
use striate_kernel::Order;

use super::{Planner, from::Tables, outputs::Item, subqueries::Sets};
use crate::{
    Result,
    plan::{Output, Relation, Window},
};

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

impl Planner<'_> {
    pub(super) fn select(&self, select: &Select, order_by: &[OrderKey], window: Window) -> Result<Relation> {
        let tables = self.from(select.from.as_ref())?;
        self.select_from(tables, select, order_by, window)
    }

    pub(super) fn select_from(
        &self,
        Tables { joined, names }: Tables,
        select: &Select,
        order_by: &[OrderKey],
        window: Window,
    ) -> Result<Relation> {
        let (schema, subqueries) = (joined.schema(), Sets::new(self));
        let mut binder = names.binder(&schema);
        self.declare(&mut binder);
        binder.add_subqueries(&subqueries);
        let mut parts = select.filter.as_ref().map_or(Ok(Vec::new()), |filter| binder.conjuncts(filter))?;
        if let Some(omit) = &select.omit {
            let condition = binder.bind(omit, Clause::Omit)?.condition("OMIT RECORD IF");
            parts.push(condition.map_err(|error| error.at(omit.span))?.is_true().negated());
        }

        let items = self.items(&select.outputs, &mut binder, &names, &schema)?;
        let key = |key: &syntax::Expr| sort_or_group_key(key, &items, &binder, &schema);
        let order_key =
            |by: &OrderKey| Ok((key(&by.expr)?, Order { descending: by.descending, nulls_first: by.nulls_first }));
        let order = order_by.iter().map(order_key).collect::<Result<Vec<_>>>()?;
        let keys = select.group_by.iter().map(key).collect::<Result<Vec<_>>>()?;
        let having = select.having.as_ref().map(|having| {
            binder.bind(having, Clause::AfterSelect)?.condition("HAVING").map_err(|error| error.at(having.span))
        });
        let having = having.transpose()?;

        let mut relation = joined.into_relation(&mut parts)?;
        (relation.pipeline.kernels, relation.subqueries) = (self.extensions.kernels.clone(), subqueries.planned());
        let relation = relation.prune(parts)?;

        let values = items
            .iter()
            .filter_map(|item| if let Output::Value { expr, .. } = &item.output { Some(expr) } else { None });
        let has_aggregates =
            values.chain(order.iter().map(|(key, _)| key)).any(|expr| expr.group_aggregate().is_some());
        let has_groups = has_aggregates || !keys.is_empty() || having.is_some();
        if !has_groups && !select.distinct {
            let outputs: Vec<_> = items.into_iter().map(|item| item.output).collect();
            return Ok(relation.select(&outputs, &order, window)?);
        }
        let outputs = items.iter().map(|item| item.flat(&schema)).collect::<striate_expr::Result<_>>()?;
        let mut grouped = Grouped { outputs, keys, having, order, window, approx_top: None };
        grouped.expand_top(&schema)?;
        grouped.plan(relation, has_groups, select.distinct)
    }
}

/// A key of GROUP BY or ORDER BY, which may be an output's position.
fn sort_or_group_key(key: &syntax::Expr, items: &[Item], binder: &Binder, schema: &Schema) -> Result<Expr> {
    let Some(position) = key.integer() else {
        // A flat result names a bare path by its last name, so the keys may too.
        let name = key.path().and_then(syntax::Path::undotted);
        let output = || {
            items
                .iter()
                .filter_map(|item| item.flat(schema).ok())
                .find(|(own, _)| Some(own) == name.map(|name| &name.text))
        };
        return Ok(binder
            .bind(key, Clause::AfterSelect)
            .or_else(|error| output().map(|(_, value)| value).ok_or(error))?);
    };
    let item = usize::try_from(position).ok().and_then(|position| items.get(position.checked_sub(1)?));
    let missing =
        || Error::new(format!("there is no output number {position}: SELECT has {}", items.len())).at(key.span);
    Ok(item.ok_or_else(missing)?.flat(schema)?.1)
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
