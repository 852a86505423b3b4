//! The vector that operators take and give.

use std::ops::Range;

use striate_expr::{Lane, Value};

use super::fault::Fault;
use crate::{Bitmap, Flat, Selection, Values};

/// A value or NULL for each slot.
///
/// It stores either a value for every slot, as Arrow does, or *packed* values for the non-null slots alone, as Parquet
/// does. An operator asks for [`spread`](Self::spread) or [`packed`](Self::packed), and pays only if it wants the other.
///
/// ```
/// use striate_kernel::{Bitmap, Vector};
///
/// let packed = Vector::with_validity(vec![7, 9], Bitmap::from([1, 0, 1]));
/// let spread = Vector::with_validity(vec![7, 0, 9], Bitmap::from([1, 0, 1]));
/// assert_eq!(packed, spread);
/// assert_eq!(packed, Vector::from_iter([Some(7), None, Some(9)]));
/// ```
#[derive(Clone, Debug)]
pub struct Vector {
    values: Values,
    /// Absent if no slot is null.
    validity: Option<Bitmap>,
    pub(super) faults: Vec<Fault>,
}

impl Vector {
    /// A vector with no nulls.
    pub fn new(values: impl Into<Values>) -> Self {
        Self { values: values.into(), validity: None, faults: Vec::new() }
    }

    /// A vector with a value for every bit of `validity`, or for every set bit. With no validity, nothing is null.
    pub fn with_validity(values: impl Into<Values>, validity: impl Into<Option<Bitmap>>) -> Self {
        let (values, validity) = (values.into(), validity.into());
        if let Some(validity) = &validity {
            let fits = values.len() == validity.len() || values.len() == validity.count_ones();
            assert!(fits, "{} values for {} of {} slots", values.len(), validity.count_ones(), validity.len());
        }
        Self { values, validity: validity.filter(|validity| !validity.all()), faults: Vec::new() }
    }

    /// `len` nulls.
    pub fn nulls(lane: Lane, len: usize) -> Self {
        Self::with_validity(Flat::empty(lane.narrowest()), Bitmap::filled(false, len))
    }

    /// `len` copies of `value`. The lane matters only for NULL.
    pub fn constant(value: &Value, lane: Lane, len: usize) -> Self {
        Flat::one(value).map_or_else(|| Self::nulls(lane, len), |value| Self::new(Values::Constant(value, len)))
    }

    /// The number of slots.
    pub fn len(&self) -> usize {
        self.validity.as_ref().map_or_else(|| self.values.len(), Bitmap::len)
    }

    /// Whether there are no slots.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How the values are stored.
    pub fn lane(&self) -> Lane {
        self.values.lane()
    }

    /// Which slots are not null, if some are.
    pub fn validity(&self) -> Option<&Bitmap> {
        self.validity.as_ref()
    }

    /// Which slots are not null.
    pub fn non_null(&self) -> Bitmap {
        self.validity.clone().unwrap_or_else(|| Bitmap::filled(true, self.len()))
    }

    /// Which slots of a boolean vector are TRUE.
    pub fn truths(&self) -> Bitmap {
        let bits = self.values.flatten();
        match &self.validity {
            None => bits.bits().clone(),
            Some(validity) if self.is_packed() => bits.bits().expand(validity),
            Some(validity) => bits.bits() & validity,
        }
    }

    /// Whether some slots are null and have no stored value.
    pub fn is_packed(&self) -> bool {
        self.values.len() < self.len()
    }

    /// The number of slots that are not null.
    pub fn packed_len(&self) -> usize {
        self.validity.as_ref().map_or_else(|| self.values.len(), Bitmap::count_ones)
    }

    /// The values as they are stored, packed or not.
    pub fn stored(&self) -> &Values {
        &self.values
    }

    /// A value for every slot. Those of null slots mean nothing.
    pub fn spread(&self) -> Values {
        match &self.validity {
            Some(validity) if self.is_packed() => self.values.expand(validity),
            _ => self.values.clone(),
        }
    }

    /// The values of the slots that are not null.
    pub fn packed(&self) -> Values {
        match &self.validity {
            Some(validity) if !self.is_packed() => self.values.filter(&Selection::new(validity.clone())),
            _ => self.values.clone(),
        }
    }

    /// One slot's value, for messages and tests.
    pub fn value(&self, slot: usize) -> Value {
        match &self.validity {
            Some(validity) if !validity[slot] => Value::Null,
            Some(validity) if self.is_packed() => self.values.value(validity.rank(slot)),
            _ => self.values.value(slot),
        }
    }

    /// Every slot's value, for messages and tests.
    pub fn to_values(&self) -> Vec<Value> {
        let (values, non_null) = (self.spread(), self.non_null());
        (0..self.len()).map(|slot| if non_null[slot] { values.value(slot) } else { Value::Null }).collect()
    }

    /// Moves the slots, and their faults with them.
    pub(crate) fn rearranged(&self, rearrange: impl Fn(&Self) -> Self) -> Self {
        let faults = self.faults.iter().filter_map(|fault| fault.moved(&rearrange)).collect();
        Self { faults, ..rearrange(self) }
    }

    /// The selected slots.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Selection, Vector};
    ///
    /// let kept = Vector::from_iter([Some(1), None, Some(3)]).filter(&Selection::new(Bitmap::from([0, 1, 1])));
    /// assert_eq!(kept, Vector::from_iter([None, Some(3)]));
    /// ```
    pub fn filter(&self, selection: &Selection) -> Self {
        let mask = match selection {
            Selection::Indices(few) if self.is_packed() => return self.gather(few.indices()),
            _ if let Some(mask) = selection.mask() => mask,
            _ => return self.clone(),
        };
        self.rearranged(|vector| {
            let values = match &vector.validity {
                Some(validity) if vector.is_packed() => vector.values.filter(&Selection::new(mask.compress(validity))),
                _ => vector.values.filter(selection),
            };
            Self::with_validity(values, vector.validity.as_ref().map(|validity| selection.filter_bits(validity)))
        })
    }

    /// The slots moved apart to the ones of `mask`, with nulls between.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Vector};
    ///
    /// assert_eq!(Vector::new(vec![4]).expand(&Bitmap::from([0, 1])), Vector::from_iter([None, Some(4)]));
    /// ```
    pub fn expand(&self, mask: &Bitmap) -> Self {
        self.rearranged(|vector| Self::with_validity(vector.packed(), vector.non_null().expand(mask)))
    }

    /// The slots at `indices`.
    ///
    /// ```
    /// use striate_kernel::Vector;
    ///
    /// let gathered = Vector::from_iter([Some(1), None]).gather(&[1, 0, 0]);
    /// assert_eq!(gathered, Vector::from_iter([None, Some(1), Some(1)]));
    /// ```
    pub fn gather(&self, indices: &[u32]) -> Self {
        self.rearranged(|vector| match &vector.validity {
            None => Self::new(vector.values.gather(indices)),
            Some(validity) if vector.is_packed() && indices.len() < vector.len() / 4 => {
                // For a few slots, finding their values is cheaper than spreading all the others.
                let (kept, ranks) = validity.ranks_at(indices);
                Self::with_validity(vector.values.gather(&ranks), kept)
            }
            Some(validity) => Self::with_validity(vector.spread().gather(indices), validity.gather(indices)),
        })
    }

    /// A range of the slots.
    pub fn slice(&self, range: Range<usize>) -> Self {
        self.rearranged(|vector| {
            let stored = match &vector.validity {
                Some(validity) if vector.is_packed() => validity.rank(range.start)..validity.rank(range.end),
                _ => range.clone(),
            };
            let validity = vector.validity.as_ref().map(|validity| validity.slice(range.clone()));
            Self::with_validity(vector.values.slice(stored), validity)
        })
    }

    /// The same slots, but NULL and free of faults where `keep` is not set.
    ///
    /// ```
    /// use striate_kernel::{Bitmap, Vector};
    ///
    /// assert_eq!(Vector::new(vec![4, 5]).masked(&Bitmap::from([0, 1])), Vector::from_iter([None, Some(5)]));
    /// ```
    pub fn masked(&self, keep: &Bitmap) -> Self {
        if keep.all() {
            return self.clone();
        }
        self.rearranged(|vector| match &vector.validity {
            None => Self::with_validity(vector.values.clone(), keep.clone()),
            Some(validity) if vector.is_packed() => {
                Self::with_validity(vector.values.filter(&Selection::new(keep.compress(validity))), validity & keep)
            }
            Some(validity) => Self::with_validity(vector.values.clone(), validity & keep),
        })
    }

    /// The same slots, with each value stored.
    ///
    /// ```
    /// use striate_kernel::{Lane, Values, Vector};
    ///
    /// assert!(matches!(Vector::constant(&7.into(), Lane::I32, 2).flattened().stored(), Values::Flat(_)));
    /// ```
    pub fn flattened(&self) -> Self {
        Self { values: self.values.flatten().into(), ..self.clone() }
    }

    /// A copy that keeps no page or dictionary alive, for values that are held a long time.
    pub fn compacted(&self) -> Self {
        let values = match self.packed().flatten() {
            Flat::Text(texts) => texts.compacted().into(),
            flat => flat,
        };
        Self { values: values.into(), ..self.clone() }
    }

    /// One or more parts end to end.
    ///
    /// ```
    /// use striate_kernel::Vector;
    ///
    /// let parts = [Vector::new(vec![4]), Vector::from_iter([None, Some(5)])];
    /// assert_eq!(Vector::concat(&parts), Vector::from_iter([Some(4), None, Some(5)]));
    /// ```
    pub fn concat(parts: &[Self]) -> Self {
        if let [only] = parts {
            return only.clone();
        }
        let values = Values::concat(&parts.iter().map(Self::packed).collect::<Vec<_>>());
        let has_nulls = parts.iter().any(|part| part.validity.is_some());
        let validity = has_nulls.then(|| Bitmap::concat(&parts.iter().map(Self::non_null).collect::<Vec<_>>()));
        let mut whole = Self::with_validity(values, validity);
        let (len, mut start) = (whole.len(), 0);
        for part in parts {
            let place = |origins: &Self| {
                origins.expand(&(0..len).map(|slot| (start..start + part.len()).contains(&slot)).collect())
            };
            whole.faults.extend(part.faults.iter().filter_map(|fault| fault.moved(place)));
            start += part.len();
        }
        whole
    }
}

/// Equal slot by slot, however they are stored.
impl PartialEq for Vector {
    fn eq(&self, other: &Self) -> bool {
        self.to_values() == other.to_values()
    }
}

/// Collects values of one type, slowly. If all are NULL, the vector is a boolean one.
impl<T: Into<Value>> FromIterator<T> for Vector {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let slots: Vec<_> = values.into_iter().map(|value| Flat::one(&value.into())).collect();
        let validity: Bitmap = slots.iter().map(Option::is_some).collect();
        let values: Vec<_> = slots.into_iter().flatten().collect();
        Self::with_validity(if values.is_empty() { Flat::empty(Lane::Bool) } else { Flat::concat(&values) }, validity)
    }
}
