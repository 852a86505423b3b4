//! Passing selections through lists, by a carry that ripples along each one.

use crate::{Bitmap, BitmapMut, BufferMut, Nesting, simd::dispatch};

/// Masks over 64 elements.
#[derive(Clone, Copy)]
struct Rippled {
    hits: u64,
    /// Those with a hit before them in their list.
    after_hit: u64,
    /// Those that are last in their list.
    ends: u64,
}

impl Rippled {
    #[inline(always)]
    fn first_hit(self) -> u64 {
        self.hits & !self.after_hit
    }

    /// Those whose list has had a hit so far.
    #[inline(always)]
    fn any_hit(self) -> u64 {
        self.hits | self.after_hit
    }
}

impl Nesting {
    /// Passes a selection down: the elements of the selected parents.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Nesting};
    ///
    /// assert_eq!(Nesting::from_lengths([2, 0, 1]).down(&Bitmap::from([1, 1, 0])), Bitmap::from([1, 1, 0]));
    /// ```
    pub fn down(&self, parents: &Bitmap) -> Bitmap {
        self.marked(&parents.compress(self.filled()).expand(self.starts()), Rippled::any_hit)
    }

    /// Passes a selection up: the parents that have a selected element.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Nesting};
    ///
    /// assert_eq!(Nesting::from_lengths([2, 0, 1]).up(&Bitmap::from([0, 1, 0])), Bitmap::from([1, 0, 0]));
    /// ```
    pub fn up(&self, elements: &Bitmap) -> Bitmap {
        let mut hit = BitmapMut::default();
        dispatch!(|simd| hit.write(
            self.starts().count_ones(),
            #[inline(always)]
            |hit| self.ripple(
                elements,
                #[inline(always)]
                |word| hit.push_under(simd, word.any_hit(), word.ends)
            )
        ));
        hit.freeze().expand(self.filled())
    }

    /// The first selected element of each list.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Nesting};
    ///
    /// assert_eq!(Nesting::from_lengths([3, 1]).first(&Bitmap::from([0, 1, 1, 1])), Bitmap::from([0, 1, 0, 1]));
    /// ```
    pub fn first(&self, elements: &Bitmap) -> Bitmap {
        self.marked(elements, Rippled::first_hit)
    }

    /// Finds the elements that come after a hit in their own list.
    ///
    /// It is one long addition: a hit makes a carry, and any element but a start passes it on.
    ///
    /// ```text
    /// list       cccbbbaaa   (element 0 is rightmost)
    /// starts     001001001
    /// hits       001000010
    /// after_hit  110000100
    /// ```
    #[inline(always)]
    fn ripple(&self, hits: &Bitmap, mut take: impl FnMut(Rippled)) {
        assert_eq!(hits.len(), self.elements(), "a mask over another scope");
        let (hits, starts, mut carry) = (&**hits.words(), &**self.starts().words(), false);
        let (Some(&last_hits), Some(&last_starts)) = (hits.last(), starts.last()) else { return };
        let mut ripple = |hits: u64, starts: u64, last: u64| {
            let passes = hits | !starts;
            let (sum, carry_out) = passes.carrying_add(hits, carry);
            carry = carry_out;
            Rippled { hits, after_hit: (sum ^ passes ^ hits) & !starts, ends: starts >> 1 | last }
        };
        for (&hits, &[starts, next]) in hits.iter().zip(starts.array_windows()) {
            take(ripple(hits, starts, next << 63));
        }
        take(ripple(last_hits, last_starts, 1 << ((self.elements() - 1) % 64)));
    }

    /// What `mark` makes of each word of a [`ripple`](Self::ripple).
    fn marked(&self, hits: &Bitmap, mark: impl Fn(Rippled) -> u64) -> Bitmap {
        let mut words = BufferMut::with_len(hits.words().len());
        let mut out = words.iter_mut();
        self.ripple(hits, |word| *out.next().expect("as many words") = mark(word));
        Bitmap::from_words(words, hits.len())
    }

    /// The same parents, with only the selected elements.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Nesting};
    ///
    /// let kept = Nesting::from_lengths([3, 1]).keep_elements(&Bitmap::from([0, 1, 1, 0]));
    /// assert_eq!(kept, Nesting::from_lengths([2, 0]));
    /// ```
    pub fn keep_elements(&self, elements: &Bitmap) -> Self {
        if elements.all() {
            return self.clone();
        }
        let (mut starts, mut filled) = (BitmapMut::default(), BitmapMut::default());
        dispatch!(|simd| starts.write(
            elements.count_ones(),
            #[inline(always)]
            |starts| filled.write(
                self.starts().count_ones(),
                #[inline(always)]
                |filled| self.ripple(
                    elements,
                    #[inline(always)]
                    |word| {
                        starts.push_under(simd, word.first_hit(), word.hits);
                        filled.push_under(simd, word.any_hit(), word.ends);
                    }
                )
            )
        ));
        Self::new(starts.freeze(), filled.freeze().expand(self.filled()))
    }
}
