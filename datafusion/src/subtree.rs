//! The operators of DataFusion's that one [`StriateExec`](crate::StriateExec) stands for.

use std::sync::Arc;

use datafusion::{
    arrow::datatypes::SchemaRef,
    error::Result,
    physical_expr::{PhysicalExprRef, expressions::Column, split_conjunction},
    physical_plan::{
        ExecutionPlan, ExecutionPlanProperties,
        aggregates::{AggregateExec, AggregateMode},
        filter::FilterExec,
        projection::ProjectionExec,
        replace_children_if_necessary,
        unnest::UnnestExec,
    },
};

use crate::scan::{Scan, Select};

type Node = Arc<dyn ExecutionPlan>;

/// A Parquet scan, and a chain of operators above it.
#[derive(Debug)]
pub struct Subtree {
    pub scan: Scan,
    /// From the scan upwards, with the scan itself first.
    pub nodes: Vec<Node>,
}

/// What an operator does.
pub enum Step<'a> {
    Select(Select),
    Unnest(&'a UnnestExec),
    Aggregate(&'a AggregateExec),
}

impl Subtree {
    /// Takes the operators from the top down. Each is put directly on the next.
    pub fn new(mut chain: Vec<Node>) -> Option<Self> {
        let mut nodes = vec![chain.pop()?];
        let can_be_passed = |node: &Node| node.fetch().is_none() && !node.is::<AggregateExec>();
        if !chain.iter().all(|node| step(node).is_some()) || !chain.iter().skip(1).all(can_be_passed) {
            return None;
        }
        let scan = Scan::new(&nodes[0])?;
        while let Some(node) = chain.pop() {
            nodes.push(replace_children_if_necessary(node, vec![nodes.last()?.clone()]).ok()?);
        }
        Some(Self { scan, nodes })
    }

    pub fn top(&self) -> &Node {
        self.nodes.last().expect("there is a scan")
    }

    pub fn has_aggregate(&self) -> bool {
        self.top().is::<AggregateExec>()
    }

    /// The steps after the scan's own.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.nodes[1..].iter().filter_map(step)
    }

    /// The same operators over another scan, with state of their own.
    pub fn over(&self, scan: Node) -> Result<Node> {
        self.nodes[1..].iter().try_fold(scan, |input, node| replace_children_if_necessary(node.clone(), vec![input]))
    }
}

fn step(node: &Node) -> Option<Step<'_>> {
    let input = node.children().first()?.schema();
    if let Some(projection) = node.downcast_ref::<ProjectionExec>() {
        let outputs = projection.expr().iter().map(|output| output.expr.clone()).collect();
        Some(Step::Select(Select { input, conditions: Vec::new(), outputs }))
    } else if let Some(filter) = node.downcast_ref::<FilterExec>() {
        let kept = filter.projection().as_deref().map_or_else(|| (0..input.fields().len()).collect(), <[_]>::to_vec);
        let outputs = kept.into_iter().map(|index| column(&input, index)).collect();
        let conditions = split_conjunction(filter.predicate()).into_iter().cloned().collect();
        Some(Step::Select(Select { input, conditions, outputs }))
    } else if let Some(aggregate) = node.downcast_ref::<AggregateExec>() {
        // Our groups come in no order, and only once a whole file has been read.
        let is_plain = *aggregate.mode() == AggregateMode::Partial
            && !aggregate.group_expr().has_grouping_set()
            && aggregate.limit_options().is_none()
            && (aggregate.group_expr().is_empty() || node.output_ordering().is_none());
        is_plain.then_some(Step::Aggregate(aggregate))
    } else {
        node.downcast_ref().map(Step::Unnest)
    }
}

pub fn column(schema: &SchemaRef, index: usize) -> PhysicalExprRef {
    Arc::new(Column::new(schema.field(index).name(), index))
}
