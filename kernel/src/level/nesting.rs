//! How one scope's occurrences divide among those of an enclosing scope.

use std::{ops::Range, sync::OnceLock};

use crate::{Bitmap, BitmapMut, Buffer, BufferMut, Flat, Selection, Values, Vector, moves, simd::dispatch};

/// The lists of a scope, as two bitmaps. *Elements* are its occurrences, and *parents* those of the scope around it.
///
/// ```text
/// lists    [a b c] [] [d] [e f]
/// starts    1 0 0      1   1 0     over the elements: which one is first in its list
/// filled    1      0   1   1       over the parents: whose list is not empty
/// ```
#[derive(Clone, Debug)]
pub struct Nesting {
    starts: Bitmap,
    filled: Bitmap,
    ranks: OnceLock<Buffer<u32>>,
}

impl PartialEq for Nesting {
    fn eq(&self, other: &Self) -> bool {
        self.starts == other.starts && self.filled == other.filled
    }
}

impl Eq for Nesting {}

impl Nesting {
    /// Joins the two bitmaps, which must describe the same lists.
    pub fn new(starts: Bitmap, filled: Bitmap) -> Self {
        assert_eq!(starts.count_ones(), filled.count_ones(), "each filled list has one start");
        assert!(starts.words().first().is_none_or(|word| word & 1 == 1), "the first element starts a list");
        Self { starts, filled, ranks: OnceLock::new() }
    }

    /// Lists of these lengths.
    pub fn from_lengths(lengths: impl IntoIterator<Item = usize>) -> Self {
        let count = |length| u32::try_from(length).expect("a batch has under 2^32 elements");
        Self::from_counts(&lengths.into_iter().map(count).collect::<Buffer<u32>>())
    }

    /// Lists that lie between ascending `offsets`, one more than there are lists. The first need not be zero.
    ///
    /// ```
    /// use striate_kernel::Nesting;
    ///
    /// assert_eq!(*Nesting::from_offsets(&[5, 8, 8, 9]).offsets(), [0, 3, 3, 4]);
    /// ```
    pub fn from_offsets(offsets: &[u32]) -> Self {
        let (begins, ends) = (&offsets[..offsets.len() - 1], &offsets[1..]);
        let (first, len) = (offsets[0], (offsets[begins.len()] - offsets[0]) as usize);
        let mut starts = BufferMut::filled(0u64, len / 64 + 1);
        let words = &mut *starts;
        // The open word stays in a register, since `|=` in memory would wait on the store before.
        let (mut open, mut word) = (0, 0u64);
        for &begin in begins {
            let bit = (begin - first) as usize;
            word = (word & u64::from(bit / 64 == open).wrapping_neg()) | 1 << (bit % 64);
            open = bit / 64;
            words[open] = word;
        }
        Self::new(Bitmap::from_words(starts, len), Bitmap::test_pairs(begins, ends, |begin, end| begin < end))
    }

    /// Sorts slots into the lists of the `end` parents, given each slot's parent. Also gives each element's slot.
    ///
    /// ```
    /// use striate_kernel::Nesting;
    ///
    /// let (lists, slots) = Nesting::from_parents(&[2, 0, 2], 3);
    /// assert_eq!((lists, &*slots), (Nesting::from_lengths([1, 0, 2]), &[1, 0, 2][..]));
    /// ```
    pub fn from_parents(parents: &[u32], end: usize) -> (Self, Buffer<u32>) {
        let (mut lengths, mut slots) = (BufferMut::filled(0u32, end), BufferMut::with_len(parents.len()));
        let (so_far, out) = (&mut *lengths, &mut *slots);
        // Places are found in a pass of their own, or each load of a length would wait to learn where a slot is stored.
        let places = BufferMut::from_values(parents.iter().map(|&parent| {
            so_far[parent as usize] += 1;
            so_far[parent as usize] - 1
        }));
        let offsets = &*super::reach::offsets(&lengths);
        for ((&parent, &place), slot) in parents.iter().zip(places.iter()).zip(0..) {
            out[(offsets[parent as usize] + place) as usize] = slot;
        }
        (Self::from_offsets(offsets), slots.freeze())
    }

    /// Over the elements: which one is first in its list.
    pub fn starts(&self) -> &Bitmap {
        &self.starts
    }

    /// Over the parents: whose list is not empty.
    pub fn filled(&self) -> &Bitmap {
        &self.filled
    }

    /// Over the elements: which one is last in its list.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Nesting};
    ///
    /// assert_eq!(Nesting::from_lengths([2, 0, 1]).ends(), Bitmap::from([0, 1, 1]));
    /// ```
    pub fn ends(&self) -> Bitmap {
        let (starts, len) = (&**self.starts.words(), self.elements());
        let Some(last) = starts.last() else { return self.starts.clone() };
        let mut ends =
            BufferMut::from_values(starts.iter().zip(&starts[1..]).map(|(word, next)| word >> 1 | next << 63));
        ends.push(last >> 1 | 1 << ((len - 1) % 64));
        Bitmap::from_words(ends, len)
    }

    /// The number of elements.
    pub fn elements(&self) -> usize {
        self.starts.len()
    }

    /// The number of parents.
    pub fn parents(&self) -> usize {
        self.filled.len()
    }

    /// For each element, its list's place among those that are not empty. Whatever is repeated down shares it.
    pub(crate) fn ranks(&self) -> &Buffer<u32> {
        self.ranks.get_or_init(|| self.starts.ranks())
    }

    /// The length of each list that is not empty.
    pub(crate) fn filled_lengths(&self) -> Buffer<u32> {
        let starts = self.starts.indices();
        let Some(last) = starts.last() else { return starts };
        let pairs = starts.iter().zip(&starts[1..]);
        let mut lengths = dispatch!(|simd| BufferMut::from_values(pairs.map(|(start, next)| next - start)));
        lengths.push(self.elements() as u32 - last);
        lengths.freeze()
    }

    /// The length of each list.
    ///
    /// ```
    /// assert_eq!(*striate_kernel::Nesting::from_lengths([3, 0, 1]).lengths(), [3, 0, 1]);
    /// ```
    pub fn lengths(&self) -> Buffer<u32> {
        moves::expand(&self.filled_lengths(), &self.filled)
    }

    /// Where each list begins, and where the last one ends: Arrow's offsets.
    pub fn offsets(&self) -> Buffer<u32> {
        super::reach::offsets(&self.lengths())
    }

    /// Each element's parent.
    ///
    /// ```
    /// assert_eq!(*striate_kernel::Nesting::from_lengths([2, 0, 1]).parent_indices(), [0, 0, 2]);
    /// ```
    pub fn parent_indices(&self) -> Buffer<u32> {
        if self.starts.all() {
            return self.filled.indices();
        }
        let lists = self.ranks().clone();
        if self.filled.all() { lists } else { moves::gather(&self.filled.indices(), &lists) }
    }

    /// Each element's place in its list, from 1.
    ///
    /// ```
    /// assert_eq!(*striate_kernel::Nesting::from_lengths([2, 0, 1]).positions(), [1, 2, 1]);
    /// ```
    pub fn positions(&self) -> Buffer<u32> {
        let begins = moves::gather(&self.starts.indices(), self.ranks());
        let places = begins.iter().zip(0..begins.len() as u32).map(|(begin, element)| element - begin + 1);
        dispatch!(|simd| BufferMut::from_values(places)).freeze()
    }

    /// Repeats each parent's value for each of its elements.
    ///
    /// ```
    /// use striate_kernel::{Nesting, Vector};
    ///
    /// let repeated = Nesting::from_lengths([2, 0, 1]).repeat(&Vector::new(vec![7, 8, 9]));
    /// assert_eq!(repeated, Vector::new(vec![7, 7, 9]));
    /// ```
    pub fn repeat(&self, parents: &Vector) -> Vector {
        parents.rearranged(|parents| {
            let validity = parents.validity().map(|validity| self.down(validity));
            let values = match parents.spread() {
                Values::Constant(value, _) => Values::Constant(value, self.elements()),
                Values::Flat(Flat::Bool(bits)) => self.down(&bits).into(),
                values => values.filter(&Selection::new(self.filled.clone())).gather(self.ranks()),
            };
            Vector::with_validity(values, validity)
        })
    }

    /// The selected parents. The others must have no elements.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Nesting};
    ///
    /// let kept = Nesting::from_lengths([2, 0, 1]).keep_parents(&Bitmap::from([1, 0, 1]));
    /// assert_eq!(kept, Nesting::from_lengths([2, 1]));
    /// ```
    pub fn keep_parents(&self, parents: &Bitmap) -> Self {
        Self::new(self.starts.clone(), self.filled.compress(parents))
    }

    /// The same lists, as those of the ones of `parents`, with empty lists between.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Nesting};
    ///
    /// let spread = Nesting::from_lengths([2, 1]).expand_parents(&Bitmap::from([1, 0, 1]));
    /// assert_eq!(spread, Nesting::from_lengths([2, 0, 1]));
    /// ```
    pub fn expand_parents(&self, parents: &Bitmap) -> Self {
        Self::new(self.starts.clone(), self.filled.expand(parents))
    }

    /// From these parents straight to the elements of `inner`, whose parents are these elements.
    ///
    /// ```
    /// use striate_kernel::Nesting;
    ///
    /// let names = Nesting::from_lengths([3, 1]);
    /// assert_eq!(names.then(&Nesting::from_lengths([2, 0, 1, 0])), Nesting::from_lengths([3, 0]));
    /// ```
    pub fn then(&self, inner: &Self) -> Self {
        let Self { starts, filled, .. } = self.keep_elements(&inner.filled);
        Self::new(starts.expand(&inner.starts), filled)
    }

    /// The lists of the parents at `indices`, and which elements those lists hold.
    ///
    /// ```
    /// use striate_kernel::Nesting;
    ///
    /// let (lists, elements) = Nesting::from_lengths([2, 1]).gather(&[1, 0]);
    /// assert_eq!((lists, &*elements), (Nesting::from_lengths([1, 2]), &[2, 0, 1][..]));
    /// ```
    pub fn gather(&self, indices: &[u32]) -> (Self, Buffer<u32>) {
        let lists = Self::from_counts(&moves::gather(&self.lengths(), indices));
        let elements = lists.indices_from(&moves::gather(&self.begins(), indices));
        (lists, elements)
    }

    /// The lists of a range of the parents, and the range of their elements.
    pub fn slice(&self, parents: Range<usize>) -> (Self, Range<usize>) {
        let begin = |parent| self.starts.select(self.filled.rank(parent)).unwrap_or(self.elements());
        let elements = begin(parents.start)..begin(parents.end);
        (Self::new(self.starts.slice(elements.clone()), self.filled.slice(parents)), elements)
    }

    /// The lists of each part, end to end.
    ///
    /// ```
    /// use striate_kernel::Nesting;
    ///
    /// let parts = [Nesting::from_lengths([2, 0]), Nesting::from_lengths([1])];
    /// assert_eq!(Nesting::concat(&parts), Nesting::from_lengths([2, 0, 1]));
    /// ```
    pub fn concat<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let (mut starts, mut filled) = (BitmapMut::default(), BitmapMut::default());
        for part in parts {
            starts.extend(&part.starts);
            filled.extend(&part.filled);
        }
        Self::new(starts.freeze(), filled.freeze())
    }
}
