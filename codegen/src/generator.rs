//! What a build script asks for, and the module that it gets.

use std::fmt;

use striate_expr::{Aggregate, AggregateFunction, Expr, Function, Lane, Node, Schema, Scope, Type};

use crate::{
    fused::{Region, quoted, write_kernel},
    literals::{type_literal, write_expr, write_field},
    source::{Source, UNLINTED, rust_type},
};

/// Names that the module uses itself, and Rust's keywords.
const TAKEN: &str = "schema kernels _ abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self \
    static struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// Why an expression cannot be generated. `Debug` shows the same as `Display`, since that is what a build script prints.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// An [`Expr`] from the typed builder or, with the `sql` feature, SQL text.
pub trait Definition {
    /// It as a typed expression, and as text if it has any.
    fn typed(&self, generator: &Generator) -> (striate_expr::Result<Expr>, &str);
}

impl Definition for Expr {
    fn typed(&self, generator: &Generator) -> (striate_expr::Result<Expr>, &str) {
        (self.check_scopes(&generator.schema).map(|()| self.clone()), "")
    }
}

#[cfg(feature = "sql")]
impl Definition for &str {
    fn typed(&self, generator: &Generator) -> (striate_expr::Result<Expr>, &str) {
        let mut binder = striate_expr::Binder::new(&generator.schema);
        for (number, (name, ty)) in generator.parameters.iter().enumerate() {
            binder.add_parameter(name, Expr::parameter(number, *ty));
        }
        (striate_expr::syntax::parse_expr(self).and_then(|expr| binder.bind(&expr, striate_expr::Clause::Select)), self)
    }
}

/// Collects named expressions over one schema, and writes a Rust module with fused loops for them.
///
/// The module has a function for each name, `schema()`, and `KERNELS` for a planner to pick up.
///
/// ```
/// use striate_codegen::{Generator, expr::{Expr, FieldTree, Schema, Type}};
///
/// let schema = Schema::new(vec![FieldTree::leaf("x", Type::Double)]);
/// let x = Expr::path(&schema, "x")?;
/// let mut generator = Generator::new(schema);
/// let limit = generator.parameter("limit", Type::Double)?;
/// generator.filter("small", Expr::call("<", vec![Expr::call("abs", vec![x])?, limit])?)?;
/// assert!(generator.finish().contains("pub fn small(limit: f64) -> striate_kernel::Program"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Generator {
    schema: Schema,
    parameters: Vec<(String, Type)>,
    items: Vec<Item>,
}

struct Item {
    name: String,
    outputs: Vec<Expr>,
    /// The type that runs them.
    runner: &'static str,
}

impl Generator {
    /// For batches that have `schema`.
    pub fn new(schema: Schema) -> Self {
        Self { schema, parameters: Vec::new(), items: Vec::new() }
    }

    /// Declares a value that is given at run time: `$name` in SQL, or the expression that this returns.
    pub fn parameter(&mut self, name: &str, ty: Type) -> Result<Expr, Error> {
        check_name(name, self.parameters.iter().map(|(known, _)| known))?;
        self.parameters.push((name.into(), ty));
        Ok(Expr::parameter(self.parameters.len() - 1, ty))
    }

    /// Adds a function `name`, whose `Program` computes `outputs`.
    pub fn projection(&mut self, name: &str, outputs: impl IntoIterator<Item: Definition>) -> Result<(), Error> {
        let outputs = outputs.into_iter().map(|output| self.check(name, &output, per_occurrence));
        self.add(name, outputs.collect::<Result<_, _>>()?, "Program")
    }

    /// Adds a function `name`, whose `Program` computes `condition`.
    pub fn filter(&mut self, name: &str, condition: impl Definition) -> Result<(), Error> {
        self.add(name, vec![self.condition(name, &condition)?], "Program")
    }

    /// Adds a function `name`, whose `Totals` computes `aggregates`.
    pub fn totals(&mut self, name: &str, aggregates: impl IntoIterator<Item: Definition>) -> Result<(), Error> {
        self.filtered_totals(name, Expr::from(true), aggregates)
    }

    /// As [`Self::totals`], with `FILTER (WHERE condition)` on each aggregate.
    pub fn filtered_totals(
        &mut self,
        name: &str,
        condition: impl Definition,
        aggregates: impl IntoIterator<Item: Definition>,
    ) -> Result<(), Error> {
        let condition = Some(self.condition(name, &condition)?).filter(|condition| *condition != true.into());
        let total = |aggregate| total(aggregate, condition.clone(), &self.schema);
        let outputs = aggregates.into_iter().map(|aggregate| self.check(name, &aggregate, total));
        self.add(name, outputs.collect::<Result<_, _>>()?, "Totals")
    }

    fn condition(&self, name: &str, condition: &impl Definition) -> Result<Expr, Error> {
        self.check(name, condition, |condition| per_occurrence(condition)?.condition("a filter"))
    }

    fn check(
        &self,
        name: &str,
        definition: &impl Definition,
        finish: impl FnOnce(Expr) -> striate_expr::Result<Expr>,
    ) -> Result<Expr, Error> {
        let (expr, sql) = definition.typed(self);
        expr.and_then(is_built_in).and_then(finish).map_err(|error| {
            let whole = striate_expr::Span { start: 0, end: sql.len() };
            Error(format!("in `{name}`: {}", if sql.is_empty() { error.message } else { error.at(whole).render(sql) }))
        })
    }

    fn add(&mut self, name: &str, outputs: Vec<Expr>, runner: &'static str) -> Result<(), Error> {
        check_name(name, self.items.iter().map(|item| &item.name))?;
        if outputs.is_empty() {
            return Err(Error(format!("`{name}` has no expressions")));
        }
        self.items.push(Item { name: name.into(), outputs, runner });
        Ok(())
    }

    /// The source of the module, to be written to `OUT_DIR` and included in a `mod` of its own.
    pub fn finish(&self) -> String {
        let mut source = Source::default();
        source.line("// Written by striate-codegen.");
        source.line("");
        source.line("use striate_kernel::fused::*;");
        source.line("");
        source.line("/// The fields of the batches that these kernels read.");
        source.line("pub fn schema() -> Schema {");
        source.line("Schema::new(vec![");
        self.schema.roots().iter().for_each(|&root| write_field(&mut source, &self.schema, root));
        source.line("])");
        source.line("}");
        let mut kernels = Vec::new();
        for item in &self.items {
            let mut own = Vec::new();
            for (number, region) in self.regions(item).iter().enumerate() {
                own.push(write_kernel(
                    &mut source,
                    &format!("{}_{number}", item.name),
                    &item.name,
                    region,
                    &self.schema,
                ));
            }
            self.write_function(&mut source, item, &own);
            kernels.extend(own);
        }
        source.line("");
        source.line("/// Every kernel here.");
        source.line("pub static KERNELS: &[&Kernel] = &[");
        kernels.iter().for_each(|kernel| source.line(format!("&{kernel},")));
        source.line("];");
        source.finish()
    }

    /// A planner meets the outputs one at a time, and an aggregate's operands apart, so each also has loops of its own.
    fn regions(&self, item: &Item) -> Vec<Region> {
        let parts = item.outputs.iter().flat_map(|output| match item.runner {
            "Totals" => output.children().collect(),
            _ => vec![output],
        });
        let mut regions: Vec<Region> = Vec::new();
        let together = Region::all_in(&Vec::from_iter(&item.outputs), &self.schema);
        for region in together.into_iter().chain(parts.flat_map(|part| Region::all_in(&[part], &self.schema))) {
            if !regions.contains(&region) {
                regions.push(region);
            }
        }
        regions
    }

    fn write_function(&self, source: &mut Source, Item { name, outputs, runner }: &Item, kernels: &[String]) {
        let is_used = |&(number, _): &(usize, _)| {
            outputs.iter().flat_map(Expr::descendants).any(|expr| expr.node == Node::Parameter(number))
        };
        let declared = |(_, (name, ty)): (usize, &(String, Type))| match ty.lane() {
            Lane::Text => format!("{name}: {}", if *ty == Type::Text { "&str" } else { "&[u8]" }),
            lane => format!("{name}: {}", rust_type(lane)),
        };
        let parameters: Vec<_> = self.parameters.iter().enumerate().filter(is_used).map(declared).collect();
        let argument = |number: usize, ty: Type| match &self.parameters[number].0 {
            name if ty.is_bytes() && ty != Type::Text => {
                format!("Expr::literal(Value::Bytes({name}.into()), {})", type_literal(ty))
            }
            name => format!("Expr::literal({name}, {})", type_literal(ty)),
        };
        source.line("");
        outputs.iter().for_each(|output| source.line(quoted(output, &self.schema)));
        source.line(UNLINTED);
        source.line(format!("pub fn {name}({}) -> striate_kernel::{runner} {{", parameters.join(", ")));
        source.line(format!("striate_kernel::{runner}::new(&["));
        outputs.iter().for_each(|output| write_expr(source, output, &argument));
        let kernels: Vec<_> = kernels.iter().map(|kernel| format!("&{kernel}")).collect();
        source.line(format!("], &[{}]).expect(\"the generator checked these\")", kernels.join(", ")));
        source.line("}");
    }
}

fn check_name<'a>(name: &str, mut known: impl Iterator<Item = &'a String>) -> Result<(), Error> {
    let is_snake_case = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    if !is_snake_case || TAKEN.split(' ').any(|taken| taken == name) || known.any(|known| known == name) {
        return Err(Error(format!("`{name}` cannot be a name: it must be in snake case, new, and not a keyword")));
    }
    Ok(())
}

/// A generated module stands on the kernel alone, which has neither the planner's aggregates nor a user's functions.
fn is_built_in(expr: Expr) -> striate_expr::Result<Expr> {
    use AggregateFunction::{ApproxCountDistinct, ApproxQuantile, ApproxTop, Top, User};
    let foreign = expr.descendants().find_map(|part| match &part.node {
        Node::Call(function @ Function::User(_), _) => Some(function.name()),
        Node::Lookup(_) => Some("a lookup"),
        Node::Aggregate(aggregate) => {
            let is_foreign =
                matches!(aggregate.function, Top | ApproxTop | ApproxQuantile | ApproxCountDistinct | User(_));
            is_foreign.then(|| aggregate.function.name())
        }
        _ => None,
    });
    foreign.map_or(Ok(expr), |name| Err(striate_expr::Error::new(format!("{name} can be used only in a query"))))
}

fn per_occurrence(expr: Expr) -> striate_expr::Result<Expr> {
    match expr.group_aggregate() {
        Some(_) => Err(striate_expr::Error::new("an aggregate here needs WITHIN; over whole batches, use `totals`")),
        None => Ok(expr),
    }
}

/// An aggregate over whole batches, with `condition` added to its filter.
fn total(expr: Expr, condition: Option<Expr>, schema: &Schema) -> striate_expr::Result<Expr> {
    let refuse = |message| Err(striate_expr::Error::new(message));
    let Node::Aggregate(aggregate) = expr.node else { return refuse("a total is one aggregate, such as SUM(x)") };
    let conditions: Vec<_> = condition.into_iter().chain(aggregate.filter.clone()).collect();
    let filter = (!conditions.is_empty()).then(|| Expr::all(conditions)).transpose()?;
    let mut aggregate = Aggregate { filter, ..*aggregate };
    if aggregate.within.is_some() {
        return refuse("a total has no WITHIN; for one value a record, use `projection`");
    }
    if aggregate.input_scope().is_none()
        && aggregate.filter.as_ref().is_some_and(|filter| filter.scope != Scope::Record)
    {
        return refuse("COUNT(*) counts records, but the condition repeats: use SOME(...) WITHIN RECORD");
    }
    if aggregate.args.is_empty() {
        aggregate = Aggregate { function: AggregateFunction::CountIf, args: vec![true.into()], ..aggregate };
    }
    aggregate.check(schema)
}
