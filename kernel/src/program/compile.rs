//! From expressions to steps.

use std::collections::HashMap;

use striate_expr::{Aggregate, Expr, Logic, Node, Scope};

use super::{
    Fused,
    step::{Operation, Step},
};
use crate::{Aggregator, Call, Error, Flat, Result, fused::Kernel};

pub struct Compiler<'a> {
    kernels: &'a [&'static Kernel],
    steps: Vec<Step>,
    registers: usize,
    /// The register of each expression at each scope, so that common work is done once.
    known: HashMap<(Expr, Scope), usize>,
}

impl<'a> Compiler<'a> {
    pub fn new(kernels: &'a [&'static Kernel]) -> Self {
        Self { kernels, steps: Vec::new(), registers: 0, known: HashMap::new() }
    }

    pub fn finish(self) -> Vec<Step> {
        self.steps
    }

    /// The registers of `exprs`, which come from one loop if a kernel has them all.
    pub fn outputs(&mut self, exprs: &[Expr]) -> Result<Vec<usize>> {
        if let Some(first) = self.fused(&Vec::from_iter(exprs))? {
            return Ok((first..first + exprs.len()).collect());
        }
        match exprs {
            [Expr { node: Node::Aggregate(aggregate), ty, .. }] if aggregate.within.is_none() => {
                Ok(self.aggregate(aggregate, *ty)?.1)
            }
            [expr] => Ok(vec![self.value(expr, expr.scope)?]),
            _ => Ok(exprs.chunks(1).map(|expr| self.outputs(expr)).collect::<Result<Vec<_>>>()?.concat()),
        }
    }

    fn add(&mut self, operation: Operation, args: Vec<usize>, scope: Scope) -> usize {
        self.steps.push(Step { operation, args, scope });
        self.registers += 1;
        self.registers - 1
    }

    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>, scope: Scope) -> Result<Vec<usize>> {
        exprs.into_iter().map(|expr| self.value(expr, scope)).collect()
    }

    /// The register of `expr` for each occurrence of `scope`, which is its own or lies beneath it.
    fn value(&mut self, expr: &Expr, scope: Scope) -> Result<usize> {
        let key = (expr.clone(), scope);
        if let Some(&register) = self.known.get(&key) {
            return Ok(register);
        }
        let register = if scope != expr.scope && !expr.is_constant() {
            let own = self.value(expr, expr.scope)?;
            self.add(Operation::Repeat(expr.scope), vec![own], scope)
        } else if let Some(register) = self.fused(&[expr])? {
            register
        } else {
            self.node(expr, scope)?
        };
        self.known.insert(key, register);
        Ok(register)
    }

    fn node(&mut self, expr: &Expr, scope: Scope) -> Result<usize> {
        let operation = match &expr.node {
            Node::Literal(value) => Flat::one(value).map_or(Operation::Null(expr.ty.lane()), Operation::Constant),
            Node::Parameter(number) => return Err(Error::Value(format!("parameter ${} has no value", number + 1))),
            Node::Field(leaf) => Operation::Field(*leaf),
            Node::Present(field) => Operation::Present(*field),
            Node::Cardinality(list) => Operation::Cardinality(*list),
            Node::Position(list) => Operation::Position(*list),
            Node::Call(function, args) => {
                Operation::Call(Call::new(*function, &Vec::from_iter(args.iter().map(|arg| arg.ty)), expr.ty))
            }
            Node::Lookup(_) | Node::In(..) => {
                return Err(Error::Value("a lookup or a subquery needs the query planner".into()));
            }
            Node::Logic(logic, _) => Operation::Logic(*logic),
            Node::Aggregate(aggregate) if aggregate.within.is_none() => {
                return Err(Error::Value(format!(
                    "{} is an operand here, so it needs WITHIN",
                    aggregate.function.name()
                )));
            }
            Node::Aggregate(aggregate) => {
                let (aggregator, args) = self.aggregate(aggregate, expr.ty)?;
                return Ok(self.add(Operation::Within(aggregator, slots_of(expr)), args, scope));
            }
        };
        let args = self.values(expr.children(), scope)?;
        Ok(self.add(operation, args, scope))
    }

    /// The registers that an aggregate reads, of which the first is NULL wherever its filter is not TRUE.
    fn aggregate(&mut self, aggregate: &Aggregate, ty: striate_expr::Type) -> Result<(Aggregator, Vec<usize>)> {
        let (aggregator, mut args) = Aggregator::of(aggregate, ty)?;
        if let Some(filter) = &aggregate.filter {
            args[0] = Expr::logic(Logic::If, vec![filter.clone(), args[0].clone(), Expr::null(args[0].ty)]);
        }
        let scope = args.iter().map(|arg| arg.scope).max().unwrap_or(Scope::Record);
        Ok((aggregator, self.values(&args, scope)?))
    }

    /// The first of the registers of `exprs`, if a kernel computes them.
    fn fused(&mut self, exprs: &[&Expr]) -> Result<Option<usize>> {
        let found = self.kernels.iter().find_map(|kernel| kernel.find(exprs));
        let Some((site, inputs)) = found.filter(|_| exprs.iter().all(|expr| slots_of(expr) == slots_of(exprs[0])))
        else {
            return Ok(None);
        };
        let args = self.values(inputs, slots_of(exprs[0]))?;
        let first = self.add(Operation::Fused(Fused::new(&site)), args, slots_of(exprs[0]));
        self.registers += exprs.len() - 1;
        Ok(Some(first))
    }
}

/// The scope of the operands of `expr`.
fn slots_of(expr: &Expr) -> Scope {
    expr.children().map(|child| child.scope).max().unwrap_or(expr.scope)
}
