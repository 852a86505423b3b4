//! Partial states as plain vectors, and their hash partitions.

use std::{mem, ops::Range};

use striate_kernel::{Bitmap, Buffer, BufferMut, Groups, Nesting, Selection, State, Vector, partitions};

use super::shape::{Shape, splits_by_value};

/// Some groups, with the state of each measure. A key may come more than once, and its states then merge in order.
#[derive(Clone)]
pub struct States {
    pub len: usize,
    pub keys: Vec<Vector>,
    pub measures: Vec<StateRows>,
}

/// One measure's share of [`States`]. The default has no rows.
#[derive(Clone, Default)]
pub struct StateRows {
    /// Each row's group. Absent, each group has one row.
    pub groups: Option<Buffer<u32>>,
    pub columns: Vec<Vector>,
}

impl StateRows {
    /// The rows of `state` for the groups numbered `used`, which are numbered again from 0.
    pub fn new(state: State, used: Range<usize>) -> Self {
        let State { groups, columns } = state;
        if groups.is_empty() {
            return Self::default();
        }
        if groups.len() == used.end && groups.iter().zip(0..).fold(true, |same, (&group, row)| same & (group == row)) {
            return Self { groups: None, columns: columns.iter().map(|column| column.slice(used.clone())).collect() };
        }
        let first = used.start as u32;
        let kept = Selection::new(Bitmap::test(&groups, |group| group >= first));
        let groups = BufferMut::from_values(kept.filter(&groups).iter().map(|group| group - first)).freeze();
        Self { groups: Some(groups), columns: columns.iter().map(|column| column.filter(&kept)).collect() }
    }

    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, Vector::len)
    }

    fn ids(&self) -> Buffer<u32> {
        self.groups.clone().unwrap_or_else(|| Groups::in_order(self.len()).ids())
    }
}

impl States {
    /// The rows of its longest vector.
    pub fn rows(&self) -> usize {
        self.measures.iter().map(StateRows::len).fold(self.len, usize::max)
    }

    /// One or more parts end to end.
    pub fn concat(parts: &[Self]) -> Self {
        let key = |key: usize| Vector::concat(&Vec::from_iter(parts.iter().map(|part| part.keys[key].clone())));
        let measure = |measure: usize| {
            let (mut groups, mut filled, mut first) = (BufferMut::default(), Vec::new(), 0);
            for part in parts {
                let rows = &part.measures[measure];
                rows.ids().iter().for_each(|group| groups.push(first + group));
                filled.extend((rows.len() > 0).then_some(&rows.columns));
                first += part.len as u32;
            }
            let column = |place: usize| Vector::concat(&Vec::from_iter(filled.iter().map(|each| each[place].clone())));
            let columns = (0..filled.first().map_or(0, |columns| columns.len())).map(column).collect();
            StateRows::new(State { groups: groups.freeze(), columns }, 0..first as usize)
        };
        Self {
            len: parts.iter().map(|part| part.len).sum(),
            keys: (0..parts[0].keys.len()).map(key).collect(),
            measures: (0..parts[0].measures.len()).map(measure).collect(),
        }
    }

    /// The same states in slices of about `rows`, if each group has one row or there is just one group.
    pub fn slices(self, rows: usize) -> impl Iterator<Item = Self> + use<> {
        let is_regular = self.measures.iter().all(|measure| measure.groups.is_none());
        let count = if is_regular || self.len == 1 { self.rows().div_ceil(rows).max(1) } else { 1 };
        (0..count).map(move |slice| {
            if count == 1 {
                return self.clone();
            }
            let share = |len: usize| slice * len / count..(slice + 1) * len / count;
            let cut = |vectors: &[Vector]| vectors.iter().map(|each| each.slice(share(each.len()))).collect();
            let measure = |StateRows { groups, columns }: &StateRows| StateRows {
                groups: groups.as_ref().map(|groups| groups.slice(share(groups.len()))),
                columns: cut(columns),
            };
            // Of one group, a measure of one row lies in the last slice alone.
            let filled = |rows: StateRows| if rows.len() > 0 { rows } else { StateRows::default() };
            let measures = self.measures.iter().map(measure).map(filled).collect();
            if is_regular {
                Self { len: share(self.len).len(), keys: cut(&self.keys), measures }
            } else {
                Self { len: self.len, keys: self.keys.clone(), measures }
            }
        })
    }

    /// Gives pieces, each with its place among `count` partitions. They are made one at a time, to spare memory.
    ///
    /// A group goes by its keys. A distinct value goes by its keys and itself, and takes a copy of them along.
    pub fn partition(mut self, shape: &Shape, count: u32, seed: u64) -> impl Iterator<Item = (usize, Self)> + use<> {
        let mut distinct = Vec::new();
        for (place, _) in shape.aggregators.iter().enumerate().filter(|(_, aggregator)| splits_by_value(aggregator)) {
            let rows = mem::take(&mut self.measures[place]);
            distinct.extend((rows.len() > 0).then_some((place, rows)));
        }
        let (keys, width) = (self.keys.clone(), self.measures.len());
        let by_value = distinct.into_iter().flat_map(move |(place, rows)| {
            let (len, ids) = (rows.len(), rows.ids());
            let keys: Vec<_> = keys.iter().map(|key| key.gather(&ids)).collect();
            let parts = partitions(&[&keys[..], &rows.columns].concat(), len, count, seed);
            let mut measures = vec![StateRows::default(); width];
            measures[place].columns = rows.columns;
            Self { len, keys, measures }.divide(&parts, count as usize)
        });
        let parts = partitions(&self.keys, self.len, count, seed);
        self.divide(&parts, count as usize).chain(by_value)
    }

    /// `parts` has each group's partition.
    fn divide(self, parts: &[u32], count: usize) -> impl Iterator<Item = (usize, Self)> + use<> {
        // Spread once here, or each gather would do it again.
        let spread = |vectors: Vec<Vector>| -> Vec<_> {
            vectors.into_iter().map(|each| Vector::with_validity(each.spread(), each.validity().cloned())).collect()
        };
        let groups = Sorted::new(parts, count);
        let mut numbers = None;
        let measure = |StateRows { groups: ids, columns }| {
            let own = ids.map(|ids| {
                let numbers = &**numbers.get_or_insert_with(|| groups.places());
                let of_rows = |of_groups: &[u32]| BufferMut::from_values(ids.iter().map(|&id| of_groups[id as usize]));
                (Sorted::new(&of_rows(parts), count), of_rows(numbers))
            });
            (own, spread(columns))
        };
        let measures: Vec<_> = self.measures.into_iter().map(measure).collect();
        let keys = spread(self.keys);
        (0..count).filter_map(move |part| {
            let chosen = Some(groups.of(part)).filter(|chosen| !chosen.is_empty())?;
            let gather = |vectors: &[Vector], at: &[u32]| vectors.iter().map(|vector| vector.gather(at)).collect();
            let measures = measures.iter().map(|(own, columns)| match own {
                None => StateRows { groups: None, columns: gather(columns, chosen) },
                Some((rows, numbers)) => {
                    let (rows, numbers) = (rows.of(part), &**numbers);
                    let groups = BufferMut::from_values(rows.iter().map(|&row| numbers[row as usize])).freeze();
                    StateRows { groups: Some(groups), columns: gather(columns, rows) }
                }
            });
            Some((part, Self { len: chosen.len(), keys: gather(&keys, chosen), measures: measures.collect() }))
        })
    }
}

/// Slots, sorted by their partition and then as they came.
pub struct Sorted {
    offsets: Buffer<u32>,
    slots: Buffer<u32>,
}

impl Sorted {
    pub fn new(parts: &[u32], count: usize) -> Self {
        let (lists, slots) = Nesting::from_parents(parts, count);
        Self { offsets: lists.offsets(), slots }
    }

    pub fn of(&self, part: usize) -> &[u32] {
        &self.slots[self.offsets[part] as usize..self.offsets[part + 1] as usize]
    }

    /// Each slot's place in its partition.
    fn places(&self) -> BufferMut<u32> {
        let mut places = BufferMut::with_len(self.slots.len());
        let by_slot = &mut *places;
        for part in 0..self.offsets.len() - 1 {
            self.of(part).iter().zip(0..).for_each(|(&slot, place)| by_slot[slot as usize] = place);
        }
        places
    }
}
