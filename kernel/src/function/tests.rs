use std::sync::Arc;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use striate_expr::{Function, Lane, Type, Value};

use crate::{Bitmap, Call, Coded, Flat, Selection, Tier, Values, Vector};

/// A number near a power of two, where lanes and their overflow tests have their edges.
fn near_an_edge(rng: &mut StdRng, bits: u32) -> i64 {
    let size = (1i128 << rng.random_range(0..=bits)) - rng.random_range(0..3) * rng.random_range(0..500);
    (if rng.random() { size } else { -size }).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// Some slots in any encoding, packed or not, and their values.
fn column(rng: &mut StdRng, len: usize) -> (Vector, Vec<Option<i64>>) {
    let (bits, nulls) = ([8, 16, 31, 52, 63][rng.random_range(0..5)], [0.0, 0.3][rng.random_range(0..2)]);
    let entries = Flat::from(Vec::from_iter((0..20).map(|_| near_an_edge(rng, bits)))).narrowed();
    let coded =
        Values::from(Coded::new((0..len).map(|_| rng.random_range(0..20)).collect(), Arc::new(entries)).unwrap());
    let values = match rng.random_range(0..3) {
        0 => coded.flatten().into(),
        1 => Values::Constant(coded.entries().slice(0..1), len),
        _ => coded,
    };
    let validity: Bitmap = (0..len).map(|_| !rng.random_bool(nulls)).collect();
    let spread = Vector::with_validity(values, validity.clone());
    let vector = if rng.random() { Vector::with_validity(spread.packed(), validity) } else { spread };
    let plain =
        vector.to_values().into_iter().map(|value| if let Value::Exact(n) = value { Some(n as i64) } else { None });
    (vector, plain.collect())
}

#[test]
fn every_lane_encoding_and_selection_gives_checked_arithmetic() {
    type Twin = fn(i64, i64) -> Option<Value>;
    let twins: [(Function, Type, Twin); 7] = [
        (Function::Add, Type::BIGINT, |a, b| a.checked_add(b).map(Value::from)),
        (Function::Subtract, Type::BIGINT, |a, b| a.checked_sub(b).map(Value::from)),
        (Function::Multiply, Type::BIGINT, |a, b| a.checked_mul(b).map(Value::from)),
        (Function::Quotient, Type::BIGINT, |a, b| a.checked_div(b).map(Value::from)),
        (Function::Remainder, Type::BIGINT, |a, b| i128::from(a).checked_rem(b.into()).map(Value::from)),
        (Function::Less, Type::Bool, |a, b| Some((a < b).into())),
        (Function::Equal, Type::Bool, |a, b| Some((a == b).into())),
    ];
    for (seed, tier) in (0..700).flat_map(|seed| Tier::available().map(move |tier| (seed, tier))) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let (function, result, twin) = twins[seed as usize % twins.len()];
        let mut call = Call::new(function, &[Type::BIGINT; 2], result);
        for _ in 0..2 {
            let (len, density) = (rng.random_range(0..200), [1.0, 0.5, 0.01][rng.random_range(0..3)]);
            let ((a, plain_a), (b, plain_b)) = (column(rng, len), column(rng, len));
            let wanted: Bitmap = (0..len).map(|_| rng.random_bool(density)).collect();
            let got = tier.enter(|| call.run(&[&a, &b], len, &Selection::new(wanted.clone())));
            let (values, faulty) = (got.to_values(), got.faulty());
            for slot in wanted.iter_ones() {
                let expected = plain_a[slot].zip(plain_b[slot]).map_or(Some(Value::Null), |(a, b)| twin(a, b));
                let got = faulty.as_ref().is_none_or(|faulty| !faulty[slot]).then(|| values[slot].clone());
                assert_eq!(
                    got, expected,
                    "seed {seed} on {tier}: {function:?}({:?}, {:?})",
                    plain_a[slot], plain_b[slot]
                );
            }
        }
    }
}

#[test]
fn results_keep_narrow_lanes_codes_and_packing() {
    let mut add = Call::new(Function::Add, &[Type::BIGINT; 2], Type::BIGINT);
    let (dictionary, one) = (Arc::new(Flat::from(vec![10, 20])), Vector::constant(&1.into(), Lane::I32, 3));
    let mut result_dictionary = |codes: Vec<u32>| {
        let coded =
            Vector::with_validity(Coded::new(codes.into(), dictionary.clone()).unwrap(), Bitmap::from([1, 0, 1]));
        let sum = add.run(&[&one, &coded], 3, &Selection::All);
        assert!(sum.is_packed() && sum.lane() == Lane::I32);
        let Values::Coded(coded) = sum.stored() else { panic!("{sum:?} is not coded") };
        coded.dictionary().clone()
    };
    assert!(Arc::ptr_eq(&result_dictionary(vec![0, 1]), &result_dictionary(vec![1, 1])));
}

#[test]
fn a_fault_names_its_values_and_its_cause() {
    let message = |function, types: &[Type], result, args: &[Value]| {
        let args: Vec<_> = args.iter().map(|value| Vector::from_iter([Value::Null, value.clone()])).collect();
        let result = Call::new(function, types, result).run(&Vec::from_iter(&args), 2, &Selection::All);
        result.check().unwrap_err().to_string()
    };
    let (big, text) = (Type::BIGINT, Type::Text);
    assert_eq!(
        message(Function::Multiply, &[big; 2], big, &[i64::MAX.into(), 2.into()]),
        "overflow of INT64 in 9223372036854775807 * 2"
    );
    assert_eq!(message(Function::Remainder, &[big; 2], big, &[7.into(), 0.into()]), "division by zero in 7 % 0");
    assert_eq!(
        message(Function::Cast, &[text], big, &["oops".into()]),
        "a value that cannot be converted in CAST('oops' AS INT64)"
    );
    assert_eq!(
        message(Function::Regexp, &[text; 2], Type::Bool, &["a".into(), "(".into()]),
        "a bad regular expression (unclosed group) in REGEXP('a', '(')"
    );
}
