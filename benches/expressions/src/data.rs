//! One batch of seeded values, in the form that each contender takes.

use std::{ops::Range, sync::Arc};

use arrow_array::{ArrayRef, Date32Array, Decimal128Array, Float64Array, Int64Array, ListArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Fields};
use rand::prelude::*;
use striate_expr::{Schema, Type};
use striate_kernel::{Batch, Bitmap, Column, Flat, Nesting, Vector};

use crate::{Expression, VALUES};

/// The days of 1994.
pub const YEAR: Range<i32> = 8766..9131;

pub struct Data {
    pub schema: Arc<Schema>,
    /// For each record, whether it is selected.
    pub selected: Vec<bool>,
    /// Where each record's values lie.
    pub offsets: Vec<u32>,
    pub leaves: Vec<Leaf>,
    is_nested: bool,
}

/// A number for every slot, null or not. A float is a thousandth of its number.
pub struct Leaf {
    name: &'static str,
    pub ty: Type,
    pub numbers: Vec<i64>,
    pub validity: Vec<bool>,
}

impl Data {
    /// With nulls, one value in twenty is missing. Lists have four elements on average.
    pub fn new(expression: &Expression, nulls: bool, percent: u32) -> Self {
        let (mut rng, mut offsets, is_nested) = (StdRng::seed_from_u64(1), vec![0], expression.list.is_some());
        while let Some(&end) = offsets.last().filter(|&&end| end < *VALUES as u32) {
            offsets.push((end + if is_nested { rng.random_range(0..=8) } else { 1 }).min(*VALUES as u32));
        }
        let selected: Vec<_> = (1..offsets.len()).map(|_| rng.random_ratio(percent, 100)).collect();
        // A record that is not selected fails one of Q6's three tests.
        let passes = |slot| !expression.is_total || selected[slot];
        let failing: Vec<_> = (0..*VALUES).map(|slot| (!passes(slot)).then(|| rng.random_range(0..3))).collect();
        let leaf = |&(name, ty): &(&'static str, Type)| {
            let numbers = failing.iter().map(|&failing| rng.random_range(range(name, failing))).collect();
            Leaf { name, ty, numbers, validity: (0..*VALUES).map(|_| !nulls || rng.random_ratio(19, 20)).collect() }
        };
        let leaves = expression.fields.iter().map(leaf).collect();
        Self { schema: Arc::new(expression.schema(nulls)), selected, offsets, leaves, is_nested }
    }

    /// As `striate_scan::import` gives Arrow's arrays: decimals in the narrowest lane, and the rest as they are.
    pub fn batch(&self) -> Batch {
        let list = Column { nesting: Some(Nesting::from_offsets(&self.offsets)), ..Column::default() };
        let around = if self.is_nested { vec![list, Column::default()] } else { Vec::new() };
        let columns = around.into_iter().chain(self.leaves.iter().map(|leaf| leaf.vector().into()));
        Batch::new(self.schema.clone(), self.selected.len(), columns.collect())
    }

    /// As the `parquet` crate reads them.
    pub fn arrays(&self) -> Vec<ArrayRef> {
        let leaves: Vec<_> = self.leaves.iter().map(Leaf::array).collect();
        if !self.is_nested {
            return leaves;
        }
        let field = |(leaf, array): (&Leaf, &ArrayRef)| Field::new(leaf.name, array.data_type().clone(), true);
        let fields: Fields = self.leaves.iter().zip(&leaves).map(field).collect();
        let element = Arc::new(Field::new_list_field(DataType::Struct(fields.clone()), false));
        let offsets = OffsetBuffer::new(self.offsets.iter().map(|&offset| offset as i32).collect());
        vec![Arc::new(ListArray::new(element, offsets, Arc::new(StructArray::new(fields, leaves, None)), None))]
    }
}

fn range(field: &str, failing: Option<u8>) -> Range<i64> {
    match (field, failing) {
        ("shipped", Some(0)) => YEAR.end.into()..10_500,
        ("shipped", _) => YEAR.start.into()..YEAR.end.into(),
        ("discount", Some(1)) => 0..5,
        ("discount", _) => 5..8,
        ("quantity", Some(2)) => 2400..5000,
        ("quantity", _) => 100..2400,
        ("price", _) => 90_000..10_500_000,
        ("tax", _) => 0..9,
        ("amount", _) => 1..10_000,
        ("qty", _) => 1..20,
        ("x" | "y" | "r", _) => 0..1000,
        // These need more than 32 bits, and their products nearly all 64.
        _ => -3_000_000_000..3_000_000_000,
    }
}

impl Leaf {
    pub fn floats(&self) -> Vec<f64> {
        self.numbers.iter().map(|&number| number as f64 / 1000.0).collect()
    }

    fn vector(&self) -> Vector {
        let values = match self.ty {
            Type::Double => self.floats().into(),
            Type::BIGINT => self.numbers.clone().into(),
            _ => Flat::from(self.numbers.clone()).narrowed(),
        };
        Vector::with_validity(values, self.validity.iter().copied().collect::<Bitmap>())
    }

    fn array(&self) -> ArrayRef {
        let nulls = Some(NullBuffer::from(self.validity.clone())).filter(|nulls| nulls.null_count() > 0);
        let numbers = self.numbers.iter().copied();
        match self.ty {
            Type::Double => Arc::new(Float64Array::new(self.floats().into(), nulls)),
            Type::BIGINT => Arc::new(Int64Array::new(numbers.collect(), nulls)),
            Type::Date => Arc::new(Date32Array::new(numbers.map(|day| day as i32).collect(), nulls)),
            _ => money(Decimal128Array::new(numbers.map(i128::from).collect(), nulls)),
        }
    }
}

/// Cents as DECIMAL(15, 2).
pub fn money(cents: Decimal128Array) -> ArrayRef {
    Arc::new(cents.with_data_type(DataType::Decimal128(15, 2)))
}
