//! Reductions that look at a whole list at once. Each gives a value for every list that is not empty.

use crate::{BufferMut, Flat, Native, Nesting, Texts, TextsMut};

/// The value a `fraction` of the way through each sorted list, between its two neighbours.
pub(super) fn quantiles(values: &Flat, scale: u8, lists: &Nesting, fraction: f64) -> BufferMut<f64> {
    let mut keys = BufferMut::from_values(values.doubles(scale).iter().map(|value| value.key()));
    quantiles_of_keys(&mut keys, lists, fraction)
}

/// As [`quantiles`], from the keys of doubles, which it reorders.
pub(super) fn quantiles_of_keys(mut keys: &mut [i64], lists: &Nesting, fraction: f64) -> BufferMut<f64> {
    BufferMut::from_values(lists.filled_lengths().iter().map(|&length| {
        let list = keys.split_off_mut(..length as usize).expect("the lengths add up");
        let place = fraction * f64::from(length - 1);
        let (_, &mut low, above) = list.select_nth_unstable(place as usize);
        between(low, above.iter().copied().min().unwrap_or(low), place.fract())
    }))
}

/// The double that lies a `share` of the way between those with the keys `low` and `high`.
pub(super) fn between(low: i64, high: i64, share: f64) -> f64 {
    let (low, high) = (f64::from_key(low), f64::from_key(high));
    // The weighted form cannot overflow, and keeps an infinite end.
    if share > 0.0 && high != low { low * (1.0 - share) + high * share } else { low }
}

/// The texts of each list, with `separator` between them.
pub(super) fn joined(texts: &Texts, lists: &Nesting, separator: &[u8]) -> Texts {
    let (mut results, mut whole, mut texts) = (TextsMut::default(), Vec::new(), texts.iter());
    for &length in lists.filled_lengths().iter() {
        whole.clear();
        for text in texts.by_ref().take(length as usize) {
            whole.extend_from_slice(separator);
            whole.extend_from_slice(text);
        }
        results.push(&whole[separator.len()..]);
    }
    results.freeze()
}
