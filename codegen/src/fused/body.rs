//! The body of a fused loop, which takes a block of 64 slots at a time.
//!
//! Booleans and validity are words, with a bit for each slot, so logic and nulls cost next to nothing. Numbers are
//! computed slot by slot in the closure of whichever step needs them, and the compiler vectorises each closure. A number
//! that two steps need gets a block of its own.

use std::collections::HashMap;

use striate_expr::{Aggregate, AggregateFunction, Expr, Function, Lane, Logic, Node, Schema, Type, Value};

use super::{
    lanes::Width,
    region::{Form, Region},
};
use crate::{
    literals::float_literal,
    source::{mask_test, rust_type},
};

/// The lines of the loop's function.
pub fn write(region: &Region, width: Width, schema: &Schema) -> Vec<String> {
    let mut writer = Writer::new(region, width, schema);
    let outputs: Vec<_> = region.outputs.iter().map(|output| writer.output(output) + ",").collect();
    let Writer { mut before, steps, .. } = writer;
    before.extend(["let mut watch = Watch::default();".into(), "for at in 0..inputs.blocks() {".into()]);
    before.extend(steps);
    before.extend(["}", "watch.finish()?;", "Some(vec!["].map(String::from));
    before.extend(outputs);
    before.push("])".into());
    before
}

/// The Rust for a number in one slot.
#[derive(Clone)]
struct Number {
    code: String,
    lane: Lane,
}

impl Number {
    fn in_lane(&self, lane: Lane) -> String {
        match self.lane {
            own if own == lane => self.code.clone(),
            own if own.widens_to(lane) => format!("{}::from({})", rust_type(lane), self.code),
            _ => format!("{} as {}", self.code, rust_type(lane)),
        }
    }
}

/// The lines of a closure that computes one slot.
type Closure = Vec<String>;

struct Writer<'a> {
    region: &'a Region,
    width: Width,
    schema: &'a Schema,
    /// How many operations and outputs read each expression.
    readers: HashMap<&'a Expr, usize>,
    /// The lines before the loop.
    before: Vec<String>,
    /// The lines for each block.
    steps: Vec<String>,
    names: usize,
    numbers: HashMap<&'a Expr, Number>,
    truths: HashMap<&'a Expr, String>,
    /// The name of each word, by its Rust.
    words: HashMap<String, String>,
}

impl<'a> Writer<'a> {
    fn new(region: &'a Region, width: Width, schema: &'a Schema) -> Self {
        let (mut readers, mut pending) = (HashMap::new(), Vec::from_iter(&region.outputs));
        while let Some(expr) = pending.pop() {
            if *readers.entry(expr).and_modify(|count| *count += 1).or_insert(1) == 1 {
                pending.extend(expr.children());
            }
        }
        let (numbers, truths, words) = Default::default();
        Self { region, width, schema, readers, before: Vec::new(), steps: Vec::new(), names: 0, numbers, truths, words }
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A name for an input, from its field if it is one.
    fn input_name(&self, input: usize) -> String {
        let Node::Field(field) = self.region.inputs[input].expr.node else { return format!("input_{input}") };
        let path = self.schema.path(field).to_ascii_lowercase();
        let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.map(|word| format!("{word}_")).collect::<String>() + &input.to_string();
        if name.starts_with(|c: char| c.is_ascii_digit()) { format!("input_{input}") } else { name }
    }

    /// Adds a step that hands `call` a closure for one slot.
    fn step(&mut self, call: String, closure: Closure, result: String) {
        self.steps.push(format!("{call}#[inline(always)] |slot| {{"));
        self.steps.extend(closure);
        self.steps.extend([result, "});".into()]);
    }

    /// Names a word, unless it has a name.
    fn word(&mut self, stem: &str, code: String) -> String {
        if !code.contains([' ', '(']) && !code.starts_with('!') {
            return code;
        }
        if !self.words.contains_key(&code) {
            let name = self.name(stem);
            self.steps.push(format!("let {name} = {code};"));
            self.words.insert(code.clone(), name);
        }
        self.words[&code].clone()
    }

    /// The word of a boolean input's `truths`, or of any input's `validity`.
    fn input_word(&mut self, input: usize, part: &str, stem: &str) -> String {
        let name = format!("{}_{part}", self.input_name(input));
        let opening = format!("let {name} = inputs.{part}({input});");
        if !self.before.contains(&opening) {
            self.before.push(opening);
        }
        self.word(stem, format!("{name}.get(at)"))
    }

    /// The slots that have all of `words`. `None` is every slot.
    fn all_of(&mut self, stem: &str, words: Vec<Option<String>>) -> Option<String> {
        let mut words: Vec<_> = words.into_iter().flatten().collect();
        words.dedup();
        (!words.is_empty()).then(|| self.word(stem, words.join(" & ")))
    }

    /// The word of the slots where `expr` is not NULL, unless it never is.
    fn validity(&mut self, expr: &'a Expr) -> Option<String> {
        match &expr.node {
            Node::Literal(Value::Null) => Some("0_u64".into()),
            &Node::Parameter(input) if self.region.inputs[input].form == Form::Nullable => {
                Some(self.input_word(input, "validity", "valid"))
            }
            Node::Call(_, args) | Node::Logic(Logic::Not, args) => {
                let words = self.validities(args);
                self.all_of("valid", words)
            }
            Node::Logic(logic @ (Logic::And | Logic::Or), args) => {
                let words = self.validities(args);
                let known = self.all_of("valid", words)?;
                let decided = if *logic == Logic::Or {
                    self.truths(expr)
                } else {
                    args.iter().map(|arg| self.falsehoods(arg)).collect::<Vec<_>>().join(" | ")
                };
                Some(self.word("valid", format!("{known} | {decided}")))
            }
            Node::Logic(Logic::If, args) => {
                let [then, otherwise] =
                    <[_; 2]>::try_from(self.validities(&args[1..])).ok().filter(|both| *both != [None, None])?;
                let (taken, all) = (self.truths(&args[0]), || "u64::MAX".into());
                Some(self.blend("valid", &taken, &then.unwrap_or_else(all), &otherwise.unwrap_or_else(all)))
            }
            _ => None,
        }
    }

    fn validities(&mut self, exprs: &'a [Expr]) -> Vec<Option<String>> {
        exprs.iter().map(|expr| self.validity(expr)).collect()
    }

    fn blend(&mut self, stem: &str, taken: &str, then: &str, otherwise: &str) -> String {
        self.word(stem, format!("({taken} & {then}) | (!{taken} & {otherwise})"))
    }

    /// The word of the slots where a boolean is FALSE.
    fn falsehoods(&mut self, expr: &'a Expr) -> String {
        let words = vec![Some(format!("!{}", self.truths(expr))), self.validity(expr)];
        self.all_of("false", words).expect("one word is there")
    }

    /// The word of the slots where a boolean is TRUE.
    fn truths(&mut self, expr: &'a Expr) -> String {
        if let Some(name) = self.truths.get(expr) {
            return name.clone();
        }
        let name = match &expr.node {
            Node::Literal(value) => if *value == Value::Bool(true) { "u64::MAX" } else { "0_u64" }.into(),
            Node::Parameter(input) => self.input_word(*input, "truths", "true"),
            Node::Logic(logic @ (Logic::And | Logic::Or), args) => {
                let words: Vec<_> = args.iter().map(|arg| self.truths(arg)).collect();
                self.word("true", words.join(if *logic == Logic::And { " & " } else { " | " }))
            }
            Node::Logic(Logic::Not, args) => self.falsehoods(&args[0]),
            Node::Logic(Logic::IsTrue, args) => self.truths(&args[0]),
            Node::Logic(Logic::IsNull, args) => {
                self.watch_over(&args[0]);
                self.validity(&args[0]).map_or("0_u64".into(), |valid| self.word("true", format!("!{valid}")))
            }
            Node::Logic(Logic::If, args) => {
                let [taken, then, otherwise] = [0, 1, 2].map(|arg| self.truths(&args[arg]));
                self.blend("true", &taken, &then, &otherwise)
            }
            Node::Call(function, args) => {
                let mut closure = Closure::new();
                let (test, lane) = self.call(*function, args, expr.ty, &mut closure);
                let passes = self.name("passes");
                self.step(format!("let {passes} = {}(", mask_test(lane)), closure, test.code);
                let words = vec![Some(passes), self.validity(expr)];
                self.all_of("true", words).expect("one word is there")
            }
            node => unreachable!("{node:?} is an input"),
        };
        self.truths.insert(expr, name.clone());
        name
    }

    /// Computes a value that nothing reads, since failing to is an error all the same.
    fn watch_over(&mut self, expr: &'a Expr) {
        if expr.children().next().is_some() {
            if expr.ty.lane() == Lane::Bool { drop(self.truths(expr)) } else { drop(self.block(expr)) }
        }
    }

    /// A number for the slot in hand. What it takes is added to `closure`.
    fn number(&mut self, expr: &'a Expr, closure: &mut Closure) -> Number {
        if let Some(number) = self.numbers.get(expr) {
            return number.clone();
        }
        let number = match &expr.node {
            Node::Literal(value) => literal(value, expr.ty),
            Node::Parameter(input) => self.input(*input, expr.ty),
            _ if self.readers[expr] > 1 => return self.block(expr),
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
    fn call(&mut self, function: Function, args: &'a [Expr], ty: Type, closure: &mut Closure) -> (Number, Lane) {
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

    /// Adds the steps for an output, and gives the Rust for its vector. That of an aggregate holds what it reads.
    fn output(&mut self, expr: &'a Expr) -> String {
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
            (AggregateFunction::Sum, _) => ("default()", "watch.check(scalar::exact::add(a, b))"),
            (AggregateFunction::Min, is_exact) => (if is_exact { "MAX" } else { "NAN" }, "scalar::order::least(a, b)"),
            (_, is_exact) => (if is_exact { "MIN" } else { "NEG_INFINITY" }, "scalar::order::greatest(a, b)"),
        };
        let (out, values) = (self.name("out"), self.name("values"));
        self.before.push(format!("let mut {out} = Partials::new({}::{identity});", rust_type(lane)));
        self.step(format!("let {values} = block("), closure, number.in_lane(lane));
        self.steps.push(format!("{out}.add({taken}, &{values}, #[inline(always)] |a, b| {fold});"));
        out + ".finish()"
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
