//! User-defined scalar and aggregate functions.
//!
//! A function lives as long as the process, so that expressions can name it freely. Define each one once.

use striate_expr::Type;
pub use striate_expr::function::UserFunction;

use crate::{Accumulate, Accumulator, Bitmap, Flat, Vector};

type ScalarCode = Box<dyn Fn(&[Flat]) -> Vector + Send + Sync>;
type AggregateCode = Box<dyn Fn() -> Accumulator + Send + Sync>;

/// A scalar function of one or more arguments, which `body` computes a batch at a time.
///
/// A NULL argument gives NULL, and `body` sees only the other slots. Each argument is in its type's own
/// [lane](Type::lane). The result may have NULLs, and [faults](Vector::with_fault) for values that are an error.
///
/// ```
/// use striate_kernel::{Call, Selection, Type, Vector, function::Function, user};
///
/// let halve = user::scalar("halve", &[Type::BIGINT], Type::BIGINT, |args| {
///     Vector::new(Vec::from_iter(args[0].numbers::<i64>().iter().map(|n| n / 2)))
/// });
/// let mut call = Call::new(Function::User(halve), &[Type::BIGINT], Type::BIGINT);
/// let halves = call.run(&[&Vector::from_iter([Some(8), None])], 2, &Selection::All);
/// assert_eq!(halves, Vector::from_iter([Some(4), None]));
/// ```
pub fn scalar(
    name: &str,
    args: &[Type],
    result: Type,
    body: impl Fn(&[Flat]) -> Vector + Send + Sync + 'static,
) -> &'static UserFunction {
    define(name, args, result, false, Box::new(body) as ScalarCode)
}

/// An aggregate of one or more arguments, whose empty state `initialise` gives. It works by group and WITHIN.
///
/// Exact arguments reach the state in any lane that holds them: see [`Flat::in_lane`].
pub fn aggregate<A: Accumulate + 'static>(
    name: &str,
    args: &[Type],
    result: Type,
    initialise: impl Fn() -> A + Send + Sync + 'static,
) -> &'static UserFunction {
    define(name, args, result, true, Box::new(move || Accumulator::new(initialise())) as AggregateCode)
}

fn define(
    name: &str,
    args: &[Type],
    result: Type,
    is_aggregate: bool,
    code: impl Send + Sync + 'static,
) -> &'static UserFunction {
    assert!(!args.is_empty(), "{name} needs an argument, to give it its slots");
    Box::leak(Box::new(UserFunction {
        name: name.into(),
        args: args.to_vec(),
        result,
        is_aggregate,
        code: Box::new(code),
    }))
}

pub(crate) fn accumulator(function: &UserFunction) -> Accumulator {
    function.code.downcast_ref::<AggregateCode>().expect("`aggregate` made the function")()
}

/// Runs a scalar function on the `wanted` slots, in which no argument is NULL or has a fault.
pub(crate) fn run(function: &UserFunction, args: &[&Vector], wanted: &Bitmap) -> Vector {
    let body = function.code.downcast_ref::<ScalarCode>().expect("`scalar` made the function");
    let dense = |(arg, ty): (&&Vector, &Type)| arg.masked(wanted).packed().flatten().in_lane(ty.lane());
    let result = body(&args.iter().zip(&function.args).map(dense).collect::<Vec<_>>());

    let (slots, ty) = (wanted.count_ones(), function.result);
    let is_in_range = |range: std::ops::RangeInclusive<i128>| {
        let bounds = result.packed().flatten().bounds();
        result.lane().widens_to(ty.lane())
            && bounds.is_some_and(|b| range.contains(b.start()) && range.contains(b.end()))
    };
    let has_type = ty.range().map_or(result.lane() == ty.lane(), is_in_range);
    let complaint = match (result.len() == slots, result.non_null().any()) {
        (true, false) => return Vector::nulls(ty.lane(), slots).with_faults_of(&result).expand(wanted),
        (true, true) if has_type => return result.expand(wanted),
        (true, true) => format!("{} gave values that are not of its type, {ty}", function.name),
        (false, _) => format!("{} gave {} values for {slots} slots", function.name, result.len()),
    };
    Vector::nulls(ty.lane(), wanted.len()).with_fault(wanted, move |_| complaint.clone())
}
