//! The body of a fused loop, which takes a block of 64 slots at a time.
//!
//! Booleans and validity are words, with a bit for each slot, so logic and nulls cost next to nothing. Numbers are
//! computed slot by slot in the closure of whichever step needs them, and the compiler vectorises each closure. A number
//! that two steps need gets a block of its own.

mod numbers;
mod outputs;
mod words;

use std::collections::HashMap;

use striate_expr::{Expr, Node, Schema};

use super::{lanes::Width, region::Region};
use numbers::{Closure, Number};

/// The loop's function.
pub fn write(region: &Region, width: Width, schema: &Schema) -> Vec<String> {
    let mut writer = Writer::new(region, width, schema);
    let outputs: Vec<_> = region.outputs.iter().map(|output| writer.output(output) + ",").collect();
    let Writer { before, steps, .. } = writer;
    let is_in_steps = |word| steps.iter().any(|step| step.contains(word));
    let (simd, is_watched) = (if is_in_steps("simd.") { "simd" } else { "_" }, is_in_steps("watch."));
    let mut lines = vec![format!("fn run({simd}: impl Masks, inputs: &Inputs) -> Option<Vec<Vector>> {{")];
    lines.extend(before);
    lines.extend(is_watched.then(|| "let mut watch = Watch::default();".into()));
    lines.push("for at in 0..inputs.blocks() {".into());
    lines.extend(steps);
    lines.push("}".into());
    lines.extend(is_watched.then(|| "watch.finish()?;".into()));
    lines.push("Some(vec![".into());
    lines.extend(outputs);
    lines.extend(["])", "}"].map(String::from));
    mark_unread(lines)
}

/// Puts an underscore before each name that nothing reads. Its step may still give up, so it stays.
fn mark_unread(lines: Vec<String>) -> Vec<String> {
    let words: Vec<_> = lines.iter().flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let marked = |line: &String| match line.strip_prefix("let ").and_then(|rest| rest.split_once(" = ")) {
        Some((name, value)) if words.iter().filter(|word| **word == name).count() == 1 => {
            format!("let _{name} = {value}")
        }
        _ => line.clone(),
    };
    lines.iter().map(marked).collect()
}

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
    fn step(&mut self, call: String, mut closure: Closure, mut result: String) {
        if let Some(last) = closure.pop_if(|last| last.starts_with(&format!("let {result} = "))) {
            result = last[format!("let {result} = ").len()..last.len() - 1].into();
        }
        self.steps.push(format!("{call}#[inline(always)] |slot| {{"));
        self.steps.extend(closure);
        self.steps.extend([result, "});".into()]);
    }
}
