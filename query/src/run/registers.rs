//! What the steps have given for the current batch.

use std::cell::{RefCell, RefMut};

use striate_kernel::{Batch, Bitmap, JoinTable, Nesting, Selection, Vector, logic};
use striate_scan::Want;

use crate::plan::StepId;

/// What a step gives.
#[derive(Clone)]
pub enum Datum {
    Count(usize),
    Vector(Vector),
    Lists(Nesting),
    /// With the number of slots that it selects.
    Selection(Selection, usize),
    /// Probing changes only what it remembers of the probes' dictionaries.
    Table(Box<RefCell<JoinTable>>),
}

impl Datum {
    pub fn selection(selected: Bitmap) -> Self {
        let count = selected.count_ones();
        Self::Selection(Selection::new(selected), count)
    }

    pub fn table(table: JoinTable) -> Self {
        Self::Table(Box::new(table.into()))
    }

    /// Its values, elements or selected slots.
    pub fn slots(&self) -> usize {
        match self {
            Self::Count(count) | Self::Selection(_, count) => *count,
            Self::Vector(vector) => vector.len(),
            Self::Lists(lists) => lists.elements(),
            Self::Table(table) => table.borrow().records().len(),
        }
    }

    /// A part of `batch` that was asked for.
    pub fn read(batch: &Batch, want: Want) -> Self {
        let column = &batch[want.field()];
        match (want, &column.values) {
            (Want::Nesting(_), _) => column.nesting.clone().expect("it was asked for").into(),
            (Want::Values(_), values) => values.clone().expect("it was asked for").into(),
            (Want::Present(_), Some(values)) => logic::not(&logic::is_null(values)).into(),
            (Want::Present(field), None) => Vector::new(batch.present(field)).into(),
        }
    }
}

impl From<Vector> for Datum {
    fn from(vector: Vector) -> Self {
        Self::Vector(vector)
    }
}

impl From<Nesting> for Datum {
    fn from(lists: Nesting) -> Self {
        Self::Lists(lists)
    }
}

/// A place for each step's [`Datum`].
pub struct Registers {
    data: Vec<Option<Datum>>,
    /// The results that were given with an earlier slice of the same record, and must not be counted again.
    pub repeats: Vec<StepId>,
}

impl Registers {
    pub fn new(len: usize) -> Self {
        Self { data: vec![None; len], repeats: Vec::new() }
    }

    pub fn has(&self, id: StepId) -> bool {
        self.data[id.0].is_some()
    }

    pub fn set(&mut self, id: StepId, datum: Datum) {
        self.data[id.0] = Some(datum);
    }

    pub fn clear(&mut self, id: StepId) {
        self.data[id.0] = None;
    }

    pub fn get(&self, id: StepId) -> &Datum {
        self.data[id.0].as_ref().expect("a step runs after its inputs")
    }

    pub fn slots(&self, id: StepId) -> usize {
        self.get(id).slots()
    }

    pub fn vector(&self, id: StepId) -> &Vector {
        if let Datum::Vector(vector) = self.get(id) { vector } else { panic!("{id:?} gives no vector") }
    }

    pub fn vectors(&self, ids: &[StepId]) -> Vec<Vector> {
        ids.iter().map(|&id| self.vector(id).clone()).collect()
    }

    pub fn lists(&self, id: StepId) -> &Nesting {
        if let Datum::Lists(lists) = self.get(id) { lists } else { panic!("{id:?} gives no lists") }
    }

    pub fn selection(&self, id: StepId) -> &Selection {
        if let Datum::Selection(selection, _) = self.get(id) { selection } else { panic!("{id:?} gives no selection") }
    }

    pub fn table(&self, id: StepId) -> RefMut<'_, JoinTable> {
        if let Datum::Table(table) = self.get(id) { table.borrow_mut() } else { panic!("{id:?} gives no table") }
    }
}
