//! The scopes that one leaf's levels describe.

use crate::{Bitmap, Error, Levels, Nesting, Result};

/// Which slots of a leaf open an occurrence of each scope around it.
///
/// Depth 0 is the record, and depth `k` the `k`th list on the leaf's path. Leaves of one scope have the same slots,
/// so one of them can describe the others.
///
/// ```
/// use striate_kernel::{Bitmap, LeafScopes, Levels, Nesting};
///
/// // Name.Language.Country in the Dremel paper.
/// let repetition = Levels::from_bytes(&[0, 2, 1, 1, 0], 2)?;
/// let definition = Levels::from_bytes(&[3, 2, 1, 3, 1], 3)?;
/// let scopes = LeafScopes::new(&repetition, &definition, &[1, 2])?;
///
/// assert_eq!(scopes.nesting(1), Nesting::from_lengths([3, 1]));
/// assert_eq!(scopes.nesting(2), Nesting::from_lengths([2, 0, 1, 0]));
/// assert_eq!(definition.at_least(3).compress(scopes.opens(2)), Bitmap::from([1, 0, 1]));
/// # Ok::<(), striate_kernel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LeafScopes {
    opens: Vec<Bitmap>,
}

impl LeafScopes {
    /// Reads whole records. `lists` has, for each list from the outermost, the definition level of having an element.
    pub fn new(repetition: &Levels, definition: &Levels, lists: &[u8]) -> Result<Self> {
        assert!(repetition.len() == definition.len() && lists.len() == repetition.max().into() && lists.is_sorted());
        let mut repeats = repetition.at_least(1);
        let mut opens = vec![!&repeats];
        for (&level, depth) in lists.iter().zip(1..=u8::MAX) {
            let inside = definition.at_least(level);
            if !continues_only_inside(&repeats, &inside) {
                return Err(Error::Corrupt(format!("repetition level {depth} continues a list that has no element")));
            }
            if depth == repetition.max() {
                opens.push(inside);
            } else {
                repeats = repetition.at_least(depth + 1);
                opens.push(inside.and_not(&repeats));
            }
        }
        Ok(Self { opens })
    }

    /// Which slots open an occurrence of the scope at `depth`.
    pub fn opens(&self, depth: usize) -> &Bitmap {
        &self.opens[depth]
    }

    /// How the occurrences at `depth`, from 1, divide among those of the scope above.
    pub fn nesting(&self, depth: usize) -> Nesting {
        // A slot that opens both is the first element of a list.
        let (outer, inner) = (&self.opens[depth - 1], &self.opens[depth]);
        Nesting::new(outer.compress(inner), inner.compress(outer))
    }
}

/// Whether each slot that continues a list lies inside it, as does the slot before.
fn continues_only_inside(repeats: &Bitmap, inside: &Bitmap) -> bool {
    let (repeats, inside) = (&**repeats.words(), &**inside.words());
    let Some(first) = inside.first() else { return true };
    let before = inside.iter().zip(&inside[1..]).map(|(earlier, word)| earlier >> 63 | word << 1);
    let later = repeats[1..].iter().zip(&inside[1..]).zip(before);
    later.fold(repeats[0] & !(first & first << 1), |stray, ((repeats, inside), before)| {
        stray | repeats & !(inside & before)
    }) == 0
}
