//! A pipeline's input, a batch at a time.

use std::{ops::Range, sync::Arc};

use striate_kernel::{Batch, Vector};
use striate_scan::{Stop, Tablet, Want};

use super::{Driver, Stream, program::Program, registers::Datum, run_stage};
use crate::{Error, Result, plan::Input, source::Table};

pub enum Reader {
    Tablets { table: Arc<Table>, program: Arc<Program>, rest: Range<usize>, open: Option<Box<dyn Tablet>> },
    Batches { rest: Stream, current: Option<Batch> },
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
            Input::KeyValue(_) => {
                let refusal = striate_expr::Error::new("a key-value source cannot be scanned: put it after JOIN");
                Self::Batches { rest: Box::new([Err(refusal.into())].into_iter()), current: None }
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

    /// A part of the batch that has been cut.
    pub fn read(&mut self, want: Want) -> Result<Datum> {
        match self {
            Self::Batches { current: Some(batch), .. } => Ok(Datum::read(batch, want)),
            Self::Tablets { open: Some(tablet), .. } => match want {
                Want::Values(leaf) => tablet.values(leaf).map(Datum::Vector),
                Want::Present(field) => tablet.present(field).map(|present| Vector::new(present).into()),
                Want::Nesting(list) => tablet.nesting(list).map(Datum::Lists),
            }
            .map_err(failure),
            _ => unreachable!("a batch has been cut"),
        }
    }
}

fn failure(stop: Stop) -> Error {
    let Stop::Failed(error) = stop else { unreachable!("a table's tablets read their own bytes") };
    error.into()
}
