//! Calls of functions and aggregates.

use super::{Binder, Clause, operators::is_interval};
use crate::{
    Aggregate, AggregateFunction, Error, Expr, Result, Scope,
    function::UserFunction,
    syntax::{self, Call, ExprKind, Operator, Within},
};

impl Binder<'_> {
    pub(super) fn call(&self, call: &Call, clause: Clause) -> Result<Expr> {
        let name = call.name.text.to_ascii_uppercase();
        let user = self.functions.iter().copied().find(|function| function.name.eq_ignore_ascii_case(&name));
        let as_aggregate = |user: &'static UserFunction| user.is_aggregate.then_some(AggregateFunction::User(user));
        if let Some(function) = user.map_or(AggregateFunction::named(&name), as_aggregate) {
            return self.aggregate(function, call, clause);
        }
        let result = match (name.as_str(), call.args.as_slice()) {
            (_, args) if let Some(user) = user => user.call(self.operands(args, clause)?)?,
            ("CARDINALITY" | "POSITION", args) => {
                let path = args.first().and_then(syntax::Expr::path).filter(|_| args.len() == 1);
                let path = path.ok_or_else(|| Error::new(format!("{name} takes the path of a list")))?;
                if name == "POSITION" {
                    Expr::position(self.list(path, &name)?)
                } else {
                    let place = self.place(path, clause)?;
                    let list = self.as_list(place.field, path, &name)?;
                    place.read(self.schema, Expr::cardinality(self.schema, list))?
                }
            }
            ("DATE_ADD" | "TIMESTAMP_ADD" | "DATE_SUB" | "TIMESTAMP_SUB", [value, interval])
                if is_interval(interval) =>
            {
                self.moved(value, interval, name.ends_with("SUB"), clause)?
            }
            (_, args) => Expr::call(&call.name.text, self.operands(args, clause)?)?,
        };
        if call.star || call.distinct || call.filter.is_some() || call.within.is_some() {
            return Err(Error::new(format!(
                "{name} is not an aggregate, so it takes no *, DISTINCT, FILTER or WITHIN"
            )));
        }
        Ok(result)
    }

    fn aggregate(&self, function: AggregateFunction, call: &Call, clause: Clause) -> Result<Expr> {
        let name = function.name();
        let within = match (&call.within, clause) {
            (Some(Within::List(path)), _) => Some(Scope::List(self.list(path, "WITHIN")?)),
            (Some(Within::Record), _) | (None, Clause::Omit) => Some(Scope::Record),
            (None, Clause::Where) => {
                return Err(Error::new(format!("{name} in WHERE needs WITHIN; to test groups, use HAVING")));
            }
            (None, _) => None,
        };
        let is_count = function == AggregateFunction::Count;
        if call.args.is_empty() && !(is_count && call.star) {
            return Err(Error::new(format!("{name} needs an argument{}", if is_count { ", or *" } else { "" })));
        }
        let inside = if clause == Clause::AfterSelect { Clause::Select } else { clause };
        let (function, args) = match call.args.as_slice() {
            [arg]
                if is_count
                    && !call.distinct
                    && let Some(condition) = self.counted_condition(arg, inside)? =>
            {
                (AggregateFunction::CountIf, vec![condition])
            }
            args => (function, self.operands(args, inside)?),
        };
        let filter = call.filter.as_ref().map(|filter| self.operand(filter, inside)).transpose()?;
        Aggregate { function, args, distinct: call.distinct, filter, within }.check(self.schema)
    }

    /// What is true where `COUNT(arg)` counts, if `arg` is a struct or is written as a predicate.
    fn counted_condition(&self, arg: &syntax::Expr, clause: Clause) -> Result<Option<Expr>> {
        let is_predicate = match &arg.kind {
            ExprKind::Operator(operator, _) => !matches!(operator, Operator::Function(_)),
            ExprKind::InQuery(..) => true,
            _ => arg.call_of("REGEXP").or(arg.call_of("CONTAINS")).is_some(),
        };
        if is_predicate { self.operand(arg, clause).map(Some) } else { Ok(self.presence(arg, clause)) }
    }
}
