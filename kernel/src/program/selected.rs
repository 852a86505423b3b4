//! Running a program on some of a batch's records.

use striate_expr::{Expr, FieldId, Function, Node, Scope, function::Cost};

use super::Program;
use crate::{Batch, Bitmap, Column, Selection, Vector};

/// Below one record in this many, it pays to filter the inputs and not the results (the `expressions` benchmark).
const SPARSE: usize = 4;

/// What a selection needs to know of a program's expressions.
pub struct Outline {
    reads: Vec<FieldId>,
    /// Whether it reads only the record's own leaves, which can then be filtered as they are read.
    is_flat: bool,
    /// The scope of each output, if computing it for unwanted records is cheap, and they can be left out afterwards.
    cheap_outputs: Option<Vec<Scope>>,
}

impl Outline {
    pub fn of(exprs: &[Expr]) -> Self {
        let parts = || exprs.iter().flat_map(Expr::descendants);
        let read =
            |part: &Expr| if let Node::Field(field) | Node::Present(field) = part.node { Some(field) } else { None };
        let cheap_outputs = parts().all(is_cheap).then(|| exprs.iter().map(|expr| expr.scope).collect());
        let is_flat = |part: &Expr| {
            part.scope == Scope::Record
                && !matches!(part.node, Node::Present(_) | Node::Cardinality(_) | Node::Aggregate(_))
        };
        Self { is_flat: parts().all(is_flat), reads: parts().filter_map(read).collect(), cheap_outputs }
    }
}

fn is_cheap(part: &Expr) -> bool {
    match &part.node {
        _ if part.ty.is_bytes() => false,
        Node::Call(Function::Retype, _) => true,
        Node::Call(function, _) => function.row().bodies.first().is_some_and(|body| body.cost == Cost::Cheap),
        Node::Aggregate(aggregate) => aggregate.within.is_some(),
        _ => true,
    }
}

impl Program {
    /// What [`run`](Self::run) gives for `batch.filter(records)`, with less copying. Other records raise no error.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use striate_expr::{Expr, FieldTree, Schema, Type};
    /// use striate_kernel::{Batch, Bitmap, Program, Vector};
    ///
    /// let schema = Arc::new(Schema::new(vec![FieldTree::leaf("x", Type::BIGINT)]));
    /// let mut program = Program::new(&[Expr::call("//", vec![12.into(), Expr::path(&schema, "x")?])?], &[])?;
    ///
    /// let batch = Batch::new(schema, 3, vec![Vector::new(vec![4, 0, 6]).into()]);
    /// let shares = program.run_on(&batch, &Bitmap::from([1, 0, 1])).remove(0);
    /// shares.check()?;
    /// assert_eq!(shares, Vector::new(vec![3, 2]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn run_on(&mut self, batch: &Batch, records: &Bitmap) -> Vec<Vector> {
        if records.all() {
            return self.run(batch);
        }
        if self.outline.cheap_outputs.is_none() || records.count_ones() < records.len() / SPARSE {
            return match self.outline.is_flat {
                true => self.run_steps(batch, &Selection::new(records.clone())),
                false => self.run(&self.inputs(batch, records)),
            };
        }
        let outputs = self.run(batch).into_iter().zip(self.outline.cheap_outputs.iter().flatten());
        outputs.map(|(output, &scope)| output.filter(&Selection::new(occurrences(batch, records, scope)))).collect()
    }

    /// The `records` of `batch`, without the values that the program does not read.
    fn inputs(&self, batch: &Batch, records: &Bitmap) -> Batch {
        let is_unread = |field| batch[field].values.is_some() && !self.outline.reads.contains(&field);
        if !batch.schema().ids().any(is_unread) {
            return batch.filter(records);
        }
        let column = |field| if is_unread(field) { Column::default() } else { batch[field].clone() };
        Batch::new(batch.schema().clone(), batch.len(), batch.schema().ids().map(column).collect()).filter(records)
    }
}

/// Which occurrences of `scope` lie in `records`.
fn occurrences(batch: &Batch, records: &Bitmap, scope: Scope) -> Bitmap {
    if scope == Scope::Record {
        records.clone()
    } else {
        super::step::between(batch, Scope::Record, scope).down(records)
    }
}
