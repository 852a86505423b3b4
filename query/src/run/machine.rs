//! Running a program's steps on one batch after another.

use std::{sync::Arc, time::Instant};

use bytes::Bytes;

use super::{
    Driver,
    execute::{CallSite, execute},
    long_record::{LongRecord, excess},
    pieces::Pieces,
    profile::{Part, PipelineId, Profile},
    program::Program,
    reader::Reader,
    registers::{Datum, Registers},
};
use crate::{Result, plan::Step};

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
    /// A record whose results are being given a slice at a time.
    long_record: Option<LongRecord>,
    takes_repeats: bool,
}

impl Machine {
    pub fn new(program: &Arc<Program>, tablets: impl Iterator<Item = usize> + Send + 'static, driver: &Driver) -> Self {
        Self {
            program: program.clone(),
            reader: Reader::new(program, Box::new(tablets), driver),
            pieces: program.multiplies.then(|| Pieces::new(program.schema.clone(), program.request.wants.clone())),
            registers: Registers::new(program.registers),
            calls: program.instructions.iter().map(|_| CallSite::default()).collect(),
            driver: driver.clone(),
            stopped: None,
            long_record: None,
            takes_repeats: false,
        }
    }

    /// The same, for a caller that heeds [`Registers::repeats`], and so never needs all of a record's pairs at once.
    pub fn with_repeats(self, takes_repeats: bool) -> Self {
        Self { takes_repeats, ..self }
    }

    /// The results for the next batch that passes the gates.
    pub fn next(&mut self) -> Result<Option<&Registers>> {
        while let Some(has_passed) = self.step()? {
            if has_passed {
                return Ok(Some(self.registers()));
            }
        }
        Ok(None)
    }

    /// Runs one batch, if there is one, and says whether it passed the gates. If it
    /// [needs bytes](crate::Error::Needs), supply them and call again.
    pub fn step(&mut self) -> Result<Option<bool>> {
        self.driver.watch.check()?;
        // Asking keeps the reservation in step with the buffers.
        self.driver.budget.is_short();
        if let Some((len, first)) = self.stopped.take() {
            return self.run(len, first).map(Some);
        }
        if let Some(record) = &mut self.long_record
            && record.advance()?
        {
            return Ok(Some(true));
        }
        self.long_record = None;
        for instruction in self.program.instructions.iter().filter(|instruction| !instruction.is_invariant) {
            self.registers.clear(instruction.id);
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
        self.long_record.as_ref().map_or(&self.registers, |record| &record.registers)
    }

    pub(super) fn profile(&self) -> Option<(&Profile, PipelineId)> {
        Some((self.driver.profile.as_ref()?, self.program.id))
    }

    /// Whether the batch got from the instruction at `first` to the last.
    fn run(&mut self, len: usize, first: usize) -> Result<bool> {
        for (place, (instruction, call)) in
            self.program.instructions.iter().zip(&mut self.calls).enumerate().skip(first)
        {
            if self.registers.has(instruction.id) {
                continue;
            }
            if let Some(pieces) = &mut self.pieces
                && let Some(excess) = excess(&instruction.step, &self.registers, &self.program)
            {
                if len > 1 {
                    pieces.shrink(excess);
                } else {
                    self.long_record =
                        Some(LongRecord::new(&self.program, pieces.current().clone(), self.takes_repeats));
                }
                return Ok(false);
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
            if let (Some(cutoff), Datum::Vector(key)) = (&self.program.cutoff, &datum)
                && cutoff.key == instruction.id
                && cutoff.contenders(key).is_some_and(|contenders| !contenders.any())
            {
                return Ok(false);
            }
            self.registers.set(instruction.id, datum);
            instruction.frees.iter().for_each(|&id| self.registers.clear(id));
        }
        Ok(true)
    }
}
