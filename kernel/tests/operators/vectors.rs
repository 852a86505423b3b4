//! Moving the slots of vectors, however they are stored.

use striate_kernel::{Lane, Selection, Value, Vector};

use crate::{
    gathered,
    inputs::{self, LANES, bitmap},
    kept, on_every_tier, ones, spread,
};

#[test]
fn packing_and_spreading() {
    on_every_tier(|dice| {
        let len = inputs::len(dice);
        let (vector, values) = inputs::any_vector(dice, len);
        let non_null: Vec<_> = values.iter().map(|value| *value != Value::Null).collect();
        assert_eq!(vector.non_null(), bitmap(&non_null));
        assert_eq!(Vector::new(vector.packed().flatten()).to_values(), kept(&values, &non_null));
        assert_eq!(kept(&Vector::new(vector.spread()).to_values(), &non_null), kept(&values, &non_null));
    });
}

#[test]
fn selections_of_every_density() {
    on_every_tier(|dice| {
        for lane in LANES {
            let len = inputs::len(dice);
            let ((vector, values), mask) = (inputs::vector(dice, lane, len), inputs::bits(dice, len));
            let selection = Selection::new(bitmap(&mask));
            assert_eq!(selection.count(len), ones(&mask));

            let (filtered, twin) = (vector.filter(&selection), kept(&values, &mask));
            assert_eq!(filtered.to_values(), twin);
            assert_eq!(filtered.expand(&bitmap(&mask)).to_values(), spread(&twin, &mask, Value::Null));
            assert_eq!(vector.masked(&bitmap(&mask)).to_values(), spread(&twin, &mask, Value::Null));
        }
    });
}

#[test]
fn gather_slice_and_concat() {
    on_every_tier(|dice| {
        let (lane, len) = (dice.pick(&LANES), inputs::len(dice));
        let ((vector, values), (more, more_values)) = (inputs::vector(dice, lane, len), inputs::vector(dice, lane, 70));
        let (indices, range) = (inputs::indices(dice, len), inputs::range(dice, len));
        assert_eq!(vector.gather(&indices).to_values(), gathered(&values, &indices));
        assert_eq!(vector.slice(range.clone()).to_values(), values[range]);
        assert_eq!(Vector::concat(&[vector, more]).to_values(), [values, more_values].concat());
    });
}

#[test]
fn exact_values_keep_across_lanes() {
    on_every_tier(|dice| {
        let (vectors, values): (Vec<_>, Vec<_>) =
            [Lane::I64, Lane::I32, Lane::I128].into_iter().map(|lane| inputs::vector(dice, lane, 90)).unzip();
        assert_eq!(Vector::concat(&vectors).to_values(), values.concat());
        for vector in vectors {
            let flat = vector.packed().flatten();
            assert_eq!(Vector::new(flat.narrowed()), Vector::new(flat));
        }
    });
}
