//! SELECT, clause by clause.

use std::{cmp::Ordering, collections::BTreeMap};

use super::{evaluate::View, nested::Template, place::Place, run::Run};
use crate::model::{Expr, Function, Kind, Output, Query, Select, SortKey, Table, Value};

impl Run {
    pub fn query(&self, query: &Query) -> Table {
        match query {
            Query::Select(select) | Query::Top(select) => self.select(select),
            Query::ApproxTop(select) => {
                // With fewer distinct values than counters, it is exact.
                if self.select(&Select { limit: None, ..select.clone() }).records.len() > 32_768 {
                    self.leave_open();
                }
                self.select(select)
            }
            Query::UnionAll(selects) => {
                let tables: Vec<_> = selects.iter().map(|select| self.select(select)).collect();
                let records = tables.iter().flat_map(|table| table.records.clone()).collect();
                Table { ty: tables[0].ty.clone(), records, ordered: false }
            }
        }
    }

    fn select(&self, select: &Select) -> Table {
        let input = self.source(&select.from);
        let kept = select.omit_record_if.iter().map(|omitted| Expr::call(Function::IsNotTrue, [omitted.clone()]));
        let parts: Vec<_> = select.filter.iter().flat_map(Expr::parts).chain(kept).collect();
        let view = View::new(self, &input).pruned(&parts);

        let (mut places, template) = match &select.group_by {
            Some(keys) => (groups(&view, keys), Template::flat(&input.ty, &select.outputs)),
            None => (view.records(), Template::nested(&input.ty, &select.outputs)),
        };
        let outputs = select.outputs.iter().filter_map(|output| match output {
            Output::Aliased(expr, _) => Some(expr),
            Output::Bare(_) => None,
        });
        let results: Vec<_> = outputs.chain(select.order_by.iter().map(|key| &key.expr)).collect();
        // A subquery is a query of its own, whose bad values nothing around it hides.
        for expr in parts.iter().chain(results.iter().copied()).flat_map(Expr::descendants) {
            if let Kind::InQuery(_, query) = &expr.kind {
                self.query(query);
            }
        }
        let dropped =
            places.extract_if(.., |group| select.having.iter().any(|having| !view.value(having, group).is_true()));
        for group in dropped {
            // Its aggregates may have been worked out all the same.
            let aggregates = results.iter().flat_map(|result| result.descendants());
            aggregates.filter(|expr| is_of_group(expr)).for_each(|aggregate| drop(view.output(aggregate, &group)));
        }

        let sort_keys = |place| select.order_by.iter().map(|key| view.value(&key.expr, place)).collect::<Vec<_>>();
        let mut rows: Vec<_> = places.iter().map(|place| (sort_keys(place), template.fill(&view, place))).collect();
        rows.sort_by(|a, b| compare(&select.order_by, &a.0, &b.0));

        let has_ties = rows.windows(2).any(|pair| pair[0].0 == pair[1].0);
        let ordered = !has_ties || (input.ordered && select.group_by.is_none());
        let limit = select.limit.unwrap_or(usize::MAX);
        if !ordered && (limit < rows.len() || select.offset > 0) {
            self.leave_open();
        }
        let records = rows.into_iter().skip(select.offset).take(limit).map(|row| row.1).collect();
        Table { ty: template.ty(&input.ty), records, ordered }
    }
}

fn is_of_group(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Aggregate(call) if call.within.is_none())
}

/// One place for each group. With no keys there is one group, even of no records.
fn groups(view: &View, keys: &[Expr]) -> Vec<Place> {
    let Some(deepest) = keys.iter().map(|key| &key.scope).max_by_key(|scope| scope.depth()) else {
        return vec![Place::group(view.records())];
    };
    let mut groups = BTreeMap::<Vec<Value>, Vec<Place>>::new();
    for place in view.records().iter().flat_map(|record| view.occurrences(record, deepest)) {
        groups.entry(keys.iter().map(|key| view.value(key, &place)).collect()).or_default().push(place);
    }
    groups.into_values().map(Place::group).collect()
}

/// NULL comes last in both directions, unless it is asked to come first.
fn compare(keys: &[SortKey], a: &[Value], b: &[Value]) -> Ordering {
    let by_key = keys.iter().zip(a.iter().zip(b)).map(|(key, (a, b))| {
        let reversed = if a.is_null() || b.is_null() { key.nulls_first } else { key.descending };
        if reversed { b.cmp(a) } else { a.cmp(b) }
    });
    by_key.fold(Ordering::Equal, Ordering::then)
}
