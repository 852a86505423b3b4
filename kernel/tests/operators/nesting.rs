//! Operators that move between a scope and the one around it. Their twins loop over offsets.

use std::ops::Range;

use striate_kernel::{Bitmap, Nesting};
use striate_tests::random::Dice;

use crate::{
    gathered,
    inputs::{self, bitmap},
    on_every_tier, ones, spread,
};

/// Lists both ways: as a nesting, and as the range of each one's elements.
pub struct Lists {
    pub nesting: Nesting,
    pub ranges: Vec<Range<usize>>,
}

impl Lists {
    pub fn new(dice: &mut Dice) -> Self {
        let parents = inputs::len(dice) / dice.pick(&[1, 1, 4]);
        Self::of(&inputs::lengths(dice, parents))
    }

    pub fn of(lengths: &[usize]) -> Self {
        let starts = lengths.iter().flat_map(|&length| (0..length).map(|place| place == 0)).collect();
        let ranges = lengths.iter().scan(0, |end, length| {
            Some(
                *end..{
                    *end += length;
                    *end
                },
            )
        });
        Self {
            nesting: Nesting::new(starts, lengths.iter().map(|length| *length > 0).collect()),
            ranges: ranges.collect(),
        }
    }

    fn lengths(&self) -> Vec<usize> {
        self.ranges.iter().map(Range::len).collect()
    }

    pub fn parent_indices(&self) -> Vec<u32> {
        self.ranges.iter().zip(0..).flat_map(|(range, parent)| vec![parent; range.len()]).collect()
    }

    /// `reduce` of each list's share of `elements`.
    pub fn each<T, R>(&self, elements: &[T], reduce: impl Fn(&[T]) -> R) -> Vec<R> {
        self.ranges.iter().map(|range| reduce(&elements[range.clone()])).collect()
    }
}

#[test]
fn lengths_and_offsets() {
    on_every_tier(|dice| {
        let lists = Lists::new(dice);
        let offsets: Vec<_> = [0].into_iter().chain(lists.ranges.iter().map(|range| range.end as u32)).collect();
        assert_eq!(*lists.nesting.offsets(), offsets);
        assert_eq!(Vec::from_iter(lists.nesting.lengths().iter().map(|length| *length as usize)), lists.lengths());
        assert_eq!(*lists.nesting.parent_indices(), lists.parent_indices());
        assert_eq!(Nesting::from_lengths(lists.lengths()), lists.nesting);
        assert_eq!(Nesting::from_offsets(&Vec::from_iter(offsets.iter().map(|offset| offset + 5))), lists.nesting);

        let ends = lists.ranges.iter().flat_map(|range| range.clone().map(|element| element + 1 == range.end));
        assert_eq!(lists.nesting.ends(), ends.collect());
    });
}

#[test]
fn passing_down() {
    on_every_tier(|dice| {
        let lists = Lists::new(dice);
        let selected = inputs::bits(dice, lists.ranges.len());
        assert_eq!(lists.nesting.down(&bitmap(&selected)), bitmap(&gathered(&selected, &lists.parent_indices())));

        let (vector, values) = inputs::any_vector(dice, lists.ranges.len());
        assert_eq!(lists.nesting.repeat(&vector).to_values(), gathered(&values, &lists.parent_indices()));
    });
}

#[test]
fn passing_up() {
    on_every_tier(|dice| {
        let lists = Lists::new(dice);
        let selected = inputs::bits(dice, lists.nesting.elements());
        assert_eq!(lists.nesting.up(&bitmap(&selected)), bitmap(&lists.each(&selected, |list| list.contains(&true))));
        assert_eq!(lists.nesting.keep_elements(&bitmap(&selected)), Lists::of(&lists.each(&selected, ones)).nesting);

        let only_first = |list: &[bool]| {
            let first = list.iter().position(|bit| *bit);
            (0..list.len()).map(move |place| Some(place) == first)
        };
        let firsts: Bitmap =
            lists.each(&selected, |list| Vec::from_iter(only_first(list))).concat().into_iter().collect();
        assert_eq!(lists.nesting.first(&bitmap(&selected)), firsts);
    });
}

#[test]
fn adding_and_removing_parents() {
    on_every_tier(|dice| {
        let len = inputs::len(dice);
        let kept = inputs::bits(dice, len);
        let lengths = inputs::lengths(dice, ones(&kept));
        let (few, all) = (Lists::of(&lengths).nesting, Lists::of(&spread(&lengths, &kept, 0)).nesting);
        assert_eq!(few.expand_parents(&bitmap(&kept)), all);
        assert_eq!(all.keep_parents(&bitmap(&kept)), few);
    });
}

#[test]
fn skipping_a_scope() {
    on_every_tier(|dice| {
        let outer = Lists::new(dice);
        let inner = inputs::lengths(dice, outer.nesting.elements());
        let totals = outer.each(&inner, |lengths| lengths.iter().sum());
        assert_eq!(outer.nesting.then(&Lists::of(&inner).nesting), Lists::of(&totals).nesting);
    });
}

#[test]
fn gather_slice_and_concat() {
    on_every_tier(|dice| {
        let (lists, more) = (Lists::new(dice), Lists::new(dice));
        let indices = inputs::indices(dice, lists.ranges.len());
        let (nesting, elements) = lists.nesting.gather(&indices);
        assert_eq!(nesting, Lists::of(&gathered(&lists.lengths(), &indices)).nesting);
        assert!(
            elements
                .iter()
                .map(|element| *element as usize)
                .eq(gathered(&lists.ranges, &indices).into_iter().flatten())
        );

        let parents = inputs::range(dice, lists.ranges.len());
        let (nesting, elements) = lists.nesting.slice(parents.clone());
        assert_eq!(nesting, Lists::of(&lists.lengths()[parents.clone()]).nesting);
        assert!(elements.eq(lists.ranges[parents].iter().cloned().flatten()));

        let both = Lists::of(&[lists.lengths(), more.lengths()].concat());
        assert_eq!(Nesting::concat([&lists.nesting, &more.nesting]), both.nesting);
    });
}
