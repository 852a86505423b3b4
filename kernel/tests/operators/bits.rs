//! Bitmaps.

use striate_kernel::{Bitmap, BitmapMut};
use striate_tests::{parquet::hybrid::pack, random::Dice};

use crate::{
    gathered,
    inputs::{self, bitmap},
    kept, on_every_tier, ones, spread,
};

fn two_of_one_length(dice: &mut Dice) -> [Vec<bool>; 2] {
    let len = inputs::len(dice);
    [inputs::bits(dice, len), inputs::bits(dice, len)]
}

#[test]
fn logic() {
    on_every_tier(|dice| {
        let [a, b] = two_of_one_length(dice);
        let twin = |logic: fn(bool, bool) -> bool| a.iter().zip(&b).map(|(a, b)| logic(*a, *b)).collect::<Bitmap>();
        assert_eq!(&bitmap(&a) & &bitmap(&b), twin(|a, b| a && b));
        assert_eq!(&bitmap(&a) | &bitmap(&b), twin(|a, b| a || b));
        assert_eq!(bitmap(&a).and_not(&bitmap(&b)), twin(|a, b| a && !b));
        assert_eq!(!&bitmap(&a), twin(|a, _| !a));
        assert_eq!((!&bitmap(&a)).count_ones(), a.len() - ones(&a));
    });
}

#[test]
fn compress_and_expand() {
    on_every_tier(|dice| {
        let [bits, mask] = two_of_one_length(dice);
        let compressed = kept(&bits, &mask);
        assert_eq!(bitmap(&bits).compress(&bitmap(&mask)), bitmap(&compressed));
        assert_eq!(bitmap(&compressed).expand(&bitmap(&mask)), bitmap(&spread(&compressed, &mask, false)));
    });
}

#[test]
fn ranks_and_indices() {
    on_every_tier(|dice| {
        let [bits, _] = two_of_one_length(dice);
        let (mask, places) = (bitmap(&bits), kept(&Vec::from_iter(0..bits.len() as u32), &bits));
        assert_eq!(*mask.indices(), places);

        let ranks =
            (0..bits.len() as u32).map(|bit| (places.partition_point(|place| *place <= bit) as u32).wrapping_sub(1));
        assert_eq!(*mask.ranks(), Vec::from_iter(ranks));

        let n = dice.range(0..=bits.len());
        assert_eq!(mask.rank(n), ones(&bits[..n]));
        assert_eq!(mask.select(n), places.get(n).map(|place| *place as usize));
    });
}

#[test]
fn gather_slice_and_concat() {
    on_every_tier(|dice| {
        let [a, b] = two_of_one_length(dice);
        let (indices, range) = (inputs::indices(dice, a.len()), inputs::range(dice, a.len()));
        assert_eq!(bitmap(&a).gather(&indices), bitmap(&gathered(&a, &indices)));
        assert_eq!(bitmap(&a).slice(range.clone()), bitmap(&a[range.clone()]));
        assert_eq!(Bitmap::concat([&bitmap(&a), &bitmap(&b)]), bitmap(&[&a[..], &b].concat()));

        let bytes = pack(&Vec::from_iter(a.iter().map(|bit| u32::from(*bit))), 1);
        assert_eq!(Bitmap::from_bytes(&bytes, range.clone()), bitmap(&a[range]));
    });
}

#[test]
fn building() {
    on_every_tier(|dice| {
        let (mut built, mut twin) = (BitmapMut::default(), Vec::new());
        for _ in 0..8 {
            let (bit, count) = (dice.percent(50), dice.range(0..=130));
            let more = inputs::bits(dice, count);
            built.fill(bit, count);
            built.extend(&bitmap(&more));
            twin.extend([vec![bit; count], more].concat());
        }
        let cut = dice.range(0..=twin.len());
        assert_eq!(built.split_off(cut).freeze(), bitmap(&twin[cut..]));
        assert_eq!(built.freeze(), bitmap(&twin[..cut]));
    });
}

#[test]
fn testing_values() {
    on_every_tier(|dice| {
        let len = inputs::len(dice);
        let (a, b) = (inputs::words(dice, len, 3), inputs::words(dice, len, 3));
        assert_eq!(Bitmap::test(&a, |a| a < 3), a.iter().map(|a| *a < 3).collect());
        assert_eq!(Bitmap::test_pairs(&a, &b, |a, b| a <= b), a.iter().zip(&b).map(|(a, b)| a <= b).collect());
    });
}
