//! Running a program on one record that makes too many pairs to hold at once.
//!
//! The lists that CROSS, FLATTEN or a join would make are filled a few parents at a time, and the rest are left empty.
//! So every step outside them keeps its slots, and each aggregate over them takes one pass over those slices.

mod pass;
mod shapes;
mod totals;

use std::{collections::BTreeSet, sync::Arc};

use striate_kernel::{Batch, Error, vectorize};

use self::{
    pass::Pass,
    shapes::{Shape, shapes},
};
use super::{
    execute::{CallSite, execute},
    program::Program,
    registers::{Datum, Registers},
};
use crate::{
    Result,
    plan::{Step, StepId},
};

/// How many batches' worth of slots CROSS, FLATTEN or a join may make at once, if there is a way to make fewer.
const GROWTH: usize = 2;

/// The most slots that they may make where there is none. Each vector of that many takes 256 MB or more.
const MOST_AT_ONCE: usize = 1 << 26;

/// How many times too many slots `step` would make, if it would.
pub fn excess(step: &Step, registers: &Registers, program: &Program) -> Option<usize> {
    let (slots, most) = (slots_to_make(step, registers), program.request.batch_slots.saturating_mul(GROWTH));
    (slots > most).then(|| slots / most)
}

fn slots_to_make(step: &Step, registers: &Registers) -> usize {
    let Step::Lists { lengths, .. } = *step else { return 0 };
    let lengths = &*registers.vector(lengths).to_indices();
    let slots: u64 = vectorize(
        #[inline(always)]
        || lengths.iter().map(|&length| u64::from(length)).sum(),
    );
    usize::try_from(slots).unwrap_or(usize::MAX)
}

fn check_size(slots: usize) -> Result<()> {
    if slots <= MOST_AT_ONCE {
        return Ok(());
    }
    Err(Error::Value(format!(
        "CROSS, FLATTEN or a join would have to hold over {MOST_AT_ONCE} pairs of one record at once, to output them or \
         look into them: aggregate the pairs, or filter the lists in a subquery first"
    ))
    .into())
}

pub struct LongRecord {
    program: Arc<Program>,
    record: Batch,
    pub registers: Registers,
    calls: Vec<CallSite>,
    /// The [`Step::Lists`] that are sliced.
    cut: BTreeSet<StepId>,
    shapes: Vec<Shape>,
    /// Whether the results may come in slices even if some are the same in each.
    takes_repeats: bool,
    /// The pass that gives the results, once the totals are known.
    results: Option<Pass>,
}

impl LongRecord {
    pub fn new(program: &Arc<Program>, record: Batch, takes_repeats: bool) -> Self {
        Self {
            program: program.clone(),
            record,
            registers: Registers::new(program.registers),
            calls: program.instructions.iter().map(|_| CallSite::default()).collect(),
            cut: BTreeSet::new(),
            shapes: vec![Shape::Whole; program.registers],
            takes_repeats,
            results: None,
        }
    }

    /// Puts the next slice of the results in the registers, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let results = self.program.results.clone();
        let mut pass = match self.results.take() {
            Some(pass) => {
                self.registers.repeats = results.into_iter().filter(|id| !self.shapes[id.0].varies()).collect();
                pass
            }
            None if !self.run_whole_steps()? => return Ok(false),
            None if self.takes_repeats || results.iter().all(|id| self.shapes[id.0] == Shape::Sliced) => {
                Pass::new(self, &results)
            }
            None => {
                self.gather(&results)?;
                Pass::new(self, &[])
            }
        };
        let has_slice = pass.advance(self)?;
        self.results = Some(pass);
        Ok(has_slice)
    }

    /// Runs each step that is the same for all slices, and says whether the record passed the gates.
    fn run_whole_steps(&mut self) -> Result<bool> {
        let program = self.program.clone();
        for (place, instruction) in program.instructions.iter().enumerate() {
            let (id, step) = (instruction.id, &instruction.step);
            if self.shapes[id.0] == Shape::Whole && excess(step, &self.registers, &program).is_some() {
                self.try_to_cut(id);
            }
            let datum = match self.shapes[id.0] {
                Shape::Whole => self.run(place)?,
                Shape::Total => self.total(step)?.into(),
                _ => continue,
            };
            if instruction.is_gate && datum.slots() == 0 {
                return Ok(false);
            }
            self.registers.set(id, datum);
        }
        Ok(true)
    }

    fn try_to_cut(&mut self, lists: StepId) {
        let cut = self.cut.iter().copied().chain([lists]).collect();
        if let Some(shapes) = shapes(&self.program, &cut) {
            (self.cut, self.shapes) = (cut, shapes);
        }
    }

    fn run(&mut self, place: usize) -> Result<Datum> {
        let instruction = &self.program.instructions[place];
        check_size(slots_to_make(&instruction.step, &self.registers))?;
        Ok(match &instruction.step {
            Step::Records => Datum::Count(1),
            &Step::Read(want) => Datum::read(&self.record, want),
            Step::Build(_) => Datum::table(self.program.tables[&instruction.id].clone()),
            step => execute(step, &self.registers, &mut self.calls[place])?,
        })
    }
}
