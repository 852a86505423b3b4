//! The build sides of joins, run once and sent to every process.
//!
//! They travel as one row, with a list for each vector. A value that failed goes with its message, since it is an error
//! only if some record joins with it.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use striate_expr::{FieldId, FieldTree, Kind, Lane, Schema};
use striate_kernel::{Aggregator, Batch, Column, Nesting, Vector};
use striate_scan::{assemble, import};

use super::Spread;
use crate::{
    Error, Result, ipc,
    plan::{BuildSide, Step},
    run::{
        group::{read_vector, write_vector},
        run_side,
    },
};

impl Spread {
    /// Runs the build side of each join that its pipelines probe, for other processes to [receive](Self::receive).
    pub fn broadcast(&self) -> Result<Vec<u8>> {
        let (program, driver, mut vectors) = (self.unprepared_program(), &self.0.driver, Vec::new());
        let sides = program.instructions.iter().filter_map(|instruction| match &instruction.step {
            Step::Build(side) => Some((side, program.wants_of_side(instruction.id))),
            _ => None,
        });
        driver.enter(|| {
            vectors.push((self.plan_name(), Vector::nulls(Lane::Bool, 0)));
            for (number, (side, wants)) in sides.enumerate() {
                let (records, keys) = run_side(side, &wants, driver)?;
                vectors.extend(take_apart(records, keys).map(|(name, vector)| (format!("{number}.{name}"), vector)));
            }
            let (mut fields, mut columns) = (Vec::new(), Vec::new());
            for (name, vector) in vectors {
                columns.push(Column { nesting: Some(Nesting::from_lengths([vector.len()])), ..Column::default() });
                fields.push(FieldTree::new(name, Kind::List, vec![write_vector("item".into(), &vector, &mut columns)]));
            }
            Ok(ipc::encode(&assemble(&Batch::new(Arc::new(Schema::new(fields)), 1, columns))?)?)
        })
    }

    /// Fills the tables of its joins from a [broadcast](Self::broadcast), unless they are filled already.
    pub fn receive(&self, broadcast: impl Into<Bytes>) -> Result<()> {
        let driver = &self.0.driver;
        let prepared = self.program(|program| {
            let row = import(&ipc::decode(broadcast.into()).map_err(|error| Error::State(error.to_string()))?)?;
            let schema = row.schema();
            self.check_plan(schema.roots().first().map_or("", |&first| &schema[first].name))?;
            let lists: HashMap<_, _> = schema.roots().iter().map(|&list| (&*schema[list].name, list)).collect();
            let mut numbers = 0..;
            program.prepare_with(driver, |side, _| {
                let number = numbers.next().expect("they do not end");
                let vector = |name: &str| {
                    read_vector(&row, *schema[*lists.get(&*format!("{number}.{name}"))?].children.first()?)
                };
                put_together(side, vector).ok_or_else(|| Error::State("it lacks the build side of a join".into()))
            })
        });
        prepared.map(drop)
    }
}

fn take_apart(records: Batch, keys: Vec<Vector>) -> impl Iterator<Item = (String, Vector)> {
    let count = ("records".into(), Vector::nulls(Lane::Bool, records.len()));
    let keys = keys.into_iter().enumerate().map(|(place, key)| (format!("key_{place}"), key));
    let columns = records.into_columns().into_iter().enumerate().flat_map(|(field, column)| {
        let Column { values, present, nesting } = column;
        let failed = values.clone().filter(|values| values.faulty().is_some());
        let parts = [
            ("values", values.map(|values| values.spared())),
            ("causes", failed.map(|values| Aggregator::causes(&[values]))),
            ("present", present.map(Vector::new)),
            ("starts", nesting.as_ref().map(|lists| Vector::new(lists.starts().clone()))),
            ("filled", nesting.as_ref().map(|lists| Vector::new(lists.filled().clone()))),
        ];
        parts.into_iter().filter_map(move |(part, vector)| Some((format!("{part}_{field}"), vector?)))
    });
    [count].into_iter().chain(keys).chain(columns)
}

fn put_together(side: &BuildSide, vector: impl Fn(&str) -> Option<Vector>) -> Option<(Batch, Vec<Vector>)> {
    let column = |FieldId(field)| {
        let part = |part: &str| vector(&format!("{part}_{field}"));
        let bits = |name| part(name).map(|bits| bits.truths());
        Column {
            values: part("values").map(|values| part("causes").iter().fold(values, Vector::with_causes)),
            present: bits("present"),
            nesting: bits("starts").zip(bits("filled")).map(|(starts, filled)| Nesting::new(starts, filled)),
        }
    };
    let schema = side.relation.schema();
    let keys = (0..side.keys.len()).map(|place| vector(&format!("key_{place}"))).collect::<Option<_>>()?;
    Some((Batch::new(schema.clone(), vector("records")?.len(), schema.ids().map(column).collect()), keys))
}
