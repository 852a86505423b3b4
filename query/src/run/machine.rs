//! Running a program's steps on one batch after another.

use std::{ops::Range, sync::Arc};

use striate_kernel::{Bitmap, Buffer, Call, Fused, Nesting, Selection, Vector, logic};
use striate_scan::Want;

use super::{Driver, program::Program, reader::Reader};
use crate::{
    Result,
    plan::{Step, StepId},
};

/// What a step gives.
enum Datum {
    Count(usize),
    Vector(Vector),
    Lists(Nesting),
    /// With the number of slots that it selects.
    Selection(Selection, usize),
}

impl From<Bitmap> for Datum {
    fn from(selected: Bitmap) -> Self {
        let count = selected.count_ones();
        Self::Selection(Selection::new(selected), count)
    }
}

/// What the steps have given for the current batch.
pub struct Registers(Vec<Option<Datum>>);

impl Registers {
    fn get(&self, id: StepId) -> &Datum {
        self.0[id.0].as_ref().expect("a step runs after its inputs")
    }

    /// The step's values, elements or selected slots.
    pub fn slots(&self, id: StepId) -> usize {
        match self.get(id) {
            Datum::Count(count) | Datum::Selection(_, count) => *count,
            Datum::Vector(vector) => vector.len(),
            Datum::Lists(lists) => lists.elements(),
        }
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

    fn selection(&self, id: StepId) -> &Selection {
        if let Datum::Selection(selection, _) = self.get(id) { selection } else { panic!("{id:?} gives no selection") }
    }
}

#[derive(Default)]
struct CallSite {
    call: Option<Call>,
    fused: Option<Fused>,
}

/// One thread's run of a program over some tablets.
pub struct Machine {
    program: Arc<Program>,
    reader: Reader,
    registers: Registers,
    /// For each instruction that calls a function, what the call keeps from batch to batch.
    calls: Vec<CallSite>,
}

impl Machine {
    pub fn new(program: &Arc<Program>, tablets: Range<usize>, driver: &Driver) -> Self {
        Self {
            program: program.clone(),
            reader: Reader::new(program, tablets, driver),
            registers: Registers((0..program.registers).map(|_| None).collect()),
            calls: program.instructions.iter().map(|_| CallSite::default()).collect(),
        }
    }

    /// The results for the next batch that passes the gates.
    pub fn next(&mut self) -> Result<Option<&Registers>> {
        'batches: loop {
            self.program.instructions.iter().for_each(|instruction| self.registers.0[instruction.id.0] = None);
            let Some(len) = self.reader.advance()? else { return Ok(None) };
            for (instruction, call) in self.program.instructions.iter().zip(&mut self.calls) {
                let datum = match instruction.step {
                    Step::Records => Datum::Count(len),
                    Step::Read(want @ Want::Nesting(_)) => Datum::Lists(self.reader.nesting(want)?),
                    Step::Read(want) => Datum::Vector(self.reader.vector(want)?),
                    ref step => execute(step, &self.registers, call)?,
                };
                if instruction.is_gate && matches!(datum, Datum::Selection(_, 0)) {
                    continue 'batches;
                }
                self.registers.0[instruction.id.0] = Some(datum);
                instruction.frees.iter().for_each(|id| self.registers.0[id.0] = None);
            }
            return Ok(Some(&self.registers));
        }
    }
}

fn execute(step: &Step, from: &Registers, kept: &mut CallSite) -> Result<Datum> {
    let counts = |counts: Buffer<u32>| Datum::Vector(Vector::new(counts.cast::<i32>()));
    Ok(match *step {
        Step::Records | Step::Read(_) => unreachable!("the reader gives these"),
        Step::Constant { ref value, lane, like } => Datum::Vector(Vector::constant(value, lane, from.slots(like))),
        Step::Call { function, ref args, ty, needed } => {
            let call = kept
                .call
                .get_or_insert_with(|| Call::new(function, &args.iter().map(|arg| arg.1).collect::<Vec<_>>(), ty));
            let args: Vec<_> = args.iter().map(|arg| from.vector(arg.0)).collect();
            Datum::Vector(call.run(
                &args,
                args[0].len(),
                needed.map_or(&Selection::All, |needed| from.selection(needed)),
            ))
        }
        Step::Fused { ref site, ref args } => {
            let args: Vec<_> = args.iter().map(|&arg| from.vector(arg)).collect();
            Datum::Vector(kept.fused.get_or_insert_with(|| Fused::new(site)).run(&args, args[0].len()).remove(0))
        }
        Step::Logic(logic, ref args) => {
            Datum::Vector(logic::apply(logic, &args.iter().map(|&arg| from.vector(arg)).collect::<Vec<_>>()))
        }
        Step::Repeat { lists, value } => Datum::Vector(from.lists(lists).repeat(from.vector(value))),
        Step::Within { ref aggregator, lists, ref args } => {
            Datum::Vector(aggregator.within(from.lists(lists), &from.vectors(args)))
        }
        Step::Then { outer, inner } => Datum::Lists(from.lists(outer).then(from.lists(inner))),
        Step::Singletons(like) => {
            let all = Bitmap::filled(true, from.slots(like));
            Datum::Lists(Nesting::new(all.clone(), all))
        }
        Step::Filled(lists) => Datum::Vector(Vector::new(from.lists(lists).filled().clone())),
        Step::Lengths(lists) => counts(from.lists(lists).lengths()),
        Step::Positions(lists) => counts(from.lists(lists).positions()),
        Step::Select(condition) => {
            from.vector(condition).check()?;
            from.vector(condition).truths().into()
        }
        Step::MaySelect(condition) => {
            let (truths, faulty) = (from.vector(condition).truths(), from.vector(condition).faulty());
            faulty.map_or_else(|| truths.clone(), |faulty| &faulty | &truths).into()
        }
        Step::Filter { value, kept } => Datum::Vector(from.vector(value).filter(from.selection(kept))),
        Step::FilterLists { lists, elements, parents } => {
            let (mut lists, [elements, parents]) =
                (from.lists(lists).clone(), [elements, parents].map(|id| from.selection(id).mask()));
            lists = elements.map_or_else(|| lists.clone(), |elements| lists.keep_elements(elements));
            Datum::Lists(parents.map_or_else(|| lists.clone(), |parents| lists.keep_parents(parents)))
        }
    })
}
