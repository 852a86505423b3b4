//! APPROX_TOP.

use std::sync::Arc;

use striate_expr::{Aggregate, AggregateFunction, Error, Expr, FieldTree, Result, Schema, Type};
use striate_kernel::{Aggregator, Reduction};

use super::{Measure, Relation, Stage, group::as_column};

impl Relation {
    /// As [`Self::group`] by `key`, but only for values that may be among the `k` commonest, and with `COUNT(*)` alone.
    pub fn count_commonest(mut self, key: &Expr, k: u64, results: &mut [&mut Expr]) -> Result<Self> {
        let input = self.schema().clone();
        self.check_in_step(key, true)?;
        let mut columns = vec![Aggregate::new(AggregateFunction::Count, Vec::new()).check(&input)?, key.clone()];
        for result in results {
            **result = result.clone().rewrite(&mut |expr| as_column(expr, &mut columns, &input))?;
        }
        if let Some(other) = columns.get(2) {
            let other = other.display(&input);
            return Err(Error::new(format!("APPROX_TOP keeps only COUNT(*), so it cannot give {other}: use TOP")));
        }
        // The first argument is never NULL, so that a key that is NULL is counted like any other.
        let args = self.lower_all(&[true.into(), key.clone()], key.scope)?;
        let aggregator = Aggregator::new(Reduction::ApproxTop(k), Type::Bool, key.ty);
        let measures = vec![Measure { aggregator, args, lists: None }];
        let field = |column: &Expr| FieldTree::leaf(column.display(&input).to_string(), column.ty);
        let schema = Arc::new(Schema::new(columns.iter().map(field).collect()));
        let stage =
            |all: Self| Stage::Group { pipeline: all.pipeline, keys: Vec::new(), measures, schema: schema.clone() };
        Ok(self.through(schema.clone(), stage))
    }
}
