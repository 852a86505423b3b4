//! What the formats other than Parquet have in common.

use arrow_array::RecordBatchReader;
use striate_expr::Schema;
use striate_scan::Result;

/// A file that is read as Arrow record batches.
pub(super) trait ArrowFile: Send + Sync {
    fn schema(&self) -> Schema;

    fn tablets(&self) -> usize {
        1
    }

    /// Reads these columns, which are in order, of a tablet.
    fn read(&self, tablet: usize, columns: Vec<usize>) -> Result<Box<dyn RecordBatchReader + Send>>;
}
