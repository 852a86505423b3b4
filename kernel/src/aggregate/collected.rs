//! Aggregates that need every value of a group at once. Each group becomes a list, and the rest is WITHIN.

use crate::{Accumulate, Aggregator, BufferMut, Groups, Nesting, State, Vector};

/// Rows that are kept as they came, each with its group.
#[derive(Default)]
pub(super) struct Rows {
    groups: BufferMut<u32>,
    parts: Vec<Vec<Vector>>,
}

impl Rows {
    pub(super) fn len(&self) -> usize {
        self.groups.len()
    }

    pub(super) fn push(&mut self, groups: &Groups, columns: &[Vector]) {
        if !columns[0].is_empty() {
            self.groups.extend_from_slice(&groups.ids());
            self.parts.push(columns.to_vec());
        }
    }

    /// Removes the rows, if there are any.
    pub(super) fn take(&mut self) -> Option<State> {
        let Self { groups, parts } = std::mem::take(self);
        let column = |index: usize| Vector::concat(&parts.iter().map(|part| part[index].clone()).collect::<Vec<_>>());
        Some(State { groups: groups.freeze(), columns: (0..parts.first()?.len()).map(column).collect() })
    }
}

pub(super) struct Collected {
    rows: Rows,
    aggregator: Aggregator,
}

impl Collected {
    pub(super) fn new(aggregator: &Aggregator) -> Self {
        Self { rows: Rows::default(), aggregator: aggregator.clone() }
    }
}

impl Accumulate for Collected {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        self.rows.push(groups, args);
    }

    fn state(mut self: Box<Self>, _: usize) -> State {
        self.rows.take().unwrap_or_else(State::empty)
    }

    fn finish(mut self: Box<Self>, end: usize) -> Vector {
        let Some(rows) = self.rows.take() else { return Vector::nulls(self.aggregator.output.lane(), end) };
        if end == 1 {
            return self.aggregator.within(&Nesting::from_lengths([rows.groups.len()]), &rows.columns);
        }
        let (lists, order) = Nesting::from_parents(&rows.groups, end);
        self.aggregator.within(&lists, &[rows.columns[0].gather(&order)])
    }
}
