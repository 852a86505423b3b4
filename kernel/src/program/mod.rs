//! Typed expressions over whole batches, for an engine that brings its own planner.

mod compile;
mod fused;
mod selected;
mod step;
mod totals;

pub use fused::Fused;
use striate_expr::Expr;
pub use totals::Totals;

use crate::{Batch, Result, Selection, Vector, fused::Kernel};
use compile::Compiler;
use selected::Outline;
use step::Step;

/// Expressions as a flat list of calls. It keeps what its calls learn, so each thread has its own.
///
/// ```
/// use std::sync::Arc;
/// use striate_expr::{Expr, FieldTree, Schema, Type};
/// use striate_kernel::{Batch, Program, Vector};
///
/// let schema = Arc::new(Schema::new(vec![FieldTree::leaf("x", Type::BIGINT)]));
/// let doubled = Expr::call("*", vec![Expr::path(&schema, "x")?, 2.into()])?;
/// let mut program = Program::new(&[doubled], &[])?;
///
/// let batch = Batch::new(schema, 2, vec![Vector::new(vec![4, 5]).into()]);
/// assert_eq!(program.run(&batch), [Vector::new(vec![8, 10])]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Program {
    /// Each with the registers that nothing later reads, whose buffers can be reused while they are in cache.
    steps: Vec<(Step, Vec<usize>)>,
    outputs: Vec<usize>,
    /// Each step adds its results at the end.
    registers: Vec<Option<Vector>>,
    outline: Outline,
}

impl Program {
    /// Compiles `exprs`, using any of `kernels` wherever its expressions appear.
    ///
    /// An aggregate with no WITHIN stands for the values that it reads. [`Totals`] goes on to aggregate those.
    pub fn new(exprs: &[Expr], kernels: &[&'static Kernel]) -> Result<Self> {
        let mut compiler = Compiler::new(kernels);
        let outputs = compiler.outputs(exprs)?;
        let mut read_later = outputs.clone();
        let with_frees = |step: Step| {
            let frees: Vec<_> = step.args.iter().copied().filter(|arg| !read_later.contains(arg)).collect();
            read_later.extend(&frees);
            (step, frees)
        };
        let mut steps: Vec<_> = compiler.finish().into_iter().rev().map(with_frees).collect();
        steps.reverse();
        Ok(Self { steps, outputs, registers: Vec::new(), outline: Outline::of(exprs) })
    }

    /// The values of each expression, for each occurrence of its scope. [`Vector::check`] raises their errors.
    pub fn run(&mut self, batch: &Batch) -> Vec<Vector> {
        self.run_steps(batch, &Selection::All)
    }

    fn run_steps(&mut self, batch: &Batch, records: &Selection) -> Vec<Vector> {
        for (step, frees) in &mut self.steps {
            step.run(batch, records, &mut self.registers);
            frees.iter().for_each(|&register| self.registers[register] = None);
        }
        let outputs = self.outputs.iter().enumerate().map(|(place, output)| {
            let (register, is_given_again) = (&mut self.registers[*output], self.outputs[place + 1..].contains(output));
            if is_given_again { register.clone() } else { register.take() }.expect("an output is kept")
        });
        let outputs = outputs.collect();
        self.registers.clear();
        outputs
    }

    /// Its calls of fused kernels.
    pub fn fused(&self) -> impl Iterator<Item = &Fused> {
        self.steps.iter().filter_map(|(step, _)| step.fused())
    }
}
