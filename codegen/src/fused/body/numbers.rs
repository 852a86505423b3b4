//! Numbers, as the Rust for one slot.

use striate_expr::{Expr, Function, Lane, Logic, Node, Type, Value};

use super::Writer;
use crate::{fused::region::Form, literals::float_literal, source::rust_type};

/// The Rust for a number in one slot.
#[derive(Clone)]
pub struct Number {
    pub code: String,
    pub lane: Lane,
}

impl Number {
    pub fn in_lane(&self, lane: Lane) -> String {
        match self.lane {
            own if own == lane => self.code.clone(),
            own if own.widens_to(lane) => format!("{}::from({})", rust_type(lane), self.code),
            _ => format!("{} as {}", self.code, rust_type(lane)),
        }
    }
}

/// The lines of a closure that computes one slot.
pub type Closure = Vec<String>;

impl<'a> Writer<'a> {
    /// Computes a value that nothing reads, since failing to is an error all the same.
    pub(super) fn watch_over(&mut self, expr: &'a Expr) {
        if expr.children().next().is_some() {
            if expr.ty.lane() == Lane::Bool { drop(self.truths(expr)) } else { drop(self.block(expr)) }
        }
    }

    /// A number for the slot in hand. What it takes is added to `closure`.
    pub(super) fn number(&mut self, expr: &'a Expr, closure: &mut Closure) -> Number {
        if let Some(number) = self.numbers.get(expr) {
            return number.clone();
        }
        let number = match &expr.node {
            Node::Literal(value) => literal(value, expr.ty),
            Node::Parameter(input) => self.input(*input, expr.ty),
            _ if self.readers[expr] > 1 || self.width.is_scalar(expr) => return self.block(expr),
            _ => return self.operation(expr, closure),
        };
        self.numbers.insert(expr, number.clone());
        number
    }

    fn input(&mut self, input: usize, ty: Type) -> Number {
        let (name, lane) = (self.input_name(input), self.width.input_lane(ty));
        let is_constant = self.region.inputs[input].form == Form::Constant;
        let method = if is_constant { "constant" } else { "numbers" };
        self.before.push(format!("let {name} = inputs.{method}::<{}>({input});", rust_type(lane)));
        if is_constant {
            return Number { code: name, lane };
        }
        self.steps.push(format!("let {name} = {name}.get(at);"));
        Number { code: format!("{name}[slot]"), lane }
    }

    /// Computes an operation into a block of its own.
    fn block(&mut self, expr: &'a Expr) -> Number {
        if !self.numbers.contains_key(expr) {
            let mut closure = Closure::new();
            let Number { code, lane } = self.operation(expr, &mut closure);
            let name = self.name("shared");
            self.step(format!("let {name} = block("), closure, code);
            self.numbers.insert(expr, Number { code: format!("{name}[slot]"), lane });
        }
        self.numbers[expr].clone()
    }

    fn operation(&mut self, expr: &'a Expr, closure: &mut Closure) -> Number {
        let mut number = match &expr.node {
            Node::Call(Function::Retype, args) => self.number(&args[0], closure),
            Node::Call(function, args) => self.call(*function, args, expr.ty, closure).0,
            Node::Logic(Logic::If, args) => {
                let taken = self.truths(&args[0]);
                let [then, otherwise] = [1, 2].map(|arg| self.number(&args[arg], closure));
                let lane = then.lane.max(otherwise.lane);
                let (then, otherwise) = (then.in_lane(lane), otherwise.in_lane(lane));
                Number { code: format!("if is_set({taken}, slot) {{ {then} }} else {{ {otherwise} }}"), lane }
            }
            node => unreachable!("{node:?} is an input"),
        };
        number = self.named(number, closure);
        if let (Node::Call(function, _), Some(range)) = (&expr.node, expr.ty.range()) {
            if function.can_leave_range(expr.ty, number.lane) || number.lane > expr.ty.lane() {
                let most = if number.lane == Lane::I32 { i32::MAX.into() } else { i64::MAX.into() };
                let code = format!("watch.within({}, {}..={})", number.code, range.start(), range.end().min(&most));
                number = self.named(Number { code, ..number }, closure);
            }
            if number.lane > expr.ty.lane() {
                number = self.named(Number { code: number.in_lane(expr.ty.lane()), lane: expr.ty.lane() }, closure);
            }
        }
        number
    }

    fn named(&mut self, number: Number, closure: &mut Closure) -> Number {
        let name = self.name("x");
        closure.push(format!("let {name} = {};", number.code));
        Number { code: name, ..number }
    }

    /// A call of a function's body, and the lane of that body's first operand.
    pub(super) fn call(
        &mut self,
        function: Function,
        args: &'a [Expr],
        ty: Type,
        closure: &mut Closure,
    ) -> (Number, Lane) {
        let operands: Vec<_> = args.iter().map(|arg| self.number(arg, closure)).collect();
        let lanes: Vec<_> = operands.iter().map(|operand| operand.lane).collect();
        let body = self.width.body(function, args, &lanes, ty).expect("a fusable call has a body for its widest lanes");
        let operands: Vec<_> = operands.iter().zip(&body.args).map(|(operand, &lane)| operand.in_lane(lane)).collect();
        let call = format!("scalar::{}({})", body.path, operands.join(", "));
        (
            Number { code: if body.can_fail { format!("watch.check({call})") } else { call }, lane: body.result },
            body.args[0],
        )
    }
}

fn literal(value: &Value, ty: Type) -> Number {
    let (code, lane) = match *value {
        Value::Exact(value) => (format!("{value}_{}", rust_type(Lane::holding(value))), Lane::holding(value)),
        Value::F32(bits) => (float_literal(f32::from_bits(bits), "f32"), Lane::F32),
        Value::F64(bits) => (float_literal(f64::from_bits(bits), "f64"), Lane::F64),
        _ => (format!("0_{}", rust_type(ty.lane().narrowest())), ty.lane().narrowest()),
    };
    Number { code, lane }
}
