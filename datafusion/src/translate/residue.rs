//! What DataFusion's own expressions do with each batch of ours: the conditions and outputs that are not taken.

use std::sync::Arc;

use datafusion::{
    arrow::{
        array::{RecordBatch, RecordBatchOptions},
        compute::{CastOptions, cast_with_options},
        datatypes::{FieldRef, Schema, SchemaRef},
    },
    common::{
        not_impl_datafusion_err,
        tree_node::{Transformed, TreeNode, TreeNodeRecursion},
    },
    error::Result,
    physical_expr::{
        PhysicalExprRef, conjunction_opt,
        expressions::{Column, LambdaVariable, Literal},
    },
    physical_expr_common::physical_expr::{fmt_sql, is_volatile},
    physical_plan::filter::batch_filter,
};
use striate::Shape;

use super::{
    expression::Translator,
    types::{self, Reach},
};
use crate::{scan::is_dynamic, subtree::column};

/// DataFusion tells a lambda's parameters from columns by their being numbered after all of those.
const AFTER_ALL_COLUMNS: usize = 1 << 24;

#[derive(Debug)]
pub struct Residue {
    /// Our columns, in DataFusion's types.
    pieces: SchemaRef,
    condition: Option<PhysicalExprRef>,
    outputs: Vec<PhysicalExprRef>,
    schema: SchemaRef,
}

impl Residue {
    /// Our columns are the output as they are.
    pub fn none(schema: SchemaRef) -> Self {
        let outputs = (0..schema.fields().len()).map(|index| column(&schema, index)).collect();
        Self { pieces: schema.clone(), condition: None, outputs, schema }
    }

    /// The expressions that are more than a column of ours.
    pub fn expressions(&self) -> impl Iterator<Item = &PhysicalExprRef> {
        self.condition
            .iter()
            .chain(self.outputs.iter().filter(|output| !output.is::<Column>() && !output.is::<Literal>()))
    }

    pub fn apply(&self, ours: &RecordBatch) -> Result<RecordBatch> {
        let exactly = CastOptions { safe: false, ..CastOptions::default() };
        let columns = ours.columns().iter().zip(self.pieces.fields());
        let columns = columns.map(|(column, field)| cast_with_options(column, field.data_type(), &exactly));
        let of_rows = |rows| RecordBatchOptions::new().with_row_count(Some(rows));
        let columns = columns.collect::<Result<_, _>>()?;
        let mut batch = RecordBatch::try_new_with_options(self.pieces.clone(), columns, &of_rows(ours.num_rows()))?;
        if let Some(condition) = &self.condition {
            batch = batch_filter(&batch, condition)?;
        }
        let outputs = self.outputs.iter().map(|output| output.evaluate(&batch)?.into_array(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(
            self.schema.clone(),
            outputs.collect::<Result<_>>()?,
            &of_rows(batch.num_rows()),
        )?)
    }
}

/// Makes a [`Residue`], by cutting out of DataFusion's expressions the largest pieces that we can do.
#[derive(Default)]
pub struct Cutter {
    pieces: Vec<(Shape, FieldRef)>,
    conditions: Vec<PhysicalExprRef>,
}

impl Cutter {
    /// Whether some of our rows will yet be dropped.
    pub fn has_conditions(&self) -> bool {
        !self.conditions.is_empty()
    }

    pub fn leave(&mut self, condition: &PhysicalExprRef, translator: &Translator) -> Option<()> {
        // Rows that have been given are passed over by number if the file is handed back, so they must come again.
        let cut = self.cut(condition, translator).filter(|_| !is_volatile(condition) && !is_dynamic(condition))?;
        self.conditions.push(cut);
        Some(())
    }

    /// Our columns, and what makes `outputs` of them, in `schema`.
    pub fn finish(
        mut self,
        outputs: &[PhysicalExprRef],
        schema: SchemaRef,
        translator: &Translator,
    ) -> Option<(Vec<Shape>, Residue)> {
        let outputs = outputs.iter().map(|output| self.cut(output, translator)).collect::<Option<_>>()?;
        let (shapes, fields): (_, Vec<_>) = self.pieces.into_iter().unzip();
        let condition = conjunction_opt(self.conditions);
        Some((shapes, Residue { pieces: Arc::new(Schema::new(fields)), condition, outputs, schema }))
    }

    /// `expr` with a column in place of each piece.
    fn cut(&mut self, expr: &PhysicalExprRef, translator: &Translator) -> Option<PhysicalExprRef> {
        let cut = expr.clone().transform_down(|part| {
            if let Some(piece) = self.piece(&part, translator) {
                Ok(Transformed::new(piece, true, TreeNodeRecursion::Jump))
            } else if let Some(variable) = part.downcast_ref::<LambdaVariable>() {
                let moved = LambdaVariable::new(variable.index() + AFTER_ALL_COLUMNS, variable.field().clone());
                Ok(Transformed::yes(Arc::new(moved) as PhysicalExprRef))
            } else if part.is::<Column>() {
                Err(not_impl_datafusion_err!("{part} is not read"))
            } else {
                Ok(Transformed::no(part))
            }
        });
        cut.ok().map(|cut| cut.data)
    }

    fn piece(&mut self, part: &PhysicalExprRef, translator: &Translator) -> Option<PhysicalExprRef> {
        // Some functions insist on a literal.
        if part.is::<Literal>() {
            return None;
        }
        let shape = translator.shape(part)?;
        let field = part.return_field(translator.input).ok()?.as_ref().clone().with_name(fmt_sql(&**part).to_string());
        let piece = types::conforms(translator.schema, &shape, field.data_type(), Reach::Whole)
            .then(|| (shape, Arc::new(field)))?;
        let (name, known) = (piece.1.name().clone(), self.pieces.iter().position(|known| *known == piece));
        let index = known.unwrap_or(self.pieces.len());
        self.pieces.extend(known.is_none().then_some(piece));
        Some(Arc::new(Column::new(&name, index)))
    }
}
