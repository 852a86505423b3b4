//! Running a query, and what is kept of that.

use std::sync::Arc;

use datafusion::{
    arrow::{
        array::RecordBatch,
        datatypes::SchemaRef,
        util::display::{ArrayFormatter, FormatOptions},
    },
    common::tree_node::{TreeNode, TreeNodeRecursion},
    error::Result,
    physical_plan::{ExecutionPlan, collect, displayable},
    prelude::DataFrame,
};
use striate_datafusion::StriateExec;

pub struct Answer {
    plan: Arc<dyn ExecutionPlan>,
    batches: Vec<RecordBatch>,
}

impl Answer {
    pub async fn of(frame: DataFrame) -> Result<Self> {
        let plan = frame.create_physical_plan().await?;
        Ok(Self { batches: collect(plan.clone(), Arc::new(frame.task_ctx())).await?, plan })
    }

    pub fn schema(&self) -> SchemaRef {
        assert!(self.batches.iter().all(|batch| batch.schema() == self.plan.schema()));
        self.plan.schema()
    }

    /// Each value in full, so that -0.0 is not 0.0 and NULL is no text.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let options = FormatOptions::new().with_null("∅");
        let rows = |batch: &RecordBatch| {
            let columns = batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options).unwrap());
            let columns: Vec<_> = columns.collect();
            Vec::from_iter(
                (0..batch.num_rows()).map(|row| columns.iter().map(|it| it.value(row).to_string()).collect()),
            )
        };
        self.batches.iter().flat_map(rows).collect()
    }

    pub fn explain(&self) -> String {
        displayable(&*self.plan).indent(false).to_string()
    }

    /// A metric, over all that striate took.
    pub fn count(&self, name: &str) -> usize {
        let mut total = 0;
        let add = |node: &Arc<dyn ExecutionPlan>| {
            let metrics = node.metrics().filter(|_| node.is::<StriateExec>());
            total += metrics.and_then(|metrics| metrics.sum_by_name(name)).map_or(0, |sum| sum.as_usize());
            Ok(TreeNodeRecursion::Continue)
        };
        self.plan.apply(add).unwrap();
        total
    }
}
