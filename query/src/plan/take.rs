//! Taking whole fields by index, which moves masks and indices and copies no list.

use super::{Step, StepId, Steps, fields::Branch};

/// A vector of indices into the occurrences of some scope.
#[derive(Clone, Copy)]
pub struct Indices {
    pub step: StepId,
    /// Whether some slot may have no index.
    pub can_miss: bool,
}

impl Indices {
    pub fn all(step: StepId) -> Self {
        Self { step, can_miss: false }
    }

    pub fn some(step: StepId) -> Self {
        Self { step, can_miss: true }
    }
}

impl Steps {
    /// Each element's parent.
    pub fn parents(&mut self, lists: StepId) -> Indices {
        Indices::all(self.add(Step::Parents(lists)))
    }

    /// Each slot's own index.
    pub fn counting(&mut self, like: StepId) -> Indices {
        let singletons = self.add(Step::Singletons(like));
        self.parents(singletons)
    }

    pub fn take(&mut self, value: StepId, indices: StepId) -> StepId {
        self.add(Step::Take { value, indices })
    }

    /// The selected slots of `value`. If they are taken from elsewhere, only the selected ones are.
    pub fn filter(&mut self, value: StepId, kept: StepId) -> StepId {
        let (value, indices) = match self[value] {
            Step::Take { value, indices } => (value, indices),
            Step::Repeat { lists, value } => (value, self.parents(lists).step),
            _ => return self.add(Step::Filter { value, kept }),
        };
        let indices = self.filter(indices, kept);
        self.take(value, indices)
    }

    /// The lists of the parents at `indices`, and the indices of their elements.
    pub fn take_lists(&mut self, lists: StepId, indices: StepId) -> (StepId, Indices) {
        let [lengths, begins] = [Step::Lengths(lists), Step::Begins(lists)].map(|step| {
            let value = self.add(step);
            self.take(value, indices)
        });
        let lists = self.add(Step::Lists { lengths, like: lists });
        (lists, Indices::all(self.add(Step::Elements { lists, begins })))
    }

    /// `lists` with an element in each that was empty, and `elements` with no index for those.
    pub fn pad(&mut self, lists: StepId, elements: Indices) -> (StepId, Indices) {
        let (padded, filled) = (self.add(Step::Padded(lists)), self.add(Step::Filled(lists)));
        let real = self.add(Step::Repeat { lists: padded, value: filled });
        (padded, Indices::some(self.add(Step::Expand { value: elements.step, real })))
    }

    /// `branch` at `indices`, and NULL where there is none.
    pub fn take_branch(&mut self, branch: &mut Branch, indices: Indices) {
        self.move_branch(branch, indices, false);
    }

    /// `branch` once for each of `parents`. Its values in its own scope are still those of the same input record.
    pub fn repeat_branch(&mut self, branch: &mut Branch, parents: Indices) {
        self.move_branch(branch, parents, true);
    }

    fn move_branch(&mut self, branch: &mut Branch, indices: Indices, keeps_origin: bool) {
        let column = &mut branch.column;
        column.origin = column.origin.filter(|_| keeps_origin);
        column.map_vectors(|value| self.take(value, indices.step));
        if indices.can_miss {
            branch.nullable = true;
            column.present = Some(match column.present {
                Some(present) => self.is_true(present),
                None => self.is_not_null(indices.step),
            });
        }
        let (lists, elements) = column.lists.map(|lists| self.take_lists(lists, indices.step)).unzip();
        column.lists = lists;
        for child in &mut branch.children {
            self.move_branch(child, elements.unwrap_or(indices), keeps_origin && lists.is_none());
        }
    }
}
