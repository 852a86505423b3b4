//! Partial states as Arrow: a row for each group, with a column for each key and each measure.
//!
//! A measure is a struct of its state's vectors if each group has one row, a list of such structs if not, and null if
//! it has no rows. A vector has the type of its lane. One of 128 bits is a struct of its halves, since a sum on its way
//! may have more digits than a decimal allows.

use std::{slice, sync::Arc};

use arrow_array::RecordBatch;
use arrow_schema::DataType;
use striate_expr::{FieldId, FieldTree, Kind, Lane, Schema, Type};
use striate_kernel::{Batch, BufferMut, Column, Nesting, Vector};
use striate_scan::{assemble, import};

use super::{
    shape::Shape,
    states::{StateRows, States},
};
use crate::{Error, Result};

/// A list, of structs, of vectors that have halves.
const DEEPEST: usize = 3;

impl States {
    pub fn to_arrow(&self) -> Result<RecordBatch> {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (place, key) in self.keys.iter().enumerate() {
            fields.push(write_vector(format!("key_{place}"), key, &mut columns));
        }
        for (place, rows) in self.measures.iter().enumerate() {
            fields.push(write_rows(format!("measure_{place}"), rows, self.len, &mut columns));
        }
        Ok(assemble(&Batch::new(Arc::new(Schema::new(fields)), self.len, columns))?)
    }

    /// Arrow's fields can share their children, so a deep batch of a few bytes may have billions of them to walk.
    pub fn check_depth(batch: &RecordBatch) -> Result<()> {
        let is_shallow = batch.columns().iter().all(|column| nests_within(column.data_type(), DEEPEST));
        is_shallow.then_some(()).ok_or_else(foreign)
    }

    pub fn from_arrow(batch: &RecordBatch, shape: &Shape) -> Result<Self> {
        let batch = import(batch)?;
        let read = || {
            let (keys, measures) = batch.schema().roots().split_at_checked(shape.key_types.len())?;
            let key = |(&field, ty): (&FieldId, &Type)| {
                read_vector(&batch, field).filter(|key| key.lane().widens_to(ty.lane()) || key.packed_len() == 0)
            };
            let keys = keys.iter().zip(&shape.key_types).map(key).collect::<Option<_>>()?;
            let measures: Vec<_> = measures.iter().map(|&field| read_rows(&batch, field)).collect::<Option<_>>()?;
            (measures.len() == shape.aggregators.len()).then_some(Self { len: batch.len(), keys, measures })
        };
        read().ok_or_else(foreign)
    }

    /// Whether it could be of a grouping with this `shape`. States that the query has spilled itself need no such check.
    pub fn is_sound(&self, shape: &Shape) -> bool {
        let mut measures = self.measures.iter().zip(&shape.aggregators);
        self.keys.iter().zip(&shape.key_types).all(|(key, &ty)| key.is_of(ty))
            && measures.all(|(rows, aggregator)| rows.len() == 0 || aggregator.is_state(&rows.columns))
    }
}

fn foreign() -> Error {
    Error::State("its columns are not the plan's keys and measures".into())
}

fn nests_within(data_type: &DataType, depth: usize) -> bool {
    let fields = match data_type {
        DataType::Struct(fields) => fields,
        DataType::List(item) | DataType::LargeList(item) => slice::from_ref(item),
        other => return !other.is_nested(),
    };
    depth > 0 && fields.iter().all(|field| nests_within(field.data_type(), depth - 1))
}

fn write_rows(name: String, rows: &StateRows, len: usize, columns: &mut Vec<Column>) -> FieldTree {
    if rows.len() == 0 {
        columns.push(Vector::nulls(Lane::Bool, len).into());
        return FieldTree::leaf(name, Type::Null);
    }
    let sorted = rows.groups.as_ref().map(|groups| Nesting::from_parents(groups, len));
    columns.extend(sorted.iter().map(|(lists, _)| Column { nesting: Some(lists.clone()), ..Column::default() }));
    columns.push(Column::default());
    let vectors = rows.columns.iter().enumerate().map(|(place, vector)| {
        let in_order = sorted.as_ref().map_or_else(|| vector.clone(), |(_, order)| vector.gather(order));
        write_vector(format!("state_{place}"), &in_order, columns)
    });
    match sorted {
        None => FieldTree::new(name, Kind::Struct, vectors.collect()),
        Some(_) => FieldTree::new(name, Kind::List, vec![FieldTree::new("item", Kind::Struct, vectors.collect())]),
    }
}

fn read_rows(batch: &Batch, field: FieldId) -> Option<StateRows> {
    let schema = batch.schema();
    let (groups, holder) = match schema[field].kind {
        Kind::Leaf(Type::Null) => return Some(StateRows::default()),
        Kind::List => (Some(batch[field].nesting.as_ref()?.parent_indices()), schema[field].children[0]),
        _ => (None, field),
    };
    let columns = schema[holder].children.iter().map(|&vector| read_vector(batch, vector)).collect::<Option<_>>()?;
    (schema[holder].kind == Kind::Struct).then_some(StateRows { groups, columns })
}

pub fn write_vector(name: String, vector: &Vector, columns: &mut Vec<Column>) -> FieldTree {
    let ty = match vector.lane() {
        Lane::Bool => Type::Bool,
        Lane::I32 => Type::Int { bits: 32, signed: true },
        Lane::I64 => Type::BIGINT,
        Lane::F32 => Type::Float,
        Lane::F64 => Type::Double,
        Lane::Text => Type::Binary,
        Lane::I128 => {
            let wide = vector.packed().flatten();
            columns.push(Column::default());
            let halves = [("high", 64), ("low", 0)].map(|(name, shift)| {
                let half = BufferMut::from_values(wide.numbers::<i128>().iter().map(|value| (value >> shift) as i64));
                write_vector(name.into(), &Vector::with_validity(half, vector.validity().cloned()), columns)
            });
            return FieldTree::new(name, Kind::Struct, halves.into());
        }
    };
    columns.push(vector.clone().into());
    FieldTree::leaf(name, ty)
}

pub fn read_vector(batch: &Batch, field: FieldId) -> Option<Vector> {
    let schema = batch.schema();
    // An import may narrow a lane, and a state must get back the one that it gave.
    let leaf = |field: FieldId| {
        let (Kind::Leaf(ty), Some(vector)) = (&schema[field].kind, &batch[field].values) else { return None };
        Some(Vector::with_validity(vector.stored().flatten().in_lane(ty.lane()), vector.validity().cloned()))
    };
    let &[high, low] = &schema[field].children[..] else { return leaf(field) };
    let [high, low] = [high, low].map(|half| leaf(half).filter(|half| half.lane() == Lane::I64));
    let (validity, high, low) = (high.as_ref()?.validity().cloned(), high?.spread().flatten(), low?.spread().flatten());
    let halves = high.numbers::<i64>().iter().zip(low.numbers::<i64>());
    let wide = BufferMut::from_values(halves.map(|(&high, &low)| i128::from(high) << 64 | i128::from(low as u64)));
    Some(Vector::with_validity(wide, validity))
}
