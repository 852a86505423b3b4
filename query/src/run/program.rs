//! The steps of a pipeline that some results need, in the order that they run.

use striate_expr::Scope;
use striate_scan::{Request, Want};

use crate::{
    Options,
    plan::{Input, Pipeline, Step, StepId},
};

pub struct Program {
    pub input: Input,
    pub request: Request,
    pub instructions: Vec<Instruction>,
    /// One more than the greatest step's id.
    pub registers: usize,
}

pub struct Instruction {
    pub id: StepId,
    pub step: Step,
    /// Whether the batch ends here if nothing is selected.
    pub is_gate: bool,
    /// The steps that nothing later reads, whose buffers the next step can reuse while they are in cache.
    pub frees: Vec<StepId>,
}

impl Program {
    pub fn new(pipeline: &Pipeline, results: &[StepId], options: &Options) -> Self {
        let order = depth_first(pipeline, pipeline.gates.iter().chain(results));
        let instruction = |&id: &StepId| Instruction {
            id,
            step: pipeline.steps[id].clone(),
            is_gate: pipeline.gates.contains(&id),
            frees: Vec::new(),
        };
        let mut instructions: Vec<_> = order.iter().map(instruction).collect();
        let mut is_read_later = vec![false; pipeline.steps.len()];
        results.iter().for_each(|result| is_read_later[result.0] = true);
        for instruction in instructions.iter_mut().rev() {
            instruction.frees = instruction.step.inputs();
            instruction.frees.retain(|input| !std::mem::replace(&mut is_read_later[input.0], true));
        }
        let request = request(pipeline, &instructions, options);
        Self { input: pipeline.input.clone(), request, instructions, registers: pipeline.steps.len() }
    }
}

/// Each step just before it is first needed, so that a leaf is read only once the filters before it have passed.
fn depth_first<'a>(pipeline: &Pipeline, roots: impl DoubleEndedIterator<Item = &'a StepId>) -> Vec<StepId> {
    let (mut order, mut seen) = (Vec::new(), vec![false; pipeline.steps.len()]);
    let mut pending: Vec<_> = roots.rev().map(|&root| (root, false)).collect();
    while let Some((id, inputs_are_done)) = pending.pop() {
        if inputs_are_done {
            order.push(id);
        } else if !std::mem::replace(&mut seen[id.0], true) {
            pending.push((id, true));
            pending.extend(pipeline.steps[id].inputs().into_iter().rev().map(|input| (input, false)));
        }
    }
    order
}

/// What the instructions read. If it all lies in one scope, the scan need not find where records begin.
fn request(pipeline: &Pipeline, instructions: &[Instruction], options: &Options) -> Request {
    let steps = || instructions.iter().map(|instruction| &instruction.step);
    let wants: Vec<_> =
        steps().filter_map(|step| if let Step::Read(want) = step { Some(*want) } else { None }).collect();
    let mut base = Scope::Record;
    if let (Input::Table(table), Some(first)) = (&pipeline.input, wants.first()) {
        let scope = |want: &Want| table.schema()[want.field()].scope;
        let is_flat = |want| scope(want) == scope(first) && !matches!(want, Want::Nesting(_));
        if wants.iter().all(is_flat) && !steps().any(|step| *step == Step::Records) {
            base = scope(first);
        }
    }
    let mut request = Request::new(base, wants);
    (request.filter, request.skipping) = (pipeline.conditions.clone(), options.skipping);
    request.batch_slots = options.batch_slots;
    request
}
