//! The interface between a table's storage and whatever computes on it.

use std::ops::Range;

use bytes::Bytes;
use striate_expr::{Expr, FieldId, Schema, Scope};
use striate_kernel::{Bitmap, Nesting, Vector};

use crate::{Error, Sieve, Skipping};

/// The default for [`Request::batch_slots`]: enough to hide the cost of each step, with vectors that stay in cache.
pub const BATCH_SLOTS: usize = 64_000;

/// Why a call gave no answer.
#[derive(Debug)]
pub enum Stop {
    /// It needs these bytes of the file. Supply them and make the same call again.
    Needs(Range<u64>),
    /// It cannot go on.
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Something that the caller may read from each batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Want {
    /// A leaf's values.
    Values(FieldId),
    /// Where any field is not null.
    Present(FieldId),
    /// How a list's elements divide among its parents.
    Nesting(FieldId),
}

impl Want {
    /// The field that it is about.
    pub fn field(self) -> FieldId {
        let (Self::Values(field) | Self::Present(field) | Self::Nesting(field)) = self;
        field
    }
}

/// What a scan is for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// What batches are made of. If it is a list, every want lies in that one scope, and batches may divide records.
    pub base: Scope,
    /// All that will be read. Name first what is read most often.
    pub wants: Vec<Want>,
    /// Conditions, each of which is true at some occurrence in every record that matters. An empty list counts as one
    /// occurrence in which everything is NULL. A tablet may leave other records out, but need not.
    pub filter: Vec<Expr>,
    /// More tests that every record that matters passes.
    pub sieves: Vec<Sieve>,
    /// How it may find such records.
    pub skipping: Skipping,
    /// The most slots that a leaf should have in a batch, unless one record alone has more.
    pub batch_slots: usize,
    /// The only records of a row group to read, by their row numbers in it. Its offset indexes lead to their pages.
    pub rows: Option<Range<u64>>,
}

impl Request {
    /// A request for every record.
    pub fn new(base: Scope, wants: Vec<Want>) -> Self {
        Self {
            base,
            wants,
            filter: Vec::new(),
            sieves: Vec::new(),
            skipping: Skipping::ALL,
            batch_slots: BATCH_SLOTS,
            rows: None,
        }
    }
}

/// What a scan has done with the pages of one leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The stored bytes of the pages that it has read, with their dictionary.
    pub bytes: u64,
    /// The data pages that it has read.
    pub pages: u64,
    /// Those that it has passed over. Without an offset index, pages after the last one read are not counted.
    pub skipped_pages: u64,
}

/// A run of a table's records, read a batch at a time.
///
/// After [`advance`](Self::advance), the request's wants may be read in any order, and each leaf's values at most
/// once. What is not read costs little or nothing.
pub trait Tablet: Send {
    /// Cuts the next batch, if there is one, and gives its occurrences of the request's base, which may be none.
    fn advance(&mut self) -> Result<Option<usize>, Stop>;

    /// A slot for each occurrence of the leaf's scope.
    fn values(&mut self, leaf: FieldId) -> Result<Vector, Stop>;

    /// For each occurrence of the scope that holds `field`, whether neither it nor a struct around it is null.
    fn present(&mut self, field: FieldId) -> Result<Bitmap, Stop>;

    /// How the elements of `list` divide among the occurrences of the scope that holds it.
    fn nesting(&mut self, list: FieldId) -> Result<Nesting, Stop>;

    /// Hands over the bytes at `offset` in the file, which include those that the last call [needs](Stop::Needs).
    fn supply(&mut self, offset: u64, bytes: Bytes);

    /// The bytes that it expects to need, once skipping has had its say, for callers that fetch ahead.
    fn ranges(&mut self) -> Result<Vec<Range<u64>>, Stop> {
        Ok(Vec::new())
    }

    /// What it has read so far of each leaf that has pages.
    fn tallies(&self) -> Vec<(FieldId, Tally)> {
        Vec::new()
    }
}

/// The levels of a slot that reaches a field. For a leaf, they are its column's greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MaxLevels {
    /// The number of lists around the field.
    pub repetition: usize,
    /// The number of lists around it, and of nullable fields down to it.
    pub definition: usize,
}

impl MaxLevels {
    /// The levels at which `field` is not null.
    pub fn of(schema: &Schema, field: FieldId) -> Self {
        let repetition = schema.lists(schema[field].scope).count();
        Self { repetition, definition: repetition + schema.ancestry(field).filter(|&id| schema[id].nullable).count() }
    }

    /// For each list around `leaf`, from the outermost, the definition level of having an element.
    pub(crate) fn of_elements(schema: &Schema, leaf: FieldId) -> Vec<u8> {
        let mut levels: Vec<_> =
            schema.lists(schema[leaf].scope).map(|list| Self::of(schema, list).definition as u8 + 1).collect();
        levels.reverse();
        levels
    }
}
