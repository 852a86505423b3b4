//! What a record must hold for a condition to have some outcome, in terms that statistics can test.

use striate_expr::{AggregateFunction, Expr, FieldId, Function, Logic, Node, Type, Value};

use super::{
    Rows, Sieve,
    set::{Key, Set},
};
use crate::ParquetFile;

/// A test that every record with the outcome passes. Others may pass too.
pub(super) struct Test {
    formula: Formula,
    pub atoms: Vec<Atom>,
    /// The records in the row group.
    records: u64,
}

enum Formula {
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Atom(usize),
}

/// Some slot of the record has a value of `leaf` in `values`, or else, if `or_null`, has no value.
pub(super) struct Atom {
    pub leaf: FieldId,
    pub values: Set,
    pub or_null: bool,
    /// A further test that the value passes.
    pub sieve: Option<Sieve>,
    /// The records that may pass, as far as is known.
    pub rows: Rows,
}

/// One truth value, and perhaps NULL as well.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    truth: bool,
    or_null: bool,
}

impl Outcome {
    pub const TRUE: Self = Self { truth: true, or_null: false };
    pub const NOT_TRUE: Self = Self { truth: false, or_null: true };
}

impl Test {
    /// The test for each of `conditions` to have this outcome, at some occurrence in the record.
    pub fn all(conditions: &[Expr], outcome: Outcome, records: u64) -> Self {
        let mut test = Self { formula: Formula::All(Vec::new()), atoms: Vec::new(), records };
        test.formula = Formula::All(test.formulas(conditions, outcome));
        test
    }

    /// Adds that some value must pass `sieve`.
    pub fn require(&mut self, sieve: &Sieve) {
        let Formula::All(parts) = &mut self.formula else { unreachable!("a test starts as a conjunction") };
        parts.push(Formula::Atom(self.atoms.len()));
        let (leaf, values, rows) = (sieve.leaf, Set::EMPTY.complement(), Rows::first(self.records));
        self.atoms.push(Atom { leaf, values, or_null: false, sieve: Some(sieve.clone()), rows });
    }

    /// What cannot be tested, every record passes.
    fn formulas(&mut self, conditions: &[Expr], outcome: Outcome) -> Vec<Formula> {
        conditions
            .iter()
            .map(|condition| self.formula(condition, outcome).unwrap_or(Formula::All(Vec::new())))
            .collect()
    }

    fn formula(&mut self, condition: &Expr, outcome: Outcome) -> Option<Formula> {
        let Outcome { truth, or_null } = outcome;
        match &condition.node {
            Node::Logic(logic @ (Logic::And | Logic::Or), parts) => {
                let parts = self.formulas(parts, outcome);
                Some(if (*logic == Logic::And) == truth { Formula::All(parts) } else { Formula::Any(parts) })
            }
            Node::Logic(Logic::Not, operand) => self.formula(&operand[0], Outcome { truth: !truth, or_null }),
            Node::Logic(Logic::IsTrue, operand) => self.formula(&operand[0], Outcome { truth, or_null: !truth }),
            Node::Logic(Logic::IsNull, operand) if truth => self.member(&operand[0], Set::EMPTY, true),
            Node::Logic(Logic::IsNull, operand) => self.member(&operand[0], Set::EMPTY.complement(), false),
            // One value decides SOME to be true, or EVERY to be false. Neither is ever NULL.
            Node::Aggregate(aggregate) => match (aggregate.function, truth) {
                (AggregateFunction::Some, true) | (AggregateFunction::Every, false) => {
                    self.formula(&aggregate.args[0], Outcome { truth, or_null: false })
                }
                _ => None,
            },
            _ => {
                // A boolean by itself is true if it is above false.
                let (operand, values) = comparison(condition).unwrap_or((condition, Set::above(&Key::Number(0))));
                self.member(operand, if truth { values } else { values.complement() }, or_null)
            }
        }
    }

    /// The test for `operand` to be in `values`, or, if `or_null`, to be NULL.
    fn member(&mut self, operand: &Expr, values: Set, or_null: bool) -> Option<Formula> {
        match &operand.node {
            &Node::Field(leaf) => {
                self.atoms.push(Atom { leaf, values, or_null, sieve: None, rows: Rows::first(self.records) });
                Some(Formula::Atom(self.atoms.len() - 1))
            }
            Node::Literal(value) => {
                let passes = Key::of(value).map_or(or_null, |key| values.contains(&key));
                Some(if passes { Formula::All(Vec::new()) } else { Formula::Any(Vec::new()) })
            }
            Node::Call(function, args) => match (function, &args[..]) {
                (Function::Retype, [inner]) => self.member(inner, values, or_null),
                (Function::Cast, [inner]) if inner.ty.is_float() && operand.ty == Type::Double => {
                    self.member(inner, values, or_null)
                }
                (Function::CastScaled, [inner, factor]) if let Some(&Value::Exact(factor)) = factor.value() => {
                    self.member(inner, values.divided(factor), or_null)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Rules out the atoms that the footer's statistics can.
    pub fn apply_statistics(&mut self, file: &ParquetFile, index: usize) {
        for atom in &mut self.atoms {
            if file.zone(index, atom.leaf).is_some_and(|zone| !zone.may_pass(atom)) {
                atom.rows = Rows::default();
            }
        }
    }

    /// The records that may pass, as far as is known.
    pub fn rows(&self) -> Rows {
        self.rows_of(&self.formula)
    }

    fn rows_of(&self, formula: &Formula) -> Rows {
        match formula {
            Formula::All(parts) => {
                parts.iter().map(|part| self.rows_of(part)).fold(Rows::first(self.records), Rows::intersection)
            }
            Formula::Any(parts) => parts.iter().map(|part| self.rows_of(part)).fold(Rows::default(), Rows::union),
            Formula::Atom(atom) => self.atoms[*atom].rows.clone(),
        }
    }
}

/// An operand that `condition` compares with literals, and the values for which it is true.
fn comparison(condition: &Expr) -> Option<(&Expr, Set)> {
    let Node::Call(function, args) = &condition.node else { return None };
    let key = |literal: &Expr| Key::of(literal.value()?);
    match (function, &args[..]) {
        (Function::Less, [operand, limit]) if let Some(limit) = key(limit) => Some((operand, Set::below(limit))),
        (Function::Less, [limit, operand]) => Some((operand, Set::above(&key(limit)?))),
        (Function::Equal | Function::InSet, [operand, members @ ..]) => {
            Some((operand, Set::of(members.iter().map(key).collect::<Option<_>>()?)))
        }
        (Function::StartsWith, [operand, prefix]) if let Some(Value::Bytes(prefix)) = prefix.value() => {
            Some((operand, Set::prefixed(prefix)))
        }
        _ => None,
    }
}
