//! Reading all the keys of a slot as one byte, while they have few values between them.
//!
//! Each key is a digit: its dictionary code, or how far it is above the least value. The byte is the number that the
//! digits spell, so no key is hashed unless its byte is new.

use std::{ops::RangeInclusive, sync::Arc};

use striate_expr::Lane;

use crate::{
    Buffer, BufferMut, Coded, Flat, Values, Vector, moves,
    simd::{BLOCK, CodeSet, dispatch, first_block, low_bits, ones},
    vector::Codes,
};

/// The values that a digit stands for.
#[derive(Clone)]
enum Alphabet {
    Entries(Arc<Flat>),
    Range(RangeInclusive<i128>),
}

#[derive(Clone)]
struct Digit {
    alphabet: Alphabet,
    /// If so, 0 stands for NULL and the values start from 1.
    has_null: bool,
}

/// One key's values in a batch, other than NULL.
enum Letters {
    Codes(Buffer<u8>),
    Numbers(Flat),
}

impl Digit {
    fn of(key: &Vector) -> Option<(Self, Letters)> {
        let (alphabet, letters) = match key.packed() {
            Values::Coded(ref coded) if let Codes::Bytes(codes) = coded.stored_codes() => {
                (Alphabet::Entries(coded.dictionary().clone()), Letters::Codes(codes.indices().clone()))
            }
            values if values.lane().is_integer() || values.lane() == Lane::Bool => {
                let numbers = values.flatten().keys();
                let range = numbers
                    .bounds()
                    .filter(|range| range.start().abs_diff(*range.end()) < Coded::BYTE_ENTRIES as u128)?;
                (Alphabet::Range(range), Letters::Numbers(numbers))
            }
            _ => return None,
        };
        Some((Self { alphabet, has_null: key.validity().is_some() }, letters))
    }

    fn base(&self) -> usize {
        usize::from(self.has_null)
            + match &self.alphabet {
                Alphabet::Entries(entries) => entries.len(),
                Alphabet::Range(range) => {
                    range.start().abs_diff(*range.end()).min(Coded::BYTE_ENTRIES as u128) as usize + 1
                }
            }
    }

    /// A digit that serves for the values of both, if they are of a kind.
    fn union(&self, other: &Self) -> Option<Self> {
        let alphabet = match (&self.alphabet, &other.alphabet) {
            (Alphabet::Entries(a), Alphabet::Entries(b)) if Arc::ptr_eq(a, b) => self.alphabet.clone(),
            (Alphabet::Range(a), Alphabet::Range(b)) => {
                Alphabet::Range(*a.start().min(b.start())..=*a.end().max(b.end()))
            }
            _ => return None,
        };
        Some(Self { alphabet, has_null: self.has_null | other.has_null })
    }

    fn spell(&self, key: &Vector, letters: Letters) -> Buffer<u8> {
        fn shifted<T: Copy>(letters: &[T], low_byte: impl Fn(T) -> u8, shift: u8) -> Buffer<u8> {
            dispatch!(|simd| BufferMut::from_values(letters.iter().map(|&letter| low_byte(letter).wrapping_add(shift))))
                .freeze()
        }
        let least = if let Alphabet::Range(range) = &self.alphabet { *range.start() as u8 } else { 0 };
        let digits = match (letters, u8::from(self.has_null).wrapping_sub(least)) {
            (Letters::Codes(codes), 0) => codes,
            (Letters::Codes(codes), shift) => shifted(&codes, |code| code, shift),
            (Letters::Numbers(numbers), shift) => {
                shifted(numbers.in_lane(Lane::I32).numbers(), |n: i32| n as u8, shift)
            }
        };
        key.validity().map_or_else(|| digits.clone(), |validity| moves::expand(&digits, validity))
    }
}

/// The number of bytes that `digits` can spell, if they can spell nothing else.
fn size(digits: &[Digit]) -> Option<usize> {
    digits.iter().try_fold(1, |size, digit| Some(size * digit.base()).filter(|&size| size <= Coded::BYTE_ENTRIES))
}

/// The groups of the bytes seen so far.
#[derive(Clone)]
pub(super) struct Digits {
    digits: Vec<Digit>,
    groups: Buffer<u32>,
    unseen: CodeSet,
    unseen_count: usize,
}

impl Digits {
    /// Each slot's byte, and what is `known` of such bytes. That starts afresh if these keys need other digits.
    pub(super) fn spell(known: Option<Self>, keys: &[Vector]) -> Option<(Self, Buffer<u8>)> {
        let (needed, letters): (Vec<_>, Vec<_>) = keys.iter().map(Digit::of).collect::<Option<_>>()?;
        let union = |known: &Self| {
            known.digits.iter().zip(&needed).map(|(old, new)| old.union(new)).collect::<Option<Vec<_>>>()
        };
        let this = match known.as_ref().and_then(union).and_then(|union| Some((size(&union)?, union))) {
            Some((size, _)) if let Some(known) = known.filter(|known| known.groups.len() == size) => known,
            Some((size, union)) => Self::new(union, size),
            None => Self::new(needed.clone(), size(&needed)?),
        };
        let mut digits =
            this.digits.iter().zip(keys).zip(letters).map(|((digit, key), letters)| (digit.spell(key, letters), digit));
        let (first, _) = digits.next()?;
        let bytes = digits.fold(first, |number, (next, digit)| {
            let (pairs, base) = (number.iter().zip(next.iter()), digit.base() as u8);
            dispatch!(|simd| BufferMut::from_values(
                pairs.map(|(number, next)| number.wrapping_mul(base).wrapping_add(*next))
            ))
            .freeze()
        });
        Some((this, bytes))
    }

    fn new(digits: Vec<Digit>, size: usize) -> Self {
        let unseen = (0..size).map(|byte| byte as u8).collect();
        Self { digits, groups: BufferMut::filled(0, size).freeze(), unseen, unseen_count: size }
    }

    /// The group of each byte. `resolve` is asked for those of the slots where a byte is first seen.
    pub(super) fn groups(&mut self, bytes: &[u8], resolve: impl FnOnce(&[u32]) -> Buffer<u32>) -> Buffer<u32> {
        let mut firsts = Vec::new();
        dispatch!(|simd| for (bytes, start) in bytes.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            if firsts.len() == self.unseen_count {
                break;
            }
            for slot in ones(simd.members(&self.unseen, first_block(bytes, &mut None)) & low_bits(bytes.len())) {
                if self.unseen.contains(bytes[slot]) {
                    self.unseen.toggle(bytes[slot]);
                    firsts.push(start + slot as u32);
                }
            }
        });
        if !firsts.is_empty() {
            let mut groups = BufferMut::from_values(self.groups.iter().copied());
            for (&slot, &group) in firsts.iter().zip(resolve(&firsts).iter()) {
                groups[usize::from(bytes[slot as usize])] = group;
            }
            (self.groups, self.unseen_count) = (groups.freeze(), self.unseen_count - firsts.len());
        }
        self.groups.clone()
    }
}
