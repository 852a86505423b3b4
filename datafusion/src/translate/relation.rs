//! The rows between two of DataFusion's operators, as a table that is being planned.

use std::mem;

use datafusion::{
    arrow::datatypes::{DataType, Schema as ArrowSchema, SchemaRef},
    common::NullHandling,
    physical_expr::PhysicalExprRef,
    physical_plan::{ExecutionPlan, aggregates::AggregateExec, unnest::UnnestExec},
};
use striate::{Builder, Plan, Shape, expr::Expr};

use super::{
    expression::Translator,
    residue::{Cutter, Residue},
    scalar,
    types::{self, Reach},
};
use crate::scan::Select;

/// Each of DataFusion's rows is one record, so that every condition is on whole records and nothing is pruned.
pub struct Relation<'a> {
    builder: Builder<'a>,
    /// A column that cannot be translated matters only if it is used.
    columns: Vec<Option<Shape>>,
    /// Conditions wait to be tested together, and each only once.
    conditions: Vec<Expr>,
    /// The conditions that DataFusion will test on our output.
    left: Cutter,
}

impl<'a> Relation<'a> {
    pub fn new(builder: Builder<'a>, columns: Vec<Option<Shape>>) -> Self {
        Self { builder, columns, conditions: Vec::new(), left: Cutter::default() }
    }

    fn translator<'b>(&'b self, input: &'b ArrowSchema) -> Translator<'b> {
        Translator::new(self.builder.schema(), input, &self.columns)
    }

    /// Drops the rows that fail `hint` if that is safe, and says whether it will.
    pub fn heed(&mut self, hint: &PhysicalExprRef, input: &ArrowSchema) -> bool {
        let condition = self.translator(input).condition(hint).filter(scalar::cannot_fail);
        condition.map(|condition| self.require(condition)).is_some()
    }

    pub fn select(mut self, select: Select) -> Option<Self> {
        self.filter(&select)?;
        let translator = self.translator(&select.input);
        let columns = select.outputs.iter().map(|output| translator.shape(output)).collect();
        Some(Self { columns, ..self })
    }

    /// Several lists at once, which DataFusion zips and pads, are not taken.
    pub fn unnest(mut self, unnest: &UnnestExec) -> Option<Self> {
        let input = unnest.input().schema();
        let nulls = unnest.options().null_handling;
        match unnest.list_column_indices() {
            [] => {}
            [list] if list.depth == 1 || nulls == NullHandling::Drop => {
                self = (0..list.depth).try_fold(self, |rows, _| rows.flatten(list.index_in_input_schema, nulls))?;
            }
            _ => return None,
        }
        let (translator, mut columns) = (self.translator(&input), Vec::new());
        for (index, column) in self.columns.iter().enumerate() {
            match input.field(index).data_type() {
                DataType::Struct(fields) if unnest.struct_column_indices().contains(&index) => {
                    columns.extend(fields.iter().map(|field| translator.struct_field(column.clone()?, field.name())));
                }
                _ => columns.push(column.clone()),
            }
        }
        (columns.len() == unnest.schema().fields().len()).then_some(Self { columns, ..self })
    }

    /// The plan that ends in `select`, which gives `schema`, and what is left of that for DataFusion.
    pub fn end_with(mut self, select: Select, schema: SchemaRef) -> Option<(Plan, Residue)> {
        self.filter(&select)?;
        let (shapes, residue) =
            mem::take(&mut self.left).finish(&select.outputs, schema, &self.translator(&select.input))?;
        let names = names(shapes.len());
        let fields: Vec<_> = names.iter().map(String::as_str).zip(shapes).collect();
        Some((self.filtered()?.compose(&fields).ok()?.build().ok()?, residue))
    }

    pub fn end_with_aggregate(self, aggregate: &AggregateExec) -> Option<(Plan, Residue)> {
        let (input, schema) = (aggregate.input().schema(), aggregate.schema());
        let (keys, columns) = self.translator(&input).aggregate(aggregate)?;
        let names = Some(names(columns.len())).filter(|names| names.len() == schema.fields().len())?;
        let results: Vec<_> = names.iter().map(String::as_str).zip(columns).collect();
        // Arrow would wrap or round a sum that is too large for DataFusion's state, where it must hand the file back.
        let exact = |((name, value), field): ((_, Expr), &DataType)| match types::leaf(field) {
            Some(ty) => Some((name, scalar::cast(value, ty)?)),
            None => matches!(field, DataType::Decimal256(..)).then_some((name, value)),
        };
        let results = results.into_iter().zip(schema.fields().iter().map(|field| field.data_type())).map(exact);
        let groups = self.filtered()?.aggregate(&keys, &results.collect::<Option<Vec<_>>>()?).ok()?;
        Some((groups.build().ok()?, Residue::none(schema)))
    }

    /// Whether a column of the table is in this file, in the table's own type.
    pub fn has_as_declared(&self, index: usize, input: &ArrowSchema) -> bool {
        let conforms =
            |shape| types::conforms(self.builder.schema(), shape, input.field(index).data_type(), Reach::Whole);
        self.columns[index].as_ref().is_some_and(conforms)
    }

    fn filter(&mut self, select: &Select) -> Option<()> {
        select.conditions.iter().try_for_each(|condition| {
            let translator = Translator::new(self.builder.schema(), &select.input, &self.columns);
            match translator.condition(condition) {
                Some(ours) => self.require(ours),
                None => self.left.leave(condition, &translator)?,
            }
            Some(())
        })
    }

    fn require(&mut self, condition: Expr) {
        if !self.conditions.contains(&condition) {
            self.conditions.push(condition);
        }
    }

    /// Nothing can be grouped or unnested while it has yet to meet one of DataFusion's conditions.
    fn filtered(self) -> Option<Builder<'a>> {
        self.builder.filter(&self.conditions).ok().filter(|_| !self.left.has_conditions())
    }

    fn flatten(self, index: usize, nulls: NullHandling) -> Option<Self> {
        let mut rows = self.settled()?;
        let Shape::Field(list) = rows.columns[index].clone()? else { return None };
        if nulls == NullHandling::Preserve {
            let is_empty = scalar::compare("=", Expr::cardinality(rows.builder.schema(), list), 0.into())?;
            rows.require(is_empty.is_true().negated());
        }
        let (name, is_known) = (rows.builder.schema().path(list), rows.known());
        // Settled again, the other lists can be named, which the language refuses beside a flattened one.
        Self::of_fields(rows.filtered()?.flatten(&name, nulls != NullHandling::Drop).ok()?, &is_known).settled()
    }

    /// The same rows, in which each column is a field of its own.
    fn settled(mut self) -> Option<Self> {
        let (is_known, names) = (self.known(), names(self.columns.len()));
        let named = names.iter().zip(self.columns.drain(..));
        let fields: Vec<_> = named.filter_map(|(name, shape)| Some((name.as_str(), shape?))).collect();
        Some(Self::of_fields(self.filtered()?.compose(&fields).ok()?, &is_known))
    }

    fn known(&self) -> Vec<bool> {
        self.columns.iter().map(Option::is_some).collect()
    }

    /// The table's fields, in order, are the columns that are known.
    fn of_fields(builder: Builder<'a>, is_known: &[bool]) -> Self {
        let schema = builder.schema().clone();
        let mut fields = schema.roots().iter().map(|&root| types::stored(&schema, root));
        Self::new(builder, is_known.iter().map(|&is_known| is_known.then(|| fields.next()?)?).collect())
    }
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("c{index}")).collect()
}
