//! The names in one SELECT, clause by clause.

use striate_expr::{
    Binder, Clause, Error, Expr, Schema,
    syntax::{self, OrderKey, Select},
};
use striate_kernel::Order;

use super::{Planner, clauses::Clauses, outputs::Item, subqueries::Sets, tables::Tables};
use crate::{
    Result,
    plan::{Relation, Window},
};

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

        let filter = select.filter.iter().flat_map(syntax::Expr::conjuncts).chain(&select.omit);
        let before = filter.chain(&select.group_by).map(|expr| expr.span);
        let after = select.having.iter().chain(order_by.iter().map(|key| &key.expr)).map(|expr| expr.span);
        let spans: Vec<_> = before.chain(items.iter().map(|item| item.span)).chain(after).collect();

        let clauses = Clauses { parts, keys, items, having, order, window, distinct: select.distinct };
        clauses.plan_or_blame(&spans, |parts| {
            let mut relation = joined.clone().into_relation(parts)?;
            (relation.pipeline.kernels, relation.subqueries) = (self.extensions.kernels.clone(), subqueries.planned());
            Ok(relation)
        })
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
