//! A state from elsewhere is refused unless an accumulator could have given it.

use striate_kernel::{Aggregator, Fraction, Groups, Lane, Reduction, Texts, Type, Value, Vector};

use crate::inputs::LANES;

const INT: Type = Type::Int { bits: 32, signed: true };

fn counts(counts: &[i64]) -> Vector {
    Vector::new(counts.to_vec())
}

fn text(text: impl AsRef<[u8]>) -> Vector {
    Vector::new(Texts::from_iter([text]))
}

fn state(aggregator: &Aggregator, values: Vector) -> Vec<Vector> {
    let mut accumulator = aggregator.accumulator();
    accumulator.update(&Groups::One(values.len()), &[values.clone(), values]).unwrap();
    accumulator.state(1).columns
}

/// Each layout of state, with an aggregate that has it.
fn sound_states() -> impl Iterator<Item = (Aggregator, Vec<Vector>)> {
    let of = |reduction, ty| Aggregator::new(reduction, ty, ty);
    let (integer, double) = (Vector::new(vec![7]), Vector::new(vec![7.0]));
    let cases = [
        (of(Reduction::Count, Type::BIGINT), &integer),
        (Aggregator { distinct: true, ..of(Reduction::Count, Type::BIGINT) }, &integer),
        (Aggregator { distinct: true, ..of(Reduction::Sum, Type::Double) }, &double),
        (of(Reduction::Sum, Type::BIGINT), &integer),
        (of(Reduction::Sum, Type::Double), &double),
        (of(Reduction::Variance { sample: true, root: true }, Type::Double), &double),
        (of(Reduction::Min, Type::BIGINT), &integer),
        (of(Reduction::AtMax, Type::BIGINT), &integer),
        (of(Reduction::ApproxTop(3), Type::BIGINT), &integer),
        (of(Reduction::ApproxDistinct, Type::BIGINT), &integer),
        (of(Reduction::ApproxQuantile(Fraction::new(0.5).unwrap()), Type::Double), &double),
    ];
    cases.map(|(aggregator, values)| (aggregator.clone(), state(&aggregator, values.clone()))).into_iter()
}

#[test]
fn each_column_of_a_state_is_checked() {
    for (aggregator, sound) in sound_states() {
        assert!(aggregator.is_state(&sound), "{aggregator:?}");
        assert!(!aggregator.is_state(&sound[1..]), "{aggregator:?} takes too few columns");
        assert!(!aggregator.is_state(&[&sound[..], &sound[..1]].concat()), "{aggregator:?} takes too many");
        for column in 0..sound.len() {
            let mut damaged = sound.clone();
            damaged[column] = Vector::from_iter([true]);
            assert!(!aggregator.is_state(&damaged), "{aggregator:?} takes a boolean as column {column}");
        }
    }
}

#[test]
fn nulls_in_another_lane_do_not_reach_the_result() {
    for (aggregator, sound) in sound_states() {
        for (column, lane) in (0..sound.len()).flat_map(|column| LANES.map(|lane| (column, lane))) {
            let mut odd = sound.clone();
            odd[column] = Vector::nulls(lane, 1);
            for parts in
                [&[&odd][..], &[&odd, &sound], &[&sound, &odd]].into_iter().filter(|_| aggregator.is_state(&odd))
            {
                let mut total = aggregator.accumulator();
                parts.iter().for_each(|part| total.merge(&Groups::One(1), part).unwrap());
                let result = total.finish(1).lane();
                assert_eq!(result.narrowest(), aggregator.output.lane().narrowest(), "{aggregator:?} of {odd:?}");
            }
        }
    }
}

#[test]
fn sums_and_counts_are_present_and_can_be_added_up() {
    let sum = |input| Aggregator::new(Reduction::Sum, input, input);
    let takes = |sums, each: &[i64], wraps: &[i64]| sum(Type::BIGINT).is_state(&[sums, counts(each), counts(wraps)]);
    assert!(takes(counts(&[1, 2]), &[0, 1 << 50], &[-3, 3]));
    assert!(!takes(counts(&[1, 2]), &[1, 1 << 50], &[0, 0]));
    assert!(!takes(counts(&[1, 2]), &[5, -1], &[0, 0]));
    assert!(!takes(counts(&[1, 2]), &[1, 1], &[i64::MIN, 0]));
    assert!(!takes(Vector::nulls(Lane::I64, 2), &[1, 1], &[0, 0]));
    assert!(!sum(Type::BIGINT).is_state(&[counts(&[1]), Vector::nulls(Lane::I64, 1), counts(&[0])]));

    let double = || Vector::new(vec![1.0]);
    assert!(!sum(Type::Double).is_state(&[double(), Vector::nulls(Lane::F64, 1)]));
    assert!(!sum(Type::Double).is_state(&[counts(&[1]), counts(&[1]), counts(&[0])]));
    assert!(!sum(Type::BIGINT).is_state(&[double(), double()]));
}

#[test]
fn values_are_of_a_type_only_in_its_lanes_and_its_range() {
    let byte = Type::Int { bits: 8, signed: true };
    for (values, ty, is_of) in [
        (Vector::nulls(Lane::Text, 2), Type::Null, true),
        (Vector::nulls(Lane::Text, 2), INT, true),
        (Vector::from_iter([true]), Type::Null, false),
        (Vector::new(vec![1]), Type::Null, false),
        (Vector::from_iter([true]), INT, false),
        (Vector::new(vec![-128, 127]), byte, true),
        (Vector::new(vec![-129, 0]), byte, false),
        (Vector::new(vec![0, 128]), byte, false),
        (counts(&[1]), INT, false),
        (text("ab"), Type::Double, false),
        (text("ab"), Type::FixedBinary(2), true),
        (text("ab"), Type::FixedBinary(3), false),
    ] {
        assert_eq!(values.is_of(ty), is_of, "{values:?} as {ty}");
    }
}

#[test]
fn a_sketch_must_be_whole() {
    let distinct = Aggregator::new(Reduction::ApproxDistinct, INT, Type::BIGINT);
    let sound = state(&distinct, (0..3000).collect());
    let Value::Bytes(registers) = sound[1].value(0) else { panic!("so many values have a sketch") };
    assert!(distinct.is_state(&sound) && !distinct.is_state(&[counts(&[0]), text(&registers[1..])]));

    let median = Aggregator::new(Reduction::ApproxQuantile(Fraction::new(0.5).unwrap()), INT, Type::Double);
    // A bucket is its least key, its greatest and its count.
    let takes = |words: &[i64]| median.is_state(&[counts(&[0]), text(bytemuck::cast_slice(words))]);
    assert!(takes(&[1, 2, 5, 3, 4, 1]));
    for unsound in [&[][..], &[1, 2, 5, 3], &[1, 2, 5, 3, 4, 0], &[2, 1, 5], &[1, 3, 5, 2, 4, 1], &[1, 2, -1]] {
        assert!(!takes(unsound), "{unsound:?}");
    }
}
