//! The value of an expression at a place, and which places WHERE leaves.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    ptr,
};

use super::{aggregate, place::Place, run::Run, scalar};
use crate::model::{Aggregate, Expr, Function, Kind, Lookup, Path, Query, Reduction, Table, Value};

/// A table as one SELECT sees it.
pub struct View<'a> {
    run: &'a Run,
    pub table: &'a Table,
    /// The parts of WHERE.
    parts: &'a [Expr],
    /// The same table, unpruned, as the parts themselves see it.
    unpruned: Option<Box<Self>>,
    /// The values of each `IN (subquery)` met so far.
    subqueries: RefCell<HashMap<*const Query, BTreeSet<Value>>>,
}

impl<'a> View<'a> {
    /// The whole of `table`.
    pub fn new(run: &'a Run, table: &'a Table) -> Self {
        Self { run, table, parts: &[], unpruned: None, subqueries: RefCell::default() }
    }

    /// What is left where each of `parts` holds.
    pub fn pruned(self, parts: &'a [Expr]) -> Self {
        let whole = Self::new(self.run, self.table);
        Self { parts, unpruned: Some(Box::new(whole)), ..self }
    }

    /// The surviving records.
    pub fn records(&self) -> Vec<Place> {
        self.table.records.iter().map(Place::record).filter(|record| self.survives(record, &Path::RECORD)).collect()
    }

    /// The surviving occurrences of `scope` beneath `place`, or just `place` if `scope` is no deeper.
    pub fn occurrences(&self, place: &Place, scope: &Path) -> Vec<Place> {
        scope.scopes().skip(place.depth()).fold(vec![place.clone()], |places, inner| {
            let elements = places.iter().flat_map(|place| place.elements(&inner.parent()));
            elements.filter(|element| self.survives(element, &inner)).collect()
        })
    }

    /// Whether an occurrence of `scope` passes its own parts, and keeps an element in each filtered list beneath it.
    fn survives(&self, place: &Place, scope: &Path) -> bool {
        let Some(unpruned) = &self.unpruned else { return true };
        let parts = self.parts.iter().filter(|part| scope.encloses(&part.scope));
        let verdicts = parts.map(|part| match part.scope.scopes().nth(scope.depth()) {
            None => unpruned.value(part, place).is_true(),
            Some(filtered) => self.keeps_an_element(place, &filtered),
        });
        self.run.connect(false, verdicts.map(Value::Bool)).is_true()
    }

    fn keeps_an_element(&self, place: &Place, scope: &Path) -> bool {
        let mut elements = place.elements(&scope.parent());
        if elements.is_empty() {
            elements.push(place.stand_in());
        }
        // Every element is tested, since any of them may hold a bad value.
        elements.iter().filter(|element| self.survives(element, scope)).count() > 0
    }

    /// The value of `expr`, for computing with.
    pub fn value(&self, expr: &Expr, place: &Place) -> Value {
        match self.output(expr, place) {
            Value::Roughly { value, .. } => {
                self.run.leave_open();
                Value::Double(value)
            }
            known => known,
        }
    }

    /// The value of `expr`, which may be known only roughly.
    pub fn output(&self, expr: &Expr, place: &Place) -> Value {
        match &expr.kind {
            Kind::Literal(value) => value.clone(),
            Kind::Path(path) => place.read(path),
            Kind::Candidate(path) => place.candidate.at(path),
            Kind::Position => place.position(&expr.scope).map_or(Value::Null, Value::int),
            Kind::Spelt(_, expr) => self.output(expr, place),
            Kind::Lookup(list, by, fields) => self.lookup(&self.value(list, place), by, place).at(fields),
            Kind::InQuery(needle, query) => self.is_in(&self.value(needle, place), query),
            Kind::Call(function, args) => self.call(function, args, expr, place),
            Kind::Aggregate(call) => {
                let rows = self.aggregated(call, place);
                if aggregate::may_estimate(call, rows.len()) {
                    self.run.leave_open();
                }
                aggregate::reduce(call, rows, &expr.ty).unwrap_or_else(|| self.run.bad_value(&expr.ty))
            }
        }
    }

    fn call(&self, function: &Function, args: &[Expr], call: &Expr, place: &Place) -> Value {
        let mut values = args.iter().map(|arg| self.value(arg, place));
        match function {
            Function::And => self.run.connect(false, values),
            Function::Or => self.run.connect(true, values),
            Function::Coalesce => values.find(|value| !value.is_null()).unwrap_or(Value::Null),
            Function::Case => {
                let taken = args.chunks(2).find(|arm| arm.len() == 1 || self.value(&arm[0], place).is_true());
                taken.and_then(<[Expr]>::last).map_or(Value::Null, |result| self.value(result, place))
            }
            _ => {
                let values: Vec<_> = values.collect();
                if *function != Function::Multiply && !scalar::fit_one_scale(&values) {
                    self.run.allow_failure();
                }
                scalar::apply(function, &values, &call.ty).unwrap_or_else(|| self.run.bad_value(&call.ty))
            }
        }
    }

    fn lookup(&self, list: &Value, by: &Lookup, place: &Place) -> Value {
        let elements = list.elements();
        let found = match by {
            Lookup::Index(index) => match self.value(index, place) {
                Value::Exact { units, .. } => {
                    let offset =
                        if units < 0 && index.is_literal() { elements.len() as i128 + units } else { units - 1 };
                    usize::try_from(offset).ok().and_then(|offset| elements.get(offset)).cloned()
                }
                _ => None,
            },
            Lookup::Key(key) => {
                let key = self.value(key, place);
                elements.iter().rfind(|entry| entry.field("key") == key).map(|entry| entry.field("value"))
            }
            Lookup::Condition(condition) => {
                let mut place = place.clone();
                let matches = elements.iter().filter(|&element| {
                    place.candidate = element.clone();
                    self.value(condition, &place).is_true()
                });
                // Later elements are tested too, since any of them may hold a bad value.
                matches.reduce(|first, _| first).cloned()
            }
        };
        found.unwrap_or(Value::Null)
    }

    fn is_in(&self, needle: &Value, query: &Query) -> Value {
        let mut subqueries = self.subqueries.borrow_mut();
        let values = subqueries.entry(ptr::from_ref(query)).or_insert_with(|| {
            self.run.query(query).records.iter().map(|record| record.fields()[0].1.clone()).collect()
        });
        let found = !needle.is_null() && values.contains(needle);
        let unknown = !values.is_empty() && (needle.is_null() || values.contains(&Value::Null));
        (found || !unknown).then_some(found).into()
    }

    /// The arguments of `call` at each occurrence that it reads.
    fn aggregated(&self, call: &Aggregate, place: &Place) -> Vec<Vec<Value>> {
        let members = match (&call.within, &place.group) {
            (Some(scope), _) if place.position(scope).is_none() => Vec::new(),
            (Some(scope), _) => vec![place.up_to(scope)],
            (None, Some(group)) => group.to_vec(),
            (None, None) => vec![place.up_to(&Path::RECORD)],
        };
        let needs_order = matches!(call.reduction, Reduction::MinBy | Reduction::MaxBy | Reduction::StringAgg(_));
        if needs_order && !self.table.ordered && members.len() > 1 {
            self.run.leave_open();
        }
        let scope = call.reads();
        let occurrences = members.iter().flat_map(|member| self.occurrences(member, &scope));
        occurrences
            .filter(|place| call.filter.iter().all(|filter| self.value(filter, place).is_true()))
            .map(|place| call.args.iter().map(|arg| self.value(arg, &place)).collect())
            .collect()
    }
}
