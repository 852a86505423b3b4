//! The kernel's own loops: one for each body in the function table and each shape of its operands.

use std::collections::BTreeSet;

use striate_expr::{
    Function, Lane,
    function::{Body, Cost, Extra, Row},
};

use crate::source::{Source, mask_test, rust_type};

const OPERANDS: [&str; 4] = ["a", "b", "c", "d"];

/// The source of the kernel's loops, and of the `find` that picks one.
pub fn kernel_loops() -> String {
    let loops: Vec<_> = Function::rows().iter().flat_map(Loop::all_of).collect();
    let mut source = Source::default();
    source.line(
        "/// The loop for a function's body, which takes the operand `constant` as one value if it has a way to.",
    );
    source.line("pub(super) fn find(function: Function, body: usize, constant: Option<usize>) -> Loop {");
    source.line("match (function, body, constant) {");
    for each in &loops {
        let constant = each.constant.map_or("_".into(), |operand| format!("Some({operand})"));
        source.line(format!("(Function::{:?}, {}, {constant}) => {},", each.row.function, each.index, each.name()));
    }
    source.line(r#"_ => unreachable!("{function:?} has no body {body}"),"#);
    source.line("}");
    source.line("}");
    let mut written = BTreeSet::new();
    loops.iter().filter(|each| written.insert(each.name())).for_each(|each| each.write(&mut source));
    source.finish()
}

struct Loop {
    row: &'static Row,
    index: usize,
    body: &'static Body,
    /// The operand that is held in a register.
    constant: Option<usize>,
}

impl Loop {
    /// The loops of one function, each body's most general one last.
    fn all_of(row: &'static Row) -> impl Iterator<Item = Self> {
        row.bodies.iter().enumerate().flat_map(move |(index, body)| {
            let shapes: &[_] = match (body.cost, body.args.len()) {
                (Cost::Cheap, 2) if row.commutes || row.function.is_cast() => &[Some(1), None],
                (Cost::Cheap, 2) => &[Some(0), Some(1), None],
                _ => &[None],
            };
            shapes.iter().map(move |&constant| Self { row, index, body, constant })
        })
    }

    fn name(&self) -> String {
        let lanes: Vec<_> = self.body.args.iter().map(|&lane| rust_type(lane)).collect();
        let shape = self.constant.map_or(String::new(), |operand| format!("_constant_{}", OPERANDS[operand]));
        format!("{}_{}_to_{}{shape}", self.body.path.replace("::", "_"), lanes.join("_"), rust_type(self.body.result))
    }

    /// Each operand's number, name and lane.
    fn operands(&self) -> impl Iterator<Item = (usize, &'static str, Lane)> {
        self.body.args.iter().enumerate().map(|(number, &lane)| (number, OPERANDS[number], lane))
    }

    /// Whether a wider body takes over if this one gives up, so that it need not say in which slots.
    fn has_successor(&self) -> bool {
        let mut later = self.row.bodies[self.index + 1..].iter();
        later.any(|next| next.takes(self.body.args.iter().copied()) && self.body.result.widens_to(next.result))
    }

    fn write(&self, source: &mut Source) {
        source.line("");
        source.line(format!("fn {}(frame: &Frame) -> Outcome {{", self.name()));
        if self.body.cost == Cost::Cheap {
            self.write_blocks(source)
        } else {
            self.write_slots(source)
        }
        source.line("}");
    }

    /// A loop over blocks of 64 slots, which the compiler vectorises for each tier.
    fn write_blocks(&self, source: &mut Source) {
        let mut args = Vec::new();
        for (number, name, lane) in self.operands() {
            let is_constant = self.constant == Some(number);
            let form = if is_constant { "constant" } else { "blocks" };
            source.line(format!("let {name} = frame.{form}::<{}>({number});", rust_type(lane)));
            args.push(if is_constant { name.into() } else { format!("{name}[slot]") });
        }
        let call = format!("scalar::{}({})", self.body.path, args.join(", "));
        let test = mask_test(self.body.args[0]);
        let each = format!("#[inline(always)] |slot| {call}");
        if self.body.result == Lane::Bool {
            source.line("let mut out = Words::new(frame.len);");
        } else {
            source.line(format!("let mut out = Numbers::<{}>::new(frame.len);", rust_type(self.body.result)));
        }
        let (declared, step, outcome) = match (self.body.result, self.body.can_fail) {
            (Lane::Bool, _) => (None, vec![format!("*out = {test}({each});")], "Outcome::new(out.finish())"),
            (_, false) => (None, vec![format!("fill(out, {each});")], "Outcome::new(out.finish())"),
            (_, true) if self.has_successor() => (
                Some("let mut gave_up = false;"),
                vec![format!("gave_up |= fill(out, {each});")],
                "Outcome::unless(gave_up, out.finish())",
            ),
            (_, true) => (
                Some("let mut failed = Words::new(frame.len);"),
                vec![
                    format!("let gave_up = fill(out, {each});"),
                    format!("failed.set(block, if gave_up {{ {test}({each}.1) }} else {{ 0 }});"),
                ],
                "Outcome::except(failed.finish(), out.finish())",
            ),
        };
        declared.into_iter().for_each(|line| source.line(line));
        source.line("dispatch!(|simd| for (block, out) in out.blocks().enumerate() {");
        for (_, name, _) in self.operands().filter(|&(number, ..)| self.constant != Some(number)) {
            source.line(format!("let {name} = {name}.get(block);"));
        }
        step.iter().for_each(|line| source.line(line));
        source.line("});");
        source.line(outcome);
    }

    /// A loop that takes one slot at a time.
    fn write_slots(&self, source: &mut Source) {
        let Body { path, result, cost, extra, slices, .. } = *self.body;
        let mut args: Vec<String> = Vec::from_iter((cost == Cost::Tiered).then(|| "simd".into()));
        for (number, name, lane) in self.operands() {
            let (form, arg) = match lane {
                Lane::Text if number == 1 && extra == Extra::Pattern => {
                    ("patterns".into(), format!("{name}.get(slot)?"))
                }
                Lane::Text => ("sources".into(), format!("&{name}.get(slot)")),
                _ => (format!("numbers::<{}>", rust_type(lane)), format!("{name}.get(slot)")),
            };
            source
                .line(format!("let {}{name} = frame.{form}({number});", if form == "patterns" { "mut " } else { "" }));
            if form == "sources" {
                source.line(format!("let {name} = TextSlots::new(&{name});"));
            }
            args.push(arg);
        }
        args.extend(match extra {
            Extra::ArgumentType => Some("frame.argument_type".into()),
            Extra::ResultType => Some("frame.result_type".into()),
            Extra::None | Extra::Pattern => None,
        });
        if slices {
            let call = format!("scalar::{path}(&a, {})", args[1..].join(", "));
            source.line("collect_parts(frame.operands[0], frame.len, |slot| {");
            source.line("let a = a.get(slot);");
            source.line(format!("Some(a.view_of({call}))"));
            return source.line("})");
        }
        let (collect, parameters) = match result {
            Lane::Text => ("collect_texts".into(), "slot, out"),
            Lane::Bool => ("collect_bits".into(), "slot"),
            _ => (format!("collect_numbers::<{}>", rust_type(result)), "slot"),
        };
        args.extend((result == Lane::Text).then(|| "out".into()));
        let call = format!("scalar::{path}({}).checked()", args.join(", "));
        source.line(match cost {
            Cost::Tiered => {
                format!("dispatch!(move |simd| {collect}(frame.len, #[inline(always)] |{parameters}| {call}))")
            }
            _ => format!("{collect}(frame.len, |{parameters}| {call})"),
        });
    }
}
