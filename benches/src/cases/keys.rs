//! Grouping and sorting. The twins use the standard library, with the kernel's own hash function.

use std::{hash::Hash, slice, sync::Arc};

use foldhash::{HashMap, HashSet};
use striate_kernel::{Coded, Flat, Grouper, Order, Type, Vector, sort, top_k};

use crate::{Case, orders::Orders, plain::Unsigned};

const KEYS: usize = 8192;

/// Keys too far apart to be their own codes, each about four times.
fn sparse_keys() -> (Vector, Vec<i64>) {
    let keys = Vec::from_iter(Orders::new().numbers(KEYS, 2000).into_iter().map(|key| i64::from(key) * 2_654_435_761));
    (Vector::new(keys.clone()), keys)
}

/// Groups the same batch again and again, as when all its groups are known.
fn group<K: Hash + Eq + Clone + 'static>(ty: Type, vector: Vector, keys: Vec<K>) -> Case {
    let (mut grouper, mut numbers) = (Grouper::new(&[ty]), HashMap::default());
    let mut number = move |key: &K| {
        numbers.get(key).copied().unwrap_or_else(|| {
            numbers.insert(key.clone(), numbers.len() as u32 + 1);
            numbers.len() as u32
        })
    };
    Case::new(
        KEYS,
        move || grouper.group(slice::from_ref(&vector)),
        move || Unsigned(keys.iter().map(&mut number).collect()),
    )
}

/// Text keys that come as dictionary codes. The twin hashes the texts.
pub fn group_codes() -> Case {
    let names = Vec::from_iter((0..240).map(|country| format!("country{country}")));
    let codes = Orders::new().numbers(KEYS, 240);
    let keys = codes.iter().map(|&code| names[code as usize].clone()).collect();
    let coded = Coded::new(codes.into(), Arc::new(Flat::Text(names.iter().collect()))).expect("codes in range");
    group(Type::Text, Vector::new(coded), keys)
}

/// Integer keys that must be hashed.
pub fn group_hashed() -> Case {
    let (vector, keys) = sparse_keys();
    group(Type::BIGINT, vector, keys)
}

/// The first appearance of each key, from an empty table.
pub fn distinct() -> Case {
    let (vector, keys) = sparse_keys();
    let twin = move || {
        let mut seen = HashSet::default();
        Vec::from_iter(keys.iter().map(|&key| seen.insert(key)))
    };
    Case::new(KEYS, move || Grouper::new(&[Type::BIGINT]).distinct(slice::from_ref(&vector)), twin)
}

/// The slots of the `k` least keys, in order.
fn least(keys: &[i64], k: usize) -> Unsigned<u32> {
    let mut pairs = Vec::from_iter(keys.iter().copied().zip(0..));
    if k < pairs.len() {
        pairs.select_nth_unstable(k);
        pairs.truncate(k);
    }
    pairs.sort_unstable();
    Unsigned(pairs.into_iter().map(|pair| pair.1).collect())
}

/// `ORDER BY key LIMIT 10`.
pub fn top_10() -> Case {
    let (vector, keys) = sparse_keys();
    let by = [(vector, Order::default())];
    Case::new(KEYS, move || top_k(&by, 10), move || least(&keys, 10))
}

/// `ORDER BY key`.
pub fn sort_all() -> Case {
    let (vector, keys) = sparse_keys();
    let by = [(vector, Order::default())];
    Case::new(KEYS, move || sort(&by), move || least(&keys, KEYS))
}
