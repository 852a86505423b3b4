//! The steps of a pipeline that some results need, in the order that they run.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use striate_expr::{Schema, Scope};
use striate_kernel::JoinTable;
use striate_scan::{Request, Want};

use super::{Bindings, cutoff::Cutoff, profile::PipelineId};
use crate::{
    Options,
    plan::{Bounded, Input, Pipeline, Step, StepId},
};

pub struct Program {
    pub id: PipelineId,
    pub input: Input,
    pub schema: Arc<Schema>,
    pub request: Request,
    pub instructions: Vec<Instruction>,
    /// The steps that its caller reads.
    pub results: Vec<StepId>,
    /// One more than the greatest step's id.
    pub registers: usize,
    /// Whether some step can make far more slots than it is given.
    pub multiplies: bool,
    /// The table of each [`Step::Build`].
    pub tables: BTreeMap<StepId, JoinTable>,
    /// If only the first records in some order are wanted, how far down that order they reach.
    pub cutoff: Option<Arc<Cutoff>>,
    pub(super) bounded: Vec<Bounded>,
}

pub struct Instruction {
    pub id: StepId,
    pub step: Step,
    /// Whether the batch ends here if nothing is selected.
    pub is_gate: bool,
    /// Whether it gives the same for every batch, and so runs once.
    pub is_invariant: bool,
    /// The steps that nothing later reads, whose buffers the next step can reuse while they are in cache.
    pub frees: Vec<StepId>,
}

impl Program {
    /// Picks the steps, and runs nothing.
    pub fn new(pipeline: &Pipeline, results: &[StepId], options: &Options) -> Self {
        let roots: Vec<_> = pipeline.gates.iter().chain(results).copied().collect();
        let mut is_invariant = vec![false; pipeline.steps.len()];
        let instruction = |(id, step): (StepId, Step)| {
            let reads_input = matches!(step, Step::Records | Step::Read(_));
            is_invariant[id.0] = !reads_input && step.inputs().iter().all(|input| is_invariant[input.0]);
            Instruction {
                id,
                step,
                is_gate: pipeline.gates.contains(&id),
                is_invariant: is_invariant[id.0],
                frees: Vec::new(),
            }
        };
        let mut instructions: Vec<_> = needed_steps(pipeline, &roots).into_iter().map(instruction).collect();
        let mut is_read_later = is_invariant;
        results.iter().for_each(|result| is_read_later[result.0] = true);
        for instruction in instructions.iter_mut().rev() {
            instruction.frees = instruction.step.inputs();
            instruction.frees.retain(|input| !std::mem::replace(&mut is_read_later[input.0], true));
        }
        let multiplies = instructions.iter().any(|instruction| matches!(instruction.step, Step::Lists { .. }));
        let request = request(pipeline, &instructions, multiplies, options);
        let (input, schema, registers) = (pipeline.input.clone(), pipeline.schema.clone(), pipeline.steps.len());
        Self {
            id: PipelineId::of(pipeline),
            input,
            schema,
            request,
            instructions,
            results: results.to_vec(),
            registers,
            multiplies,
            tables: BTreeMap::new(),
            cutoff: None,
            bounded: pipeline.bounded.clone(),
        }
    }

    /// Puts in the run's tables and parameters.
    pub fn bind(mut self, bindings: &Bindings) -> Self {
        self.input = bindings.input(&self.input);
        self.request.filter = self.request.filter.into_iter().map(|condition| bindings.condition(condition)).collect();
        for Instruction { step, .. } in &mut self.instructions {
            if let Step::Parameter { number, ty, like } = *step {
                *step = Step::Constant { value: bindings.parameters[number].clone(), ty, like };
            }
        }
        self
    }

    /// What to ask of a tablet that is opened now.
    pub fn current_request(&self) -> Cow<'_, Request> {
        let mut request = Cow::Borrowed(&self.request);
        if let Some(condition) = self.cutoff.as_ref().and_then(|cutoff| cutoff.condition()) {
            request.to_mut().filter.push(condition);
        }
        request
    }

    /// What is read from the records of a join's table.
    pub fn wants_of_side(&self, id: StepId) -> Vec<Want> {
        let want = |instruction: &Instruction| match instruction.step {
            Step::Side { table, want } if table == id => Some(want),
            _ => None,
        };
        self.instructions.iter().filter_map(want).collect()
    }
}

/// The steps that `roots` need, with each ZIP cut down to the lists that are read, or else to its first.
fn needed_steps(pipeline: &Pipeline, roots: &[StepId]) -> Vec<(StepId, Step)> {
    let mut read = BTreeSet::new();
    loop {
        let order = depth_first(pipeline, roots, |id| match &pipeline.steps[id] {
            Step::Zip(lists) => {
                Step::Zip(read.range((id, 0)..(id, lists.len())).map(|&(_, member)| lists[member].clone()).collect())
            }
            step => step.clone(),
        });
        let known = read.len();
        read.extend(order.iter().filter_map(|(_, step)| match *step {
            Step::Member { zipped, member, .. } => Some((zipped, member)),
            _ => None,
        }));
        if read.len() == known {
            // The last comes first, since giving it a list may read a list of an earlier ZIP.
            let unread = order.iter().filter(|(_, step)| *step == Step::Zip(Vec::new())).map(|(id, _)| *id).max();
            let Some(zipped) = unread else { return order };
            read.insert((zipped, 0));
        }
    }
}

/// Each step just before it is first needed, so that a leaf is read only once the filters before it have passed.
fn depth_first(pipeline: &Pipeline, roots: &[StepId], step: impl Fn(StepId) -> Step) -> Vec<(StepId, Step)> {
    let (mut order, mut seen) = (Vec::new(), vec![false; pipeline.steps.len()]);
    let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, None)).collect();
    while let Some((id, ready)) = pending.pop() {
        if let Some(step) = ready {
            order.push((id, step));
        } else if !std::mem::replace(&mut seen[id.0], true) {
            let step = step(id);
            let inputs = step.inputs();
            pending.push((id, Some(step)));
            pending.extend(inputs.into_iter().rev().map(|input| (input, None)));
        }
    }
    order
}

/// What the instructions read. If it all lies in one scope, the scan need not find where records begin.
fn request(pipeline: &Pipeline, instructions: &[Instruction], multiplies: bool, options: &Options) -> Request {
    let (steps, schema) = (|| instructions.iter().map(|instruction| &instruction.step), &pipeline.schema);
    let mut wants: Vec<_> =
        steps().filter_map(|step| if let Step::Read(want) = step { Some(*want) } else { None }).collect();
    let scope = |want: &Want| schema[want.field()].scope;
    let mut base = Scope::Record;
    if multiplies {
        // Its batches may be cut at any record.
        let around: BTreeSet<_> = wants.iter().flat_map(|want| schema.lists(scope(want))).collect();
        let missing: Vec<_> = around.into_iter().map(Want::Nesting).filter(|want| !wants.contains(want)).collect();
        wants.extend(missing);
    } else if let (Input::Table(_), Some(first)) = (&pipeline.input, wants.first())
        && wants.iter().all(|want| scope(want) == scope(first) && !matches!(want, Want::Nesting(_)))
        && !steps().any(|step| *step == Step::Records)
    {
        base = scope(first);
    }
    let mut request = Request::new(base, wants);
    (request.filter, request.skipping) = (pipeline.conditions.clone(), options.skipping);
    request.batch_slots = options.batch_slots.max(1);
    request
}
