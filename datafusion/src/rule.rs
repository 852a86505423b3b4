//! Which parts of a plan are taken.

use std::sync::Arc;

use datafusion::{
    common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion},
    config::ConfigOptions,
    error::Result,
    physical_optimizer::PhysicalOptimizerRule,
    physical_plan::{
        ExecutionPlan, ExecutionPlanProperties, Partitioning,
        aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy},
        repartition::RepartitionExec,
        replace_children_if_necessary,
    },
};

use crate::{StriateExec, subtree::Subtree};

type Node = Arc<dyn ExecutionPlan>;

/// Replaces each Parquet scan, and as much above it as striate can do exactly, with a [`StriateExec`].
///
/// It must be the last physical rule, since the others cannot see into what it makes.
#[derive(Clone, Copy, Debug, Default)]
pub struct StriateRule;

impl PhysicalOptimizerRule for StriateRule {
    fn optimize(&self, plan: Node, _: &ConfigOptions) -> Result<Node> {
        let rewrite = |node: Node| {
            let taken = match node.downcast_ref::<AggregateExec>() {
                Some(whole) if *whole.mode() == AggregateMode::Single => take_first_half(whole),
                _ => take(&node),
            };
            Ok(taken.map_or(Transformed::no(node), |taken| Transformed::new(taken, true, TreeNodeRecursion::Jump)))
        };
        plan.transform_down(rewrite).data()
    }

    fn name(&self) -> &str {
        "striate"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// What stands for `top` and everything beneath it.
fn take(top: &Node) -> Option<Node> {
    let (mut chain, mut dealer) = (vec![top.clone()], None);
    while let [input] = chain.last()?.children()[..] {
        let mut input = input;
        // DataFusion deals out the batches of small files to its threads. That is done after us, when there are fewer.
        if let Some(repartition) = input.downcast_ref::<RepartitionExec>()
            && matches!(repartition.partitioning(), Partitioning::RoundRobinBatch(_))
            && !repartition.preserve_order()
        {
            dealer = dealer.or(Some(input.clone()));
            input = repartition.input();
        }
        let input = input.clone();
        chain.push(input);
    }
    let taken: Node = Arc::new(StriateExec::new(Subtree::new(chain)?)?);
    let Some(dealer) = dealer else { return Some(taken) };
    let dealt = replace_children_if_necessary(dealer, vec![taken]).ok()?;
    let ordering = top.output_ordering().into_iter().flatten().cloned();
    dealt.equivalence_properties().ordering_satisfy(ordering).ok()?.then_some(dealt)
}

/// We give partial states, so that DataFusion can add its own for any file that is handed back to it.
fn take_first_half(whole: &AggregateExec) -> Option<Node> {
    let half = |mode, keys: PhysicalGroupBy, input| {
        let (aggregates, filters) = (whole.aggr_expr().to_vec(), whole.filter_expr().to_vec());
        AggregateExec::try_new(mode, keys, aggregates, filters, input, whole.input_schema()).ok()
    };
    let partial: Node = Arc::new(half(AggregateMode::Partial, whole.group_expr().clone(), whole.input().clone())?);
    let last = half(AggregateMode::Final, whole.group_expr().as_final(), take(&partial)?)?;
    (whole.limit_options().is_none() && last.schema() == whole.schema()).then(|| Arc::new(last) as Node)
}
