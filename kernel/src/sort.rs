//! Sorting and top-k.

use std::{
    cmp::{Ordering, Reverse},
    ops::Range,
};

use crate::{Bitmap, Buffer, Flat, Native, Values, Vector, simd::first_word, vector::with_numbers};

/// The direction of one sort key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Order {
    /// Whether the greatest value comes first.
    pub descending: bool,
    /// Whether NULL comes before every value, not after.
    pub nulls_first: bool,
}

/// The slots in the order of one or more keys. Ties keep their order.
///
/// ```
/// use striate_kernel::{Order, Vector, sort};
///
/// assert_eq!(*sort(&[(Vector::from_iter([None, Some(5), Some(2)]), Order::default())]), [2, 1, 0]);
/// ```
pub fn sort(keys: &[(Vector, Order)]) -> Buffer<u32> {
    top_k(keys, usize::MAX)
}

/// The first `k` slots that [`sort`] would give, without sorting the rest.
///
/// ```
/// use striate_kernel::{Order, Vector, top_k};
///
/// let descending = Order { descending: true, ..Order::default() };
/// assert_eq!(*top_k(&[(Vector::new(vec![3, 9, 1, 9]), descending)], 2), [1, 3]);
/// ```
pub fn top_k(keys: &[(Vector, Order)], k: usize) -> Buffer<u32> {
    let len = keys[0].0.len();
    let all = 0..len;
    let slots = (0..u32::try_from(len).expect("under 2^32 slots")).collect();
    let mut sorter = Sorter { slots, ties: vec![all], k: k.min(len) };
    // Each key sorts only what the keys before it left tied, so its loop knows its type.
    for (key, order) in keys {
        assert_eq!(key.len(), len, "keys of different lengths");
        if sorter.ties.is_empty() {
            break;
        }
        let validity = key.validity();
        with_numbers!(&key.spread().flatten(), |numbers| {
                let numbers = &**numbers;
                sorter.refine(*order, validity, |slot| numbers[slot].key());
            },
            Flat::Bool(bits) => sorter.refine(*order, validity, |slot| bits[slot]),
            Flat::Text(texts) => sorter.refine(*order, validity, |slot| text_key(texts.get(slot))),
        );
    }
    sorter.slots.truncate(sorter.k);
    sorter.slots.into()
}

/// The slots that [`sort`] would not put after `cutoff`, which is one value.
///
/// ```
/// use striate_kernel::{Bitmap, Flat, Order, Vector, contenders};
///
/// let key = Vector::from_iter([Some(3), None, Some(9), Some(5)]);
/// assert_eq!(contenders(&key, Order::default(), &Flat::from(vec![5])), Bitmap::from([1, 0, 0, 1]));
/// ```
pub fn contenders(key: &Vector, order: Order, cutoff: &Flat) -> Bitmap {
    fn test<T: Native + Ord>(keys: &[T], cutoff: &Flat, descending: bool) -> Bitmap {
        let cutoff: T = cutoff.numbers()[0];
        if descending {
            Bitmap::test(keys, move |key| key >= cutoff)
        } else {
            Bitmap::test(keys, move |key| key <= cutoff)
        }
    }
    let of_flat = |values: &Flat| {
        if let Flat::Text(texts) = values {
            let (cutoff, behind) =
                (text_key(cutoff.texts().get(0)), if order.descending { Ordering::Less } else { Ordering::Greater });
            return texts.iter().map(|text| text_key(text).cmp(&cutoff) != behind).collect();
        }
        let (keys, cutoff) = (values.keys(), cutoff.keys().narrowed());
        let lane = keys.lane().max(cutoff.lane());
        match (keys.in_lane(lane), &cutoff.in_lane(lane)) {
            (Flat::I32(keys), cutoff) => test(&keys, cutoff, order.descending),
            (Flat::I64(keys), cutoff) => test(&keys, cutoff, order.descending),
            (keys, cutoff) => test::<i128>(keys.numbers(), cutoff, order.descending),
        }
    };
    let reaches = match key.stored() {
        values if values.is_empty() => Bitmap::filled(false, 0),
        Values::Coded(coded) if coded.dictionary().len() < key.len() => coded.test(&of_flat(coded.dictionary())),
        values => of_flat(&values.flatten()),
    };
    let reaches = Vector::with_validity(reaches, key.validity().cloned()).truths();
    key.validity().filter(|_| order.nulls_first).map_or_else(|| reaches.clone(), |valid| &reaches | &!valid)
}

/// Orders as the text does, and decides most comparisons without following the pointer.
pub(crate) fn text_key(text: &[u8]) -> (u64, &[u8]) {
    (first_word(text).swap_bytes(), text)
}

struct Sorter {
    /// In order as far as the tie that holds place `k`, and arbitrary beyond it.
    slots: Vec<u32>,
    ties: Vec<Range<usize>>,
    k: usize,
}

impl Sorter {
    fn refine<K: Ord + Copy>(&mut self, order: Order, validity: Option<&Bitmap>, key: impl Fn(usize) -> K) {
        for tie in std::mem::take(&mut self.ties) {
            let tie = validity.map_or(tie.clone(), |validity| self.set_nulls_aside(tie, validity, order.nulls_first));
            if order.descending { self.sort_tie(tie, |slot| Reverse(key(slot))) } else { self.sort_tie(tie, &key) }
        }
    }

    /// Makes the nulls a tie of their own, and returns the range of the others.
    fn set_nulls_aside(&mut self, tie: Range<usize>, validity: &Bitmap, nulls_first: bool) -> Range<usize> {
        let (front, back): (Vec<u32>, Vec<u32>) =
            self.slots[tie.clone()].iter().partition(|&&slot| validity[slot as usize] != nulls_first);
        let (first, second) = (tie.start..tie.start + front.len(), tie.start + front.len()..tie.end);
        self.slots[first.clone()].copy_from_slice(&front);
        self.slots[second.clone()].copy_from_slice(&back);
        let (nulls, others) = if nulls_first { (first, second) } else { (second, first) };
        self.note_tie(nulls);
        others
    }

    fn sort_tie<K: Ord + Copy>(&mut self, tie: Range<usize>, key: impl Fn(usize) -> K) {
        let wanted = self.k.saturating_sub(tie.start);
        let keyed = self.slots[tie.clone()].iter().map(|&slot| (key(slot as usize), slot));
        let mut keyed: Vec<_> = match wanted {
            0 => return,
            _ if wanted >= tie.len() / 2 => keyed.collect(),
            _ => {
                let last = nth_least(keyed.clone().map(|(key, _)| key), wanted);
                keyed.filter(|(key, _)| *key <= last).collect()
            }
        };
        keyed.sort_unstable();
        let mut start = tie.start;
        for equals in keyed.chunk_by(|a, b| a.0 == b.0) {
            self.slots[start..].iter_mut().zip(equals).for_each(|(place, &(_, slot))| *place = slot);
            self.note_tie(start..start + equals.len());
            start += equals.len();
        }
    }

    fn note_tie(&mut self, tie: Range<usize>) {
        if tie.len() > 1 && tie.start < self.k {
            self.ties.push(tie);
        }
    }
}

/// The `n`th least of `keys`, from 1. Once it has a bound, most keys cost one comparison and no store.
fn nth_least<K: Ord + Copy>(keys: impl Iterator<Item = K>, n: usize) -> K {
    let (mut least, mut bound) = (Vec::new(), None);
    for key in keys {
        if bound.is_none_or(|bound| key < bound) {
            least.push(key);
            if least.len() == 2 * n + 64 {
                bound = Some(*least.select_nth_unstable(n - 1).1);
                least.truncate(n);
            }
        }
    }
    *least.select_nth_unstable(n - 1).1
}
