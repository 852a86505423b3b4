//! Putting the slices together.

use striate_kernel::{Aggregator, Bitmap, Groups, Nesting, Reduction, Type, Vector};

use super::{LongRecord, check_size, pass::Pass, shapes::Shape};
use crate::{
    Result,
    plan::{Step, StepId},
    run::registers::Datum,
};

impl LongRecord {
    /// The value of a step whose shape is [`Shape::Total`].
    pub(super) fn total(&mut self, step: &Step) -> Result<Vector> {
        let (Step::Within { lists, .. } | Step::Filled(lists) | Step::Lengths(lists)) = *step else {
            unreachable!("only these reduce lists")
        };
        if let Step::Within { aggregator, args, .. } = step {
            return self.within(aggregator, lists, args);
        }
        let (mut pass, mut lengths) = (Pass::new(self, &[lists]), Vec::new());
        while pass.advance(self)? {
            add_lengths(&mut lengths, self.registers.lists(lists));
        }
        Ok(match step {
            Step::Filled(_) => Vector::new(Bitmap::test(&lengths, |length| length > 0)),
            _ => Vector::from_indices(lengths.into()),
        })
    }

    /// As [`Aggregator::within`], with each list as a group that the slices add to.
    fn within(&mut self, aggregator: &Aggregator, lists: StepId, args: &[StepId]) -> Result<Vector> {
        let mut accumulator = exact(aggregator.clone()).accumulator();
        let (mut pass, mut parents) = (Pass::new(self, &[args, &[lists]].concat()), 0);
        // The lists that have a fault, and what the first one says.
        let mut faults: Option<(Bitmap, String)> = None;
        while pass.advance(self)? {
            let (lists, args) = (self.registers.lists(lists), self.registers.vectors(args));
            if args.iter().any(|arg| arg.faulty().is_some()) {
                let counts = Aggregator::new(Reduction::Count, aggregator.input, Type::BIGINT).within(lists, &args);
                if let Some((faulty, error)) = counts.faulty().zip(counts.check().err()) {
                    let (all, _) = faults.get_or_insert((faulty.clone(), error.to_string()));
                    *all = &*all | &faulty;
                }
            }
            parents = lists.parents();
            if lists.elements() > 0 {
                let args: Vec<_> = args.into_iter().map(Vector::without_faults).collect();
                accumulator.update(&Groups::new(lists.parent_indices(), parents), &args)?;
            }
        }
        let results = accumulator.finish(parents);
        Ok(match faults {
            Some((faulty, message)) => results.with_fault(&faulty, move |_| message.clone()),
            None => results,
        })
    }

    /// Makes whole those of `results` that vary, for a record that is output with what is left of its pairs.
    pub(super) fn gather(&mut self, results: &[StepId]) -> Result<()> {
        let results: Vec<_> = results.iter().copied().filter(|id| self.shapes[id.0].varies()).collect();
        let mut wholes: Vec<_> = results.iter().map(|_| Whole::default()).collect();
        let mut pass = Pass::new(self, &results);
        while pass.advance(self)? {
            for (&id, whole) in results.iter().zip(&mut wholes) {
                whole.add(self.registers.get(id), self.shapes[id.0])?;
            }
        }
        results.into_iter().zip(wholes).for_each(|(id, whole)| self.registers.set(id, whole.finish()));
        Ok(())
    }
}

/// A sketch is exact within a list.
fn exact(aggregator: Aggregator) -> Aggregator {
    match aggregator.reduction {
        Reduction::ApproxDistinct => Aggregator { reduction: Reduction::Count, distinct: true, ..aggregator },
        Reduction::ApproxQuantile(at) => Aggregator { reduction: Reduction::Quantile(at), ..aggregator },
        _ => aggregator,
    }
}

fn add_lengths(lengths: &mut Vec<u32>, lists: &Nesting) {
    lengths.resize(lists.parents(), 0);
    lengths.iter_mut().zip(lists.lengths().iter()).for_each(|(sum, length)| *sum += length);
}

/// The slices so far of a vector, or of some lists.
#[derive(Default)]
struct Whole {
    vectors: Vec<Vector>,
    lengths: Vec<u32>,
    slots: usize,
}

impl Whole {
    fn add(&mut self, slice: &Datum, shape: Shape) -> Result<()> {
        self.slots += slice.slots();
        check_size(self.slots)?;
        match slice {
            Datum::Vector(vector) => self.vectors.push(vector.compacted()),
            Datum::Lists(lists) if shape == Shape::Sliced => self.lengths.extend(lists.lengths().iter()),
            Datum::Lists(lists) => add_lengths(&mut self.lengths, lists),
            _ => unreachable!("a record has only lists and vectors"),
        }
        Ok(())
    }

    fn finish(self) -> Datum {
        if self.vectors.is_empty() {
            Nesting::from_counts(&self.lengths).into()
        } else {
            Vector::concat(&self.vectors).into()
        }
    }
}
