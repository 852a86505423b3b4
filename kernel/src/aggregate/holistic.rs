//! Reductions that look at a whole list at once. Each gives a value for every list that is not empty.

use crate::{BufferMut, Flat, Native, Nesting, Texts, TextsMut};

/// The value a `fraction` of the way through each sorted list, between its two neighbours.
pub(super) fn quantiles(values: &Flat, scale: u8, lists: &Nesting, fraction: f64) -> BufferMut<f64> {
    let mut keys = BufferMut::from_values(values.doubles(scale).iter().map(|value| value.key()));
    let mut rest = &mut *keys;
    BufferMut::from_values(lists.filled_lengths().iter().map(|&length| {
        let list = rest.split_off_mut(..length as usize).expect("the lengths add up");
        let place = fraction * f64::from(length - 1);
        let (_, low, above) = list.select_nth_unstable(place as usize);
        let (low, share) = (f64::from_key(*low), place.fract());
        match above.iter().min().map(|&high| f64::from_key(high)) {
            // The weighted form cannot overflow, and keeps an infinite end.
            Some(high) if share > 0.0 && high != low => low * (1.0 - share) + high * share,
            _ => low,
        }
    }))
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
