//! Running a function once for each entry of a dictionary, and keeping the results.

use std::sync::Arc;

use striate_expr::Value;

use super::{ladder::Ladder, outcome::Outcome};
use crate::{Coded, Flat, Values};

/// Entries are computed once this many times the slots seen reach their number. So a few slots of a huge dictionary
/// never pay for all of it, and many slots pay little for the wait.
const ENTRIES_PER_SLOT: usize = 8;

/// An operand, as far as the results for the entries depend on it.
enum Key {
    /// Held, so that no other dictionary can take its address.
    Dictionary(Arc<Flat>),
    Constant(Value),
}

impl Key {
    fn of(operand: &Values) -> Self {
        match operand {
            Values::Coded(coded) => Self::Dictionary(coded.dictionary().clone()),
            _ => Self::Constant(operand.value(0)),
        }
    }

    fn is(&self, operand: &Values) -> bool {
        match (self, operand) {
            (Self::Dictionary(known), Values::Coded(coded)) => Arc::ptr_eq(known, coded.dictionary()),
            (Self::Constant(known), Values::Constant(one, _)) => *known == one.value(0),
            _ => false,
        }
    }
}

/// One call site's results for the dictionary that it saw last.
#[derive(Default)]
pub(super) struct PerEntry {
    key: Vec<Key>,
    slots_seen: usize,
    results: Option<Outcome<Arc<Flat>>>,
}

impl PerEntry {
    /// The outcome for `len` slots, if `operands` are constants and one set of codes, and that is worth it by now.
    pub fn run(&mut self, ladder: &mut Ladder, operands: &[&Values], len: usize) -> Option<Outcome<Values>> {
        let coded = shared_codes(operands)?;
        if self.key.is_empty() || !self.key.iter().zip(operands).all(|(key, operand)| key.is(operand)) {
            *self = Self { key: operands.iter().copied().map(Key::of).collect(), ..Self::default() };
        }
        self.slots_seen += len;
        let entries = coded.dictionary().len();
        if self.slots_seen * ENTRIES_PER_SLOT < entries {
            return None;
        }
        let results = self.results.get_or_insert_with(|| {
            let whole = |operand: &Values| {
                if let Values::Coded(_) = operand { operand.entries().clone().into() } else { operand.clone() }
            };
            let operands: Vec<Values> = operands.iter().copied().map(whole).collect();
            let Outcome { values, failed } = ladder.run(&Vec::from_iter(&operands), entries);
            Outcome { values: Arc::new(values), failed }
        });
        let values = match &*results.values {
            Flat::Bool(bits) => coded.test(bits).into(),
            _ => coded.with_dictionary(results.values.clone()).into(),
        };
        Some(Outcome { values, failed: results.failed.as_ref().map(|failed| coded.test(failed)) })
    }
}

/// The first coded operand, if each of the others is a constant or has the very same codes, as in `f(x) + g(x)`.
fn shared_codes<'a>(operands: &[&'a Values]) -> Option<&'a Coded> {
    let mut varying = operands.iter().filter(|operand| !matches!(operand, Values::Constant(..)));
    let Values::Coded(first) = varying.next()? else { return None };
    varying.all(|other| matches!(other, Values::Coded(other) if first.shares_codes(other))).then_some(first)
}
