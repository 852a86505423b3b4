//! Record striping and the assembly automaton, from section 4 of the Dremel paper (Melnik et al., VLDB 2010).

use crate::model::{Path, Step, Type, Value};

/// One slot of a column.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub value: Value,
    /// Which list on the path has just started a new element, from 1. Zero starts a record.
    pub repetition: usize,
    /// How many of the nullable fields and lists on the path are there.
    pub definition: usize,
}

/// The column of one leaf.
pub fn stripe(ty: &Type, records: &[Value], leaf: &Path) -> Vec<Slot> {
    let mut column = Vec::new();
    for record in records {
        dissect(ty, leaf, 0, Slot { value: record.clone(), repetition: 0, definition: 0 }, &mut column);
    }
    column
}

/// Writes the slots beneath `at`, a value of type `ty` that lies in `depth` lists.
fn dissect(ty: &Type, path: &[Step], depth: usize, at: Slot, column: &mut Vec<Slot>) {
    let Some((step, rest)) = path.split_first() else { return column.push(at) };
    let (children, depth, definition) = match step {
        Step::Field(name) if !at.value.is_null() => (vec![at.value.field(name)], depth, at.definition),
        Step::Each if !at.value.elements().is_empty() => (at.value.elements().to_vec(), depth + 1, at.definition + 1),
        _ => return column.push(Slot { value: Value::Null, ..at }),
    };
    let child = ty.child(step);
    for (i, value) in children.into_iter().enumerate() {
        let repetition = if i == 0 { at.repetition } else { depth };
        let definition = definition + usize::from(child.nullable && !value.is_null());
        dissect(&child.ty, rest, depth, Slot { value, repetition, definition }, column);
    }
}

/// For each leaf and each repetition level that may come next in it, the leaf to read then. `None` ends the record.
pub fn automaton(leaves: &[Path]) -> Vec<Vec<Option<usize>>> {
    let transitions = |(i, leaf): (usize, &Path)| {
        let next = (i + 1 < leaves.len()).then_some(i + 1);
        let on_repeat = |list: Path| match next {
            // The element that has just been read still has fields to come.
            Some(next) if list.encloses(&leaves[next]) => Some(next),
            _ => leaves.iter().position(|first| list.encloses(first)),
        };
        [next].into_iter().chain(leaf.scopes().map(on_repeat)).collect()
    };
    leaves.iter().enumerate().map(transitions).collect()
}

/// The records whose leaves have these columns.
pub fn assemble(ty: &Type, columns: &[Vec<Slot>]) -> Vec<Value> {
    let leaves = ty.leaves();
    let automaton = automaton(&leaves);
    let mut readers: Vec<_> = columns.iter().map(|column| column.iter().peekable()).collect();
    // For each leaf, the element that it has reached in each of its lists.
    let mut places: Vec<_> = leaves.iter().map(|leaf| vec![0; leaf.depth()]).collect();

    let mut records = Vec::new();
    while readers[0].peek().is_some() {
        let (mut record, mut state) = (Value::Null, Some(0));
        while let Some(leaf) = state {
            let slot = readers[leaf].next().expect("every column has the same records");
            places[leaf][slot.repetition..].fill(0);
            if let Some(repeated) = slot.repetition.checked_sub(1) {
                places[leaf][repeated] += 1;
            }
            record = graft(&record, ty, &leaves[leaf], &places[leaf], slot.definition, &slot.value);
            state = automaton[leaf][readers[leaf].peek().map_or(0, |next| next.repetition)];
        }
        records.push(record);
    }
    records
}

/// `node` with `value` at the end of `path`, or with as much of the path as `definition` levels allow.
fn graft(node: &Value, ty: &Type, path: &[Step], places: &[usize], definition: usize, value: &Value) -> Value {
    let Some((step, rest)) = path.split_first() else { return value.clone() };
    let child = ty.child(step);
    let grown = |old: &Value, places, definition: usize| match definition.checked_sub(child.nullable.into()) {
        Some(definition) => graft(old, &child.ty, rest, places, definition, value),
        None => Value::Null,
    };
    match step {
        Step::Field(name) => node.with(name, grown(&node.field(name), places, definition)),
        Step::Each if definition == 0 => Value::List([].into()),
        Step::Each => {
            let mut elements = node.elements().to_vec();
            elements.resize(elements.len().max(places[0] + 1), Value::Null);
            elements[places[0]] = grown(&elements[places[0]], &places[1..], definition - 1);
            Value::List(elements.into())
        }
    }
}
