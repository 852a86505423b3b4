//! Arguments that do not fit each other may cause a panic, but no read or write out of bounds.
//!
//! In a debug build an unchecked index past its end aborts the process. Sanitizers see the rest.

use std::{
    cell::Cell,
    hint::black_box,
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use striate_kernel::{
    Aggregator, Bitmap, BitmapMut, BufferMut, Coded, Flat, Grouper, Groups, Hybrid, Lane, LeafScopes, Levels, Nesting,
    Order, Reduction, Selection, Texts, Tier, Vector, View, locate, logic, sort, unpack,
};
use striate_tests::random::Dice;

use crate::inputs::{self, LANES, type_of};

/// Operands whose lengths agree about half the time.
struct Careless<'a> {
    dice: &'a mut Dice,
    usual_len: usize,
}

impl Careless<'_> {
    fn len(&mut self) -> usize {
        self.dice.pick(&[self.usual_len, self.usual_len, self.usual_len, self.usual_len + 1, 0, 64])
    }

    fn indices(&mut self) -> Vec<u32> {
        let (len, most) = (self.len(), self.dice.pick(&[0, 3, self.usual_len as u32, 256, u32::MAX]));
        self.dice.several(len..=len, |dice| dice.range(0..=most))
    }

    fn bytes(&mut self) -> Vec<u8> {
        self.indices().into_iter().map(|index| index as u8).collect()
    }

    fn mask(&mut self) -> Bitmap {
        let len = self.len();
        inputs::bitmap(&inputs::bits(self.dice, len))
    }

    fn lists(&mut self) -> Nesting {
        let len = self.len();
        Nesting::from_lengths(self.dice.several(len..=len, |dice| dice.range(0..=2)))
    }

    fn vector(&mut self) -> Vector {
        let (len, lane) = (self.len(), self.dice.pick(&LANES));
        match self.dice.range(0..=9) {
            0 => Vector::nulls(lane, len),
            1 => Vector::new(Coded::new(Vec::new().into(), Arc::new(Flat::empty(lane))).unwrap()),
            2 => {
                let view = |len: &u32| View(u128::from(*len) << 96 | u128::from(len % 40));
                Vector::new(Texts::new(self.indices().iter().map(view).collect(), [self.bytes().into()]))
            }
            _ => inputs::vector(self.dice, lane, len).0,
        }
    }

    fn groups(&mut self) -> Groups {
        if self.dice.percent(30) { Groups::One(self.len()) } else { Groups::new(self.indices().into(), self.len()) }
    }

    fn aggregator(&mut self) -> Aggregator {
        use Reduction::*;
        let reduction = self.dice.pick(&[Count, Every, Sum, Avg, Min, AtMax, Last, ApproxDistinct, ApproxTop(2)]);
        let [input, output] = [(); 2].map(|()| type_of(self.dice.pick(&LANES)));
        Aggregator { reduction, input, output, distinct: self.dice.percent(20) }
    }

    fn hybrid(&mut self) -> Option<Hybrid> {
        Hybrid::new(self.bytes(), self.dice.pick(&[0, 1, 1, 2, 7, 8, 9, 32, 33])).ok()
    }
}

/// Reads every value, by code and flat.
fn read(vector: Vector) {
    black_box((vector.flattened().to_values(), Vector::new(vector.spread().flatten()).to_values()));
}

const CALLS: &[fn(&mut Careless)] = &[
    |any| unpack(&any.bytes(), any.dice.range(0..=33), any.len() / 4, &mut BufferMut::default()),
    |any| drop(any.hybrid().map(|mut runs| runs.read_bits(any.len(), &mut BitmapMut::default()))),
    |any| drop(any.hybrid().map(|mut runs| runs.read_bytes(any.len(), &mut BufferMut::default()))),
    |any| drop(any.hybrid().map(|mut runs| runs.read_words(any.len(), &mut BufferMut::default()))),
    |any| {
        let [repetition, definition] = [(); 2].map(|()| Levels::from_bytes(&any.bytes(), 3).unwrap());
        drop(LeafScopes::new(&repetition, &definition, &[1, 2, 3]).map(|scopes| scopes.nesting(any.dice.range(0..=4))));
    },
    |any| drop(Bitmap::from_words(BufferMut::filled(u64::MAX, any.len() / 64), any.len()).indices()),
    |any| drop(Bitmap::from_bytes(&any.bytes(), any.len() / 2..any.len()).ranks()),
    |any| drop((any.mask().compress(&any.mask()), any.mask().expand(&any.mask()))),
    |any| drop(any.mask().gather(&any.indices())),
    |any| drop(Nesting::new(any.mask(), any.mask()).parent_indices()),
    |any| drop(Nesting::from_offsets(&Vec::from_iter(any.bytes().into_iter().map(u32::from))).positions()),
    |any| drop(Nesting::from_parents(&any.indices(), any.len())),
    |any| drop((any.lists().down(&any.mask()), any.lists().keep_elements(&any.mask()))),
    |any| drop(any.lists().gather(&any.indices())),
    |any| read(any.lists().repeat(&any.vector())),
    |any| read(Vector::with_validity(any.vector().stored().clone(), any.mask())),
    |any| read(Vector::new(any.vector().stored().expand(&any.mask()))),
    |any| read(Vector::new(any.vector().stored().expand(&Bitmap::filled(false, 70)))),
    |any| read(Vector::new(any.vector().stored().filter(&Selection::new(any.mask())))),
    |any| read(any.vector().gather(&any.indices())),
    |any| read(any.vector().slice(any.len() / 2..any.len())),
    |any| read(any.vector().take(&any.vector())),
    |any| read(Vector::concat(&[any.vector(), any.vector()])),
    |any| drop(Coded::new(any.indices().into(), any.vector().stored().flatten().into()).map(Vector::new).map(read)),
    |any| read(locate(&any.vector(), &any.vector(), &any.vector(), true)),
    |any| read(logic::choose(&Vector::new(any.mask()), &any.vector(), &any.vector())),
    |any| drop(sort(&[(any.vector(), Order::default()), (any.vector(), Order::default())])),
    |any| drop(Grouper::new(&[type_of(any.dice.pick(&LANES))]).assign(&[any.vector()]).ids()),
    |any| drop(Grouper::new(&[Lane::I64, Lane::Text].map(type_of)).assign(&[any.vector(), any.vector()]).ids()),
    |any| read(any.aggregator().within(&Nesting::from_lengths([any.len()]), &[any.vector(), any.vector()])),
    |any| {
        let mut accumulator = any.aggregator().accumulator();
        drop(accumulator.update(&any.groups(), &[any.vector(), any.vector()]));
        read(accumulator.finish(any.len()));
    },
    |any| drop(any.aggregator().accumulator().merge(&any.groups(), &[any.vector(), any.vector(), any.vector()])),
];

thread_local! {
    static EXPECTS_PANICS: Cell<bool> = const { Cell::new(false) };
}

#[test]
fn careless_calls_panic_at_worst() {
    // With `RUST_BACKTRACE` set, reporting them all would take minutes.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !EXPECTS_PANICS.get() {
            report(info);
        }
    }));
    let (dice, mut returned) = (&mut Dice::new(0), [false; CALLS.len()]);
    for tier in Tier::available().flat_map(|tier| [tier; 200]) {
        for (call, returned) in CALLS.iter().zip(&mut returned) {
            let mut any = Careless { usual_len: dice.pick(&[0, 1, 7, 63, 64, 130, 300]), dice };
            EXPECTS_PANICS.set(true);
            *returned |= panic::catch_unwind(AssertUnwindSafe(|| tier.enter(|| call(&mut any)))).is_ok();
            EXPECTS_PANICS.set(false);
        }
    }
    assert_eq!(returned.iter().position(|returned| !returned), None, "this call never gets past its checks");
}
