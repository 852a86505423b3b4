//! A test of a leaf's values that no short condition could spell.

use std::{fmt, sync::Arc};

use striate_expr::FieldId;
use striate_kernel::Flat;

/// Says that every record that matters has one of certain values in a leaf, such as the keys of a join's other side.
///
/// A row group is skipped if its dictionary has none of them.
#[derive(Clone)]
pub struct Sieve {
    /// The leaf.
    pub leaf: FieldId,
    /// Whether any of some values may be one: by a bloom filter, say, or a hash table.
    pub passes_any: Arc<dyn Fn(&Flat) -> bool + Send + Sync>,
}

impl fmt::Debug for Sieve {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Sieve").field(&self.leaf).finish()
    }
}
