//! Random operands, in every form that the kernel stores them.

use std::{ops::Range, sync::Arc};

use striate_kernel::{Bitmap, Coded, Flat, Lane, Type, Value, Values, Vector};
use striate_tests::random::Dice;

use crate::{gathered, kept, spread};

pub const LANES: [Lane; 7] = [Lane::Bool, Lane::I32, Lane::I64, Lane::I128, Lane::F32, Lane::F64, Lane::Text];

/// The type that fills `lane`.
pub fn type_of(lane: Lane) -> Type {
    match lane {
        Lane::Bool => Type::Bool,
        Lane::I32 => Type::Int { bits: 32, signed: true },
        Lane::I64 => Type::BIGINT,
        Lane::I128 => Type::Decimal { precision: 38, scale: 0 },
        Lane::F32 => Type::Float,
        Lane::F64 => Type::Double,
        Lane::Text => Type::Text,
    }
}

pub fn bitmap(bits: &[bool]) -> Bitmap {
    bits.iter().copied().collect()
}

/// A number of slots, often at the edge of a word.
pub fn len(dice: &mut Dice) -> usize {
    if dice.percent(40) { dice.pick(&[0, 1, 63, 64, 65, 127, 128, 512]) } else { dice.range(2..=1500) }
}

/// Bits that may be dense, sparse, or in runs longer than a word.
pub fn bits(dice: &mut Dice, len: usize) -> Vec<bool> {
    let (density, change) = (dice.pick(&[0, 1, 10, 50, 50, 95, 100]), dice.pick(&[100, 100, 10, 1]));
    let mut bit = dice.percent(density);
    let mut next = || {
        if dice.percent(change) {
            bit = dice.percent(density);
        }
        bit
    };
    (0..len).map(|_| next()).collect()
}

/// Values of `width` bits, with runs among them.
pub fn words(dice: &mut Dice, len: usize, width: u8) -> Vec<u32> {
    let (mut word, changes) = (0, bits(dice, len));
    let next = |changes| {
        if changes {
            word = dice.range(0..=(1u64 << width) - 1) as u32;
        }
        word
    };
    changes.into_iter().map(next).collect()
}

/// Any number of indices below `len`, in any order.
pub fn indices(dice: &mut Dice, len: usize) -> Vec<u32> {
    dice.several(0..=len * 2, |dice| dice.range(0..=len as u32 - 1))
}

pub fn range(dice: &mut Dice, len: usize) -> Range<usize> {
    let start = dice.range(0..=len);
    start..dice.range(start..=len)
}

/// The lengths of `parents` lists: mostly short or empty, and some longer than a word.
pub fn lengths(dice: &mut Dice, parents: usize) -> Vec<usize> {
    let usual = dice.pick(&[1, 1, 3, 9]);
    let length = |filled, dice: &mut Dice| match filled {
        true if dice.percent(1) => dice.range(60..=200),
        true => dice.range(1..=usual),
        false => 0,
    };
    bits(dice, parents).into_iter().map(|filled| length(filled, dice)).collect()
}

/// `len` values of `lane` and no NULL, over a narrow range or a wide one.
fn flat(dice: &mut Dice, lane: Lane, len: usize) -> Flat {
    let reach = 1i128 << dice.pick(&[1, 4, 12, 31, 63, 100]);
    let numbers = dice.several(len..=len, |dice| dice.range(-reach..=reach - 1)).into_iter();
    let odd = [f64::NAN, -f64::NAN, f64::INFINITY, -0.0];
    let has_odd = dice.percent(30);
    let float =
        |n: i128| if has_odd && n % 13 == 1 { odd[n.unsigned_abs() as usize % 4] } else { (n % 4096) as f64 / 4.0 };
    match lane {
        Lane::Bool => Flat::from(numbers.map(|n| n < 0).collect::<Bitmap>()),
        Lane::I32 => numbers.map(|n| n as i32).collect::<Vec<_>>().into(),
        Lane::I64 => numbers.map(|n| n as i64).collect::<Vec<_>>().into(),
        Lane::I128 => numbers.collect::<Vec<_>>().into(),
        Lane::F32 => numbers.map(|n| float(n) as f32).collect::<Vec<_>>().into(),
        Lane::F64 => numbers.map(float).collect::<Vec<_>>().into(),
        Lane::Text => Flat::Text(numbers.map(|n| format!("{}{n}", "same".repeat((n & 3) as usize))).collect()),
    }
}

/// A vector of `len` slots in a random encoding, with its value at each.
pub fn vector(dice: &mut Dice, lane: Lane, len: usize) -> (Vector, Vec<Value>) {
    let validity = if dice.percent(30) { vec![true; len] } else { bits(dice, len) };
    let is_packed = dice.percent(50);
    let stored = if is_packed { crate::ones(&validity) } else { len };

    let listed = |flat: &Flat| (0..flat.len()).map(|index| flat.value(index)).collect::<Vec<_>>();
    let (values, listed): (Values, _) = match dice.range(0..=9) {
        0 => {
            let value = flat(dice, lane, 1).value(0);
            (Vector::constant(&value, lane, stored).spread(), vec![value; stored])
        }
        1..=4 => {
            let entries = dice.pick(&[1, 7, 40, 300]);
            let dictionary = flat(dice, lane, entries);
            let codes = dice.several(stored..=stored, |dice| dice.range(0..=entries as u32 - 1));
            let listed = gathered(&listed(&dictionary), &codes);
            (Coded::new(codes.into(), Arc::new(dictionary)).unwrap().into(), listed)
        }
        _ => {
            let flat = flat(dice, lane, stored);
            (flat.clone().into(), listed(&flat))
        }
    };
    let non_null = if is_packed { listed } else { kept(&listed, &validity) };
    (Vector::with_validity(values, bitmap(&validity)), spread(&non_null, &validity, Value::Null))
}

/// A vector of the type that fills `lane`. An exact one is sometimes stored in a narrower lane.
pub fn typed_vector(dice: &mut Dice, lane: Lane, len: usize) -> (Vector, Vec<Value>) {
    let narrower = [Lane::I32, Lane::I64, Lane::I128].into_iter().filter(|narrower| *narrower <= lane);
    let stored = dice.any(narrower).filter(|_| lane <= Lane::I128).unwrap_or(lane);
    vector(dice, stored, len)
}

/// A vector of any lane.
pub fn any_vector(dice: &mut Dice, len: usize) -> (Vector, Vec<Value>) {
    let lane = dice.pick(&LANES);
    vector(dice, lane, len)
}

/// Exact values, mostly of one sign, that all need the same number of bits. Their sums grow as fast as any can.
pub fn heavy(dice: &mut Dice, lane: Lane, len: usize) -> (Vector, Vec<Value>) {
    let most = *type_of(lane).range().unwrap().end() >> dice.pick(&[0, 0, 1, 3, 5, 6, 7, 8, 9, 11]);
    let negatives = dice.pick(&[0, 0, 50, 100]);
    let entries = dice.several(5..=5, |dice| (most - dice.range(0..=3)) * if dice.percent(negatives) { -1 } else { 1 });
    let codes = dice.several(len..=len, |dice| dice.range(0..=4));
    let values = gathered(&entries, &codes).into_iter().map(Value::from).collect();
    let vector = Vector::new(Coded::new(codes.into(), Arc::new(Flat::from(entries).in_lane(lane))).unwrap());
    (if dice.percent(50) { vector } else { vector.flattened() }, values)
}

/// Codes into a short dictionary, whose entries may be equal.
pub fn few(dice: &mut Dice, lane: Lane, len: usize) -> (Vector, Vec<Value>) {
    let (dictionary, codes) = (flat(dice, lane, 6), dice.several(len..=len, |dice| dice.range(0..=5)));
    let values = codes.iter().map(|&code| dictionary.value(code as usize)).collect();
    (Vector::new(Coded::new(codes.into(), Arc::new(dictionary)).unwrap()), values)
}
