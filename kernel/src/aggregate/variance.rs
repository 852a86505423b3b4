//! Variance and standard deviation, by Chan, Golub and LeVeque's update, which does not cancel.

use bytemuck::{Pod, Zeroable};
use striate_expr::Type;

use super::cells::{Cell, Cells};
use crate::{Accumulate, Bitmap, BufferMut, Groups, State, Vector};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Moments {
    count: f64,
    mean: f64,
    /// The sum of squared distances from the mean.
    squares: f64,
}

impl Cell for Moments {
    #[inline(always)]
    fn merge(&mut self, other: Self) {
        if other.count > 0.0 {
            let (gap, share) = (other.mean - self.mean, other.count / (self.count + other.count));
            // The count comes first, so that an empty cell adds zero and not an overflowed square.
            self.squares += other.squares + self.count * gap * share * gap;
            self.mean += gap * share;
            self.count += other.count;
        }
    }
}

pub(super) struct Variance {
    moments: Cells<Moments>,
    scale: u8,
    /// Degrees of freedom that the mean takes: one for a sample.
    lost: f64,
    root: bool,
}

impl Variance {
    pub(super) fn new(input: Type, sample: bool, root: bool) -> Self {
        Self { moments: Cells::default(), scale: input.scale(), lost: f64::from(sample), root }
    }
}

impl Accumulate for Variance {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        let values = args[0].stored().flatten().doubles(self.scale);
        self.moments.scatter(groups, &values, |cell, mean| cell.merge(Moments { count: 1.0, mean, squares: 0.0 }));
    }

    fn merge(&mut self, groups: &Groups, columns: &[Vector]) {
        let [counts, means, squares] = [0, 1, 2].map(|column| columns[column].stored().flatten());
        let rows = counts.numbers().iter().zip(means.numbers().iter().zip(squares.numbers()));
        let rows = BufferMut::from_values(rows.map(|(&count, (&mean, &squares))| Moments { count, mean, squares }));
        self.moments.scatter(groups, &rows, |cell, other| cell.merge(other));
    }

    fn state(self: Box<Self>, end: usize) -> State {
        let cells = self.moments.finish(end);
        let column = |field: fn(&Moments) -> f64| Vector::new(BufferMut::from_values(cells.iter().map(field)));
        State::by_group(vec![column(|cell| cell.count), column(|cell| cell.mean), column(|cell| cell.squares)])
    }

    fn finish(self: Box<Self>, end: usize) -> Vector {
        let cells = self.moments.finish(end);
        // An infinite value gives NaN wherever it stands, although one that comes last leaves the squares infinite.
        let variance =
            |cell: &Moments| if cell.mean.is_finite() { cell.squares / (cell.count - self.lost) } else { f64::NAN };
        let variances = cells.iter().map(variance);
        let results =
            BufferMut::from_values(variances.map(|variance| if self.root { variance.sqrt() } else { variance }));
        Vector::with_validity(results, Bitmap::test(&cells, |cell| cell.count > self.lost))
    }
}
