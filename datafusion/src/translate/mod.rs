//! DataFusion's operators as a plan of ours. Only what is listed here is taken, each with DataFusion's meaning.

mod aggregate;
mod elements;
mod expression;
mod floats;
mod lists;
mod relation;
mod residue;
mod scalar;
mod types;

use std::sync::LazyLock;

use datafusion::{
    datasource::physical_plan::FileSource,
    physical_expr::{PhysicalExprRef, expressions::Column, utils::collect_columns},
    physical_expr_common::physical_expr::fmt_sql,
    scalar::ScalarValue,
};
use striate::{Catalog, Options, Plan, Shape, Table};

use self::relation::Relation;
pub use self::residue::Residue;
use crate::{
    scan::Select,
    subtree::{Step, Subtree, column},
};

/// Made once, since the defaults ask the system for its cores.
pub static ONE_THREAD: LazyLock<Options> = LazyLock::new(|| Options { threads: 1, ..Options::default() });

/// A subtree, as it applies to one file.
pub struct Translation {
    pub plan: Plan,
    pub residue: Residue,
    /// The hints by which the plan drops rows.
    pub heeded: Vec<PhysicalExprRef>,
    /// The hints that can be tested against the file's statistics.
    pub prunable: Vec<PhysicalExprRef>,
}

/// What EXPLAIN says of a translation.
#[derive(Debug)]
pub struct Summary {
    pub leaves: Vec<String>,
    pub residue: Vec<String>,
}

impl Summary {
    /// For a file that has just the declared fields. There is none if the subtree cannot be taken, or gains nothing.
    pub fn new(subtree: &Subtree) -> Option<Self> {
        let declared = subtree.scan.source.table_schema().schema_without_virtual_columns();
        let table = Table::from_batches(declared.clone(), []);
        if gains_nothing(subtree, &table) {
            return None;
        }
        let Translation { plan, residue, .. } = Translation::new(subtree, &table, &[], ONE_THREAD.clone())?;
        let (schema, reads) = (table.schema(), plan.query().spread().ok()?.reads());
        // The levels of a list or a struct come with any leaf beneath it.
        let innermost =
            reads.iter().filter(|&&field| !schema.subtree(field).skip(1).any(|inner| reads.contains(&inner)));
        let leaves = innermost.map(|&field| schema.path(field)).collect();
        Some(Self { leaves, residue: residue.expressions().map(|expr| fmt_sql(&**expr).to_string()).collect() })
    }
}

impl Translation {
    /// `constants` are the values of the file's partition columns.
    pub fn new(subtree: &Subtree, file: &Table, constants: &[ScalarValue], options: Options) -> Option<Self> {
        let catalog = Catalog::new(options).table("file", file);
        let declared = subtree.scan.source.table_schema();
        let (input, first_constant) = (declared.table_schema(), declared.file_schema().fields().len());
        let mut rows = scanned(subtree, &catalog, file, constants)?;

        let (mut heeded, mut prunable) = (subtree.scan.hints(), Vec::new());
        let is_stored = |index| index < first_constant && rows.has_as_declared(index, input);
        prunable
            .extend(heeded.iter().filter(|hint| collect_columns(hint).iter().all(|it| is_stored(it.index()))).cloned());
        heeded.retain(|hint| rows.heed(hint, input));

        let (mut last, output) = (Step::Select(subtree.scan.select()?), subtree.top().schema());
        for step in subtree.steps() {
            rows = match std::mem::replace(&mut last, step) {
                Step::Select(select) => rows.select(select)?,
                Step::Unnest(unnest) => rows.unnest(unnest)?,
                Step::Aggregate(_) => return None,
            };
        }
        let (plan, residue) = match last {
            Step::Select(select) => rows.end_with(select, output)?,
            Step::Aggregate(aggregate) => rows.end_with_aggregate(aggregate)?,
            Step::Unnest(unnest) => {
                let outputs = (0..output.fields().len()).map(|index| column(&output, index)).collect();
                rows.unnest(unnest)?
                    .end_with(Select { input: output.clone(), conditions: Vec::new(), outputs }, output)?
            }
        };
        Some(Self { plan, residue, heeded, prunable })
    }
}

/// The rows of `file`, which `catalog` names, in the columns that the scan declares.
fn scanned<'a>(
    subtree: &Subtree,
    catalog: &'a Catalog,
    file: &Table,
    constants: &[ScalarValue],
) -> Option<Relation<'a>> {
    let (declared, schema) = (subtree.scan.source.table_schema(), file.schema());
    let (input, first_constant) = (declared.table_schema(), declared.file_schema().fields().len());
    let source = |index: usize| match index.checked_sub(first_constant).and_then(|place| constants.get(place)) {
        Some(constant) => types::literal(constant).map(Shape::Value),
        None if index >= declared.schema_without_virtual_columns().fields().len() => None,
        None => {
            let &root = schema.roots().iter().find(|&&root| schema[root].name == *input.field(index).name())?;
            types::stored(schema, root)
        }
    };
    Some(Relation::new(catalog.scan("file").ok()?, (0..input.fields().len()).map(source).collect()))
}

/// Whether it gives the rows of a flat table, whose text DataFusion must still filter. Its own reader copies no text.
fn gains_nothing(subtree: &Subtree, table: &Table) -> bool {
    let input = subtree.scan.source.table_schema().table_schema();
    if subtree.has_aggregate() || input.fields().iter().any(|field| field.data_type().is_nested()) {
        return false;
    }
    let is_text = |column: &Column| input.field(column.index()).data_type().is_string();
    let catalog = Catalog::new(ONE_THREAD.clone()).table("file", table);
    let is_left = |hint| scanned(subtree, &catalog, table, &[]).is_some_and(|mut rows| !rows.heed(hint, input));
    subtree.scan.hints().iter().filter(|hint| collect_columns(hint).iter().any(is_text)).any(is_left)
}
