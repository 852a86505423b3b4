//! COUNT, MIN and MAX of a whole table, from the footers of the tablets in which every record passes WHERE.

use striate_expr::{FieldId, Kind, Value};
use striate_kernel::{Accumulator, Groups, Reduction, Vector};
use striate_scan::Want;

use super::Program;
use crate::{
    Result,
    plan::{Input, Measure, Pipeline, Step, StepId},
    source::Summary,
};

/// A measure that a footer may know.
#[derive(Clone, Copy)]
enum Figure {
    Records,
    Count(FieldId),
    Min(FieldId),
    Max(FieldId),
}

/// Gives `accumulators` the tablets whose footers know all the `measures`, and says which those are.
pub fn accumulate(
    pipeline: &Pipeline,
    program: &Program,
    measures: &[Measure],
    accumulators: &mut [Accumulator],
) -> Result<Vec<bool>> {
    let mut answered = vec![false; program.input.tablets()];
    let figures: Option<Vec<_>> = measures.iter().map(|measure| Figure::of(measure, pipeline)).collect();
    let (Input::Table(table), Some(figures)) = (&program.input, figures) else { return Ok(answered) };
    for (tablet, answered) in answered.iter_mut().enumerate() {
        let Some(summary) = table.summary(tablet, &program.request.filter) else { continue };
        let Some(values) = figures.iter().map(|figure| figure.value(&summary)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        for (((figure, value), measure), accumulator) in
            figures.iter().zip(values).zip(measures).zip(&mut *accumulators)
        {
            let column = [Vector::constant(&value, measure.aggregator.output.lane(), 1)];
            match figure {
                Figure::Records | Figure::Count(_) => accumulator.merge(&Groups::One(1), &column),
                Figure::Min(_) | Figure::Max(_) => accumulator.update(&Groups::One(1), &column),
            }?;
        }
        *answered = true;
    }
    Ok(answered)
}

impl Figure {
    fn of(measure: &Measure, pipeline: &Pipeline) -> Option<Self> {
        let (Input::Table(table), &[argument], false) =
            (&pipeline.input, &measure.args[..], measure.aggregator.distinct)
        else {
            return None;
        };
        match (&measure.aggregator.reduction, unfiltered(argument, pipeline)) {
            (Reduction::Count, &Step::Constant { ref value, like, .. }) if *value != Value::Null => {
                counts_records(like, pipeline).then_some(Self::Records)
            }
            (Reduction::CountIf, &Step::Read(Want::Present(leaf)))
                if matches!(table.schema()[leaf].kind, Kind::Leaf(_)) =>
            {
                Some(Self::Count(leaf))
            }
            (Reduction::Min, &Step::Read(Want::Values(leaf))) => Some(Self::Min(leaf)),
            (Reduction::Max, &Step::Read(Want::Values(leaf))) => Some(Self::Max(leaf)),
            _ => None,
        }
    }

    fn value(self, summary: &Summary) -> Option<Value> {
        let count = |count| i64::try_from(count).ok().map(Value::from);
        match self {
            Self::Records => count(summary.records()),
            Self::Count(leaf) => count(summary.count(leaf)?),
            Self::Min(leaf) => summary.min(leaf),
            Self::Max(leaf) => summary.max(leaf),
        }
    }
}

/// What a step amounts to where every record meets the pipeline's conditions.
fn unfiltered(step: StepId, pipeline: &Pipeline) -> &Step {
    match &pipeline.steps[step] {
        Step::Filter { value, kept } if pipeline.implied.contains_key(kept) => unfiltered(*value, pipeline),
        step => step,
    }
}

/// Whether, there, a step has a slot for each of the input's records.
fn counts_records(step: StepId, pipeline: &Pipeline) -> bool {
    pipeline.steps[step] == Step::Records
        || pipeline.implied.get(&step).is_some_and(|&before| counts_records(before, pipeline))
}
