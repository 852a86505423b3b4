//! From typed expressions to steps.

use striate_expr::{
    Aggregate, Error, Expr, FieldId, Function, Logic, Node, Result, Scope, Type, Value, function::Cost,
};
use striate_kernel::{Aggregator, Reduction};

use super::{Relation, Step, StepId, Steps, simplify::simplify};

impl Relation {
    /// The values of `expr` for each occurrence of `scope`, which is its own or lies beneath it.
    pub(super) fn lower(&mut self, expr: &Expr, scope: Scope) -> Result<StepId> {
        self.lower_where(expr, scope, None)
    }

    /// As [`Self::lower`], but the result matters only where the condition `needed` may hold.
    pub(super) fn lower_where(&mut self, expr: &Expr, scope: Scope, needed: Option<StepId>) -> Result<StepId> {
        let expr = simplify(expr.clone());
        if let Some(needed) = needed.filter(|_| expr.scope == scope)
            && let Some(step) = self.lower_among(&expr, needed)?
        {
            return Ok(step);
        }
        Ok(self.operands(&[expr], scope, needed)?[0])
    }

    /// As [`Self::lower`], for expressions that are used together.
    pub(super) fn lower_all(&mut self, exprs: &[Expr], scope: Scope) -> Result<Vec<StepId>> {
        self.operands(&exprs.iter().cloned().map(simplify).collect::<Vec<_>>(), scope, None)
    }

    /// A literal takes its length from a neighbour if it can, so that it asks for no levels to be decoded.
    pub(super) fn operands(&mut self, exprs: &[Expr], scope: Scope, needed: Option<StepId>) -> Result<Vec<StepId>> {
        let mut varying = Vec::new();
        for expr in exprs.iter().filter(|expr| !matches!(expr.node, Node::Literal(_) | Node::Parameter(_))) {
            let own = self.node(expr, needed.filter(|_| expr.scope == scope))?;
            varying.push(self.fields.repeat(&mut self.pipeline.steps, own, expr.scope, scope));
        }
        let like = varying.first().copied().unwrap_or(self.fields.extent(scope));
        let mut varying = varying.into_iter();
        let step = |expr: &Expr| match expr.node {
            Node::Literal(ref value) => self.constant(value.clone(), expr.ty, like),
            Node::Parameter(number) => self.add(Step::Parameter { number, ty: expr.ty, like }),
            _ => varying.next().expect("one was made for each"),
        };
        Ok(exprs.iter().map(step).collect())
    }

    pub(super) fn constant(&mut self, value: Value, ty: Type, like: StepId) -> StepId {
        self.add(Step::Constant { value, ty, like })
    }

    fn node(&mut self, expr: &Expr, needed: Option<StepId>) -> Result<StepId> {
        if let Some(fused) = self.fused(expr, needed)? {
            return Ok(fused);
        }
        let scope = expr.scope;
        Ok(match &expr.node {
            Node::Literal(_) | Node::Parameter(_) => self.operands(std::slice::from_ref(expr), scope, None)?[0],
            Node::Field(leaf) => self.fields[*leaf].values.expect("a leaf has values"),
            Node::Present(field) => self.present(*field),
            Node::Cardinality(list) => {
                let lengths = self.before_pruning(|whole| whole.cardinality(*list));
                self.after_pruning(lengths, scope)
            }
            Node::Position(list) => {
                let places = self.before_pruning(|whole| whole.add(Step::Positions(whole.fields.lists(*list))));
                self.after_pruning(places, scope)
            }
            Node::Lookup(lookup) => self.lookup(lookup, scope)?,
            Node::In(subquery, args) => {
                let (value, side) = (self.operands(args, scope, needed)?[0], self.subqueries[*subquery].clone());
                let table = self.add(Step::Build(side));
                self.add(Step::Contains { table, value })
            }
            Node::Call(function, args) => {
                let steps = self.operands(args, scope, needed)?;
                let needed = needed.filter(|_| is_costly(*function)).map(|needed| self.add(Step::MaySelect(needed)));
                let args = steps.into_iter().zip(args.iter().map(|arg| arg.ty)).collect();
                self.add(Step::Call { function: *function, args, ty: expr.ty, needed })
            }
            Node::Logic(logic, args) => self.logic(*logic, args, scope, needed)?,
            Node::Aggregate(aggregate) => self.within(aggregate, expr)?,
        })
    }

    pub(super) fn present(&mut self, field: FieldId) -> StepId {
        let everywhere = self.fields.extent(self.schema()[field].scope);
        self.fields[field].present.unwrap_or_else(|| self.constant(true.into(), Type::Bool, everywhere))
    }

    fn cardinality(&mut self, list: FieldId) -> StepId {
        let lengths = self.add(Step::Lengths(self.fields.lists(list)));
        self.fields[list].present.map_or(lengths, |present| self.pipeline.steps.only_if(present, lengths, Type::BIGINT))
    }

    /// Tells each operand where the ones before it have left it needed, which spares a costly function the rest.
    fn logic(&mut self, logic: Logic, args: &[Expr], scope: Scope, needed: Option<StepId>) -> Result<StepId> {
        let is_costly = |expr: &Expr| matches!(expr.node, Node::Call(function, _) if is_costly(function));
        let operands = match (logic, args) {
            (Logic::IsNull, [Expr { node: Node::Field(leaf), .. }]) => {
                let present = self.present(*leaf);
                return Ok(self.pipeline.steps.not(present));
            }
            _ if !args[1..].iter().flat_map(Expr::descendants).any(is_costly) => self.operands(args, scope, needed)?,
            _ => {
                let (mut operands, mut open) = (Vec::new(), needed);
                for (place, arg) in args.iter().enumerate() {
                    let steps = &mut self.pipeline.steps;
                    if let Some(&last) = operands.last() {
                        let undecided = match (logic, place) {
                            (Logic::If, 1) => last,
                            (Logic::If, _) => is_not_true(steps, operands[0]),
                            (Logic::Or, _) => is_not_true(steps, last),
                            _ => {
                                let is_false = steps.not(last);
                                is_not_true(steps, is_false)
                            }
                        };
                        open = steps.all(if logic == Logic::If { needed } else { open }.into_iter().chain([undecided]));
                    }
                    operands.extend(self.operands(std::slice::from_ref(arg), scope, open)?);
                }
                operands
            }
        };
        Ok(self.add(Step::Logic(logic, operands)))
    }

    fn within(&mut self, aggregate: &Aggregate, expr: &Expr) -> Result<StepId> {
        let (Some(scope), Some(input)) = (aggregate.within, aggregate.input_scope()) else {
            return Err(Error::new(format!("{} needs WITHIN here", expr.display(self.schema()))));
        };
        let (aggregator, args) = self.aggregate(aggregate, expr.ty, input, None)?;
        let lists = self.fields.between(&mut self.pipeline.steps, scope, input);
        let lists = lists.unwrap_or_else(|| self.add(Step::Singletons(args[0])));
        Ok(self.add(Step::Within { aggregator, lists, args }))
    }

    /// The kernel's form of an aggregate that reads `scope`, and its arguments. A constant argument is sized `like`.
    pub(super) fn aggregate(
        &mut self,
        aggregate: &Aggregate,
        ty: Type,
        scope: Scope,
        like: Option<StepId>,
    ) -> Result<(Aggregator, Vec<StepId>)> {
        let (Aggregator { mut reduction, distinct, .. }, mut args) =
            Aggregator::of(aggregate, ty).map_err(|error| Error::new(error.to_string()))?;
        // Counting a leaf takes its levels alone.
        if let (Reduction::Count, [Expr { node: Node::Field(leaf), .. }], false) =
            (&reduction, &args[..], aggregate.distinct)
        {
            (reduction, args) = (Reduction::CountIf, vec![Expr::present(self.schema(), *leaf)]);
        }
        let input = args[0].ty;
        let filter = aggregate.filter.as_ref().map(|filter| self.lower(filter, scope)).transpose()?;
        let args: Vec<_> = args.into_iter().map(simplify).collect();
        let mut steps = match (like, &args[..]) {
            (Some(like), [only]) if let Some(value) = only.value() => vec![self.constant(value.clone(), input, like)],
            _ => self.operands(&args, scope, filter)?,
        };
        if let Some(filter) = filter {
            steps[0] = self.pipeline.steps.only_if(filter, steps[0], input);
        }
        Ok((Aggregator { reduction, input, output: ty, distinct }, steps))
    }
}

pub(super) fn is_costly(function: Function) -> bool {
    function.row().bodies.iter().all(|body| body.cost != Cost::Cheap)
}

fn is_not_true(steps: &mut Steps, condition: StepId) -> StepId {
    let is_true = steps.is_true(condition);
    steps.not(is_true)
}
