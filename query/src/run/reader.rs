//! A pipeline's input, a batch at a time.

use std::{ops::Range, sync::Arc};

use striate_kernel::{Batch, Nesting, Vector, logic};
use striate_scan::{Stop, Tablet, Want};

use super::{Driver, Stream, program::Program, run_stage};
use crate::{Error, Result, plan::Input, source::Table};

pub enum Reader {
    Tablets { table: Arc<Table>, program: Arc<Program>, rest: Range<usize>, open: Option<Box<dyn Tablet>> },
    Batches { rest: Stream, current: Option<Batch> },
}

impl Input {
    /// The number of parts that can be read side by side.
    pub(super) fn tablets(&self) -> usize {
        match self {
            Self::Table(table) => table.tablets(),
            Self::Stage(_) => 1,
        }
    }
}

impl Reader {
    pub fn new(program: &Arc<Program>, tablets: Range<usize>, driver: &Driver) -> Self {
        match &program.input {
            Input::Table(table) => {
                Self::Tablets { table: table.clone(), program: program.clone(), rest: tablets, open: None }
            }
            Input::Stage(stage) => {
                Self::Batches { rest: run_stage(stage, &program.request.wants, driver), current: None }
            }
        }
    }

    /// Moves to the next batch, if there is one, and gives its length.
    pub fn advance(&mut self) -> Result<Option<usize>> {
        match self {
            Self::Tablets { table, program, rest, open } => loop {
                if let Some(tablet) = open
                    && let Some(len) = tablet.advance().map_err(failure)?
                {
                    return Ok(Some(len));
                }
                *open = None;
                let Some(index) = rest.next() else { return Ok(None) };
                *open = Some(table.tablet(index, &program.request)?);
            },
            Self::Batches { rest, current } => {
                *current = rest.next().transpose()?;
                Ok(current.as_ref().map(Batch::len))
            }
        }
    }

    /// The values of a leaf, or the presence of any field.
    pub fn vector(&mut self, want: Want) -> Result<Vector> {
        let field = want.field();
        self.read(
            |tablet| {
                if want == Want::Values(field) { tablet.values(field) } else { tablet.present(field).map(Vector::new) }
            },
            |batch| match &batch[field].values {
                Some(values) if want == Want::Values(field) => values.clone(),
                Some(values) => logic::not(&logic::is_null(values)),
                None => Vector::new(batch.present(field)),
            },
        )
    }

    pub fn nesting(&mut self, want: Want) -> Result<Nesting> {
        let list = want.field();
        self.read(|tablet| tablet.nesting(list), |batch| batch[list].nesting.clone().expect("it was asked for"))
    }

    fn read<T>(
        &mut self,
        scanned: impl Fn(&mut dyn Tablet) -> std::result::Result<T, Stop>,
        held: impl Fn(&Batch) -> T,
    ) -> Result<T> {
        match self {
            Self::Tablets { open: Some(tablet), .. } => scanned(&mut **tablet).map_err(failure),
            Self::Batches { current: Some(batch), .. } => Ok(held(batch)),
            _ => unreachable!("a batch has been cut"),
        }
    }
}

fn failure(stop: Stop) -> Error {
    let Stop::Failed(error) = stop else { unreachable!("a table's tablets read their own bytes") };
    error.into()
}
