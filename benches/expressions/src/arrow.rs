//! The same work from arrow-rs's kernels.

use std::sync::Arc;

use arrow_arith::{
    aggregate::sum,
    boolean::and,
    numeric::{add, mul, sub},
};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Date32Array, Decimal128Array, Int64Array, ListArray, Scalar,
    cast::AsArray,
    types::{Decimal128Type, Float64Type, Int64Type},
};
use arrow_buffer::NullBuffer;
use arrow_ord::cmp::{gt_eq, lt, lt_eq};
use arrow_schema::{ArrowError, DataType};
use arrow_select::{
    filter::{FilterBuilder, filter},
    zip::zip,
};
use striate_expr::Value;

use crate::data::{YEAR, money};

type Result<T = ArrayRef> = std::result::Result<T, ArrowError>;

/// Gives an expression's value from its columns and the selected records.
pub type Composed = Box<dyn Fn(&[ArrayRef], &BooleanArray) -> Result>;

/// When a selection is applied. Which is faster depends on the case, so the table takes the better.
#[derive(Clone, Copy)]
pub enum Filtered {
    Inputs,
    Result,
}

impl Filtered {
    fn run(self, columns: &[ArrayRef], selected: &BooleanArray, compute: impl Fn(&[ArrayRef]) -> Result) -> Result {
        match self {
            Self::Inputs => {
                let predicate = FilterBuilder::new(selected).optimize().build();
                compute(&columns.iter().map(|column| predicate.filter(column)).collect::<Result<Vec<_>>>()?)
            }
            Self::Result => filter(&compute(columns)?, selected),
        }
    }

    fn of(self, compute: impl Fn(&[ArrayRef]) -> Result + 'static) -> Composed {
        Box::new(move |columns, selected| self.run(columns, selected, &compute))
    }
}

pub fn compose(name: &str, filtered: Filtered) -> Composed {
    let cents = |cents: i128| Scalar::new(money(vec![cents].into()));
    match name {
        "q1" => {
            let one = cents(100);
            filtered.of(move |c| mul(&mul(&c[0], &sub(&one, &c[1])?)?, &add(&one, &c[2])?))
        }
        "q6" => {
            let [from, to] = [YEAR.start, YEAR.end].map(Date32Array::new_scalar);
            let [least, most, limit] = [5, 7, 2400].map(cents);
            Box::new(move |c, _| {
                let in_year = and(&gt_eq(&c[3], &from)?, &lt(&c[3], &to)?)?;
                let discounted = and(&gt_eq(&c[1], &least)?, &lt_eq(&c[1], &most)?)?;
                let passes = and(&and(&in_year, &discounted)?, &lt(&c[2], &limit)?)?;
                let products = filtered.run(&c[..2], &passes, |c| mul(&c[0], &c[1]))?;
                Ok(Arc::new(Decimal128Array::from(vec![sum(products.as_primitive::<Decimal128Type>())])))
            })
        }
        "checked" => filtered.of(|c| add(&mul(&c[0], &c[1])?, &c[2])),
        "circle" => filtered.of(|c| {
            let squares = add(&mul(&c[0], &c[0])?, &mul(&c[1], &c[1])?)?;
            Ok(Arc::new(lt(&squares.as_primitive::<Float64Type>().unary::<_, Float64Type>(f64::sqrt), &c[2])?))
        }),
        "case" => {
            let [low, high, one] = [-1_000_000_000, 1_000_000_000, 1].map(Int64Array::new_scalar);
            filtered.of(move |c| {
                let later = zip(&lt(&c[0], &high)?, &sub(&c[1], &c[2])?, &c[2])?;
                zip(&lt(&c[0], &low)?, &add(&c[1], &one)?, &later)
            })
        }
        "within" => filtered.of(|c| {
            let items = c[0].as_list::<i32>().values().as_struct();
            Ok(sum_lists(c[0].as_list(), mul(items.column(0), items.column(1))?.as_primitive()))
        }),
        _ => unreachable!("there is no expression named {name}"),
    }
}

/// arrow-rs has no kernel for this, and calling `sum` on a slice for each list would be far slower.
fn sum_lists(lists: &ListArray, elements: &Int64Array) -> ArrayRef {
    let (offsets, values) = (lists.value_offsets(), elements.values());
    let ranges = || offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize);
    let (sums, validity): (Vec<i64>, Vec<bool>) = match elements.nulls() {
        None => ranges().map(|list| (values[list.clone()].iter().sum::<i64>(), !list.is_empty())).unzip(),
        Some(nulls) => {
            let add =
                |(sum, any), slot| (sum + values[slot] * i64::from(nulls.is_valid(slot)), any | nulls.is_valid(slot));
            ranges().map(|list| list.fold((0, false), add)).unzip()
        }
    };
    Arc::new(Int64Array::new(sums.into(), Some(NullBuffer::from(validity))))
}

pub fn values(array: &ArrayRef) -> Vec<Value> {
    match array.data_type() {
        DataType::Boolean => array.as_boolean().iter().map(Value::from).collect(),
        DataType::Int64 => array.as_primitive::<Int64Type>().iter().map(Value::from).collect(),
        _ => array.as_primitive::<Decimal128Type>().iter().map(Value::from).collect(),
    }
}
