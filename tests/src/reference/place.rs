//! A place in a record: one occurrence, with those that enclose it.

use std::rc::Rc;

use crate::model::{Path, Value};

/// Where an expression is evaluated.
#[derive(Clone)]
pub struct Place {
    /// The record, then one element of each list on the way down.
    chain: Vec<Occurrence>,
    /// The members of the group that this place speaks for, if it does.
    pub group: Option<Rc<[Place]>>,
    /// The element that `list[condition]` is testing.
    pub candidate: Value,
}

#[derive(Clone)]
struct Occurrence {
    value: Value,
    /// From 1. The stand-in for a list with no elements has none.
    position: Option<usize>,
}

impl Place {
    pub fn record(record: &Value) -> Self {
        let chain = vec![Occurrence { value: record.clone(), position: Some(1) }];
        Self { chain, group: None, candidate: Value::Null }
    }

    /// A place that speaks for a group. Its keys can be read there, since all members agree on them.
    pub fn group(members: Vec<Self>) -> Self {
        let first = members.first().cloned().unwrap_or_else(|| Self::record(&Value::Null));
        Self { group: Some(members.into()), ..first }
    }

    /// How many lists lie around it.
    pub fn depth(&self) -> usize {
        self.chain.len() - 1
    }

    /// The value of a path whose scope encloses this place.
    pub fn read(&self, path: &Path) -> Value {
        self.chain[path.depth()].value.at(path.tail())
    }

    /// The position of the enclosing occurrence of `scope`.
    pub fn position(&self, scope: &Path) -> Option<usize> {
        self.chain[scope.depth()].position
    }

    /// The enclosing occurrence of `scope`.
    pub fn up_to(&self, scope: &Path) -> Self {
        Self { chain: self.chain[..=scope.depth()].to_vec(), group: None, candidate: Value::Null }
    }

    /// Every element of a list that this place holds, pruned or not.
    pub fn elements(&self, list: &Path) -> Vec<Self> {
        let list = self.read(list);
        list.elements().iter().zip(1..).map(|(element, position)| self.enter(element, Some(position))).collect()
    }

    /// What a list with no elements acts as, under WHERE.
    pub fn stand_in(&self) -> Self {
        self.enter(&Value::Null, None)
    }

    fn enter(&self, element: &Value, position: Option<usize>) -> Self {
        let mut place = self.clone();
        place.chain.push(Occurrence { value: element.clone(), position });
        place
    }
}
