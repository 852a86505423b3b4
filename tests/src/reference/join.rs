//! Joins.

use std::collections::BTreeMap;

use super::{evaluate::View, place::Place, run::Run};
use crate::model::{Expr, Join, JoinKind, Table, Type, Value};

/// The records of a table, by their keys. None has a NULL key.
type Index<'a> = BTreeMap<Vec<Value>, Vec<&'a Value>>;

impl Run {
    pub fn join(&self, join: &Join) -> Table {
        let (left, right) = (self.source(&join.left), self.source(&join.right));
        let ty = Type::Struct([left.ty.children(), right.ty.children()].concat());
        let both = Table { ty, records: Vec::new(), ordered: false };
        let (view, index) = (View::new(self, &both), self.index(&right, join));
        let holds = |pair: &Value| join.condition.iter().all(|on| view.value(on, &Place::record(pair)).is_true());
        let nulls = Value::Struct(right.ty.children().iter().map(|field| (field.name.clone(), Value::Null)).collect());

        let mut records = Vec::new();
        for (record, key) in left.records.iter().zip(self.keys(&left, join.keys.iter().map(|pair| &pair.0))) {
            let beside = |other: &Value| Value::Struct([record.fields(), other.fields()].concat().into());
            let pairs: Vec<_> =
                index.get(&key).into_iter().flatten().map(|other| beside(other)).filter(holds).collect();
            match (join.kind, pairs.is_empty()) {
                (JoinKind::Inner, _) | (JoinKind::Left, false) => records.extend(pairs),
                (JoinKind::Left, true) => records.push(beside(&nulls)),
                (JoinKind::Semi, false) | (JoinKind::Anti, true) => records.push(record.clone()),
                (JoinKind::Semi, true) | (JoinKind::Anti, false) => {}
            }
        }
        let ty = if matches!(join.kind, JoinKind::Semi | JoinKind::Anti) { left.ty } else { both.ty.clone() };
        Table { ty, records, ordered: false }
    }

    /// How many pairs of records have equal keys.
    pub fn pairs(&self, join: &Join) -> usize {
        let (left, right) = (self.source(&join.left), self.source(&join.right));
        let (keys, index) = (self.keys(&left, join.keys.iter().map(|pair| &pair.0)), self.index(&right, join));
        keys.iter().filter_map(|key| index.get(key)).map(Vec::len).sum()
    }

    fn index<'a>(&self, right: &'a Table, join: &Join) -> Index<'a> {
        let mut index = Index::new();
        for (record, key) in right.records.iter().zip(self.keys(right, join.keys.iter().map(|pair| &pair.1))) {
            if !key.contains(&Value::Null) {
                index.entry(key).or_default().push(record);
            }
        }
        index
    }

    fn keys<'a>(&self, table: &Table, keys: impl Iterator<Item = &'a Expr> + Clone) -> Vec<Vec<Value>> {
        let view = View::new(self, table);
        view.records().iter().map(|record| keys.clone().map(|key| view.value(key, record)).collect()).collect()
    }
}
