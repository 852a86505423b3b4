//! EXPLAIN: what each pipeline reads and may skip, and the scope of each of its steps.

use std::collections::HashMap;

use striate_expr::{Expr, Schema, Scope};
use striate_kernel::Aggregator;
use striate_scan::Want;

use super::{Driver, Figures, group, profile::Part, program::Program, records::Collector};
use crate::plan::{Input, Pipeline, Relation, Stage, Step, StepId};

/// One line of a plan.
pub struct Line {
    pub text: String,
    /// What it has cost, if it stands for some work and the run has a profile.
    pub figures: Option<Figures>,
}

/// The plan of `relation`, line by line, with each pipeline after those that it reads.
pub fn explain(relation: &Relation, driver: &Driver) -> Vec<Line> {
    let mut explainer = Explainer { driver, lines: Vec::new(), pipelines: 0 };
    explainer.records(relation, &relation.fields.wants(), &[], |_| "result".into());
    explainer.lines
}

struct Explainer<'a> {
    driver: &'a Driver,
    lines: Vec<Line>,
    pipelines: usize,
}

impl Explainer<'_> {
    /// `purpose` says what becomes of the records. Gives the pipeline's name.
    fn records(
        &mut self,
        relation: &Relation,
        wants: &[Want],
        keys: &[StepId],
        purpose: impl Fn(&Names) -> String,
    ) -> String {
        let collector = Collector::new(relation, wants, keys);
        self.pipeline(&relation.pipeline, &collector.results(), None, &|names| {
            let leaves =
                collector.leaves().map(|(leaf, step)| format!("{} = {}", relation.schema().path(leaf), names.of(step)));
            [purpose(names)].into_iter().chain(leaves).collect::<Vec<_>>().join("\n    ")
        })
    }

    fn stage(&mut self, stage: &Stage, wants: &[Want]) -> String {
        match stage {
            Stage::Nothing => "one empty record".into(),
            Stage::Function { relation, function, .. } => {
                self.records(relation, &relation.fields.wants(), &[], |_| format!("hand to {}", function.name()))
            }
            Stage::Union(parts) => parts
                .iter()
                .map(|part| self.records(part, wants, &[], |_| "pass on".into()))
                .collect::<Vec<_>>()
                .join(", then "),
            Stage::Group { pipeline, keys, measures, .. } => {
                self.pipeline(pipeline, &group::inputs(keys, measures), Some(Part::Grouping), &|names| {
                    let by = if keys.is_empty() {
                        String::new()
                    } else {
                        format!(" by {}", names.list(keys.iter().map(|key| key.0)))
                    };
                    let measures = measures.iter().map(|measure| names.aggregate(&measure.aggregator, &measure.args));
                    [format!("aggregate{by}")].into_iter().chain(measures).collect::<Vec<_>>().join("\n    ")
                })
            }
            Stage::Order { relation, keys, window } => {
                let steps: Vec<_> = keys.iter().map(|key| key.0).collect();
                self.records(relation, wants, &steps, |names| {
                    let keys =
                        keys.iter().map(|(key, order)| names.of(*key) + if order.descending { " DESC" } else { "" });
                    let order =
                        if steps.is_empty() { "file order".into() } else { keys.collect::<Vec<_>>().join(", ") };
                    let limit = window.limit.map_or("all".into(), |limit| limit.to_string());
                    format!("keep {limit} from place {}, by {order}", window.offset.saturating_add(1))
                })
            }
        }
    }

    fn pipeline(
        &mut self,
        pipeline: &Pipeline,
        results: &[StepId],
        ending: Option<Part>,
        end: &dyn Fn(&Names) -> String,
    ) -> String {
        let (program, schema) = (Program::new(pipeline, results, self.driver.options()), &*pipeline.schema);
        let program = program.bind(&self.driver.bindings);
        let (mut names, mut notes) = (Names::default(), Vec::new());
        let input = match &program.input {
            Input::Stage(stage) => self.stage(stage, &program.request.wants),
            Input::KeyValue(_) => "a key-value source".into(),
            Input::Table(table) => {
                let levels = if program.request.base == Scope::Record { "" } else { ", without repetition levels" };
                let skips = program.request.filter.iter();
                notes.extend(skips.map(|condition| format!("may skip what fails {}", condition.display(schema))));
                format!("{} tablets{levels}", table.tablets())
            }
        };
        for instruction in &program.instructions {
            if let Step::Build(side) = &instruction.step {
                let purpose = |names: &Names| format!("hold in a table by {}", names.list(side.keys.iter().copied()));
                let source = self.records(&side.relation, &program.wants_of_side(instruction.id), &side.keys, purpose);
                notes.extend(
                    pipeline.bounded.iter().filter(|bounded| bounded.table == instruction.id).map(|bounded| {
                        format!("may skip {} outside the keys of {source}", bounded.key.display(schema))
                    }),
                );
                names.sources.insert(instruction.id, source);
            }
        }
        let steps: Vec<_> =
            program.instructions.iter().map(|each| (names.add(each.id, &each.step, pipeline), each.is_gate)).collect();

        self.pipelines += 1;
        let line = |text, part: Option<Part>| {
            let figures = self.driver.profile.as_ref().zip(part).map(|(profile, part)| profile.get((program.id, part)));
            Line { text, figures }
        };
        let scan = matches!(program.input, Input::Table(_)).then_some(Part::Scan);
        self.lines.push(line(format!("pipeline {}, over {input}", self.pipelines), scan));
        self.lines.extend(notes.into_iter().map(|note| line(format!("  {note}"), None)));
        let width = steps.iter().map(|((scope, _), _)| scope.chars().count()).max().unwrap_or(0);
        for (place, ((scope, text), is_gate)) in steps.into_iter().enumerate() {
            let gate = if is_gate { ", or skip the batch" } else { "" };
            let text = format!("  {:>4}  {scope:width$}  {text}{gate}", format!("#{}", place + 1));
            self.lines.push(line(text, Some(Part::Step(program.instructions[place].id))));
        }
        let mut ending = ending;
        self.lines.extend(format!("  {}", end(&names)).lines().map(|text| line(text.into(), ending.take())));
        format!("pipeline {}", self.pipelines)
    }
}

/// How the steps so far are spoken of.
#[derive(Default)]
struct Names {
    steps: HashMap<StepId, Named>,
    /// The pipeline that fills each join's table.
    sources: HashMap<StepId, String>,
}

#[derive(Clone)]
struct Named {
    number: usize,
    /// What it has a slot for. For lists, that is their parents.
    scope: String,
    /// For lists, their elements. For any other step, its scope again.
    inside: String,
}

impl Names {
    fn of(&self, id: StepId) -> String {
        format!("#{}", self.steps[&id].number)
    }

    fn list(&self, ids: impl IntoIterator<Item = StepId>) -> String {
        ids.into_iter().map(|id| self.of(id)).collect::<Vec<_>>().join(", ")
    }

    fn aggregate(&self, aggregator: &Aggregator, args: &[StepId]) -> String {
        let distinct = if aggregator.distinct { "DISTINCT " } else { "" };
        format!("{:?}({distinct}{})", aggregator.reduction, self.list(args.iter().copied()))
    }

    /// Names the next step, and gives its scope and what it does.
    fn add(&mut self, id: StepId, step: &Step, pipeline: &Pipeline) -> (String, String) {
        let (scope, inside) = self.scopes(step, pipeline);
        let text = self.text(id, step, pipeline);
        self.steps.insert(
            id,
            Named { number: self.steps.len() + 1, scope: scope.clone(), inside: inside.unwrap_or(scope.clone()) },
        );
        (scope, text)
    }

    /// What `step` has a slot for, and for lists, their elements.
    fn scopes(&self, step: &Step, pipeline: &Pipeline) -> (String, Option<String>) {
        let (scope, inside) = (|id| self.steps[&id].scope.clone(), |id| self.steps[&id].inside.clone());
        let of_field = |schema: &Schema, want: Want, record: &str| {
            let name = |scope| if scope == Scope::Record { record.into() } else { schema.scope_name(scope) };
            (
                name(schema[want.field()].scope),
                matches!(want, Want::Nesting(_)).then(|| name(Scope::List(want.field()))),
            )
        };
        match *step {
            Step::Records => ("RECORD".into(), None),
            Step::Read(want) => of_field(&pipeline.schema, want, "RECORD"),
            Step::Side { table, want } => of_field(side_schema(table, pipeline), want, "match"),
            Step::Build(_) | Step::Fetch { .. } | Step::Matches(_) => ("key".into(), Some("match".into())),
            Step::Constant { like: lists, .. } | Step::Singletons(lists) => (inside(lists), None),
            Step::Repeat { lists, .. }
            | Step::Positions(lists)
            | Step::Parents(lists)
            | Step::Elements { lists, .. } => (inside(lists), None),
            Step::Within { lists, .. } | Step::Find { lists, .. } => (scope(lists), None),
            Step::Then { outer, inner } | Step::Lists { lengths: outer, like: inner } => {
                (scope(outer), Some(inside(inner)))
            }
            Step::FilterLists { lists, .. } | Step::Padded(lists) | Step::Member { value: lists, .. } => {
                (scope(lists), Some(inside(lists)))
            }
            Step::Zip(ref lists) => (scope(lists[0].0), Some(inside(lists[0].0))),
            _ => (scope(*step.inputs().last().expect("it has inputs")), None),
        }
    }

    fn text(&self, id: StepId, step: &Step, pipeline: &Pipeline) -> String {
        let read = |schema: &Schema, want| match want {
            Want::Values(leaf) => format!("values of {}", schema.path(leaf)),
            Want::Present(field) => format!("presence of {}", schema.path(field)),
            Want::Nesting(list) => format!("lists of {}", schema.scope_name(Scope::List(list))),
        };
        match step {
            Step::Records => "count".into(),
            Step::Read(want) => format!("read {}", read(&pipeline.schema, *want)),
            Step::Side { table, want } => {
                format!("{} in {}", read(side_schema(*table, pipeline), *want), self.of(*table))
            }
            Step::Constant { value, ty, .. } => Expr::literal(value.clone(), *ty).display(&pipeline.schema).to_string(),
            Step::Call { function, args, ty, .. } => {
                format!("{}({}) as {ty}", function.name(), self.list(args.iter().map(|arg| arg.0)))
            }
            Step::Fused { site, args } => {
                format!("fused kernel {}({})", site.kernel.name, self.list(args.iter().copied()))
            }
            Step::Logic(logic, args) => format!("{logic:?}({})", self.list(args.iter().copied())),
            Step::Within { aggregator, lists, args } => {
                format!("{} within {}", self.aggregate(aggregator, args), self.of(*lists))
            }
            Step::Build(_) => format!("table of {}", self.sources[&id]),
            _ => {
                let name: String = format!("{step:?}").chars().take_while(char::is_ascii_alphabetic).collect();
                format!("{name}({})", self.list(step.inputs()))
            }
        }
    }
}

fn side_schema(table: StepId, pipeline: &Pipeline) -> &Schema {
    let (Step::Build(side) | Step::Fetch { side, .. }) = &pipeline.steps[table] else {
        unreachable!("a table is built")
    };
    side.relation.schema()
}
