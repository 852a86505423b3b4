//! Running a function in the narrowest lanes that will do.
//!
//! A function's bodies are rungs, narrowest first. A body that gives up hands over to the next, and the call site
//! starts there from then on. Only what the last one gives up on, or what its type cannot hold, has failed.

use std::ops::RangeInclusive;

use striate_expr::{
    Function, Lane, Type,
    function::{Body, Cost},
};

use super::{
    frame::{Frame, Outcome},
    loops,
    pattern::PatternCache,
    set::Set,
};
use crate::{Bitmap, BufferMut, Flat, Values, simd::dispatch};

pub(super) struct Ladder {
    pub function: Function,
    pub args: Vec<Type>,
    pub result: Type,
    /// The bodies that serve these types and have not given up, each with its place in the table's row.
    rungs: Vec<(usize, &'static Body)>,
    pub patterns: PatternCache,
    set: Option<Set>,
}

impl Ladder {
    pub fn new(function: Function, args: &[Type], result: Type) -> Self {
        let rungs = function.bodies(args, result).collect();
        Self { function, args: args.to_vec(), result, rungs, patterns: PatternCache::default(), set: None }
    }

    /// Whether running on slots that are not wanted costs less than leaving them out.
    pub fn is_cheap(&self, lanes: impl ExactSizeIterator<Item = Lane> + Clone) -> bool {
        let rung = self.rungs.iter().find(|(_, body)| body.takes(lanes.clone()));
        rung.map_or(self.function == Function::Retype, |(_, body)| body.cost == Cost::Cheap)
    }

    /// Runs on `len` slots, of which there is at least one.
    pub fn run(&mut self, operands: &[Values], len: usize) -> Outcome {
        let stored =
            |values: &Values| if let Values::Constant(one, _) = values { one.clone() } else { values.flatten() };
        let outcome = match self.function {
            Function::Retype => Outcome::new(widened(&stored(&operands[0]), operands[0].lane().max(Lane::I32))),
            Function::InSet => {
                let set = self.set.get_or_insert_with(|| Set::new(operands[1..].iter().map(Values::entries)));
                Outcome::new(set.contains(&stored(&operands[0])))
            }
            _ => self.climb(operands.iter().map(stored).collect(), len),
        };
        self.limited(outcome)
    }

    fn climb(&mut self, mut operands: Vec<Flat>, len: usize) -> Outcome {
        for (operand, ty) in operands.iter_mut().zip(&self.args).filter(|(operand, ty)| operand.lane() > ty.lane()) {
            *operand = operand.in_lane(ty.lane());
        }
        if self.function.row().commutes && operands[0].len() < len {
            operands.reverse();
        }
        let constant = operands.iter().rposition(|operand| operand.len() < len);
        let fitting =
            |rungs: &[(usize, &Body)]| rungs.iter().position(|(_, body)| body.takes(operands.iter().map(Flat::lane)));
        loop {
            let rung = fitting(&self.rungs).expect("the widest body takes any operands of its types");
            let (index, body) = self.rungs[rung];
            let operands: Vec<_> =
                operands.iter().zip(&body.args).map(|(operand, &lane)| widened(operand, lane)).collect();
            let (argument_type, result_type) = (self.args[0], self.result);
            let frame = Frame { operands: &operands, len, argument_type, result_type, patterns: &self.patterns };
            let outcome = loops::find(self.function, index, constant)(&frame);
            if outcome.failed.is_none() || fitting(&self.rungs[rung + 1..]).is_none() {
                return outcome;
            }
            self.rungs.remove(rung);
        }
    }

    /// Fails the exact values that the result's type cannot hold, and leaves none in a lane wider than the type's.
    fn limited(&self, Outcome { mut values, mut failed }: Outcome) -> Outcome {
        let Some(range) = self.result.range() else { return Outcome { values, failed } };
        if values.lane() == Lane::I128 {
            values = values.narrowed();
        }
        if self.function.can_leave_range(self.result, values.lane())
            && let Some(outside) = outside(&values, range)
        {
            failed = Some(failed.map_or_else(|| outside.clone(), |failed| &failed | &outside));
        }
        Outcome { values: values.in_lane(values.lane().min(self.result.lane())), failed }
    }
}

/// Which of `values` are outside `range`, if any is.
fn outside(values: &Flat, range: RangeInclusive<i128>) -> Option<Bitmap> {
    values.bounds().filter(|bounds| !range.contains(bounds.start()) || !range.contains(bounds.end()))?;
    Some(values.in_lane(Lane::I128).numbers().iter().map(|value| !range.contains(value)).collect())
}

/// The same values in a lane that theirs [widens to](Lane::widens_to).
pub(crate) fn widened(values: &Flat, lane: Lane) -> Flat {
    match (values, lane) {
        (Flat::F32(floats), Lane::F64) => {
            dispatch!(|simd| BufferMut::from_values(floats.iter().map(|&float| f64::from(float)))).into()
        }
        (Flat::Bool(bits), _) if lane.is_integer() => {
            Flat::from(vec![1]).repeat(bits.count_ones()).expand(bits).in_lane(lane)
        }
        _ => values.in_lane(lane),
    }
}
