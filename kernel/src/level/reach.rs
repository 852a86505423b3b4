//! Reaching into lists, and making new ones, by index. These are what lookups, FLATTEN, CROSS and joins are made of.
//!
//! An *index* here is an element's place among all the elements of its batch, in a vector where NULL means none.

use striate_expr::Lane;

use crate::{Bitmap, Buffer, BufferMut, Flat, Nesting, Selection, Vector, moves, simd::dispatch};

impl Vector {
    /// Indices, lengths or places as a vector.
    pub fn from_indices(indices: Buffer<u32>) -> Self {
        Self::new(indices.cast::<i32>())
    }

    /// The values of a vector of indices, lengths or places, with zero for NULL.
    pub fn to_indices(&self) -> Buffer<u32> {
        let present = self.packed_indices();
        self.validity().map_or_else(|| present.clone(), |validity| moves::expand(&present, validity))
    }

    fn packed_indices(&self) -> Buffer<u32> {
        match self.packed().flatten().in_lane(Lane::I32) {
            Flat::I32(indices) => indices.cast(),
            _ => unreachable!("just converted"),
        }
    }

    /// The slots at `indices`, and NULL where there is no index.
    ///
    /// ```
    /// use striate_kernel::Vector;
    ///
    /// let taken = Vector::new(vec![7, 8]).take(&Vector::from_iter([Some(1), None]));
    /// assert_eq!(taken, Vector::from_iter([Some(8), None]));
    /// ```
    pub fn take(&self, indices: &Self) -> Self {
        let taken = self.gather(&indices.packed_indices());
        indices.validity().map_or_else(|| taken.clone(), |validity| taken.expand(validity)).with_faults_of(indices)
    }
}

impl Nesting {
    /// Lists of these lengths, which must add up to less than 2^32.
    ///
    /// ```
    /// use striate_kernel::Nesting;
    ///
    /// assert_eq!(Nesting::from_counts(&[2, 0, 1]), Nesting::from_lengths([2, 0, 1]));
    /// ```
    pub fn from_counts(lengths: &[u32]) -> Self {
        if moves::greatest(lengths) > Some(1) {
            return Self::from_offsets(&offsets(lengths));
        }
        let filled = Bitmap::test(lengths, |length| length == 1);
        Self::new(Bitmap::filled(true, filled.count_ones()), filled)
    }

    /// The index of each list's first element, or of where it would be.
    pub fn begins(&self) -> Buffer<u32> {
        self.offsets().slice(0..self.parents())
    }

    /// For each element, its index in some other lists, given where each list begins there.
    ///
    /// ```
    /// assert_eq!(*striate_kernel::Nesting::from_lengths([2, 0, 1]).indices_from(&[5, 0, 3]), [5, 6, 3]);
    /// ```
    pub fn indices_from(&self, begins: &[u32]) -> Buffer<u32> {
        let begins = moves::compress(begins, self.filled());
        if self.starts().all() {
            return begins;
        }
        let starts = self.starts().indices();
        let shifts = begins.iter().zip(starts.iter()).map(|(from, to)| from.wrapping_sub(*to));
        let shifts = moves::gather(&dispatch!(|simd| BufferMut::from_values(shifts)), self.ranks());
        let indices = shifts.iter().zip(0..shifts.len() as u32).map(|(shift, element)| shift.wrapping_add(element));
        dispatch!(|simd| BufferMut::from_values(indices)).freeze()
    }

    /// The same lists, with one element in each that was empty: what FLATTEN's OUTER and a left join keep.
    ///
    /// ```
    /// use striate_kernel::Nesting;
    ///
    /// assert_eq!(Nesting::from_lengths([2, 0]).padded(), Nesting::from_lengths([2, 1]));
    /// ```
    pub fn padded(&self) -> Self {
        Self::from_counts(&BufferMut::from_values(self.lengths().iter().map(|&length| length.max(1))))
    }

    /// For each parent, the index of its first or last element for which `condition` is TRUE.
    ///
    /// ```
    /// use striate_kernel::{Nesting, Vector};
    ///
    /// let (lists, condition) = (Nesting::from_lengths([1, 3]), Vector::from_iter([false, false, true, true]));
    /// assert_eq!(lists.find(&condition, false), Vector::from_iter([None, Some(2)]));
    /// assert_eq!(lists.find(&condition, true), Vector::from_iter([None, Some(3)]));
    /// ```
    pub fn find(&self, condition: &Vector, last: bool) -> Vector {
        // A search stops at a fault too, so one beyond what it finds is never raised.
        let stops = condition.possible_truths();
        let chosen = if last { self.keep_elements(&stops).ends().expand(&stops) } else { self.first(&stops) };
        Vector::with_validity(chosen.indices().cast::<i32>(), self.up(&chosen))
            .with_moved_faults(condition, |origins| self.pick(&chosen, origins))
    }
}

/// Where lists of these lengths begin, and where the last one ends.
pub(super) fn offsets(lengths: &[u32]) -> Buffer<u32> {
    moves::running_sums(bytemuck::cast_slice(lengths)).cast()
}

/// For each slot, the index of the element at `places`, from 1, in a list with that beginning and length.
/// It is NULL where the list has no such element.
///
/// ```
/// use striate_kernel::{Vector, locate};
///
/// let (begins, lengths) = (Vector::new(vec![0, 3]), Vector::new(vec![3, 1]));
/// assert_eq!(locate(&begins, &lengths, &Vector::new(vec![2, 2]), false), Vector::from_iter([Some(1), None]));
/// assert_eq!(locate(&begins, &lengths, &Vector::new(vec![1, 1]), true), Vector::new(vec![2, 3]));
/// ```
pub fn locate(begins: &Vector, lengths: &Vector, places: &Vector, from_end: bool) -> Vector {
    fn clamped<T: Copy + TryInto<u32>>(places: &[T]) -> Buffer<u32> {
        BufferMut::from_values(places.iter().map(|&place| place.try_into().unwrap_or(0))).freeze()
    }
    let before = match places.spread().flatten() {
        Flat::I32(places) => places.cast(),
        Flat::I64(places) => clamped(&places),
        Flat::I128(places) => clamped(&places),
        nulls => BufferMut::filled(0, nulls.len()).freeze(),
    };
    let sizes = lengths.to_indices();
    let found = &Bitmap::test_pairs(&before, &sizes, |place, size| place.wrapping_sub(1) < size) & &places.non_null();
    let kept = Selection::new(found.clone());
    let [firsts, sizes, at] = [begins.to_indices(), sizes, before].map(|values| kept.filter(&values));
    let slots = firsts.iter().zip(sizes.iter().zip(at.iter()));
    let indices = slots.map(|(first, (size, place))| first + if from_end { size - place } else { place - 1 });
    let indices = dispatch!(|simd| BufferMut::from_values(indices)).freeze().cast::<i32>();
    Vector::with_validity(indices, found).with_faults_of(lengths).with_faults_of(places)
}
