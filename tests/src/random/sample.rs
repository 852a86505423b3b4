//! A table with expressions over it, for a build script to fuse and a test to draw again from the same seed.

use std::iter;

use super::{Dice, atoms::Catalog};
use crate::model::{Aggregate, Expr, Path, Table, Type};

pub struct Sample {
    pub table: Table,
    /// Values and conditions, at any scope.
    pub projections: Vec<Expr>,
    /// Aggregates over the whole table.
    pub totals: Vec<Expr>,
}

impl Sample {
    pub fn new(seed: u64) -> Self {
        let dice = &mut Dice::new(seed);
        let table = dice.table(150);
        let catalog = Catalog::new(&table.ty, Vec::new(), &[]);
        let mut projections = dice.several(3..=3, |dice| dice.tall(&catalog).0);
        projections.extend(dice.several(2..=2, |dice| {
            let (_, atoms) = dice.tall(&catalog);
            dice.condition(&atoms)
        }));
        let totals = dice.several(2..=2, |dice| {
            let (value, atoms) = dice.tall(&catalog);
            let mut calls = iter::repeat_with(|| dice.aggregate(value.clone(), &atoms));
            let call = calls.find(|call| !call.reduction.is_sketch()).expect("an endless supply");
            let visible: Vec<_> = atoms.into_iter().filter(|atom| atom.scope.encloses(&call.reads())).collect();
            Aggregate { filter: (!visible.is_empty()).then(|| dice.condition(&visible)), ..call }.into()
        });
        Self { table, projections, totals }
    }
}

impl Dice {
    /// Several functions of a number, and the inputs that they were drawn from.
    fn tall(&mut self, catalog: &Catalog) -> (Expr, Vec<Expr>) {
        let number = self.any(catalog.paths(Type::is_number)).map(|path| catalog.expr(path));
        let leaf = number.or_else(|| self.leaf(catalog, &Path::RECORD)).expect("every table has a leaf");
        let mut atoms = self.atoms(catalog, leaf.clone());
        // A lookup or a sketch needs the planner.
        atoms.retain(|atom| !atom.to_string().contains('[') && !atom.to_string().contains("APPROX"));
        ((0..3).fold(leaf, |inner, _| self.grown(inner, &atoms)), atoms)
    }
}
