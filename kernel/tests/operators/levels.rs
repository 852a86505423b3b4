//! Unpacking, the hybrid encoding, and the scopes that levels describe.

use striate_kernel::{BitmapMut, BufferMut, Hybrid, LeafScopes, Levels, Nesting, unpack};
use striate_tests::{
    model::{Path, Step, Type, Value},
    parquet::hybrid::{encode, pack},
    random::Dice,
    reference::dremel::stripe,
};

use crate::{inputs, on_every_tier};

/// `bytes` at any alignment.
fn unaligned(dice: &mut Dice, bytes: &[u8]) -> bytes::Bytes {
    let offset = dice.range(0..=7);
    bytes::Bytes::from([&vec![0xff; offset], bytes].concat()).slice(offset..)
}

/// Random values and a cursor over their encoding.
fn encoded(dice: &mut Dice, width: u8) -> (Vec<u32>, Hybrid) {
    let len = inputs::len(dice);
    let values = inputs::words(dice, len, width);
    let bytes = encode(&values, width, dice.pick(&[1, 3, 8, 8, 100]));
    (values, Hybrid::new(unaligned(dice, &bytes), width).unwrap())
}

/// Reads `cursor` in pieces that end anywhere in a run, and skips some. Gives the values that it did not skip.
fn in_pieces(
    dice: &mut Dice,
    (values, mut cursor): (Vec<u32>, Hybrid),
    mut read: impl FnMut(&mut Hybrid, usize),
) -> Vec<u32> {
    let (mut rest, mut seen) = (&values[..], Vec::new());
    while !rest.is_empty() {
        let most = dice.pick(&[3, 70, 2000]).min(rest.len());
        let piece = rest.split_off(..dice.range(0..=most)).unwrap();
        if dice.percent(20) {
            cursor.skip(piece.len()).unwrap();
        } else {
            read(&mut cursor, piece.len());
            seen.extend(piece);
        }
    }
    seen
}

#[test]
fn unpacking_at_every_width() {
    on_every_tier(|dice| {
        for width in 0..=32 {
            let len = dice.range(0..=150);
            let values = dice.several(len..=len, |dice| dice.range(0..=(1u64 << width) - 1) as u32);
            let mut out = BufferMut::filled(7, 3);
            unpack(&unaligned(dice, &pack(&values, width)), width, len, &mut out);
            assert_eq!(*out, [vec![7; 3], values].concat(), "width {width}");
        }
    });
}

#[test]
fn hybrid_to_words() {
    on_every_tier(|dice| {
        for width in (dice.range(0..=10)..=32).step_by(11) {
            let (input, mut out) = (encoded(dice, width), BufferMut::default());
            let twin = in_pieces(dice, input, |cursor, count| cursor.read_words(count, &mut out).unwrap());
            assert_eq!(*out, twin, "width {width}");
        }
    });
}

#[test]
fn hybrid_to_bytes() {
    on_every_tier(|dice| {
        for width in 0..=8 {
            let (input, mut out) = (encoded(dice, width), BufferMut::default());
            let twin = in_pieces(dice, input, |cursor, count| cursor.read_bytes(count, &mut out).unwrap());
            assert_eq!(Vec::from_iter(out.iter().map(|byte| u32::from(*byte))), twin, "width {width}");
        }
    });
}

#[test]
fn hybrid_to_bits() {
    on_every_tier(|dice| {
        for width in 0..=1 {
            let (input, mut out) = (encoded(dice, width), BitmapMut::default());
            let twin = in_pieces(dice, input, |cursor, count| cursor.read_bits(count, &mut out).unwrap());
            assert_eq!(out.freeze(), twin.iter().map(|bit| *bit == 1).collect(), "width {width}");
        }
    });
}

#[test]
fn a_hybrid_stream_that_ends_early_is_an_error() {
    on_every_tier(|dice| {
        let width = dice.range(1..=32);
        let mut bytes = encode(&inputs::words(dice, 400, width), width, 8);
        bytes.truncate(dice.range(0..=bytes.len().saturating_sub(usize::from(width) + 1)));
        assert!(Hybrid::new(bytes, width).unwrap().read_words(400, &mut BufferMut::default()).is_err());
    });
}

#[test]
fn a_queue_of_levels() {
    on_every_tier(|dice| {
        let width = dice.range(0..=6);
        let (input, mut levels) = (encoded(dice, width), Levels::new((1 << width) - 1));
        let twin = in_pieces(dice, input, |cursor, count| levels.decode(cursor, count).unwrap());
        let (front, back) = twin.split_at(dice.range(0..=twin.len()));
        for (levels, twin) in [(levels.split_to(front.len()), front), (levels, back)] {
            assert_eq!((levels.len(), levels.is_empty()), (twin.len(), twin.is_empty()));
            let level = dice.range(0..=levels.max() + 1);
            assert_eq!(levels.at_least(level), twin.iter().map(|twin| *twin >= level.into()).collect());
        }
    });
}

#[test]
fn a_level_above_the_greatest_is_an_error() {
    on_every_tier(|dice| {
        let mut levels = inputs::words(dice, 300, 2);
        levels[dice.range(0..=299)] = 6;
        let mut cursor = Hybrid::new(encode(&levels, 3, dice.pick(&[1, 8])), 3).unwrap();
        assert!(Levels::new(5).decode(&mut cursor, 300).is_err());
    });
}

/// The definition level of a slot that reaches the end of `path`.
fn definition(ty: &Type, path: &[Step]) -> u8 {
    let added =
        |(i, step): (usize, &Step)| u8::from(*step == Step::Each) + u8::from(ty.at(&path[..i]).child(step).nullable);
    path.iter().enumerate().map(added).sum()
}

#[test]
fn levels_describe_the_records_that_were_striped() {
    on_every_tier(|dice| {
        let records = dice.range(0..=70);
        let table = dice.table(records);
        let leaf = table.ty.leaves().into_iter().max_by_key(Path::depth).unwrap();
        let slots = stripe(&table.ty, &table.records, &leaf);
        let max = definition(&table.ty, &leaf);
        let repetitions =
            Levels::from_bytes(&Vec::from_iter(slots.iter().map(|slot| slot.repetition as u8)), leaf.depth() as u8);
        let definitions =
            Levels::from_bytes(&Vec::from_iter(slots.iter().map(|slot| slot.definition as u8)), max).unwrap();
        let lists: Vec<_> = leaf.scopes().map(|scope| definition(&table.ty, &scope.parent()) + 1).collect();
        let scopes = LeafScopes::new(&repetitions.unwrap(), &definitions, &lists).unwrap();

        let mut occurrences = table.records;
        for scope in leaf.scopes() {
            let lists: Vec<Value> = occurrences.iter().map(|parent| parent.at(scope.parent().tail())).collect();
            assert_eq!(
                scopes.nesting(scope.depth()),
                Nesting::from_lengths(lists.iter().map(|list| list.elements().len()))
            );
            occurrences = lists.iter().flat_map(Value::elements).cloned().collect();
        }
        let validity = definitions.at_least(max).compress(scopes.opens(leaf.depth()));
        assert_eq!(validity, occurrences.iter().map(|occurrence| !occurrence.at(leaf.tail()).is_null()).collect());
    });
}

#[test]
fn a_list_is_continued_only_after_one_of_its_elements() {
    on_every_tier(|dice| {
        let len = dice.range(1..=200);
        let mut slots = dice.several(len..=len, |dice| (0, dice.range(0..=1)));
        for slot in 1..len {
            slots[slot].0 = slots[slot - 1].1 & slots[slot].1 & dice.range(0..=1);
        }
        let is_taken = |slots: &[(u8, u8)]| {
            let (repetition, definition): (Vec<_>, Vec<_>) = slots.iter().copied().unzip();
            let [repetition, definition] =
                [repetition, definition].map(|levels| Levels::from_bytes(&levels, 1).unwrap());
            LeafScopes::new(&repetition, &definition, &[1]).is_ok()
        };
        assert!(is_taken(&slots));
        for slot in [0, 1, 63, 64, 65, 128, dice.range(0..=199)].into_iter().filter(|&slot| slot < len) {
            let mut continued = slots.clone();
            continued[slot].0 = 1;
            assert_eq!(is_taken(&continued), slot > 0 && slots[slot - 1].1 == 1 && slots[slot].1 == 1, "slot {slot}");
        }
    });
}

/// Long streams stay in the fast loop, which has its own reader for each length of header.
#[test]
fn runs_of_any_length_in_long_streams() {
    on_every_tier(|dice| {
        let (width, mut values) = (dice.pick(&[1, 2, 3, 4, 8, 9, 17]), Vec::new());
        for _ in 0..12 {
            let most = (1 << width) - 1;
            let [repeated, packed] =
                [&[8, 63, 64, 65, 200, 200, 8192][..], &[0, 8, 64, 72, 504, 512]].map(|lengths| dice.pick(lengths));
            values.extend(vec![dice.range(0..=most); repeated]);
            values.extend(dice.several(packed..=packed, |dice| dice.range(0..=most)));
        }
        let mut cursor = Hybrid::new(encode(&values, width, 8), width).unwrap();
        let (mut read, cut) = (BufferMut::default(), dice.range(0..=values.len()));
        let mut skipping = cursor.clone();
        for count in [cut, values.len() - cut] {
            cursor.read_words(count, &mut read).unwrap();
        }
        skipping.skip(cut).unwrap();
        skipping.read_words(values.len() - cut, &mut read).unwrap();
        assert!(*read == [&values, &values[cut..]].concat(), "width {width}");
    });
}

#[test]
fn a_damaged_hybrid_stream_says_what_is_wrong() {
    let message = |bytes: &[u8], width| {
        let read =
            Hybrid::new(bytes.to_vec(), width).and_then(|mut runs| runs.read_words(200, &mut BufferMut::default()));
        read.unwrap_err().to_string()
    };
    assert!(message(&[], 33).contains("claims 33 bits"));
    assert!(message(&[0x80; 4], 3).contains("ends before its last value"));
    assert!(message(&[0x80; 5], 3).contains("has an overlong run"));
    assert!(message(&[2 << 1, 1], 9).contains("ends inside a run"));
    for header in [&[2 << 1][..], &[0x80, 1]] {
        for padding in [0, 200] {
            assert!(message(&[header, &[8], &vec![3; padding]].concat(), 3).contains("repeats 8, which does not fit"));
        }
    }
}

#[test]
fn the_last_packed_run_may_lack_its_padding() {
    let values = [1, 2, 3, 4, 5, 6, 7, 0, 1, 2];
    let cursor = Hybrid::new([vec![2 << 1 | 1], pack(&values, 3)].concat(), 3).unwrap();
    let mut read = BufferMut::default();
    cursor.clone().read_words(10, &mut read).unwrap();
    assert_eq!(*read, values);
    assert!(cursor.clone().skip(11).is_err());
}
