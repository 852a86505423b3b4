//! Exact sums, at the sizes where they must move to a wider lane.

use striate_kernel::{Aggregator, Groups, Lane, Nesting, Reduction, Type, Vector};

use crate::{
    calls::{Case, assigned},
    inputs::type_of,
    on_every_tier,
};

#[test]
fn sums_that_outgrow_their_lanes() {
    on_every_tier(|dice| {
        Case::heavy(dice).check_within(dice);
        Case::heavy(dice).check_by_group(dice);
    });
}

#[test]
fn a_long_batch_of_the_least_integers_keeps_its_count_and_its_sum() {
    let int = type_of(Lane::I32);
    for len in [1 << 15, (1 << 16) - 1, 1 << 16, 1 << 17] {
        let (groups, values) = (assigned(&vec![1; len], 2), [Vector::new(vec![i32::MIN; len])]);
        let of_group = |reduction, output| {
            let mut accumulator = Aggregator::new(reduction, int, output).accumulator();
            accumulator.update(&groups, &values).unwrap();
            accumulator.finish(2).value(1)
        };
        assert_eq!(of_group(Reduction::Sum, Type::BIGINT), (i64::from(i32::MIN) * len as i64).into());
        assert_eq!(of_group(Reduction::Count, Type::BIGINT), (len as i64).into());
    }
}

#[test]
fn a_group_takes_a_wider_sum_just_before_it_would_overflow() {
    let output = Type::Decimal { precision: 38, scale: 0 };
    for bits in [31, 55, 60, 61, 62] {
        let mut sum = Aggregator::new(Reduction::Sum, Type::BIGINT, output).accumulator();
        for _ in 0..300 {
            sum.update(&Groups::new(vec![1].into(), 2), &[Vector::new(vec![-1i64 << bits])]).unwrap();
        }
        assert_eq!(sum.finish(2).value(1), (-300i128 << bits).into());
    }
}

/// The list covers most of the words on either side of those in which no list starts.
#[test]
fn a_list_that_straddles_words_does_not_overflow_its_lane() {
    let sum = Aggregator::new(Reduction::Sum, Type::BIGINT, Type::BIGINT);
    for (len, bits) in [126, 190, 254].into_iter().flat_map(|len| (22..=31).map(move |bits| (len, bits))) {
        let (lists, value) = (Nesting::from_lengths([1, len, 1]), -1 << bits);
        let sums = sum.within(&lists, &[Vector::new(vec![value; len + 2])]);
        assert_eq!(sums.value(1), (i64::from(value) * len as i64).into());
    }
}

#[test]
fn a_mean_of_decimals_is_in_their_units() {
    let mean = Aggregator::new(Reduction::Avg, Type::Decimal { precision: 9, scale: 2 }, Type::Double);
    let means = mean.within(&Nesting::from_lengths([2, 1]), &[Vector::new(vec![125, 175, 50])]);
    assert_eq!(means, Vector::new(vec![1.5, 0.5]));
}
