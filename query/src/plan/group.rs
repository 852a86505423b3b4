//! GROUP BY, and aggregates over a whole table.

use std::{slice, sync::Arc};

use striate_expr::{
    Aggregate, AggregateFunction, Error, Expr, FieldId, FieldTree, Lane, Logic, Node, Result, Schema, Scope, Type,
};
use striate_kernel::Reduction;

use super::{Measure, Relation, Stage, Step, StepId, shield::always_reads};

impl Relation {
    /// A record for each group of `keys`, or one record if there are none.
    ///
    /// `results` are made of keys and aggregates. They are rewritten to read the new table.
    pub fn group(mut self, keys: &[Expr], results: &mut [&mut Expr]) -> Result<Self> {
        let input = self.schema().clone();
        let scope = Expr::common_scope(&input, keys)?;
        keys.iter()
            .chain(results.iter().map(|result| &**result))
            .try_for_each(|expr| self.check_in_step(expr, true))?;
        if let Some(aggregate) = keys.iter().find_map(Expr::group_aggregate) {
            return Err(Error::new(format!("GROUP BY cannot use the aggregate {}", aggregate.display(&input))));
        }
        let mut columns = keys.to_vec();
        let written: Vec<_> = results.iter().map(|result| (**result).clone()).collect();
        for result in results {
            **result = result.clone().rewrite(&mut |expr| as_column(expr, &mut columns, &input))?;
        }
        let key_steps = self.lower_all(keys, scope)?;
        let measure = |expr| self.measure(expr, scope, key_steps.first().copied());
        let mut measures = columns[keys.len()..].iter().map(measure).collect::<Result<Vec<_>>>()?;
        // With no keys, a footer may answer a measure that reads a leaf as it is.
        if !keys.is_empty() {
            self.share_lookups(&mut measures);
        }
        let field = |column: &Expr| FieldTree::leaf(column.display(&input).to_string(), column.ty);
        let (mut fields, mut shielded) = (columns.iter().map(field).collect::<Vec<_>>(), Vec::new());
        for (place, column) in columns.iter().enumerate().skip(keys.len()) {
            if self.can_fail(column) && !written.iter().any(|result| always_reads(result, column)) {
                let causes = self.shield(&mut measures[place - keys.len()]);
                measures.push(causes);
                shielded.push((place, fields.len()));
                fields.push(FieldTree::leaf(format!("the bad value in {}", column.display(&input)), Type::Text));
            }
        }
        let schema = Arc::new(Schema::new(fields));
        let keys = key_steps.into_iter().zip(keys.iter().map(|key| key.ty)).collect();
        let mut grouped =
            self.through(schema.clone(), |grouped| Stage::Group { pipeline: grouped.pipeline, keys, measures, schema });
        shielded.into_iter().for_each(|(place, causes)| grouped.unshield(place, causes));
        Ok(grouped)
    }

    /// Looks a dictionary up once for all the measures that read its numbers.
    fn share_lookups(&mut self, measures: &mut [Measure]) {
        let numbers = |Measure { aggregator, args, .. }: &Measure| {
            let reads = matches!(
                aggregator.reduction,
                Reduction::Sum | Reduction::Avg | Reduction::Min | Reduction::Max | Reduction::Variance { .. }
            );
            (reads && !aggregator.distinct && aggregator.input.lane() != Lane::Text).then(|| args[0])
        };
        let read: Vec<_> = measures.iter().map(numbers).collect();
        for (measure, own) in measures.iter_mut().zip(&read) {
            if own.is_some() && read.iter().filter(|&other| other == own).count() > 1 {
                measure.args[0] = self.add(Step::Flatten(measure.args[0]));
            }
        }
    }

    /// `groups` is the scope of the deepest key, and `key` the step of some key.
    fn measure(&mut self, expr: &Expr, groups: Scope, key: Option<StepId>) -> Result<Measure> {
        let Node::Aggregate(aggregate) = &expr.node else { unreachable!("a column is a key or an aggregate") };
        let schema = self.schema().clone();
        let input = aggregate.input_scope().unwrap_or(groups);
        let scope = match schema.deeper(input, groups) {
            Some(scope) if scope == input || ignores_repeats(aggregate) => scope,
            _ => {
                return Err(Error::new(format!(
                    "{} would count a value once for each element of {}, which the groups are made of: use FLATTEN if \
                     that is meant, or aggregate WITHIN in a subquery first",
                    expr.display(&schema),
                    schema.scope_name(groups),
                )));
            }
        };
        if let Some(filter) = aggregate.filter.as_ref().filter(|filter| !schema.encloses(filter.scope, input)) {
            return Err(Error::new(format!(
                "FILTER reads {}, which has many values for each that is counted: use SOME(...) WITHIN to make them one",
                filter.deepest_input().display(&schema)
            )));
        }
        let (aggregator, args) = self.aggregate(aggregate, expr.ty, scope, key.filter(|_| scope == groups))?;
        let lists = key.and_then(|_| self.fields.between(&mut self.pipeline.steps, groups, scope));
        Ok(Measure { aggregator, args, lists })
    }
}

fn ignores_repeats(aggregate: &Aggregate) -> bool {
    use AggregateFunction::{ApproxCountDistinct, Max, Min};
    aggregate.distinct || matches!(aggregate.function, Min | Max | ApproxCountDistinct)
}

/// `expr` with `key` as an operand again, if typing has dissolved it: it cancels two NOTs, and merges ANDs and ORs.
fn around_key(expr: &Expr, key: &Expr) -> Option<Expr> {
    match (&key.node, &expr.node) {
        (Node::Logic(Logic::Not, operand), _) if operand[0] == *expr => {
            Some(Expr::logic(Logic::Not, vec![key.clone()]))
        }
        (Node::Logic(logic @ (Logic::And | Logic::Or), own), Node::Logic(same, all)) if logic == same => {
            let start = all.windows(own.len()).position(|window| window == own)?;
            Some(Expr::logic(*logic, [&all[..start], slice::from_ref(key), &all[start + own.len()..]].concat()))
        }
        _ => None,
    }
}

/// The field of the grouped table that stands for `expr`, if it is a key or an aggregate. A new aggregate is added.
pub(super) fn as_column(expr: &Expr, columns: &mut Vec<Expr>, input: &Schema) -> Result<Option<Expr>> {
    let known = columns.iter().position(|column| column == expr);
    if known.is_none()
        && let Some(restored) = columns.iter().find_map(|key| around_key(expr, key))
    {
        return restored.rewrite(&mut |part| as_column(part, columns, input)).map(Some);
    }
    let place = match (known, &expr.node) {
        (_, Node::Literal(_)) | (None, Node::Parameter(_) | Node::Call(..) | Node::Logic(..) | Node::In(..)) => {
            return Ok(None);
        }
        (Some(place), _) => place,
        (None, Node::Aggregate(aggregate)) if aggregate.within.is_none() => {
            columns.push(expr.clone());
            columns.len() - 1
        }
        _ => {
            let name = expr.display(input);
            return Err(Error::new(format!(
                "{name} has many values in a group: put it in GROUP BY, or in an aggregate"
            )));
        }
    };
    Ok(Some(Expr { node: Node::Field(FieldId(place)), ty: expr.ty, scope: Scope::Record }))
}
