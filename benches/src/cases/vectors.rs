//! Computing on vectors, and moving values and selections within and between scopes.

use std::iter;

use striate_kernel::{Call, Lane, Selection, Type, Vector, function::Function};

use crate::{
    Case,
    orders::{Orders, RECORDS},
};

/// `amount < 5000`.
pub fn compare() -> Case {
    let orders = Orders::new();
    let (amounts, limit) = (orders.vector(), Vector::constant(&5000.into(), Lane::I32, orders.items()));
    let mut less = Call::new(Function::Less, &[Type::BIGINT; 2], Type::Bool);
    Case::new(
        orders.items(),
        move || less.run(&[&amounts, &limit], amounts.len(), &Selection::All).truths(),
        move || Vec::from_iter(orders.amounts.iter().map(|amount| amount.is_some_and(|amount| amount < 5000))),
    )
}

/// `amount * amount`, checked for overflow.
pub fn multiply() -> Case {
    let orders = Orders::new();
    let (amounts, mut product) = (orders.vector(), Call::new(Function::Multiply, &[Type::BIGINT; 2], Type::BIGINT));
    let square = |amount: i64| amount.checked_mul(amount).expect("no overflow");
    Case::new(
        orders.items(),
        move || product.run(&[&amounts, &amounts], amounts.len(), &Selection::All),
        move || Vec::from_iter(orders.amounts.iter().map(|amount| amount.map(square))),
    )
}

fn filter(percent: u32) -> Case {
    let mut orders = Orders::new();
    let (amounts, (mask, bits)) = (orders.vector(), orders.mask(orders.items(), percent));
    Case::new(
        orders.items(),
        move || amounts.filter(&Selection::new(mask.clone())),
        move || Vec::from_iter(orders.amounts.iter().zip(&bits).filter(|pair| *pair.1).map(|pair| *pair.0)),
    )
}

/// A filter that keeps half, through a bitmap.
pub fn filter_half() -> Case {
    filter(50)
}

/// A filter that keeps one in a hundred, through a selection vector.
pub fn filter_few() -> Case {
    filter(1)
}

/// Values at random indices.
pub fn gather() -> Case {
    let mut orders = Orders::new();
    let (amounts, indices) = (orders.vector(), orders.numbers(orders.items(), orders.items() as u32));
    let same = indices.clone();
    Case::new(
        orders.items(),
        move || amounts.gather(&indices),
        move || Vec::from_iter(same.iter().map(|&index| orders.amounts[index as usize])),
    )
}

/// One of `records` for each of its items.
fn repeated<T: Copy>(orders: &Orders, records: &[T]) -> Vec<T> {
    let mut items = Vec::with_capacity(orders.items());
    orders.lists.iter().zip(records).for_each(|(list, &value)| items.extend(iter::repeat_n(value, list.len())));
    items
}

/// A record's value, for each of its items.
pub fn repeat_down() -> Case {
    let (orders, ids) = (Orders::new(), Vec::from_iter(0..RECORDS as i32));
    let (lists, vector) = (orders.nesting(), Vector::new(ids.clone()));
    Case::new(
        orders.items(),
        move || Vector::new(lists.repeat(&vector).spread().flatten()),
        move || repeated(&orders, &ids),
    )
}

/// The items of the selected records.
pub fn select_down() -> Case {
    let mut orders = Orders::new();
    let (lists, (mask, bits)) = (orders.nesting(), orders.mask(RECORDS, 50));
    Case::new(orders.items(), move || lists.down(&mask), move || repeated(&orders, &bits))
}

/// The records with a selected item, which is also SOME.
pub fn select_up() -> Case {
    let mut orders = Orders::new();
    let (lists, (mask, bits)) = (orders.nesting(), orders.mask(orders.items(), 20));
    Case::new(
        orders.items(),
        move || lists.up(&mask),
        move || Vec::from_iter(orders.lists.iter().map(|list| bits[list.clone()].contains(&true))),
    )
}
