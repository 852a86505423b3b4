//! A pipeline's input, a batch at a time.

use std::sync::Arc;

use bytes::Bytes;
use striate_kernel::{Batch, Vector};
use striate_scan::{Tablet, Want};

use super::{Driver, Stream, Tablets, profile::Part, program::Program, registers::Datum, run_stage};
use crate::{
    Result,
    plan::{Input, Step},
    source::Table,
};

/// A call that [needs bytes](crate::Error::Needs) can be made again once they have been supplied.
pub struct Reader {
    program: Arc<Program>,
    driver: Driver,
    rest: Rest,
}

enum Rest {
    Tablets { table: Arc<Table>, rest: Tablets, open: Option<Box<dyn Tablet>> },
    Batches { rest: Stream, current: Option<Batch> },
}

impl Reader {
    pub fn new(program: &Arc<Program>, tablets: Tablets, driver: &Driver) -> Self {
        let rest = match &program.input {
            Input::Table(table) => Rest::Tablets { table: table.clone(), rest: tablets, open: None },
            Input::Stage(stage) => {
                Rest::Batches { rest: run_stage(stage, &program.request.wants, driver), current: None }
            }
            Input::KeyValue(_) => {
                let refusal = striate_expr::Error::new("a key-value source cannot be scanned: put it after JOIN");
                Rest::Batches { rest: Box::new([Err(refusal.into())].into_iter()), current: None }
            }
        };
        Self { program: program.clone(), driver: driver.clone(), rest }
    }

    /// Moves to the next batch, if there is one, and gives its length.
    pub fn advance(&mut self) -> Result<Option<usize>> {
        match &mut self.rest {
            Rest::Tablets { table, rest, open } => loop {
                let start = self.driver.profile.as_ref().map(|profile| (profile, std::time::Instant::now()));
                let tablet = match open {
                    Some(tablet) => tablet,
                    None if let Some(index) = rest.next() => {
                        open.insert(table.tablet(index, &self.program.current_request())?)
                    }
                    None => return Ok(None),
                };
                let len = tablet.advance()?;
                if let Some((profile, start)) = start {
                    profile.add_work((self.program.id, Part::Scan), start, len.unwrap_or(0));
                }
                if len.is_some() {
                    return Ok(len);
                }
                close(open, &self.program, &self.driver);
            },
            Rest::Batches { rest, current } => {
                *current = None;
                *current = rest.next().transpose()?;
                Ok(current.as_ref().map(Batch::len))
            }
        }
    }

    /// A part of the batch that has been cut.
    pub fn read(&mut self, want: Want) -> Result<Datum> {
        Ok(match &mut self.rest {
            Rest::Batches { current: Some(batch), .. } => Datum::read(batch, want),
            Rest::Tablets { open: Some(tablet), .. } => match want {
                Want::Values(leaf) => Datum::Vector(tablet.values(leaf)?),
                Want::Present(field) => Vector::new(tablet.present(field)?).into(),
                Want::Nesting(list) => Datum::Lists(tablet.nesting(list)?),
            },
            _ => unreachable!("a batch has been cut"),
        })
    }

    pub fn supply(&mut self, offset: u64, bytes: Bytes) {
        if let Rest::Tablets { open: Some(tablet), .. } = &mut self.rest {
            tablet.supply(offset, bytes);
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Rest::Tablets { open, .. } = &mut self.rest {
            close(open, &self.program, &self.driver);
        }
    }
}

/// Counts the tablet, and puts each leaf's pages down to the step that reads its values, or else its levels.
fn close(open: &mut Option<Box<dyn Tablet>>, program: &Program, driver: &Driver) {
    let Some(tablet) = open.take() else { return };
    driver.watch.count(1);
    let Some(profile) = &driver.profile else { return };
    for (leaf, tally) in tablet.tallies() {
        let reads = program.instructions.iter().filter_map(|instruction| match instruction.step {
            Step::Read(want) if program.schema.ancestry(leaf).any(|field| field == want.field()) => {
                Some((want == Want::Values(leaf), want.field(), instruction.id))
            }
            _ => None,
        });
        profile.add_pages((program.id, reads.max().map_or(Part::Scan, |(.., step)| Part::Step(step))), tally);
    }
}
