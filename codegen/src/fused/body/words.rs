//! Booleans and validity, as words with a bit for each slot of a block.

use striate_expr::{Expr, Logic, Node, Value};

use super::{Closure, Writer};
use crate::{fused::region::Form, source::mask_test};

impl<'a> Writer<'a> {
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
    pub(super) fn all_of(&mut self, stem: &str, words: Vec<Option<String>>) -> Option<String> {
        let mut words: Vec<_> = words.into_iter().flatten().collect();
        words.dedup();
        (!words.is_empty()).then(|| self.word(stem, words.join(" & ")))
    }

    /// The word of the slots where `expr` is not NULL, unless it never is.
    pub(super) fn validity(&mut self, expr: &'a Expr) -> Option<String> {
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
    pub(super) fn truths(&mut self, expr: &'a Expr) -> String {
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
}
