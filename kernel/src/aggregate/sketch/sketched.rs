//! Groups that keep their items while they are few, and a sketch of them after that.

use striate_expr::Lane;

use super::items::Items;
use crate::{
    Accumulate, Bitmap, Buffer, BufferMut, Flat, Groups, Nesting, Selection, State, Texts, Vector, logic,
    simd::dispatch,
};

/// A summary of some items. It depends on neither their order nor how they were split and merged.
pub(crate) trait Sketch: Default + Send {
    /// The most items that a group keeps as they came. They take about as much memory as a sketch.
    const EXACT_UP_TO: u32;

    fn add(&mut self, item: i64);
    fn to_bytes(&self) -> Vec<u8>;
    fn merge(&mut self, bytes: &[u8]);

    /// Whether [`to_bytes`](Self::to_bytes) could have given these.
    fn is_sound(bytes: &[u8]) -> bool;
}

/// A question that a sketch can answer.
pub(crate) trait Estimate: Send + 'static {
    type Sketch: Sketch;

    /// What stands for each value.
    fn items(&self, values: &Flat) -> Buffer<i64>;

    /// The answer for each list of items, without a sketch.
    fn exactly(&self, lists: &Nesting, items: &mut [i64]) -> Vector;

    /// The answer for each sketch.
    fn estimate(&self, sketches: &[&Self::Sketch]) -> Flat;
}

/// A row of its state is an item and NULL, or else zero and the bytes of a sketch.
pub(crate) struct Sketched<E: Estimate> {
    estimate: E,
    items: Items,
    /// For each group, how many of its items are in the log. From [`Self::FIRST_SKETCH`] up, which sketch it has.
    tallies: BufferMut<u32>,
    /// The first items of every group, as they came.
    log: BufferMut<Logged>,
    sketches: Vec<E::Sketch>,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed)]
struct Logged {
    group: u32,
    item: i64,
}

impl<E: Estimate> Sketched<E> {
    const FIRST_SKETCH: u32 = E::Sketch::EXACT_UP_TO + 1;

    pub(crate) fn new(estimate: E) -> Self {
        let (tallies, log) = (BufferMut::default(), BufferMut::default());
        Self { estimate, items: Items::default(), tallies, log, sketches: Vec::new() }
    }

    /// The sketch of the group with this tally, which gets one if it has none.
    #[inline(always)]
    fn sketch<'a>(sketches: &'a mut Vec<E::Sketch>, tally: &mut u32) -> &'a mut E::Sketch {
        if *tally < Self::FIRST_SKETCH {
            std::hint::cold_path();
            *tally = Self::FIRST_SKETCH + sketches.len() as u32;
            sketches.push(E::Sketch::default());
        }
        &mut sketches[(*tally - Self::FIRST_SKETCH) as usize]
    }

    fn reach(&mut self, end: usize) {
        self.tallies.resize(end.max(self.tallies.len()), 0);
    }

    fn add(&mut self, groups: &Groups, items: &[i64]) {
        self.reach(groups.end());
        let (tallies, sketches) = (&mut *self.tallies, &mut self.sketches);
        if groups.end() == 1 && tallies[0] as usize + items.len() >= Self::FIRST_SKETCH as usize {
            let sketch = Self::sketch(sketches, &mut tallies[0]);
            return dispatch!(|simd| items.iter().for_each(|&item| sketch.add(item)));
        }
        let (ids, before) = (&*groups.ids(), self.log.len());
        let (log, mut logged) = (self.log.append(items.len()), 0);
        dispatch!(|simd| for (&group, &item) in ids.iter().zip(items) {
            let tally = &mut tallies[group as usize];
            if *tally < E::Sketch::EXACT_UP_TO {
                log[logged] = Logged { group, item };
                (logged, *tally) = (logged + 1, *tally + 1);
            } else {
                Self::sketch(sketches, tally).add(item);
            }
        });
        self.log.set_len(before + logged);
    }

    /// Hands each sketch the items that its group logged, and gives those of the other groups as a list for each.
    fn settle(&mut self, end: usize) -> (Nesting, BufferMut<i64>) {
        self.tallies.resize(end, 0);
        let mut total = 0u32;
        let ends = self.tallies.iter().chain(&[0]).map(|&tally| {
            let length = if tally < Self::FIRST_SKETCH { tally } else { 0 };
            total = total.checked_add(length).expect("under 2^32 items");
            total
        });
        let mut offsets: Vec<_> = ends.collect();
        let mut sorted = BufferMut::with_len(total as usize);
        let (tallies, items) = (&*self.tallies, &mut *sorted);
        // Filling each list from its end leaves its offset at its beginning.
        for &Logged { group, item } in std::mem::take(&mut self.log).iter() {
            if let Some(sketch) = tallies[group as usize].checked_sub(Self::FIRST_SKETCH) {
                self.sketches[sketch as usize].add(item);
            } else {
                offsets[group as usize] -= 1;
                items[offsets[group as usize] as usize] = item;
            }
        }
        (Nesting::from_offsets(&offsets), sorted)
    }

    /// Which groups have a sketch, and those sketches in order.
    fn sketched(&self) -> (Bitmap, Vec<&E::Sketch>) {
        let places = self.tallies.iter().filter_map(|tally| tally.checked_sub(Self::FIRST_SKETCH));
        let sketches = places.map(|place| &self.sketches[place as usize]).collect();
        (Bitmap::test(&self.tallies, |tally| tally >= Self::FIRST_SKETCH), sketches)
    }
}

impl<E: Estimate> Accumulate for Sketched<E> {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        let items = self.items.of(args[0].stored(), |values| self.estimate.items(values));
        self.add(groups, &items);
    }

    fn merge(&mut self, groups: &Groups, columns: &[Vector]) {
        let (is_sketch, sketches) = (columns[1].non_null(), columns[1].packed().flatten());
        self.reach(groups.end());
        for (row, &group) in groups.filter(&is_sketch).ids().iter().enumerate() {
            Self::sketch(&mut self.sketches, &mut self.tallies[group as usize]).merge(sketches.texts().get(row));
        }
        let is_item = !&is_sketch;
        let items = columns[0].stored().filter(&Selection::new(is_item.clone())).flatten().in_lane(Lane::I64);
        self.add(&groups.filter(&is_item), items.numbers());
    }

    fn state(mut self: Box<Self>, end: usize) -> State {
        let (lists, mut items) = self.settle(end);
        let (has_sketch, sketches) = self.sketched();
        let is_sketch = Bitmap::concat([&Bitmap::filled(false, items.len()), &Bitmap::filled(true, sketches.len())]);
        items.resize(is_sketch.len(), 0);
        let sketches: Texts = sketches.into_iter().map(Sketch::to_bytes).collect();
        let groups = [&*lists.parent_indices(), &*has_sketch.indices()].concat().into();
        State { groups, columns: vec![Vector::new(items), Vector::with_validity(sketches, is_sketch)] }
    }

    fn finish(mut self: Box<Self>, end: usize) -> Vector {
        let (lists, mut items) = self.settle(end);
        let (has_sketch, sketches) = self.sketched();
        let estimates = Vector::with_validity(self.estimate.estimate(&sketches), has_sketch.clone());
        logic::choose(&Vector::new(has_sketch), &estimates, &self.estimate.exactly(&lists, &mut items))
    }
}
