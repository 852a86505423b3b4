//! A call site: nulls, selections and faults around the loops of one function.

use std::borrow::Cow;

use striate_expr::{Expr, Function, Node, Schema, Scope, Type, Value};

use super::{Operands, dictionary::PerEntry, ladder::Ladder, outcome::Outcome};
use crate::{Bitmap, Selection, Values, Vector, logic, user};

/// Below one slot in this many, a cheap loop runs on the selected slots alone.
const SPARSE: usize = 64;

/// How many bytes of a text an error quotes.
const QUOTED: usize = 200;

/// One place in a query where a function is called. It keeps what it learns, so each thread has its own.
///
/// ```
/// use striate_kernel::{Call, Selection, Type, Vector, function::Function};
///
/// let mut product = Call::new(Function::Multiply, &[Type::BIGINT; 2], Type::BIGINT);
/// let x = Vector::from_iter([Some(100_000), None, Some(i64::MAX)]);
/// let squares = product.run(&[&x, &x], 3, &Selection::All);
///
/// assert_eq!(squares.slice(0..2), Vector::from_iter([Some(10_000_000_000i64), None]));
/// assert!(squares.slice(0..2).check().is_ok());
/// assert!(squares.check().unwrap_err().to_string().starts_with("overflow"));
/// ```
pub struct Call {
    ladder: Ladder,
    per_entry: PerEntry,
}

impl Call {
    /// A call as the type checker made it: [`Node::Call`] with the types of its arguments and its own.
    pub fn new(function: Function, args: &[Type], result: Type) -> Self {
        Self { ladder: Ladder::new(function, args, result), per_entry: PerEntry::default() }
    }

    /// The result for `len` slots, which each of `args` has. Slots outside `selection` may hold anything.
    pub fn run(&mut self, args: &[&Vector], len: usize, selection: &Selection) -> Vector {
        match (self.ladder.function, args) {
            (Function::Try, [value]) => {
                value.faulty().map_or_else(|| (*value).clone(), |faulty| value.masked(&!&faulty))
            }
            (Function::Retype, [value]) if holds_all(self.ladder.result, self.ladder.args[0]) => (*value).clone(),
            (Function::User(function), _) => {
                let sound = |arg: &&Vector| {
                    arg.faulty().map_or_else(|| arg.non_null(), |faulty| arg.non_null().and_not(&faulty))
                };
                let wanted = args.iter().map(sound).chain(selection.mask().cloned()).reduce(|all, more| &all & &more);
                let result = wanted.filter(Bitmap::any).map(|wanted| user::run(function, args, &wanted));
                with_faults_of_all(result.unwrap_or_else(|| Vector::nulls(function.result.lane(), len)), args)
            }
            (function, [a, b]) if !function.is_strict() && (a.validity().is_some() || b.validity().is_some()) => {
                self.strict(&[&or_else(a, b), &or_else(b, a)], len, selection)
            }
            _ => self.strict(args, len, selection),
        }
    }

    fn strict(&mut self, args: &[&Vector], len: usize, selection: &Selection) -> Vector {
        let mut wanted = non_null_in_all(args);
        let varying =
            || args.iter().map(|arg| (arg, arg.stored())).filter(|(_, values)| !matches!(values, Values::Constant(..)));
        let is_coded = varying().all(|(_, values)| matches!(values, Values::Coded(_))) && varying().count() == 1;
        let is_costly = !is_coded && !self.ladder.is_cheap(args.iter().map(|arg| arg.lane()));
        let is_selective = varying().next().is_some() && (is_costly || selection.count(len) < len / SPARSE);
        if is_selective && let Some(mask) = selection.mask() {
            wanted = Some(wanted.map_or_else(|| mask.clone(), |valid| &valid & mask));
        }
        if wanted.as_ref().map_or(len, Bitmap::count_ones) == 0 {
            return with_faults_of_all(Vector::nulls(self.ladder.result.lane(), len), args);
        }

        // Operands that are packed alike stay so.
        let is_packed = is_selective || varying().all(|(arg, _)| arg.is_packed() && arg.validity() == wanted.as_ref());
        let packing = wanted.as_ref().filter(|_| is_packed);
        let operand = |arg: &&Vector| match packing {
            None => arg.spread(),
            Some(wanted) if arg.validity() == Some(wanted) => arg.packed(),
            Some(wanted) => arg.masked(wanted).packed(),
        };
        let Outcome { values, failed } = if packing.is_none() && !args.iter().any(|arg| arg.is_packed()) {
            self.compute(&Operands::from_iter(args.iter().map(|arg| arg.stored())), len)
        } else {
            let operands: Vec<_> = args.iter().map(operand).collect();
            self.compute(&Operands::from_iter(&operands), operands[0].len())
        };
        let failed = failed.map(|failed| match (packing, &wanted) {
            (Some(packing), _) => failed.expand(packing),
            (None, Some(valid)) => &failed & valid,
            (None, None) => failed,
        });
        let result = with_faults_of_all(Vector::with_validity(values, wanted), args);
        match failed {
            Some(failed) => result.with_fault(&failed, self.describer(args)),
            None => result,
        }
    }

    fn compute(&mut self, operands: &[&Values], len: usize) -> Outcome<Values> {
        if operands.iter().all(|operand| matches!(operand, Values::Constant(..))) {
            let Outcome { values, failed } = self.ladder.run(operands, 1);
            return Outcome {
                values: Values::Constant(values, len),
                failed: failed.map(|_| Bitmap::filled(true, len)),
            };
        }
        self.per_entry.run(&mut self.ladder, operands, len).unwrap_or_else(|| {
            let Outcome { values, failed } = self.ladder.run(operands, len);
            Outcome { values: values.into(), failed }
        })
    }

    /// Gives the message for a slot that failed: the cause, and the call with that slot's values.
    fn describer(&self, args: &[&Vector]) -> impl Fn(usize) -> String + Send + Sync + use<> {
        let Ladder { function, result, .. } = self.ladder;
        let args: Vec<_> = args.iter().map(|&arg| arg.clone()).zip(self.ladder.args.clone()).collect();
        let complaints = self.ladder.patterns.complaints();
        move |slot| {
            let values: Vec<_> = args.iter().map(|(arg, _)| arg.value(slot)).collect();
            let cause = match values.get(1) {
                Some(Value::Bytes(pattern)) if let Some(complaint) = complaints.get(&**pattern) => complaint,
                _ if function.is_cast() && args[0].1.lane() != striate_expr::Lane::Text => "overflow",
                Some(Value::Exact(-1)) if function == Function::Quotient => "overflow",
                _ => function.row().failure,
            };
            let literals = values.iter().zip(&args).map(|(value, (_, ty))| Expr::literal(shortened(value), *ty));
            let call = Expr { node: Node::Call(function, literals.collect()), ty: result, scope: Scope::Record };
            let limit =
                if cause == "overflow" && !function.is_cast() { format!(" of {result}") } else { String::new() };
            format!("{cause}{limit} in {}", call.display(&Schema::default()))
        }
    }
}

/// The slots where no argument is NULL, unless that is all of them.
fn non_null_in_all(args: &[&Vector]) -> Option<Bitmap> {
    let validities = args.iter().filter_map(|arg| arg.validity().map(Cow::Borrowed));
    validities.reduce(|all, more| if all == more { all } else { Cow::Owned(&*all & &more) }).map(Cow::into_owned)
}

#[inline]
fn with_faults_of_all(mut result: Vector, args: &[&Vector]) -> Vector {
    for arg in args.iter().filter(|arg| arg.faulty().is_some()) {
        result = result.with_faults_of(arg);
    }
    result
}

/// Whether each value of `from` is stored just as that value of `to` is.
fn holds_all(to: Type, from: Type) -> bool {
    match (to.range(), from.range()) {
        (Some(to), Some(from)) => to.contains(from.start()) && to.contains(from.end()),
        _ => to.lane() == from.lane(),
    }
}

/// `a` where it is not NULL, and elsewhere `b`.
fn or_else(a: &Vector, b: &Vector) -> Vector {
    logic::choose(&logic::is_null(a), b, a)
}

fn shortened(value: &Value) -> Value {
    match value {
        Value::Bytes(text) if text.len() > QUOTED => Value::Bytes([&text[..QUOTED], b"..."].concat().into()),
        _ => value.clone(),
    }
}
