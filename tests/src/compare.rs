//! Whether the product's records are the reference's.

use std::collections::VecDeque;

use crate::model::{Table, Value};

/// The first way in which `actual` departs from `expected`, if it does.
pub fn difference(actual: &[Value], expected: &Table) -> Option<String> {
    if expected.ordered {
        let (actual, expected) = (Value::List(actual.into()), Value::List(expected.records.clone().into()));
        return departure(&actual, &expected).map(|place| format!("at result{place}"));
    }
    // In order, each record's match is at the front, unless rounding has moved it.
    let mut unmatched = VecDeque::from(sorted(actual));
    for wanted in sorted(&expected.records) {
        let Some(found) = unmatched.iter().position(|record| agree(record, wanted)) else {
            let first = |record: &Value| record.fields().first().cloned();
            let nearest = unmatched.iter().find(|record| first(record) == first(wanted)).or(unmatched.front());
            return Some(format!("no {} among {} records, but {}", brief(wanted), actual.len(), brief(&nearest)));
        };
        unmatched.remove(found);
    }
    unmatched.front().map(|extra| format!("{} records too many, such as {}", unmatched.len(), brief(extra)))
}

fn sorted(records: &[Value]) -> Vec<&Value> {
    let mut records = Vec::from_iter(records);
    records.sort();
    records
}

/// The path to the first difference, and the values there.
fn departure(actual: &Value, expected: &Value) -> Option<String> {
    if agree(actual, expected) {
        return None;
    }
    let elements = actual.elements().iter().zip(expected.elements()).enumerate();
    let fields = actual.fields().iter().zip(expected.fields()).filter(|(a, b)| a.0 == b.0);
    let steps = elements.map(|(i, pair)| (format!("[{i}]"), pair));
    let mut steps = steps.chain(fields.map(|(a, b)| (format!(".{}", a.0), (&a.1, &b.1))));
    let inner = steps.find_map(|(step, (a, b))| Some(step + &departure(a, b)?));
    let lengths = (actual.elements().len(), expected.elements().len());
    Some(match inner {
        Some(inner) if lengths.0 == lengths.1 => inner,
        _ if lengths.0 == lengths.1 => format!(": {} instead of {}", brief(actual), brief(expected)),
        _ => format!(": {} elements {} instead of {} {}", lengths.0, brief(actual), lengths.1, brief(expected)),
    })
}

/// Like `==`, but kinds of number and decimal scales must match too, and a rough value allows its error.
pub fn agree(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| agree(a, b)),
        (Value::Struct(a), Value::Struct(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && agree(&a.1, &b.1))
        }
        (Value::Double(a), Value::Roughly { value, error }) => actual == expected || (a - value).abs() <= *error,
        (Value::Exact { scale: a, .. }, Value::Exact { scale: b, .. }) => a == b && actual == expected,
        _ => std::mem::discriminant(actual) == std::mem::discriminant(expected) && actual == expected,
    }
}

fn brief(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take(200).collect()
}
