//! What a loop leaves behind: vectors, and partial aggregates.

use striate_expr::{Aggregate, AggregateFunction, Expr, Lane, Node};

use super::{Closure, Number, Writer};
use crate::source::rust_type;

impl<'a> Writer<'a> {
    /// Adds the steps for an output, and gives the Rust for its vector. That of an aggregate holds what it reads.
    pub(super) fn output(&mut self, expr: &'a Expr) -> String {
        let Node::Aggregate(aggregate) = &expr.node else {
            let validity = self.validity(expr);
            return self.vector(expr, validity);
        };
        let Aggregate { function, args, filter, distinct, .. } = &**aggregate;
        let words = vec![filter.as_ref().map(|filter| self.truths(filter)), self.validity(&args[0])];
        let taken = self.all_of("taken", words);
        let is_exact = args[0].ty.range().is_some();
        match function {
            AggregateFunction::Sum if is_exact && !distinct => self.partials(*function, &args[0], taken),
            AggregateFunction::Min | AggregateFunction::Max if args[0].ty.lane() != Lane::Bool => {
                self.partials(*function, &args[0], taken)
            }
            _ => self.vector(&args[0], taken),
        }
    }

    fn vector(&mut self, expr: &'a Expr, validity: Option<String>) -> String {
        let values = if expr.ty.lane() == Lane::Bool {
            let truths = self.truths(expr);
            self.bitmap(truths)
        } else {
            let mut closure = Closure::new();
            let Number { code, lane } = self.number(expr, &mut closure);
            let out = self.name("out");
            self.before.push(format!("let mut {out} = Numbers::<{}>::new(inputs.slots());", rust_type(lane)));
            self.before.push(format!("let {out}_blocks = {out}.blocks().into_slice();"));
            self.step(format!("write(&mut {out}_blocks[at], "), closure, code);
            out + ".finish()"
        };
        match validity {
            Some(validity) => format!("Vector::with_validity({values}, {})", self.bitmap(validity)),
            None => format!("Vector::new({values})"),
        }
    }

    fn bitmap(&mut self, word: String) -> String {
        let out = self.name("out");
        self.before.push(format!("let mut {out} = Words::new(inputs.slots());"));
        self.steps.push(format!("{out}.set(at, {word});"));
        out + ".finish()"
    }

    /// A SUM, MIN or MAX that is folded in the loop.
    fn partials(&mut self, function: AggregateFunction, value: &'a Expr, taken: Option<String>) -> String {
        let taken = self.all_of("taken", vec![taken, Some("inputs.live(at)".into())]).expect("one word is there");
        let mut closure = Closure::new();
        let number = self.number(value, &mut closure);
        let lane = if function == AggregateFunction::Sum { Lane::I64 } else { number.lane };
        let (identity, fold) = match (function, lane.is_integer()) {
            (AggregateFunction::Sum, _) => ("default()", None),
            (AggregateFunction::Min, is_exact) => (if is_exact { "MAX" } else { "NAN" }, Some("least")),
            (_, is_exact) => (if is_exact { "MIN" } else { "NEG_INFINITY" }, Some("greatest")),
        };
        let (out, values) = (self.name("out"), self.name("values"));
        self.before.push(format!("let mut {out} = Partials::new({}::{identity});", rust_type(lane)));
        self.step(format!("let {values} = block("), closure, number.in_lane(lane));
        self.steps.push(match fold {
            Some(fold) => format!("{out}.add({taken}, &{values}, scalar::order::{fold});"),
            None => format!("watch.check({out}.sum({taken}, &{values}));"),
        });
        out + ".finish()"
    }
}
