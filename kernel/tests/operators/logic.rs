//! Three-valued logic, and the faults that it drops.

use striate_kernel::{Lane, Value, Vector, logic};
use striate_tests::random::Dice;

use crate::{
    inputs::{self, LANES, bitmap},
    on_every_tier,
};

/// Each slot's value, or `None` where it has a fault.
type Slots = Vec<Option<Value>>;

pub fn slots(vector: &Vector) -> Slots {
    let faulty = vector.faulty();
    let is_sound = |slot: usize| !faulty.as_ref().is_some_and(|faulty| faulty[slot]);
    (0..vector.len()).map(|slot| is_sound(slot).then(|| vector.value(slot))).collect()
}

fn with_faults(dice: &mut Dice, lane: Lane, len: usize) -> (Vector, Slots) {
    let ((vector, values), faulty) = (inputs::vector(dice, lane, len), inputs::bits(dice, len));
    let slots = values.into_iter().zip(&faulty).map(|(value, faulty)| (!faulty).then_some(value)).collect();
    (vector.with_fault(&bitmap(&faulty), |_| "a fault".into()), slots)
}

#[test]
fn the_side_that_decides_hides_the_other() {
    on_every_tier(|dice| {
        let len = inputs::len(dice);
        let ((a, a_slots), (b, b_slots)) = (with_faults(dice, Lane::Bool, len), with_faults(dice, Lane::Bool, len));
        let twin = |decisive: bool| {
            let sides = a_slots.iter().zip(&b_slots).map(|(a, b)| [a.clone(), b.clone()]);
            let by_strength = [Some(decisive.into()), None, Some(Value::Null), Some((!decisive).into())];
            sides.map(|sides| by_strength.iter().find(|slot| sides.contains(slot)).unwrap().clone()).collect::<Slots>()
        };
        assert_eq!(slots(&logic::and(&a, &b)), twin(false));
        assert_eq!(slots(&logic::or(&a, &b)), twin(true));
    });
}

#[test]
fn tests_keep_faults() {
    on_every_tier(|dice| {
        let len = inputs::len(dice);
        let (a, a_slots) = with_faults(dice, Lane::Bool, len);
        let twin = |test: fn(Value) -> Value| a_slots.iter().map(|slot| slot.clone().map(test)).collect::<Slots>();
        assert_eq!(slots(&logic::not(&a)), twin(|a| if let Value::Bool(a) = a { (!a).into() } else { a }));
        assert_eq!(slots(&logic::is_null(&a)), twin(|a| (a == Value::Null).into()));
        assert_eq!(slots(&logic::is_true(&a)), twin(|a| (a == Value::Bool(true)).into()));
    });
}

#[test]
fn a_choice_drops_the_faults_of_the_branch_not_taken() {
    on_every_tier(|dice| {
        let (lane, len) = (dice.pick(&LANES), inputs::len(dice));
        let [condition, then, otherwise] = [Lane::Bool, lane, lane].map(|lane| with_faults(dice, lane, len));
        let twin = (0..len).map(|slot| match condition.1[slot].clone()? {
            Value::Bool(true) => then.1[slot].clone(),
            _ => otherwise.1[slot].clone(),
        });
        assert_eq!(slots(&logic::choose(&condition.0, &then.0, &otherwise.0)), twin.collect::<Slots>());
    });
}
