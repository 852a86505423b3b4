//! ORDER BY, LIMIT and OFFSET.

use striate_expr::{Error, Expr, Result, Scope};
use striate_kernel::Order;

use super::{Output, Relation, Stage};

/// Which records are kept, by their place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub offset: usize,
    pub limit: Option<usize>,
}

impl Window {
    /// The place after the last record that is kept.
    pub fn end(self) -> usize {
        self.limit.map_or(usize::MAX, |limit| limit.saturating_add(self.offset))
    }
}

impl Relation {
    /// A window of the records, in the order of `keys`, with the fields `outputs`. The keys read the fields as they are.
    pub fn select(mut self, outputs: &[Output], keys: &[(Expr, Order)], window: Window) -> Result<Self> {
        let keys = keys.iter().map(|(key, order)| {
            if key.scope != Scope::Record {
                let input = key.deepest_input().display(self.schema());
                return Err(Error::new(format!(
                    "ORDER BY needs one value a record, but {input} repeats: use an aggregate WITHIN RECORD, or FLATTEN"
                )));
            }
            self.check_in_step(key, true)?;
            Ok((self.lower(key, Scope::Record)?, *order))
        });
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let relation = self.project(outputs)?;
        if keys.is_empty() && window == Window::default() {
            return Ok(relation);
        }
        let before = relation.fields.clone();
        let mut ordered = relation.through(before.schema.clone(), |relation| Stage::Order { relation, keys, window });
        ordered.fields.copy_marks(&before);
        Ok(ordered)
    }
}
