//! Turning values into 64-bit items, once for each entry of a dictionary.

use std::sync::Arc;

use crate::{Buffer, BufferMut, Flat, Values, vector::with_codes};

/// What is known of the last dictionary seen.
#[derive(Default)]
pub(super) struct Items(Option<Dictionary>);

struct Dictionary {
    entries: Arc<Flat>,
    /// The codes seen so far. Until they outnumber the entries, it is cheaper to convert only what they name.
    uses: usize,
    items: Option<Buffer<i64>>,
}

impl Items {
    /// The item of each value, given how to `convert` flat ones.
    pub(super) fn of(&mut self, values: &Values, convert: impl Fn(&Flat) -> Buffer<i64>) -> Buffer<i64> {
        let coded = match values {
            Values::Flat(flat) => return convert(flat),
            Values::Constant(value, len) => return BufferMut::filled(convert(value)[0], *len).freeze(),
            Values::Coded(coded) => coded,
        };
        self.0.take_if(|known| !Arc::ptr_eq(&known.entries, coded.dictionary()));
        let known =
            self.0.get_or_insert_with(|| Dictionary { entries: coded.dictionary().clone(), uses: 0, items: None });
        known.uses += values.len();
        if known.uses < known.entries.len() {
            return convert(&values.flatten());
        }
        let items = known.items.get_or_insert_with(|| convert(&known.entries));
        with_codes!(coded, |codes| codes.gather(items))
    }
}
