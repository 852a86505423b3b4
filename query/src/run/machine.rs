//! Running a program's steps on one batch after another.

use std::{ops::Range, sync::Arc};

use striate_kernel::{Error, vectorize};

use super::{
    Driver,
    execute::{CallSite, execute},
    pieces::Pieces,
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
}

impl Machine {
    pub fn new(program: &Arc<Program>, tablets: Range<usize>, driver: &Driver) -> Self {
        Self {
            program: program.clone(),
            reader: Reader::new(program, tablets, driver),
            pieces: program.multiplies.then(|| Pieces::new(program.schema.clone(), program.request.wants.clone())),
            registers: Registers(vec![None; program.registers]),
            calls: program.instructions.iter().map(|_| CallSite::default()).collect(),
        }
    }

    /// The results for the next batch that passes the gates.
    pub fn next(&mut self) -> Result<Option<&Registers>> {
        loop {
            for instruction in self.program.instructions.iter().filter(|instruction| !instruction.is_invariant) {
                self.registers.0[instruction.id.0] = None;
            }
            let len = match &mut self.pieces {
                Some(pieces) => pieces.advance(&mut self.reader)?,
                None => self.reader.advance()?,
            };
            let Some(len) = len else { return Ok(None) };
            if self.run(len)? {
                return Ok(Some(&self.registers));
            }
        }
    }

    /// Whether the batch got to the last instruction.
    fn run(&mut self, len: usize) -> Result<bool> {
        for (instruction, call) in self.program.instructions.iter().zip(&mut self.calls) {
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
            let datum = match (&instruction.step, &self.pieces) {
                (Step::Records, _) => Datum::Count(len),
                (&Step::Read(want), Some(pieces)) => Datum::read(pieces.current(), want),
                (&Step::Read(want), None) => self.reader.read(want)?,
                (Step::Build(_), _) => Datum::table(self.program.tables[&instruction.id].clone()),
                (step, _) => execute(step, &self.registers, call)?,
            };
            if instruction.is_gate && matches!(datum, Datum::Selection(_, 0)) {
                return Ok(false);
            }
            self.registers.0[instruction.id.0] = Some(datum);
            instruction.frees.iter().for_each(|id| self.registers.0[id.0] = None);
        }
        Ok(true)
    }
}
