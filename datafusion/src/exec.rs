//! The operator that a plan shows.

use std::{fmt, sync::Arc};

use datafusion::{
    common::{Statistics, tree_node::TreeNodeRecursion},
    error::Result,
    execution::{SendableRecordBatchStream, TaskContext},
    physical_expr::PhysicalExprRef,
    physical_plan::{
        DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, StatisticsArgs, StatisticsContext,
        metrics::{ExecutionPlanMetricsSet, MetricsSet},
    },
};

use crate::{run, subtree::Subtree, translate::Summary};

/// A Parquet scan and the operators above it, run by striate. It has the same output and properties as they have.
///
/// It keeps those operators, and hands them any file that striate cannot finish exactly as they would.
#[derive(Debug)]
pub struct StriateExec {
    subtree: Arc<Subtree>,
    summary: Summary,
    metrics: ExecutionPlanMetricsSet,
}

impl StriateExec {
    pub(crate) fn new(subtree: Subtree) -> Option<Self> {
        let summary = Summary::new(&subtree).filter(|_| subtree.scan.is_plain())?;
        Some(Self { subtree: Arc::new(subtree), summary, metrics: ExecutionPlanMetricsSet::new() })
    }
}

impl DisplayAs for StriateExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let Summary { leaves, residue } = &self.summary;
        let took: Vec<_> = self.subtree.nodes.iter().map(|node| node.name().trim_end_matches("Exec")).collect();
        let groups = &self.subtree.scan.config.file_groups;
        let mut parts = vec![format!("took=[{}]", took.join(", ")), format!("leaves=[{}]", leaves.join(", "))];
        parts.extend(self.subtree.scan.predicate().map(|predicate| format!("predicate={predicate}")));
        parts.extend((!residue.is_empty()).then(|| format!("left_to_datafusion=[{}]", residue.join(", "))));
        parts.extend(self.fetch().map(|fetch| format!("fetch={fetch}")));
        parts.push(format!("files={}", groups.iter().map(|group| group.len()).sum::<usize>()));
        match format {
            DisplayFormatType::TreeRender => writeln!(f, "{}", parts.join("\n")),
            _ => write!(f, "StriateExec: {}", parts.join(", ")),
        }
    }
}

impl ExecutionPlan for StriateExec {
    fn name(&self) -> &str {
        "StriateExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.subtree.top().properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    /// A join looks here to learn whether its dynamic filter is worth building.
    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        let mut nodes = self.subtree.nodes.iter();
        nodes.try_fold(TreeNodeRecursion::Continue, |next, node| next.visit_sibling(|| node.apply_expressions(visit)))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        run::partition(&self.subtree, partition, context, &self.metrics)
    }

    fn fetch(&self) -> Option<usize> {
        self.subtree.top().fetch()
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], args: &StatisticsArgs) -> Result<Arc<Statistics>> {
        StatisticsContext::new().compute(&**self.subtree.top(), args)
    }
}
