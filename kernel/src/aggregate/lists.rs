//! The loops that reduce each list that is not empty.

use std::{array, mem, slice};

use bytemuck::Pod;
use num_traits::{PrimInt, WrappingAdd, WrappingSub};
use striate_expr::{Lane, Type};

use crate::{
    Bitmap, Buffer, BufferMut, Flat, Grouper, Native, Nesting, Values, Vector, moves,
    simd::{BLOCK, dispatch, first_block},
    vector::with_codes,
};

/// The sum of each list that is not empty, if the values bound those to 64 bits.
///
/// It is the difference of two running sums. Those may wrap, as long as no list's own sum can.
pub(super) fn exact_sums(values: &Values, lists: &Nesting) -> Option<Flat> {
    if values.is_empty() {
        return None;
    }
    let values = if values.entries().len() > values.len() { &values.flatten().into() } else { values };
    // A list lies in a run of words with no start, and in the word on either side.
    let gaps = lists.starts().words().split(|&word| word != 0).map(<[u64]>::len);
    let longest = (gaps.max().unwrap_or(0) + 2) * BLOCK;
    let ends = lists.ends();
    Some(match (values, values.entries().significant_bits()? + longest.next_power_of_two().ilog2()) {
        (Values::Coded(coded), ..=32) if let Flat::I32(entries) = &**coded.dictionary() => {
            // The lookups are scalar and leave the adders idle, so a scalar running sum comes free.
            differences(&with_codes!(coded, |codes| running_sums(codes.entries(entries), &ends))).into()
        }
        (_, ..=32) => {
            let values = values.flatten().in_lane(Lane::I32);
            let running = moves::compress(&moves::running_sums(values.numbers())[1..], &ends);
            differences(&running).into()
        }
        (_, ..=64) => differences(&match values.flatten() {
            Flat::I32(values) => running_sums(values.iter().map(|&value| i64::from(value)), &ends),
            values => running_sums(values.in_lane(Lane::I64).numbers::<i64>().iter().copied(), &ends),
        })
        .into(),
        _ => return None,
    })
}

/// The wrapping sum of `values` up to each of `ends`.
fn running_sums<T: Native + WrappingAdd>(values: impl ExactSizeIterator<Item = T>, ends: &Bitmap) -> Buffer<T> {
    let mut sum = T::default();
    let sums = BufferMut::from_values(values.map(|value| {
        sum = sum.wrapping_add(&value);
        sum
    }));
    moves::compress(&sums, ends)
}

fn differences<T: Native + WrappingSub>(running: &[T]) -> Buffer<T> {
    let mut steps = BufferMut::with_len(running.len());
    steps[0] = running[0];
    let pairs = steps[1..].iter_mut().zip(running.iter().zip(&running[1..]));
    dispatch!(|simd| pairs.for_each(|(step, (before, after))| *step = after.wrapping_sub(before)));
    steps.freeze()
}

/// Each list starts from zero: with running sums, one list's Infinity or 1e300 would leak into the next.
pub(super) fn float_sums(values: &Flat, lists: &Nesting) -> BufferMut<f64> {
    fn sums<T: Pod + Into<f64>>(values: &[T], lists: &Nesting) -> BufferMut<f64> {
        let widened = |value: T, is_live: i64| f64::from_bits(value.into().to_bits() & is_live.cast_unsigned());
        fold_lists(values, lists, widened, |a, b| a + b)
    }
    if let Flat::F32(values) = values { sums(values, lists) } else { sums::<f64>(values.numbers(), lists) }
}

/// The least or greatest of `keys` in each list.
pub(super) fn extremes(keys: &Flat, lists: &Nesting, greatest: bool) -> Flat {
    fn fold<T: Native + PrimInt + From<i8>>(keys: &[T], lists: &Nesting, greatest: bool) -> Flat {
        let or = |otherwise: T| move |key: T, is_live: T| key & is_live | otherwise & !is_live;
        if greatest {
            fold_lists(keys, lists, or(T::min_value()), T::max).into()
        } else {
            fold_lists(keys, lists, or(T::max_value()), T::min).into()
        }
    }
    match keys {
        Flat::I32(keys) => fold(keys, lists, greatest),
        Flat::I64(keys) => fold(keys, lists, greatest),
        _ => fold::<i128>(keys.numbers(), lists, greatest),
    }
}

/// Values that [`fold_lists`] takes at once. Most real lists are no longer.
const STEP: usize = 8;

/// Folds each list in [`STEP`] interleaved parts, and then the parts in pairs. The order is the same on every tier.
///
/// `enter` is given each value with a mask of ones, or of zeros past the list's end. For those it must give what
/// `combine` ignores. So a short list takes no branch, and no list waits for the one before.
#[inline]
fn fold_lists<T: Pod, M: Copy + From<i8>, A: Pod>(
    values: &[T],
    lists: &Nesting,
    enter: impl Fn(T, M) -> A,
    combine: impl Fn(A, A) -> A,
) -> BufferMut<A> {
    let (begins, lengths) = (lists.starts().indices(), lists.filled_lengths());
    let mut results = BufferMut::with_len(begins.len());
    let live: [M; 2 * STEP] = array::from_fn(|place| M::from(-i8::from(place < STEP)));
    let lists = results.iter_mut().zip(begins.iter().zip(lengths.iter()));
    dispatch!(move |simd| for (result, (&begin, &len)) in lists {
        let (mut next, end) = (begin as usize, begin as usize + len as usize);
        let step = |start: usize| {
            let (spare, live) = (&mut None, &live[STEP - (end - start).min(STEP)..][..STEP]);
            let values: &[T; STEP] = first_block(&values[start..], spare);
            let mut entered = [A::zeroed(); STEP];
            (0..STEP).for_each(|place| entered[place] = enter(values[place], live[place]));
            entered
        };
        let mut parts = step(next);
        while next + STEP < end {
            next += STEP;
            parts.iter_mut().zip(step(next)).for_each(|(part, more)| *part = combine(*part, more));
        }
        let [a, b, c, d, e, f, g, h] = parts;
        *result = combine(combine(combine(a, e), combine(c, g)), combine(combine(b, f), combine(d, h)));
    });
    results
}

/// Which of `values` appear in their list for the first time.
pub(super) fn first_appearances(values: &Vector, ty: Type, lists: &Nesting) -> Bitmap {
    let groups = Grouper::new(&[ty]).assign(slice::from_ref(values));
    let (mut last_lists, lists) = (BufferMut::filled(u32::MAX, groups.end()), lists.ranks());
    let (last_lists, ids) = (&mut *last_lists, groups.ids());
    let before = ids.iter().zip(lists.iter()).map(|(&id, &list)| mem::replace(&mut last_lists[id as usize], list));
    Bitmap::test_pairs(&BufferMut::from_values(before), lists, |before, list| before != list)
}
