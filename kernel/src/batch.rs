//! Whole records, column by column.

use std::{
    ops::{Index, Range},
    sync::Arc,
};

use striate_expr::{FieldId, Schema, Scope};

use crate::{Bitmap, BufferMut, Nesting, Selection, Vector};

/// One field's share of a [`Batch`]. Each part has a slot for each occurrence of the scope that holds the field.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// A leaf's values. They are NULL wherever a struct around the leaf is.
    pub values: Option<Vector>,
    /// Where a struct or a list is not null. Absent, it never is.
    pub present: Option<Bitmap>,
    /// A list's elements. A null list has none.
    pub nesting: Option<Nesting>,
}

/// Some records of a table, as a column for each field. The column of a field that nobody reads may be left empty.
///
/// ```
/// use std::sync::Arc;
/// use striate_kernel::{Batch, Bitmap, Column, FieldId, FieldTree, Kind, Nesting, Schema, Type, Vector};
///
/// let schema = Schema::new(vec![FieldTree::new("x", Kind::List, vec![FieldTree::leaf("element", Type::BIGINT)])]);
/// let list = Column { nesting: Some(Nesting::from_lengths([1, 2])), ..Column::default() };
/// let batch = Batch::new(Arc::new(schema), 2, vec![list, Vector::new(vec![4, 5, 6]).into()]);
///
/// assert_eq!(batch.filter(&Bitmap::from([0, 1]))[FieldId(1)].values, Some(Vector::new(vec![5, 6])));
/// assert_eq!(batch.gather(&[1, 0])[FieldId(1)].values, Some(Vector::new(vec![5, 6, 4])));
/// ```
#[derive(Clone, Debug)]
pub struct Batch {
    schema: Arc<Schema>,
    len: usize,
    columns: Vec<Column>,
}

impl Batch {
    /// `len` records, with a column for each field of `schema`, in order.
    pub fn new(schema: Arc<Schema>, len: usize, columns: Vec<Column>) -> Self {
        assert_eq!(columns.len(), schema.ids().len(), "a column for each field");
        Self { schema, len, columns }
    }

    /// The fields.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The column of each field, in order.
    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of occurrences of `scope`, whose nesting must be here.
    pub fn occurrences(&self, scope: Scope) -> usize {
        match scope {
            Scope::Record => self.len,
            Scope::List(list) => self[list].nesting.as_ref().expect("the list was read").elements(),
        }
    }

    /// The same records with only some of the record's own fields, in the order given. Nothing is copied.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use striate_kernel::{Batch, FieldId, FieldTree, Schema, Type, Vector};
    ///
    /// let schema = Schema::new(vec![FieldTree::leaf("a", Type::BIGINT), FieldTree::leaf("b", Type::BIGINT)]);
    /// let batch = Batch::new(Arc::new(schema), 1, vec![Vector::new(vec![1]).into(), Vector::new(vec![2]).into()]);
    /// assert_eq!(batch.project(&[FieldId(1)])[FieldId(0)].values, Some(Vector::new(vec![2])));
    /// ```
    pub fn project(&self, roots: &[FieldId]) -> Self {
        let schema = Schema::new(roots.iter().map(|&root| self.schema.tree(root)).collect());
        let fields = roots.iter().flat_map(|&root| self.schema.subtree(root));
        Self::new(Arc::new(schema), self.len, fields.map(|field| self[field].clone()).collect())
    }

    /// Moves the records. `choice` says which ones, and `lists` turns a choice of parents into one of their elements.
    fn rearranged<C>(
        &self,
        (len, choice): (usize, C),
        values: impl Fn(&Vector, &C) -> Vector,
        bits: impl Fn(&Bitmap, &C) -> Bitmap,
        lists: impl Fn(&Nesting, &C) -> (Nesting, C),
    ) -> Self {
        let mut inside: Vec<Option<C>> = Vec::with_capacity(self.columns.len());
        let columns = self.schema.ids().zip(&self.columns).map(|(field, column)| {
            let choice = || match self.schema[field].scope {
                Scope::Record => &choice,
                Scope::List(list) => inside[list.0].as_ref().expect("a field comes with the lists around it"),
            };
            let (nesting, elements) = column.nesting.as_ref().map(|nesting| lists(nesting, choice())).unzip();
            let values = column.values.as_ref().map(|vector| values(vector, choice()));
            let present = column.present.as_ref().map(|present| bits(present, choice()));
            inside.push(elements);
            Column { values, present, nesting }
        });
        Self { schema: self.schema.clone(), len, columns: columns.collect() }
    }

    /// The records whose bit is set.
    pub fn filter(&self, records: &Bitmap) -> Self {
        let lists = |nesting: &Nesting, parents: &Selection| match parents.mask() {
            None => (nesting.clone(), Selection::All),
            Some(parents) => {
                let elements = nesting.down(parents);
                let kept = Nesting::new(nesting.starts().compress(&elements), nesting.filled().compress(parents));
                (kept, Selection::new(elements))
            }
        };
        let choice = (records.count_ones(), Selection::new(records.clone()));
        self.rearranged(choice, Vector::filter, |bits, selection| selection.filter_bits(bits), lists)
    }

    /// The records at `indices`.
    pub fn gather(&self, indices: &[u32]) -> Self {
        let choice = (indices.len(), BufferMut::from_values(indices.iter().copied()).freeze());
        self.rearranged(
            choice,
            |vector, at| vector.gather(at),
            |bits, at| bits.gather(at),
            |lists, at| lists.gather(at),
        )
    }

    /// A range of the records.
    pub fn slice(&self, range: Range<usize>) -> Self {
        self.rearranged(
            (range.len(), range),
            |vector, range| vector.slice(range.clone()),
            |bits, range| bits.slice(range.clone()),
            |lists, range| lists.slice(range.clone()),
        )
    }

    /// A copy that keeps no page or dictionary alive, for records that are held a long time.
    pub fn compacted(self) -> Self {
        self.map_values(Vector::compacted)
    }

    /// Stores each leaf's values in another way.
    pub(crate) fn map_values(mut self, store: impl Fn(&Vector) -> Vector) -> Self {
        for vector in self.columns.iter_mut().filter_map(|column| column.values.as_mut()) {
            *vector = store(vector);
        }
        self
    }

    /// One or more batches with the same columns, end to end.
    ///
    /// ```
    /// use striate_kernel::{Batch, FieldId, FieldTree, Schema, Type, Vector};
    ///
    /// let schema = Schema::new(vec![FieldTree::leaf("n", Type::BIGINT)]);
    /// let part = Batch::new(schema.into(), 2, vec![Vector::new(vec![4, 5]).into()]);
    /// let whole = Batch::concat(&[part.clone(), part]);
    /// assert_eq!(whole[FieldId(0)].values, Some(Vector::new(vec![4, 5, 4, 5])));
    /// ```
    pub fn concat(parts: &[Self]) -> Self {
        let schema = parts[0].schema.clone();
        let columns = schema.ids().map(|field| {
            let values: Option<Vec<_>> = parts.iter().map(|part| part[field].values.clone()).collect();
            let nestings: Option<Vec<_>> = parts.iter().map(|part| part[field].nesting.as_ref()).collect();
            let has_nulls = parts.iter().any(|part| part[field].present.is_some());
            let present = has_nulls.then(|| parts.iter().map(|part| part.present(field)).collect::<Vec<_>>());
            Column {
                values: values.map(|values| Vector::concat(&values)),
                present: present.map(|present| Bitmap::concat(&present)),
                nesting: nestings.map(Nesting::concat),
            }
        });
        Self { len: parts.iter().map(Self::len).sum(), columns: columns.collect(), schema }
    }

    /// Where `field` is not null.
    pub fn present(&self, field: FieldId) -> Bitmap {
        match &self[field] {
            Column { present: Some(present), .. } => present.clone(),
            Column { values: Some(values), .. } => values.non_null(),
            _ => Bitmap::filled(true, self.occurrences(self.schema[field].scope)),
        }
    }
}

impl Index<FieldId> for Batch {
    type Output = Column;

    fn index(&self, field: FieldId) -> &Column {
        &self.columns[field.0]
    }
}

impl From<Vector> for Column {
    fn from(values: Vector) -> Self {
        Self { values: Some(values), ..Self::default() }
    }
}
