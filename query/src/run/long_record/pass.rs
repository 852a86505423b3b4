//! One pass over the slices of a record's pairs.

use std::collections::{BTreeMap, BTreeSet};

use striate_kernel::Nesting;

use super::{LongRecord, excess};
use crate::{
    Result,
    plan::{Step, StepId},
};

pub struct Pass {
    /// The places of the instructions that run on each slice.
    places: Vec<usize>,
    /// For each of those that is cut, the first parent that no slice has had.
    next: BTreeMap<StepId, usize>,
    /// The most elements in a slice, unless one parent has more. It falls if they are multiplied again.
    room: usize,
    has_ended: bool,
}

impl Pass {
    /// A pass that works out `wanted`. There is always one slice at least.
    pub fn new(record: &LongRecord, wanted: &[StepId]) -> Self {
        let (mut needed, mut places) = (BTreeSet::from_iter(wanted.iter().copied()), Vec::new());
        let mut room = record.program.request.batch_slots;
        for (place, instruction) in record.program.instructions.iter().enumerate().rev() {
            if !needed.contains(&instruction.id) || !record.shapes[instruction.id.0].varies() {
                continue;
            }
            needed.extend(instruction.step.inputs());
            places.insert(0, place);
            // Each slice has work to do for every parent, which should not outweigh the work for its pairs.
            if let (Step::Lists { lengths, .. }, true) = (&instruction.step, record.cut.contains(&instruction.id)) {
                room = room.max(record.registers.slots(*lengths));
            }
        }
        Self { places, next: BTreeMap::new(), room, has_ended: false }
    }

    /// Runs the next slice, if there is one.
    pub fn advance(&mut self, record: &mut LongRecord) -> Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        while !self.try_slice(record)? {}
        Ok(true)
    }

    /// Runs a slice, or else finds it too large and lowers the room.
    fn try_slice(&mut self, record: &mut LongRecord) -> Result<bool> {
        let (program, mut next) = (record.program.clone(), self.next.clone());
        // The elements of the largest part of the slice that has several parents.
        let (mut divisible, mut is_last) = (0, true);
        for &place in &self.places {
            let (id, step) = (program.instructions[place].id, &program.instructions[place].step);
            let datum = match *step {
                Step::Lists { lengths, .. } if record.cut.contains(&id) => {
                    record.registers.vector(lengths).check()?;
                    let (lengths, next) = (record.registers.vector(lengths).to_indices(), next.entry(id).or_default());
                    let lists = self.slice(&lengths, next);
                    if lists.filled().count_ones() > 1 {
                        divisible = lists.elements().max(divisible);
                    }
                    is_last &= *next == lengths.len();
                    lists.into()
                }
                _ if let Some(excess) = excess(step, &record.registers, &program).filter(|_| divisible > 0) => {
                    self.room = divisible / excess.saturating_add(1);
                    return Ok(false);
                }
                _ => record.run(place)?,
            };
            record.registers.set(id, datum);
        }
        (self.next, self.has_ended) = (next, is_last);
        Ok(true)
    }

    /// Lists that have these lengths for as many parents from `next` on as there is room for, and are empty elsewhere.
    fn slice(&self, lengths: &[u32], next: &mut usize) -> Nesting {
        let (mut sliced, mut taken) = (vec![0; lengths.len()], 0);
        while let Some(&length) =
            lengths.get(*next).filter(|&&length| taken == 0 || taken + length as usize <= self.room)
        {
            (sliced[*next], taken) = (length, taken + length as usize);
            *next += 1;
        }
        Nesting::from_counts(&sliced)
    }
}
