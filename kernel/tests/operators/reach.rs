//! Reaching into lists by index. The twins loop over each list's range.

use striate_kernel::{Flat, Lane, Nesting, Value, Vector, locate};

use crate::{
    inputs::{self, bitmap},
    logic::slots,
    nesting::Lists,
    on_every_tier,
};

fn index(index: Option<usize>) -> Value {
    index.map(|index| index as i64).into()
}

#[test]
fn places_and_padding() {
    on_every_tier(|dice| {
        let lists = Lists::new(dice);
        let places = lists.ranges.iter().flat_map(|range| 1..=range.len() as u32);
        assert_eq!(*lists.nesting.positions(), Vec::from_iter(places));
        assert_eq!(*lists.nesting.begins(), Vec::from_iter(lists.ranges.iter().map(|range| range.start as u32)));
        let padded = Vec::from_iter(lists.ranges.iter().map(|range| range.len().max(1)));
        assert_eq!(lists.nesting.padded(), Lists::of(&padded).nesting);
    });
}

#[test]
fn slots_are_sorted_into_their_parents_lists() {
    on_every_tier(|dice| {
        let end = inputs::len(dice) / 8;
        let parents = inputs::indices(dice, end);
        let of_parent =
            |parent| Vec::from_iter((0..parents.len() as u32).filter(|&slot| parents[slot as usize] == parent));
        let twin = Vec::from_iter((0..end as u32).map(of_parent));
        let (lists, order) = Nesting::from_parents(&parents, end);
        assert_eq!(lists, Lists::of(&Vec::from_iter(twin.iter().map(Vec::len))).nesting);
        assert_eq!(*order, twin.concat());
    });
}

#[test]
fn a_search_stops_at_the_first_truth_or_fault() {
    on_every_tier(|dice| {
        let lists = Lists::new(dice);
        let len = lists.nesting.elements();
        let ((condition, truths), faulty) = (inputs::vector(dice, Lane::Bool, len), inputs::bits(dice, len));
        let condition = condition.with_fault(&bitmap(&faulty), |_| "a fault".into());
        for last in [false, true] {
            let twin = lists.ranges.iter().map(|range| {
                let mut stops = range.clone().filter(|&slot| faulty[slot] || truths[slot] == true.into());
                let stop = if last { stops.next_back() } else { stops.next() };
                stop.is_none_or(|slot| !faulty[slot]).then(|| index(stop))
            });
            assert_eq!(slots(&lists.nesting.find(&condition, last)), Vec::from_iter(twin));
        }
    });
}

#[test]
fn an_element_is_taken_by_its_place_from_either_end() {
    on_every_tier(|dice| {
        let (lists, lane) = (Lists::new(dice), dice.pick(&[Lane::I32, Lane::I64, Lane::I128]));
        let (len, far) = (lists.ranges.len(), if lane == Lane::I32 { i32::MAX.into() } else { (1 << 32) + 1 });
        let places = dice.several(len..=len, |dice| dice.pick(&[-1i64, 0, 1, 1, 2, 3, 9, far]));
        let known = inputs::bits(dice, len);
        let wanted = Vector::with_validity(Flat::from(places.clone()).in_lane(lane), bitmap(&known));
        let [begins, lengths] = [lists.nesting.begins(), lists.nesting.lengths()].map(Vector::from_indices);
        let (elements, values) = inputs::any_vector(dice, lists.nesting.elements());
        for from_end in [false, true] {
            let twin = Vec::from_iter(lists.ranges.iter().enumerate().map(|(list, range)| {
                let before = usize::try_from(places[list] - 1).ok().filter(|_| known[list])?;
                if from_end { range.clone().nth_back(before) } else { range.clone().nth(before) }
            }));
            let found = locate(&begins, &lengths, &wanted, from_end);
            assert_eq!(found.to_values(), Vec::from_iter(twin.iter().copied().map(index)));
            assert_eq!(*found.to_indices(), Vec::from_iter(twin.iter().map(|slot| slot.unwrap_or(0) as u32)));
            let taken = twin.iter().map(|slot| slot.map_or(Value::Null, |slot| values[slot].clone()));
            assert_eq!(elements.take(&found).to_values(), Vec::from_iter(taken));
        }
    });
}

#[test]
fn nestings_are_equal_only_if_both_their_bitmaps_are() {
    assert_ne!(Nesting::from_lengths([1, 2]), Nesting::from_lengths([2, 1]));
    assert_ne!(Nesting::from_lengths([0, 2]), Nesting::from_lengths([2, 0]));
}
