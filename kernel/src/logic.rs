//! Three-valued logic and choice: the operators that look at NULL, and that can shield a fault.

use std::hint::select_unpredictable;

use bytemuck::Pod;
use striate_expr::Logic;

use crate::{
    Bitmap, Buffer, BufferMut, Flat, Texts, Vector,
    simd::{BLOCK, dispatch, first_block},
    vector::with_numbers,
};

fn falsehoods(vector: &Vector) -> Bitmap {
    vector.non_null().and_not(&vector.truths())
}

/// `bits`, but for the slots where `vector` failed.
fn sound(bits: Bitmap, vector: &Vector) -> Bitmap {
    vector.faulty().map_or_else(|| bits.clone(), |faulty| bits.and_not(&faulty))
}

/// `a AND b`. Where one side is FALSE, a fault of the other is dropped.
///
/// ```
/// use striate_kernel::{Vector, logic};
///
/// let both = logic::and(&Vector::from_iter([true, false]), &Vector::from_iter([None::<bool>, None]));
/// assert_eq!(both, Vector::from_iter([None, Some(false)]));
/// ```
pub fn and(a: &Vector, b: &Vector) -> Vector {
    let truths = &a.truths() & &b.truths();
    if [a, b].iter().all(|side| side.validity().is_none() && side.faulty().is_none()) {
        return Vector::new(truths);
    }
    let decided = &sound(falsehoods(a), a) | &sound(falsehoods(b), b);
    let open = |origins: &Vector| origins.masked(&!&decided);
    let validity = &truths | &decided;
    Vector::with_validity(truths, validity).with_moved_faults(a, open).with_moved_faults(b, open)
}

/// `a OR b`. Where one side is TRUE, a fault of the other is dropped.
///
/// ```
/// use striate_kernel::{Vector, logic};
///
/// let either = logic::or(&Vector::from_iter([true, false]), &Vector::from_iter([None::<bool>, None]));
/// assert_eq!(either, Vector::from_iter([Some(true), None]));
/// ```
pub fn or(a: &Vector, b: &Vector) -> Vector {
    not(&and(&not(a), &not(b)))
}

/// `NOT a`.
///
/// ```
/// use striate_kernel::{Vector, logic};
///
/// assert_eq!(logic::not(&Vector::from_iter([Some(true), None])), Vector::from_iter([Some(false), None]));
/// ```
pub fn not(a: &Vector) -> Vector {
    Vector::with_validity(!a.stored().flatten().bits(), a.validity().cloned()).with_faults_of(a)
}

/// `a IS NULL`.
///
/// ```
/// use striate_kernel::{Vector, logic};
///
/// assert_eq!(logic::is_null(&Vector::from_iter([Some(1), None])), Vector::from_iter([false, true]));
/// ```
pub fn is_null(a: &Vector) -> Vector {
    Vector::new(!&a.non_null()).with_faults_of(a)
}

/// `a IS TRUE`.
///
/// ```
/// use striate_kernel::{Vector, logic};
///
/// assert_eq!(logic::is_true(&Vector::from_iter([Some(true), None])), Vector::from_iter([true, false]));
/// ```
pub fn is_true(a: &Vector) -> Vector {
    Vector::new(a.truths()).with_faults_of(a)
}

/// `then` where `condition` is TRUE, and `otherwise` elsewhere. Faults of the branch not taken are dropped.
///
/// ```
/// use striate_kernel::{Vector, logic};
///
/// let condition = Vector::from_iter([Some(true), None]);
/// let chosen = logic::choose(&condition, &Vector::new(vec![1, 2]), &Vector::new(vec![8, 9]));
/// assert_eq!(chosen, Vector::new(vec![1, 9]));
/// ```
pub fn choose(condition: &Vector, then: &Vector, otherwise: &Vector) -> Vector {
    let taken = condition.truths();
    let chosen = if taken.all() || otherwise.packed_len() == 0 {
        then.masked(&taken).without_faults()
    } else if !taken.any() || then.packed_len() == 0 {
        otherwise.masked(&!&taken).without_faults()
    } else {
        let values = blend(&taken, &then.spread().flatten(), &otherwise.spread().flatten());
        Vector::with_validity(values, blend_bits(&taken, &then.non_null(), &otherwise.non_null()))
    };
    chosen
        .with_faults_of(condition)
        .with_moved_faults(then, |origins| origins.masked(&taken))
        .with_moved_faults(otherwise, |origins| origins.masked(&!&taken))
}

/// `operator` of `args`.
///
/// ```
/// use striate_kernel::{Vector, logic};
///
/// assert_eq!(logic::apply(striate_expr::Logic::Not, &[&Vector::from_iter([true])]), Vector::from_iter([false]));
/// ```
pub fn apply(operator: Logic, args: &[&Vector]) -> Vector {
    let fold =
        |operator: fn(&Vector, &Vector) -> Vector| args[1..].iter().fold(args[0].clone(), |a, b| operator(&a, b));
    match operator {
        Logic::And => fold(and),
        Logic::Or => fold(or),
        Logic::Not => not(args[0]),
        Logic::IsNull => is_null(args[0]),
        Logic::IsTrue => is_true(args[0]),
        Logic::If => choose(args[0], args[1], args[2]),
    }
}

fn blend(taken: &Bitmap, then: &Flat, otherwise: &Flat) -> Flat {
    let lane = then.lane().max(otherwise.lane());
    let otherwise = otherwise.in_lane(lane);
    with_numbers!(&then.in_lane(lane), |then| blend_values(taken, then, otherwise.numbers()).into(),
        Flat::Bool(then) => blend_bits(taken, then, otherwise.bits()).into(),
        Flat::Text(then) => {
            let both = Texts::concat([then, otherwise.texts()]);
            let (then, otherwise) = both.views().split_at(taken.len());
            both.with_views(blend_values(taken, then, otherwise)).into()
        }
    )
}

fn blend_bits(taken: &Bitmap, then: &Bitmap, otherwise: &Bitmap) -> Bitmap {
    &(then & taken) | &otherwise.and_not(taken)
}

fn blend_values<T: Pod>(taken: &Bitmap, then: &[T], otherwise: &[T]) -> Buffer<T> {
    assert!(then.len() == taken.len() && otherwise.len() == taken.len());
    let mut blended = BufferMut::with_len(taken.len());
    let blocks = blended.padded_mut().as_chunks_mut::<BLOCK>().0.iter_mut().zip(taken.words().iter());
    dispatch!(|simd| for ((out, taken), (then, otherwise)) in
        blocks.zip(then.chunks(BLOCK).zip(otherwise.chunks(BLOCK)))
    {
        *out = *first_block(otherwise, &mut None);
        for (slot, (out, &then)) in out.iter_mut().zip(first_block::<T, BLOCK>(then, &mut None)).enumerate() {
            *out = select_unpredictable(taken >> slot & 1 == 1, then, *out);
        }
    });
    blended.freeze()
}
