//! Aggregates within each record, by group, and over the table.

use std::slice;

use striate_kernel::{Aggregator, Groups, Reduction, Type, Value, Vector};

use crate::{
    Case,
    orders::{Orders, RECORDS},
};

fn of_integers(reduction: Reduction) -> Aggregator {
    Aggregator::new(reduction, Type::BIGINT, Type::BIGINT)
}

fn add(a: i64, b: i64) -> i64 {
    a.checked_add(b).expect("no overflow")
}

/// `aggregator` of the amounts within each record, beside `twin` of one record's. The twin's are of type `T`.
fn within<T: From<i32> + 'static, R: Into<Value>>(
    aggregator: Aggregator,
    amounts: fn(&Orders) -> Vector,
    twin: impl Fn(&[Option<T>]) -> R + 'static,
) -> Case {
    let orders = Orders::new();
    let (lists, args) = (orders.nesting(), [amounts(&orders)]);
    let plain = Vec::from_iter(orders.amounts.iter().map(|amount| amount.map(|amount| T::from(amount as i32))));
    Case::new(
        orders.items(),
        move || aggregator.within(&lists, &args),
        move || Vec::from_iter(orders.lists.iter().map(|list| twin(&plain[list.clone()]))),
    )
}

/// `COUNT(item.amount) WITHIN RECORD`.
pub fn count_within() -> Case {
    within::<i64, _>(of_integers(Reduction::Count), Orders::vector, |amounts| amounts.iter().flatten().count() as i64)
}

/// `SUM(item.amount) WITHIN RECORD`.
pub fn sum_within() -> Case {
    within(of_integers(Reduction::Sum), Orders::vector, |amounts| amounts.iter().flatten().copied().reduce(add))
}

/// The same sum in floats, which cannot use prefix sums.
pub fn float_sum_within() -> Case {
    let doubles = |orders: &Orders| {
        let values = Vec::from_iter(orders.amounts.iter().flatten().map(|&amount| amount as f64));
        Vector::with_validity(values, orders.vector().non_null())
    };
    let twin = |amounts: &[Option<f64>]| amounts.iter().flatten().copied().reduce(|a, b| a + b);
    within(Aggregator::new(Reduction::Sum, Type::Double, Type::Double), doubles, twin)
}

/// `MAX(item.amount) WITHIN RECORD`.
pub fn max_within() -> Case {
    within::<i64, _>(of_integers(Reduction::Max), Orders::vector, |amounts| amounts.iter().flatten().copied().max())
}

/// `SUM(item.amount)`.
pub fn sum() -> Case {
    let orders = Orders::new();
    let amounts = orders.vector();
    let kernel = move || {
        let mut total = of_integers(Reduction::Sum).accumulator();
        total.update(&Groups::One(amounts.len()), slice::from_ref(&amounts)).expect("no faults");
        total.finish(1)
    };
    Case::new(orders.items(), kernel, move || vec![orders.amounts.iter().flatten().copied().reduce(add)])
}

/// `SUM(item.amount) GROUP BY country`, with each record's group known.
pub fn sum_by_group() -> Case {
    const COUNTRIES: usize = 240;
    let mut orders = Orders::new();
    let countries = orders.numbers(RECORDS, COUNTRIES as u32);
    let (groups, lists, args) = (Groups::new(countries.clone().into(), COUNTRIES), orders.nesting(), [orders.vector()]);
    let kernel = move || {
        let mut totals = of_integers(Reduction::Sum).accumulator();
        totals.update_lists(&groups, &lists, &args).expect("no faults");
        totals.finish(COUNTRIES)
    };
    Case::new(orders.items(), kernel, move || {
        let mut totals = vec![None; COUNTRIES];
        for (list, &country) in orders.lists.iter().zip(&countries) {
            let total = &mut totals[country as usize];
            for &amount in orders.amounts[list.clone()].iter().flatten() {
                *total = Some(add(total.unwrap_or(0), amount));
            }
        }
        totals
    })
}
