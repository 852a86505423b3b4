//! The build side of a hash join.

use std::sync::Arc;

use striate_expr::{Lane, Type};

use crate::{Batch, Bitmap, BufferMut, Coded, Finder, Grouper, Nesting, Values, Vector};

/// Records gathered into one list for each distinct key. A join is then a lookup of that list, and a FLATTEN.
///
/// Clones share the table, so each thread probes its own.
///
/// ```
/// use std::sync::Arc;
/// use striate_kernel::{Batch, FieldId, FieldTree, JoinTable, Nesting, Schema, Type, Vector};
///
/// let schema = Arc::new(Schema::new(vec![FieldTree::leaf("n", Type::BIGINT)]));
/// let records = Batch::new(schema, 3, vec![Vector::new(vec![10, 20, 30]).into()]);
/// let mut table = JoinTable::new(&records, &[Vector::from_iter(["a", "b", "a"])], &[Type::Text]);
///
/// assert_eq!(table.probe(&[Vector::from_iter(["b", "z"])]), Vector::from_iter([Some(2), None]));
/// assert_eq!(*table.matches(), Nesting::from_lengths([0, 2, 1]));
/// assert_eq!(table.records()[FieldId(0)].values, Some(Vector::new(vec![10, 30, 20])));
/// ```
#[derive(Clone)]
pub struct JoinTable {
    finder: Finder,
    matches: Nesting,
    records: Batch,
    has_null_key: bool,
}

impl JoinTable {
    /// Sorts `records` by their `keys`, whose faults are the caller's to check. `types` must hold the probes' keys too.
    pub fn new(records: &Batch, keys: &[Vector], types: &[Type]) -> Self {
        let mut grouper = Grouper::new(types);
        let (matches, order) = Nesting::from_parents(&grouper.group(keys), grouper.groups().end);
        let has_null_key = keys.iter().any(|key| key.validity().is_some());
        Self { finder: grouper.finder(), matches, records: records.gather(&order).map_values(for_taking), has_null_key }
    }

    /// For each slot, which of the [`matches`](Self::matches) has its keys. A NULL key finds none.
    pub fn probe(&mut self, keys: &[Vector]) -> Vector {
        let lists = self.finder.find(keys);
        let found = Bitmap::test(&lists, |list| list != 0);
        keys.iter().fold(Vector::with_validity(lists.cast::<i32>(), found), Vector::with_faults_of)
    }

    /// SQL's `value IN (keys)`, which is NULL where a NULL on either side leaves it open.
    ///
    /// ```
    /// use striate_kernel::{Batch, Bitmap, JoinTable, Type, Vector};
    ///
    /// let records = Batch::new(Default::default(), 2, Vec::new());
    /// let mut table = JoinTable::new(&records, &[Vector::from_iter([Some(7), None])], &[Type::BIGINT]);
    /// // The NULL might have been 8.
    /// assert_eq!(table.contains(&Vector::new(vec![7, 8])).non_null(), Bitmap::from([1, 0]));
    /// ```
    pub fn contains(&mut self, value: &Vector) -> Vector {
        let found = self.probe(std::slice::from_ref(value)).non_null();
        let known = match (self.records.is_empty(), self.has_null_key) {
            (true, _) => None,
            (_, true) => Some(found.clone()),
            _ => value.validity().cloned(),
        };
        Vector::with_validity(found, known).with_faults_of(value)
    }

    /// The records of each key.
    pub fn matches(&self) -> &Nesting {
        &self.matches
    }

    /// The records, in the order of the [`matches`](Self::matches).
    pub fn records(&self) -> &Batch {
        &self.records
    }
}

/// A form in which taking a few slots costs nothing for the others, and a text is worked on once however often taken.
fn for_taking(vector: &Vector) -> Vector {
    let values = match vector.spread() {
        Values::Flat(texts) if texts.lane() == Lane::Text => {
            let codes = BufferMut::from_values(0..texts.len() as u32).freeze();
            Coded::new(codes, Arc::new(texts)).expect("one code for each entry").into()
        }
        values => values,
    };
    Vector::with_validity(values, vector.validity().cloned()).with_faults_of(vector)
}
