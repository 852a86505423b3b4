//! Hash partitions of rows.

use arrow_array::{RecordBatch, UInt32Array};
use arrow_select::take::take_record_batch;
use striate_expr::{Expr, Node, Scope};
use striate_kernel::partitions;
use striate_scan::import;

use crate::{Result, error::refusal, run::group::Sorted};

/// Divides rows among `count` partitions by the values at the paths `keys`, and keeps their order in each.
///
/// Equal keys of one type go to one partition in every process, as the groups of a
/// [partitioned state](crate::Spread::partition) do. So both sides of a join can be partitioned to meet.
pub fn partition_rows(rows: &RecordBatch, keys: &[&str], count: u32) -> Result<Vec<RecordBatch>> {
    if count == 0 {
        return Err(refusal("there must be at least one partition"));
    }
    let batch = import(rows)?;
    let key = |path: &&str| match Expr::path(batch.schema(), path)? {
        Expr { node: Node::Field(leaf), scope: Scope::Record, .. } => Ok(batch[leaf].values.clone().expect("a leaf")),
        _ => Err(refusal(format!("a partition needs one key a record, but {path} repeats"))),
    };
    let keys = keys.iter().map(key).collect::<Result<Vec<_>>>()?;
    let sorted = Sorted::new(&partitions(&keys, batch.len(), count, 0), count as usize);
    (0..count as usize).map(|part| Ok(take_record_batch(rows, &UInt32Array::from(sorted.of(part).to_vec()))?)).collect()
}
