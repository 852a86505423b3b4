//! Six expressions on one in-cache batch: as fused loops, as the kernel's own loops, from arrow-rs's kernels, and
//! through a tree interpreter.
//!
//! The `expressions` benchmark times them under `criterion`, and this package's binary counts their instructions.

mod arrow;
mod data;
mod expressions;
mod interpreter;

use std::{env, hint::black_box, sync::LazyLock};

use arrow_array::BooleanArray;
pub use expressions::{EXPRESSIONS, Expression};
use striate_expr::{Binder, Clause, Expr, Value, syntax};
use striate_kernel::{Bitmap, Program, Totals, fused::Kernel};

use self::{arrow::Filtered, data::Data, interpreter::Interpreter};

include!(concat!(env!("OUT_DIR"), "/fused.rs"));

/// The slots of each leaf: what the variable `VALUES` says, or else the size of DataFusion's batches.
pub static VALUES: LazyLock<usize> =
    LazyLock::new(|| env::var("VALUES").map_or(8192, |values| values.parse().expect("VALUES is a number")));

/// The names of the ways to do the work.
pub const CONTENDERS: [&str; 5] = ["fused", "ad_hoc", "arrow_filter_first", "arrow_filter_last", "interpreter"];

/// Does the work once.
pub type Run = Box<dyn FnMut()>;

/// An expression, with nulls or without, for some of a batch's records.
#[derive(Clone, Copy)]
pub struct Case {
    /// Its place in [`EXPRESSIONS`].
    pub expression: usize,
    /// Whether the fields are nullable.
    pub nulls: bool,
    /// How many records in a hundred are selected.
    pub percent: u32,
}

impl Case {
    /// Every case.
    pub fn all() -> impl Iterator<Item = Self> {
        let shapes = [false, true].into_iter().flat_map(|nulls| [1, 50, 100].map(|percent| (nulls, percent)));
        (0..EXPRESSIONS.len())
            .flat_map(move |expression| shapes.clone().map(move |(nulls, percent)| Self { expression, nulls, percent }))
    }

    /// Such as `q1/nulls/50%`.
    pub fn name(self) -> String {
        let nulls = if self.nulls { "nulls" } else { "required" };
        format!("{}/{nulls}/{}%", EXPRESSIONS[self.expression].name, self.percent)
    }

    /// Each of [`CONTENDERS`]. They have all run once, and agreed.
    pub fn contenders(self) -> [Run; 5] {
        let expression = &EXPRESSIONS[self.expression];
        let data = Data::new(expression, self.nulls, self.percent);
        let parsed = syntax::parse_expr(expression.sql).expect("it parses");
        let expr = Binder::new(&data.schema).bind(&parsed, Clause::Select).expect("it has its types");
        let contenders = [
            with_kernels(&expr, &data, KERNELS[2 * self.expression + usize::from(self.nulls)]),
            with_kernels(&expr, &data, &[]),
            composed(expression, &data, Filtered::Inputs),
            composed(expression, &data, Filtered::Result),
            interpreted(expr, &data),
        ];
        assert!(contenders.iter().all(|(_, values)| *values == contenders[0].1), "they disagree on {}", self.name());
        contenders.map(|(run, _)| run)
    }
}

/// `work` as a run, and its values.
fn contender<T>(mut work: impl FnMut() -> T + 'static, values: impl FnOnce(T) -> Vec<Value>) -> (Run, Vec<Value>) {
    let values = values(work());
    (Box::new(move || drop(black_box(work()))), values)
}

fn with_kernels(expr: &Expr, data: &Data, kernels: &[&'static Kernel]) -> (Run, Vec<Value>) {
    let (exprs, batch) = (std::slice::from_ref(expr), data.batch());
    let is_fused = |program: &Program| program.fused().any(|call| call.fused_slots() > 0);
    if expr.group_aggregate().is_some() {
        let [mut checked, mut timed] = [(); 2].map(|()| Totals::new(exprs, kernels).expect("it compiles"));
        checked.update(&batch).expect("no overflow");
        assert_eq!(is_fused(checked.program()), !kernels.is_empty());
        return contender(move || timed.update(&batch), |_| checked.finish().expect("no overflow"));
    }
    let (mut program, selected) =
        (Program::new(exprs, kernels).expect("it compiles"), Bitmap::from_iter(data.selected.clone()));
    program.run(&batch);
    assert_eq!(is_fused(&program), !kernels.is_empty());
    let work = move || {
        let values = program.run_on(&batch, &selected).remove(0);
        values.check().expect("no overflow");
        values
    };
    contender(work, |values| values.to_values())
}

fn composed(expression: &Expression, data: &Data, filtered: Filtered) -> (Run, Vec<Value>) {
    let (compute, arrays) = (arrow::compose(expression.name, filtered), data.arrays());
    let selected = BooleanArray::from(data.selected.clone());
    contender(move || compute(&arrays, &selected).expect("no overflow"), |array| arrow::values(&array))
}

fn interpreted(expr: Expr, data: &Data) -> (Run, Vec<Value>) {
    let interpreter = Interpreter::new(data);
    contender(
        move || interpreter.run(&expr).expect("no overflow"),
        |values| values.into_iter().map(Value::from).collect(),
    )
}

#[test]
fn the_contenders_agree_on_every_case() {
    assert_eq!(Case::all().map(Case::contenders).count(), 36);
}
