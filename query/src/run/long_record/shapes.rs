//! Which steps can be worked a slice at a time, when one record makes too many pairs to hold.

use std::collections::BTreeSet;

use crate::{
    plan::{Step, StepId},
    run::program::{Instruction, Program},
};

/// What a step has for each slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It is the same for all, and reads nothing that differs.
    Whole,
    /// It is the same for all, but reduces lists whose elements are sliced, so it takes a pass over the slices.
    Total,
    /// Its slots, or its lists' parents, are that slice's pairs or lie beneath them.
    Sliced,
    /// It has a list for every parent, which is empty in all but one slice.
    Lists,
    /// It has a list for every parent, with some of the elements in each slice.
    Spanning,
}

impl Shape {
    pub fn varies(self) -> bool {
        !matches!(self, Self::Whole | Self::Total)
    }
}

/// The shape of each step, by its id, if the [`Step::Lists`] in `cut` are sliced. A lookup into those lists needs them
/// whole, and then there is none.
pub fn shapes(program: &Program, cut: &BTreeSet<StepId>) -> Option<Vec<Shape>> {
    let mut shapes = vec![Shape::Whole; program.registers];
    for Instruction { id, step, .. } in &program.instructions {
        if step.inputs().iter().any(|input| shapes[input.0].varies()) {
            shapes[id.0] = shape(step, |input| shapes[input.0])?;
        } else if cut.contains(id) {
            shapes[id.0] = Shape::Lists;
        }
    }
    Some(shapes)
}

/// For a step that reads something that varies.
fn shape(step: &Step, of: impl Fn(StepId) -> Shape) -> Option<Shape> {
    use Shape::*;
    Some(match *step {
        Step::Within { lists, .. } | Step::Filled(lists) | Step::Lengths(lists) if of(lists) != Sliced => Total,
        Step::Then { outer, .. } if !of(outer).varies() => Spanning,
        Step::Then { outer: lists, .. } | Step::FilterLists { lists, .. } => of(lists),
        Step::Positions(lists) if of(lists) == Spanning => return None,
        // An index of a pair means something only in its own slice.
        Step::Begins(own)
        | Step::Padded(own)
        | Step::Find { lists: own, .. }
        | Step::Take { indices: own, .. }
        | Step::Lists { lengths: own, .. } => return (of(own) == Sliced).then_some(Sliced),
        // These work on each slot, or on each list, by itself.
        Step::Constant { .. }
        | Step::Parameter { .. }
        | Step::Call { .. }
        | Step::Logic(..)
        | Step::Fused { .. }
        | Step::Flatten(_)
        | Step::Spared(_)
        | Step::Causes(_)
        | Step::Failed { .. }
        | Step::Repeat { .. }
        | Step::Within { .. }
        | Step::Singletons(_)
        | Step::Filled(_)
        | Step::Lengths(_)
        | Step::Positions(_)
        | Step::Select(_)
        | Step::MaySelect(_)
        | Step::Filter { .. }
        | Step::Spread { .. }
        | Step::Parents(_)
        | Step::Expand { .. }
        | Step::Elements { .. }
        | Step::Locate { .. }
        | Step::Probe { .. }
        | Step::Contains { .. } => Sliced,
        Step::Zip(_) | Step::Member { .. } | Step::Fetch { .. } => return None,
        Step::Records | Step::Read(_) | Step::Build(_) | Step::Matches(_) | Step::Side { .. } => {
            unreachable!("it reads only what is whole")
        }
    })
}
