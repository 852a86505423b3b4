//! One step of a program.

use striate_expr::{FieldId, Logic, Scope};

use super::Fused;
use crate::{Aggregator, Batch, Bitmap, Call, Flat, Nesting, Selection, Values, Vector, function::Operands, logic};

pub struct Step {
    pub operation: Operation,
    /// The registers that it reads.
    pub args: Vec<usize>,
    /// What it gives one value for.
    pub scope: Scope,
}

pub enum Operation {
    /// Its one value.
    Constant(Flat),
    Null(striate_expr::Lane),
    Field(FieldId),
    Present(FieldId),
    Cardinality(FieldId),
    Position(FieldId),
    /// Values that come from this enclosing scope.
    Repeat(Scope),
    /// An aggregate of values that come from this scope.
    Within(Aggregator, Scope),
    Call(Call),
    Logic(Logic),
    Fused(Fused),
}

impl Step {
    /// Only a step that reads nothing but the record's own leaves may be given a selection of `records`.
    pub fn run(&mut self, batch: &Batch, records: &Selection, registers: &mut Vec<Option<Vector>>) {
        let args: Operands<_> =
            self.args.iter().map(|&arg| registers[arg].as_ref().expect("it is still needed")).collect();
        let len = records.count(batch.occurrences(self.scope));
        let result = match &mut self.operation {
            Operation::Constant(value) => Vector::new(Values::Constant(value.clone(), len)),
            Operation::Null(lane) => Vector::nulls(*lane, len),
            Operation::Field(leaf) => batch[*leaf].values.as_ref().expect("the leaf was read").filter(records),
            Operation::Present(field) => Vector::new(batch.present(*field)),
            Operation::Cardinality(list) => {
                Vector::with_validity(nesting(batch, *list).lengths().cast::<i32>(), batch[*list].present.clone())
            }
            Operation::Position(list) => Vector::new(nesting(batch, *list).positions().cast::<i32>()),
            Operation::Repeat(outer) => between(batch, *outer, self.scope).repeat(args[0]),
            Operation::Within(aggregator, inner) => {
                aggregator.within(&between(batch, self.scope, *inner), &Vec::from_iter(args.iter().copied().cloned()))
            }
            Operation::Call(call) => call.run(&args, len, &Selection::All),
            Operation::Logic(operator) => logic::apply(*operator, &args),
            Operation::Fused(fused) => {
                let results = fused.run(&args, len);
                drop(args);
                return registers.extend(results.into_iter().map(Some));
            }
        };
        drop(args);
        registers.push(Some(result));
    }

    pub fn fused(&self) -> Option<&Fused> {
        if let Operation::Fused(fused) = &self.operation { Some(fused) } else { None }
    }
}

fn nesting(batch: &Batch, list: FieldId) -> &Nesting {
    batch[list].nesting.as_ref().expect("the list was read")
}

/// The lists that lead from each occurrence of `outer` to those of `inner`.
pub fn between(batch: &Batch, outer: Scope, inner: Scope) -> Nesting {
    let lists = batch.schema().lists(inner).take_while(|&list| Scope::List(list) != outer);
    lists.map(|list| nesting(batch, list).clone()).reduce(|inner, outer| outer.then(&inner)).unwrap_or_else(|| {
        let each = Bitmap::filled(true, batch.occurrences(inner));
        Nesting::new(each.clone(), each)
    })
}
