//! Paths, with every step into a list spelt out.

use std::ops::Deref;

use super::Name;

/// One step down a record.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// To a struct's field.
    Field(Name),
    /// To each element of a list.
    Each,
}

/// The way from a record to something in it.
///
/// A **scope** is a path too: the empty one for the record, or one that ends in [`Step::Each`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(Vec<Step>);

impl Path {
    pub const RECORD: Self = Self(Vec::new());

    pub fn then(&self, step: Step) -> Self {
        self.join(&[step])
    }

    pub fn join(&self, rest: &[Step]) -> Self {
        Self([self, rest].concat())
    }

    pub fn prefix(&self, steps: usize) -> Self {
        Self(self[..steps].to_vec())
    }

    /// All but the last step.
    pub fn parent(&self) -> Self {
        self.prefix(self.len() - 1)
    }

    /// The scope that holds what this path leads to.
    pub fn scope(&self) -> Self {
        self.prefix(self.len() - self.tail().len())
    }

    /// The steps after the last list.
    pub fn tail(&self) -> &[Step] {
        self.rsplit(|step| *step == Step::Each).next().unwrap_or_default()
    }

    /// The path of the last field that this path names: without the steps into lists that follow it.
    pub fn named(&self) -> Self {
        self.prefix(self.iter().rposition(|step| *step != Step::Each).map_or(0, |last| last + 1))
    }

    /// The fields that it goes through.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.iter().filter_map(|step| if let Step::Field(name) = step { Some(name) } else { None })
    }

    pub fn last_name(&self) -> Name {
        self.names().last().expect("a path starts with a field").clone()
    }

    /// How many lists it enters.
    pub fn depth(&self) -> usize {
        self.iter().filter(|step| **step == Step::Each).count()
    }

    /// The scopes that it enters, outermost first.
    pub fn scopes(&self) -> impl Iterator<Item = Self> {
        (0..self.len()).filter(|&step| self[step] == Step::Each).map(|step| self.prefix(step + 1))
    }

    /// Whether `inner` is this or lies beneath it.
    pub fn encloses(&self, inner: &Self) -> bool {
        inner.starts_with(self)
    }
}

impl Deref for Path {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}
