//! A partial aggregate: its keys, and the state of each function as DataFusion's final aggregate takes it.

use std::sync::Arc;

use datafusion::{
    functions_aggregate::{
        average::avg_udaf,
        bool_and_or::{bool_and_udaf, bool_or_udaf},
        count::count_udaf,
        min_max::{max_udaf, min_udaf},
        sum::sum_udaf,
    },
    logical_expr::AggregateUDF,
    physical_expr::aggregate::AggregateFunctionExpr,
    physical_plan::aggregates::AggregateExec,
};
use striate::{
    Shape,
    expr::{Aggregate, AggregateFunction, Expr, Type, Value},
};

use super::{
    elements::is_present,
    expression::Translator,
    floats::{self, Zeros},
};

impl Translator<'_> {
    /// The keys to group by, and each column of the output.
    pub fn aggregate(&self, aggregate: &AggregateExec) -> Option<(Vec<Expr>, Vec<Expr>)> {
        let (mut keys, mut columns) = (Vec::new(), Vec::new());
        for (key, _) in aggregate.group_expr().expr() {
            let value = self.value(key)?;
            let key = floats::key(value.clone(), Zeros::Equal)?;
            columns.push(floats::from_key(key.clone(), value.ty)?);
            keys.push(key);
        }
        for (call, filter) in aggregate.aggr_expr().iter().zip(aggregate.filter_expr()) {
            let filter = if let Some(filter) = filter { Some(self.condition(filter)?) } else { None };
            columns.extend(self.state(call, filter)?);
        }
        Some((keys, columns))
    }

    fn state(&self, call: &AggregateFunctionExpr, filter: Option<Expr>) -> Option<Vec<Expr>> {
        use AggregateFunction::{Count, CountIf, Max, Min, Sum};
        let [argument] = &call.expressions()[..] else { return None };
        let shape = self.shape(argument).filter(|_| !call.is_distinct() && call.order_bys().is_empty())?;
        let is = |known: fn() -> Arc<AggregateUDF>| *known() == *call.fun();
        let of = |function, args| {
            Aggregate { filter: filter.clone(), ..Aggregate::new(function, args) }.check(self.schema).ok()
        };
        let Shape::Value(value) = shape else {
            return is(count_udaf).then(|| Some(vec![of(CountIf, vec![is_present(self.schema, shape)?])?]))?;
        };
        let extreme =
            |function| floats::from_key(of(function, vec![floats::key(value.clone(), Zeros::Apart)?])?, value.ty);
        let is_never_null = value.value().is_some_and(|literal| *literal != Value::Null);
        let count = || of(Count, if is_never_null { Vec::new() } else { vec![value.clone()] });
        let sum = || of(Sum, vec![value.clone()]).filter(|_| value.ty.is_number());
        Some(if is(count_udaf) {
            vec![count()?]
        } else if is(sum_udaf) {
            vec![sum()?]
        } else if is(avg_udaf) && matches!(value.ty, Type::Double | Type::Decimal { .. }) {
            // A group with no values has NULL for its count too, or DataFusion would divide by it.
            vec![Expr::call("NULLIF", vec![count()?, 0.into()]).ok()?, sum()?]
        } else if is(min_udaf) || is(bool_and_udaf) {
            vec![extreme(Min)?]
        } else if is(max_udaf) || is(bool_or_udaf) {
            vec![extreme(Max)?]
        } else {
            return None;
        })
    }
}
