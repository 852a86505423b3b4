//! The functions on lists and maps that are taken.

use std::sync::Arc;

use datafusion::{
    functions_nested::{
        array_any_match::array_any_match_higher_order_function,
        array_avg::array_avg_udf,
        array_filter::array_filter_higher_order_function,
        array_first::array_first_higher_order_function,
        array_has::array_has_udf,
        array_sum::array_sum_udf,
        array_transform::array_transform_higher_order_function,
        cardinality::cardinality_udf,
        empty::array_empty_udf,
        extract::array_element_udf,
        length::array_length_udf,
        map_extract::map_extract_udf,
        map_keys::map_keys_udf,
        map_values::map_values_udf,
        min_max::{array_max_udf, array_min_udf},
    },
    logical_expr::{HigherOrderUDF, ScalarUDF},
    physical_expr::{HigherOrderFunctionExpr, PhysicalExprRef, expressions::LambdaExpr},
};
use striate::{
    Shape,
    expr::{AggregateFunction, Expr, Scope, Type},
};

use super::{
    elements::Elements,
    expression::Translator,
    floats::{self, Zeros},
    scalar,
};

const LENGTH: Type = Type::Int { bits: 64, signed: false };

impl Translator<'_> {
    /// A call of one of DataFusion's own functions on `list` and some other arguments.
    pub(super) fn list_function(
        &self,
        function: &ScalarUDF,
        list: Elements,
        rest: &[PhysicalExprRef],
    ) -> Option<Shape> {
        let is = |known: fn() -> Arc<ScalarUDF>| *known() == *function;
        let values = || if let Shape::Value(values) = &list.element { Some(values.clone()) } else { None };
        // With a list inside, `cardinality` would count that one's elements.
        let is_flat = || Elements::new(self.schema, list.element.clone()).is_none();
        let result = match rest {
            [] if is(array_length_udf) || is(cardinality_udf) && is_flat() => scalar::cast(list.length()?, LENGTH)?,
            [] if is(array_empty_udf) => scalar::compare("=", list.length()?, 0.into())?,
            [] if is(array_sum_udf) => list.reduce(floats::sum_in_order(), values()?)?,
            [] if is(array_avg_udf) => {
                let count = scalar::cast(list.reduce(AggregateFunction::Count, values()?)?, Type::Double)?;
                Expr::call("/", vec![list.reduce(floats::sum_in_order(), values()?)?, count]).ok()?
            }
            [] if is(array_min_udf) || is(array_max_udf) => {
                let extreme = if is(array_min_udf) { AggregateFunction::Min } else { AggregateFunction::Max };
                floats::from_key(list.reduce(extreme, floats::key(values()?, Zeros::Apart)?)?, values()?.ty)?
            }
            [needle] if is(array_has_udf) => {
                let needle =
                    self.value(needle).filter(|needle| values().is_some_and(|values| values.ty == needle.ty))?;
                let [ours, theirs] = [values()?, needle.clone()].map(|value| floats::key(value, Zeros::Apart));
                list.any(scalar::compare("=", ours?, theirs?)?, needle.is_null())?
            }
            [] if is(map_keys_udf) => return Elements { element: list.entry_part(0)?, ..list }.into_shape(),
            [] if is(map_values_udf) => return Elements { element: list.entry_part(1)?, ..list }.into_shape(),
            [key] if is(map_extract_udf) => return list.with_key(self.value(key)?)?.only_first()?.into_shape(),
            [place] if is(array_element_udf) => return list.at(self.value(place)?),
            _ => return None,
        };
        list.give(result)
    }

    pub(super) fn lambda_form(&self, call: &HigherOrderFunctionExpr) -> Option<Shape> {
        let [list, lambda] = call.args() else { return None };
        let (list, lambda) = (self.elements(self.shape(list)?)?, lambda.downcast_ref::<LambdaExpr>()?);
        let [parameter] = lambda.params() else { return None };
        let mut inside = self.clone();
        inside.variables.push((parameter, list.element.clone()));
        inside.open.extend(list.lists());
        let body = inside.shape(lambda.body()).filter(|body| body.fits(self.schema, Scope::List(list.list)))?;

        let is = |known: fn() -> Arc<HigherOrderUDF>| *known() == *call.fun();
        if is(array_transform_higher_order_function) {
            return Elements { element: body, ..list }.into_shape();
        }
        let Shape::Value(condition @ Expr { ty: Type::Bool, .. }) = body else { return None };
        if is(array_filter_higher_order_function) {
            list.filter(condition)?.into_shape()
        } else if is(array_first_higher_order_function) {
            list.filter(condition)?.first()
        } else if is(array_any_match_higher_order_function) {
            let is_unknown = list.reduce(AggregateFunction::Some, condition.clone().is_null())?;
            let result = list.any(condition, is_unknown)?;
            list.give(result)
        } else {
            None
        }
    }
}
