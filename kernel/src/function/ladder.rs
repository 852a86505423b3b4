//! Running a function in the narrowest lanes that will do.
//!
//! A function's bodies are rungs, narrowest first. A body that gives up hands over to the next, and the call site
//! starts there from then on. Only what the last one gives up on, or what its type cannot hold, has failed.

use std::{borrow::Cow, ops::RangeInclusive};

use striate_expr::{
    Function, Lane, Type,
    function::{Body, Cost},
};

use super::{Operands, frame::Frame, loops, outcome::Outcome, pattern::PatternCache, screen::Screen, set::Set};
use crate::{Bitmap, BufferMut, Flat, Selection, Values, View, simd::dispatch};

pub(super) struct Ladder {
    pub function: Function,
    pub args: Vec<Type>,
    pub result: Type,
    /// The widest lane of each argument.
    lanes: Vec<Lane>,
    /// The values of an exact result, and its widest lane.
    limits: Option<(RangeInclusive<i128>, Lane)>,
    /// The bodies that serve these types and have not given up, each with its place in the table's row.
    rungs: Vec<(usize, &'static Body)>,
    pub patterns: PatternCache,
    set: Option<Set>,
    /// The last constant pattern, and its screen if it has one.
    screen: Option<(Box<[u8]>, Option<Screen>)>,
}

impl Ladder {
    pub fn new(function: Function, args: &[Type], result: Type) -> Self {
        let rungs = function.bodies(args, result).collect();
        let (lanes, limits) =
            (args.iter().map(|ty| ty.lane()).collect(), result.range().map(|range| (range, result.lane())));
        Self {
            function,
            args: args.to_vec(),
            result,
            lanes,
            limits,
            rungs,
            patterns: PatternCache::default(),
            set: None,
            screen: None,
        }
    }

    /// Whether running on slots that are not wanted costs less than leaving them out.
    pub fn is_cheap(&self, lanes: impl ExactSizeIterator<Item = Lane> + Clone) -> bool {
        let rung = self.rungs.iter().find(|(_, body)| body.takes(lanes.clone()));
        rung.map_or(self.function == Function::Retype, |(_, body)| body.cost == Cost::Cheap)
    }

    /// Runs on `len` slots, of which there is at least one.
    pub fn run(&mut self, operands: &[&Values], len: usize) -> Outcome {
        let mut outcome = match self.function {
            Function::Retype => Outcome::new(widened(&stored(operands[0]), operands[0].lane().max(Lane::I32))),
            Function::InSet => {
                let set = self.set.get_or_insert_with(|| Set::new(operands[1..].iter().map(|member| member.entries())));
                Outcome::new(set.contains(&stored(operands[0])))
            }
            function if let Some(matches) = test_views(function, operands) => Outcome::new(matches),
            Function::Contains | Function::LikePieces | Function::Regexp => self.search(operands, len),
            _ => self.climb(operands, len),
        };
        self.limit(&mut outcome);
        outcome
    }

    /// Tries a constant pattern only on the texts that pass its screen.
    fn search(&mut self, operands: &[&Values], len: usize) -> Outcome {
        let [texts @ (Values::Flat(_) | Values::Coded(_)), pattern @ Values::Constant(Flat::Text(source), _)] =
            *operands
        else {
            return self.climb(operands, len);
        };
        self.screen.take_if(|(known, _)| **known != *source.get(0));
        if self.screen.is_none() {
            // A bad pattern must fail on every text.
            let is_good = self.climb(&[pattern, pattern], 1).failed.is_none();
            self.screen = Some((source.get(0).into(), Screen::new(self.function, source.get(0)).filter(|_| is_good)));
        }
        let Some((_, Some(screen))) = self.screen else { return self.climb(operands, len) };
        let texts = stored(texts);
        let passed = screen.passes(texts.texts());
        if screen.is_conclusive || !passed.any() {
            return Outcome::new(passed);
        }
        let rest = texts.filter(&Selection::new(passed.clone())).into();
        Outcome::new(self.climb(&[&rest, pattern], passed.count_ones()).values.bits().expand(&passed))
    }

    fn climb(&mut self, operands: &[&Values], len: usize) -> Outcome {
        let is_ready =
            |(operand, &lane): (&&Values, &Lane)| !matches!(operand, Values::Coded(_)) && operand.lane() <= lane;
        let readied: Vec<_>;
        let mut operands: Operands<_> = if operands.iter().zip(&self.lanes).all(is_ready) {
            operands.iter().map(|operand| operand.entries()).collect()
        } else {
            let ready = |(operand, &lane): (&&Values, &Lane)| stored(operand).in_lane(operand.lane().min(lane));
            readied = operands.iter().zip(&self.lanes).map(ready).collect();
            readied.iter().collect()
        };
        if operands[0].len() < len && self.function.row().commutes {
            operands.reverse();
        }
        let constant = operands.iter().rposition(|operand| operand.len() < len);
        let lanes = || operands.iter().map(|operand| operand.lane());
        let fitting = |rungs: &[(usize, &Body)]| rungs.iter().position(|(_, body)| body.takes(lanes()));
        loop {
            let rung = fitting(&self.rungs).expect("the widest body takes any operands of its types");
            let (index, body) = self.rungs[rung];
            let (argument_type, result_type, patterns) = (self.args[0], self.result, &self.patterns);
            let run = |operands: &[&Flat]| {
                loops::find(self.function, index, constant)(&Frame {
                    operands,
                    len,
                    argument_type,
                    result_type,
                    patterns,
                })
            };
            let outcome = if lanes().eq(body.args.iter().copied()) {
                run(&operands)
            } else {
                let wider: Vec<_> =
                    operands.iter().zip(&body.args).map(|(operand, &lane)| widened(operand, lane)).collect();
                run(&Operands::from_iter(&wider))
            };
            if outcome.failed.is_none() || fitting(&self.rungs[rung + 1..]).is_none() {
                return outcome;
            }
            self.rungs.remove(rung);
        }
    }

    /// Fails the exact values that the result's type cannot hold, and leaves none in a lane wider than the type's.
    fn limit(&self, Outcome { values, failed }: &mut Outcome) {
        let Some((range, lane)) = &self.limits else { return };
        if values.lane() == Lane::I128 {
            *values = values.narrowed();
        }
        if self.function.can_leave_range(self.result, values.lane())
            && let Some(outside) = outside(values, range)
        {
            *failed = Some(failed.as_ref().map_or_else(|| outside.clone(), |failed| failed | &outside));
        }
        if values.lane() > *lane {
            *values = values.in_lane(*lane);
        }
    }
}

/// Compares texts with a constant that is so short that their views decide.
fn test_views(function: Function, operands: &[&Values]) -> Option<Bitmap> {
    let [Values::Flat(Flat::Text(texts)), Values::Constant(Flat::Text(one), _)] = operands else { return None };
    let wanted = one.views()[0];
    match (function, wanted.size()) {
        (Function::Equal, ..=View::INLINE) => Some(Bitmap::test(texts.views(), move |view| view == wanted)),
        (Function::StartsWith, ..=4) => Some(Bitmap::test(texts.views(), move |view| view.may_start_with(wanted))),
        _ => None,
    }
}

/// A value for each slot, or one for all.
pub(crate) fn stored(values: &Values) -> Cow<'_, Flat> {
    if let Values::Coded(_) = values { Cow::Owned(values.flatten()) } else { Cow::Borrowed(values.entries()) }
}

/// Which of `values` are outside `range`, if any is.
fn outside(values: &Flat, range: &RangeInclusive<i128>) -> Option<Bitmap> {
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
