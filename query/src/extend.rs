//! What an embedder can add to the language.

use std::{fmt, sync::Arc};

use striate_expr::{Schema, Value};
use striate_kernel::{Batch, fused::Kernel, user::UserFunction};

use crate::{KeyValueSource, Result};

/// Records that are worked out as they are asked for.
pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

/// Functions and fused kernels for queries to use. A function hides a built-in one of the same name.
#[derive(Clone, Debug, Default)]
pub struct Extensions {
    /// Scalar and aggregate functions, from [`striate_kernel::user`].
    pub functions: Vec<&'static UserFunction>,
    /// Functions for FROM.
    pub table_functions: Vec<Arc<dyn TableFunction>>,
    /// Kernels from `striate_codegen`, each of which runs wherever its expression appears.
    pub kernels: Vec<&'static Kernel>,
    /// Tables for lookup joins, by name.
    pub sources: Vec<(String, Arc<dyn KeyValueSource>)>,
}

/// A function from a table to a table, called as `FROM name(table, constant, ...)`.
pub trait TableFunction: Send + Sync {
    /// What a query calls it, in any letter case.
    fn name(&self) -> &str;

    /// The fields that it gives, or why it cannot take this table and these arguments.
    fn schema(&self, input: &Schema, args: &[Value]) -> Result<Schema, String>;

    /// Its records, in batches of `schema` that have a column for every field. `input` comes in file order.
    fn run(&self, input: Batches, args: &[Value], schema: &Arc<Schema>) -> Batches;
}

impl fmt::Debug for dyn TableFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
