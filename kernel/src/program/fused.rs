//! A call site of a fused kernel.

use std::sync::Arc;

use striate_expr::{FieldTree, Lane, Schema};

use super::Program;
use crate::{
    Batch, Column, Values, Vector,
    fused::{Inputs, Site, Variant},
};

/// One place in a query where a fused kernel runs. It keeps what it learns, so each thread has its own.
///
/// What no fused loop can do goes through the kernel's own loops, so the values and the errors are always theirs.
pub struct Fused {
    site: Site,
    /// The loops that have not given up.
    variants: Vec<&'static Variant>,
    /// The same expressions unfused, and the schema that makes a batch of their inputs.
    unfused: Option<(Program, Arc<Schema>)>,
    /// The widest lane of each output.
    lanes: Vec<Lane>,
    fused_slots: usize,
}

impl Fused {
    /// The site must come from [`Kernel::find`](crate::fused::Kernel::find).
    pub fn new(site: &Site) -> Self {
        let lanes = site.outputs.iter().map(|output| output.ty.lane()).collect();
        Self {
            site: site.clone(),
            variants: site.kernel.variants.iter().collect(),
            unfused: None,
            lanes,
            fused_slots: 0,
        }
    }

    /// The kernel's name.
    pub fn name(&self) -> &'static str {
        self.site.kernel.name
    }

    /// How many slots so far were computed by a fused loop.
    pub fn fused_slots(&self) -> usize {
        self.fused_slots
    }

    /// Each output for `len` slots, which each of `inputs` has.
    pub fn run(&mut self, inputs: &[&Vector], len: usize) -> Vec<Vector> {
        let takes = |variant: &&Variant| variant.inputs.iter().zip(inputs).all(|(form, input)| form.takes(input));
        let is_worthwhile = is_worthwhile(inputs);
        while is_worthwhile && let Some(place) = self.variants.iter().position(takes) {
            let variant = self.variants[place];
            if let Some(mut outputs) = (variant.run)(&Inputs::new(variant.inputs, inputs, len)) {
                self.fused_slots += len;
                outputs.iter_mut().zip(&self.lanes).for_each(|(output, &lane)| narrow(output, lane));
                return outputs;
            }
            self.variants.remove(place);
        }
        let (program, schema) = self.unfused.get_or_insert_with(|| {
            let fields = self.site.inputs.iter().map(|&ty| FieldTree::leaf("input", ty)).collect();
            (Program::new(&self.site.outputs, &[]).expect("a fused expression compiles"), Arc::new(Schema::new(fields)))
        });
        program.run(&Batch::new(schema.clone(), len, inputs.iter().map(|&input| Column::from(input.clone())).collect()))
    }
}

/// A fused loop cannot pass faults on, and cannot beat running once for each entry of a lone dictionary.
fn is_worthwhile(inputs: &[&Vector]) -> bool {
    let mut varying =
        inputs.iter().map(|input| input.stored()).filter(|values| !matches!(values, Values::Constant(..)));
    let is_lone_dictionary = matches!((varying.next(), varying.next()), (Some(Values::Coded(_)), None));
    !is_lone_dictionary && inputs.iter().all(|input| input.faulty().is_none())
}

/// The query's decimal may have fewer digits than the kernel's.
fn narrow(vector: &mut Vector, lane: Lane) {
    if vector.lane() > lane && lane.is_integer() && vector.lane().is_integer() {
        *vector = Vector::with_validity(vector.stored().flatten().in_lane(lane), vector.validity().cloned());
    }
}
