//! Running a program's steps on one batch after another.

use std::{ops::Range, sync::Arc, time::Instant};

use bytes::Bytes;
use striate_kernel::{Error, vectorize};

use super::{
    Driver,
    execute::{CallSite, execute},
    pieces::Pieces,
    profile::{Part, PipelineId, Profile},
    program::Program,
    reader::Reader,
    registers::{Datum, Registers},
};
use crate::{Result, plan::Step};

/// How many batches' worth of slots CROSS, FLATTEN or a join may make at once, if there are fewer records to try.
const GROWTH: usize = 8;

/// The most slots that they may make of one record. Each vector of that many takes 256 MB or more.
const MOST_FROM_ONE_RECORD: usize = 1 << 26;

/// One thread's run of a program over some tablets.
pub struct Machine {
    program: Arc<Program>,
    reader: Reader,
    pieces: Option<Pieces>,
    registers: Registers,
    calls: Vec<CallSite>,
    driver: Driver,
    /// The length of a batch that has stopped for bytes, and the instruction to go on from.
    stopped: Option<(usize, usize)>,
}

impl Machine {
    pub fn new(program: &Arc<Program>, tablets: Range<usize>, driver: &Driver) -> Self {
        Self {
            program: program.clone(),
            reader: Reader::new(program, tablets, driver),
            pieces: program.multiplies.then(|| Pieces::new(program.schema.clone(), program.request.wants.clone())),
            registers: Registers(vec![None; program.registers]),
            calls: program.instructions.iter().map(|_| CallSite::default()).collect(),
            driver: driver.clone(),
            stopped: None,
        }
    }

    /// The results for the next batch that passes the gates.
    pub fn next(&mut self) -> Result<Option<&Registers>> {
        while let Some(has_passed) = self.step()? {
            if has_passed {
                return Ok(Some(&self.registers));
            }
        }
        Ok(None)
    }

    /// Runs one batch, if there is one, and says whether it passed the gates. If it
    /// [needs bytes](crate::Error::Needs), supply them and call again.
    pub fn step(&mut self) -> Result<Option<bool>> {
        if let Some((len, first)) = self.stopped.take() {
            return self.run(len, first).map(Some);
        }
        for instruction in self.program.instructions.iter().filter(|instruction| !instruction.is_invariant) {
            self.registers.0[instruction.id.0] = None;
        }
        let len = match &mut self.pieces {
            Some(pieces) => pieces.advance(&mut self.reader)?,
            None => self.reader.advance()?,
        };
        len.map(|len| self.run(len, 0)).transpose()
    }

    pub fn supply(&mut self, offset: u64, bytes: Bytes) {
        self.reader.supply(offset, bytes);
    }

    /// The results for the batch that has just passed.
    pub fn registers(&self) -> &Registers {
        &self.registers
    }

    pub(super) fn profile(&self) -> Option<(&Profile, PipelineId)> {
        Some((self.driver.profile.as_ref()?, self.program.id))
    }

    /// Whether the batch got from the instruction at `first` to the last.
    fn run(&mut self, len: usize, first: usize) -> Result<bool> {
        for (place, (instruction, call)) in
            self.program.instructions.iter().zip(&mut self.calls).enumerate().skip(first)
        {
            if self.registers.0[instruction.id.0].is_some() {
                continue;
            }
            if let (Step::Lists { lengths, .. }, Some(pieces)) = (&instruction.step, &mut self.pieces) {
                let lengths = &*self.registers.vector(*lengths).to_indices();
                let slots: u64 = vectorize(
                    #[inline(always)]
                    || lengths.iter().map(|&length| u64::from(length)).sum(),
                );
                let (slots, most) = (
                    usize::try_from(slots).unwrap_or(usize::MAX),
                    self.program.request.batch_slots.saturating_mul(GROWTH),
                );
                if len > 1 && slots > most {
                    pieces.shrink(slots / most);
                    return Ok(false);
                }
                if slots > MOST_FROM_ONE_RECORD {
                    return Err(Error::Value(format!(
                        "one record would make {slots} pairs in CROSS, FLATTEN or a join, and {MOST_FROM_ONE_RECORD} is the \
                         most: filter its lists in a subquery first"
                    ))
                    .into());
                }
            }
            let start = self.driver.profile.as_ref().map(|profile| (profile, Instant::now()));
            let datum = match (&instruction.step, &self.pieces) {
                (Step::Records, _) => Datum::Count(len),
                (&Step::Read(want), Some(pieces)) => Datum::read(pieces.current(), want),
                (&Step::Read(want), None) => {
                    self.reader.read(want).inspect_err(|_| self.stopped = Some((len, place)))?
                }
                (Step::Build(_), _) => Datum::table(self.program.tables[&instruction.id].clone()),
                (step, _) => execute(step, &self.registers, call)?,
            };
            if let Some((profile, start)) = start {
                profile.add_work((self.program.id, Part::Step(instruction.id)), start, datum.slots());
            }
            if instruction.is_gate && matches!(datum, Datum::Selection(_, 0)) {
                return Ok(false);
            }
            self.registers.0[instruction.id.0] = Some(datum);
            instruction.frees.iter().for_each(|id| self.registers.0[id.0] = None);
        }
        Ok(true)
    }
}
