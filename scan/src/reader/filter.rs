//! The reader's filter: which records of a batch meet its conditions.

use striate_expr::{Expr, FieldId, Logic, Node, Schema, Scope, Value};
use striate_kernel::{Batch, Bitmap, Call, Lane, Nesting, Selection, Vector, logic};

use crate::{Error, ParquetFile, Result, Want};

/// A condition, which a record meets if it is true for some occurrence in it.
pub(super) struct Condition {
    root: Term,
    /// What it reads.
    pub wants: Vec<Want>,
    /// The stored bytes of what it reads.
    cost: f64,
    tested: usize,
    rejected: usize,
}

struct Term {
    operation: Operation,
    operands: Vec<Term>,
    scope: Scope,
}

enum Operation {
    Literal(Value, Lane),
    Values(FieldId),
    Present(FieldId),
    Cardinality(FieldId),
    Call(Box<Call>),
    Logic(Logic),
}

impl Condition {
    pub fn new(condition: &Expr, file: &ParquetFile) -> Result<Self> {
        let (schema, condition) = (file.schema(), condition.clone().condition("a filter")?);
        condition.check_scopes(schema)?;
        let mut wants = Vec::new();
        let root = Term::new(&condition, schema, &mut wants)?;
        wants.extend(schema.lists(root.scope).map(Want::Nesting));

        let size = |leaf| (0..file.tablets()).map(|index| file.chunk(index, leaf).uncompressed_size() as f64).sum();
        let cost = wants.iter().map(|want| if let &Want::Values(leaf) = want { size(leaf) } else { 1.0 }).sum();
        Ok(Self { root, wants, cost, tested: 0, rejected: 0 })
    }

    /// Which of the `kept` records meet it. `batch` has all that it wants.
    pub fn test(&mut self, batch: &Batch, kept: &Bitmap) -> Result<Bitmap> {
        let lists: Vec<_> = batch.schema().lists(self.root.scope).map(|list| nesting(batch, list)).collect();
        let relevant = lists.iter().rev().fold(kept.clone(), |parents, list| list.down(&parents));
        let truth = self.root.evaluate(batch);
        if truth.faulty().is_some() {
            truth.masked(&relevant).check()?;
        }
        let passed = lists.iter().fold(&truth.truths() & &relevant, |elements, list| list.up(&elements));
        self.tested += kept.count_ones();
        self.rejected += kept.count_ones() - passed.count_ones();
        Ok(passed)
    }

    /// What it has cost to reject a record so far. The condition for which this is least should go first.
    pub fn price(&self) -> f64 {
        self.cost * (self.tested + 1) as f64 / (self.rejected + 1) as f64
    }
}

impl Term {
    fn new(expr: &Expr, schema: &Schema, wants: &mut Vec<Want>) -> Result<Self> {
        let (operation, reads) = match expr.node {
            Node::Literal(ref value) => (Operation::Literal(value.clone(), expr.ty.lane()), vec![]),
            Node::Field(leaf) => (Operation::Values(leaf), vec![Want::Values(leaf)]),
            Node::Present(field) => (Operation::Present(field), vec![Want::Present(field)]),
            Node::Cardinality(list) => (Operation::Cardinality(list), vec![Want::Present(list), Want::Nesting(list)]),
            Node::Call(function, ref args) => {
                let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
                (Operation::Call(Box::new(Call::new(function, &types, expr.ty))), vec![])
            }
            Node::Logic(logic, _) => (Operation::Logic(logic), vec![]),
            _ => return Err(Error::Unsupported(format!("{} in a reader's filter", expr.display(schema)))),
        };
        wants.extend(reads);
        let operands = expr.children().map(|operand| Self::new(operand, schema, wants)).collect::<Result<_>>()?;
        Ok(Self { operation, operands, scope: expr.scope })
    }

    /// A slot for each occurrence of `scope`, which is its own or lies within it.
    fn evaluate_in(&mut self, scope: Scope, batch: &Batch) -> Vector {
        match (&self.operation, scope) {
            (Operation::Literal(value, lane), _) => Vector::constant(value, *lane, batch.occurrences(scope)),
            (_, Scope::List(list)) if scope != self.scope => {
                nesting(batch, list).repeat(&self.evaluate_in(batch.schema()[list].scope, batch))
            }
            _ => self.evaluate(batch),
        }
    }

    fn evaluate(&mut self, batch: &Batch) -> Vector {
        let len = batch.occurrences(self.scope);
        let operands: Vec<_> = self.operands.iter_mut().map(|operand| operand.evaluate_in(self.scope, batch)).collect();
        let fold = |join: fn(&Vector, &Vector) -> Vector| {
            operands[1..].iter().fold(operands[0].clone(), |all, next| join(&all, next))
        };
        match self.operation {
            Operation::Literal(ref value, lane) => Vector::constant(value, lane, len),
            Operation::Values(leaf) => batch[leaf].values.clone().expect("the condition wants these values"),
            Operation::Present(field) => Vector::new(batch.present(field)),
            Operation::Cardinality(list) => {
                Vector::with_validity(nesting(batch, list).lengths().cast::<i32>(), batch.present(list))
            }
            Operation::Call(ref mut call) => call.run(&operands.iter().collect::<Vec<_>>(), len, &Selection::All),
            Operation::Logic(Logic::And) => fold(logic::and),
            Operation::Logic(Logic::Or) => fold(logic::or),
            Operation::Logic(Logic::Not) => logic::not(&operands[0]),
            Operation::Logic(Logic::IsNull) => logic::is_null(&operands[0]),
            Operation::Logic(Logic::IsTrue) => logic::is_true(&operands[0]),
            Operation::Logic(Logic::If) => logic::choose(&operands[0], &operands[1], &operands[2]),
        }
    }
}

fn nesting(batch: &Batch, list: FieldId) -> &Nesting {
    batch[list].nesting.as_ref().expect("the condition wants this nesting")
}
