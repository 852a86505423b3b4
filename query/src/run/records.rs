//! The records of a relation, as batches.

use std::{iter, sync::Arc};

use striate_expr::{FieldId, Lane, Schema};
use striate_kernel::{Batch, Column, Flat, Values, Vector};
use striate_scan::Want;

use super::{Driver, Stream, deferred, machine::Machine, program::Program, registers::Registers};
use crate::{
    Result,
    plan::{self, Relation, StepId},
};

/// The records of `relation`, in order, with at least what `wants` names.
pub fn records(relation: &Relation, wants: &[Want], driver: &Driver) -> Stream {
    Box::new(keyed_records(relation, wants, &[], driver).map(|keyed| Ok(keyed?.0)))
}

/// As [`records`], with the values of some more steps that have record scope.
pub fn keyed_records(
    relation: &Relation,
    wants: &[Want],
    keys: &[StepId],
    driver: &Driver,
) -> Stream<(Batch, Vec<Vector>)> {
    let (collector, driver) = (Collector::new(relation, wants, keys), driver.clone());
    let program = Program::new(&relation.pipeline, &collector.results(), driver.options());
    deferred(move || Ok(Scan::new(program, collector, &driver)?.all()))
}

/// A program that is ready to give the records of any tablet, with the keys of its collector.
pub struct Scan {
    pub program: Arc<Program>,
    collector: Arc<Collector>,
    driver: Driver,
}

impl Scan {
    pub fn new(program: Program, collector: Collector, driver: &Driver) -> Result<Self> {
        Ok(Self { program: program.prepare(driver)?, collector: collector.into(), driver: driver.clone() })
    }

    pub fn tablet(&self, tablet: usize) -> Stream<(Batch, Vec<Vector>)> {
        let (mut machine, collector) =
            (Machine::new(&self.program, iter::once(tablet), &self.driver), self.collector.clone());
        let batches = iter::from_fn(move || machine.next().transpose().map(|registers| collector.collect(registers?)));
        Box::new(batches.filter(|keyed| !keyed.as_ref().is_ok_and(|(batch, _)| batch.is_empty())))
    }

    /// Those of all the tablets, in order.
    pub fn all(self) -> Stream<(Batch, Vec<Vector>)> {
        self.driver.clone().in_order((0..self.program.input.tablets()).collect(), move |tablet| self.tablet(tablet))
    }
}

/// One or more batches and their keys, end to end.
pub fn concat(parts: Vec<(Batch, Vec<Vector>)>) -> (Batch, Vec<Vector>) {
    let (batches, keys): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let key = |place: usize| Vector::concat(&keys.iter().map(|keys| keys[place].clone()).collect::<Vec<_>>());
    (Batch::concat(&batches), (0..keys[0].len()).map(key).collect())
}

/// About the bytes that `vector` takes once it is flat. Its memory may be the caller's, which no meter counts.
pub fn size(vector: &Vector) -> usize {
    let width = match vector.lane() {
        Lane::Bool => 1,
        Lane::I32 | Lane::F32 => 4,
        Lane::I64 | Lane::F64 => 8,
        Lane::I128 | Lane::Text => 16,
    };
    let Values::Flat(Flat::Text(texts)) = vector.stored() else { return width * vector.len() };
    let apart = texts.views().iter().map(|view| view.size()).filter(|&size| size > striate_kernel::View::INLINE);
    width * vector.len() + apart.sum::<usize>()
}

/// The [`size`] of a batch and its keys.
pub fn keyed_size((batch, keys): &(Batch, Vec<Vector>)) -> usize {
    batch.schema().ids().filter_map(|field| batch[field].values.as_ref()).chain(keys).map(size).sum()
}

/// The steps that make up a batch.
pub struct Collector {
    schema: Arc<Schema>,
    columns: Vec<plan::Column>,
    records: StepId,
    keys: Vec<StepId>,
}

impl Collector {
    pub fn new(relation: &Relation, wants: &[Want], keys: &[StepId]) -> Self {
        let (fields, schema) = (&relation.fields, relation.schema().clone());
        let mut columns = vec![plan::Column::default(); fields.columns.len()];
        for &want in wants {
            let (field, column) = (&fields[want.field()], &mut columns[want.field().0]);
            match want {
                Want::Nesting(_) => column.lists = field.lists,
                _ if field.values.is_some() => column.values = field.values,
                _ => column.present = field.present,
            }
            schema.lists(schema[want.field()].scope).for_each(|list| columns[list.0].lists = fields[list].lists);
        }
        Self { schema, columns, records: fields.records, keys: keys.to_vec() }
    }

    /// Each leaf that is collected, and its step.
    pub fn leaves(&self) -> impl Iterator<Item = (FieldId, StepId)> {
        self.schema.ids().zip(&self.columns).filter_map(|(leaf, column)| Some((leaf, column.values?)))
    }

    pub fn results(&self) -> Vec<StepId> {
        // Leaves come first, so that the fields around them find their levels decoded.
        let columns =
            self.columns.iter().rev().flat_map(|column| [column.values, column.present, column.lists]).flatten();
        [self.records].into_iter().chain(self.keys.iter().copied()).chain(columns).collect()
    }

    pub fn collect(&self, from: &Registers) -> Result<(Batch, Vec<Vector>)> {
        let column = |steps: &plan::Column| {
            let present = steps.present.map(|present| from.vector(present));
            present.map(Vector::check).transpose()?;
            Ok(Column {
                values: steps.values.map(|values| from.vector(values).clone()),
                present: present.map(Vector::truths),
                nesting: steps.lists.map(|lists| from.lists(lists).clone()),
            })
        };
        let columns = self.columns.iter().map(column).collect::<Result<_>>()?;
        Ok((Batch::new(self.schema.clone(), from.slots(self.records), columns), from.vectors(&self.keys)))
    }
}
