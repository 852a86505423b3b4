//! DataFusion's expressions as shapes: columns, fields, casts and operators, and the way to everything else.

use datafusion::{
    arrow::datatypes::{DataType, Schema as ArrowSchema},
    functions::core::getfield::GetFieldFunc,
    physical_expr::{
        HigherOrderFunctionExpr, PhysicalExprRef, ScalarFunctionExpr,
        expressions::{
            BinaryExpr, CaseExpr, CastExpr, Column, InListExpr, IsNotNullExpr, IsNullExpr, LambdaVariable, LikeExpr,
            Literal, NegativeExpr, NotExpr,
        },
    },
};
use striate::{
    Shape,
    expr::{Expr, FieldId, Kind, Logic, Schema, Type},
};

use super::{
    elements::{Elements, is_present, picked, unpicked},
    scalar::{self, unless},
    types::{self, Reach},
};

/// Deeper expressions stay with DataFusion, whose walks can grow their stacks.
const DEEPEST: usize = 64;

/// So do larger ones, which a chain of projections that each use a column twice would soon make.
const LARGEST: usize = 400;

/// What expressions can name. Each method gives nothing for what is not on the list of things that are taken.
#[derive(Clone)]
pub struct Translator<'a> {
    pub schema: &'a Schema,
    pub input: &'a ArrowSchema,
    /// For each field of `input`.
    columns: &'a [Option<Shape>],
    /// The parameters of the lambdas that the expression is in, innermost last.
    pub variables: Vec<(&'a str, Shape)>,
    /// The lists that those lambdas go through.
    pub open: Vec<FieldId>,
    depth: usize,
}

impl<'a> Translator<'a> {
    pub fn new(schema: &'a Schema, input: &'a ArrowSchema, columns: &'a [Option<Shape>]) -> Self {
        Self { schema, input, columns, variables: Vec::new(), open: Vec::new(), depth: 0 }
    }

    pub fn shape(&self, expr: &PhysicalExprRef) -> Option<Shape> {
        let deeper = (self.depth < DEEPEST).then(|| Self { depth: self.depth + 1, ..self.clone() })?;
        let data_type = expr.data_type(self.input).ok()?;
        let shape = deeper.unchecked(expr, &data_type)?;
        let is_small = match &shape {
            Shape::Value(value) => value.descendants().filter(|part| part.value().is_none()).nth(LARGEST).is_none(),
            _ => true,
        };
        (is_small && types::conforms(self.schema, &shape, &data_type, Reach::ToStructs)).then_some(shape)
    }

    pub fn value(&self, expr: &PhysicalExprRef) -> Option<Expr> {
        let Shape::Value(value) = self.shape(expr)? else { return None };
        value.check_scopes(self.schema).is_ok().then_some(value)
    }

    pub fn condition(&self, expr: &PhysicalExprRef) -> Option<Expr> {
        self.value(expr).filter(|value| value.ty == Type::Bool)
    }

    fn unchecked(&self, expr: &PhysicalExprRef, data_type: &DataType) -> Option<Shape> {
        if let Some(column) = expr.downcast_ref::<Column>() {
            self.columns.get(column.index())?.clone()
        } else if let Some(variable) = expr.downcast_ref::<LambdaVariable>() {
            self.variables.iter().rfind(|(name, _)| *name == variable.name()).map(|(_, shape)| shape.clone())
        } else if let Some(cast) = expr.downcast_ref::<CastExpr>() {
            self.cast(self.shape(cast.expr())?, &cast.expr().data_type(self.input).ok()?, data_type)
        } else if let Some(test) = expr.downcast_ref::<IsNullExpr>() {
            Some(Shape::Value(is_present(self.schema, self.shape(test.arg())?)?.negated()))
        } else if let Some(test) = expr.downcast_ref::<IsNotNullExpr>() {
            is_present(self.schema, self.shape(test.arg())?).map(Shape::Value)
        } else if let Some(call) = expr.downcast_ref::<HigherOrderFunctionExpr>() {
            self.lambda_form(call)
        } else if let Some(call) = expr.downcast_ref::<ScalarFunctionExpr>() {
            let (first, rest) = call.args().split_first()?;
            match self.shape(first)? {
                shape if call.fun().inner().is::<GetFieldFunc>() => {
                    let start = (shape, first.data_type(self.input).ok()?);
                    rest.iter().try_fold(start, |(shape, ty), name| self.get_field(shape, &ty, name)).map(|end| end.0)
                }
                Shape::Value(value) if rest.is_empty() => scalar::function(call.fun(), value).map(Shape::Value),
                list => self.list_function(call.fun(), self.elements(list)?, rest),
            }
        } else {
            self.operator(expr, types::leaf(data_type)?).map(Shape::Value)
        }
    }

    /// A struct's field, or a map's value, with its type.
    fn get_field(&self, shape: Shape, data_type: &DataType, name: &PhysicalExprRef) -> Option<(Shape, DataType)> {
        let literal = name.downcast_ref::<Literal>()?.value();
        let (found, field) = match data_type {
            DataType::Struct(fields) => {
                let name = literal.try_as_str()??;
                (self.struct_field(shape, name)?, fields.find(name)?.1)
            }
            DataType::Map(entry, _) if let DataType::Struct(parts) = entry.data_type() => {
                (self.elements(shape)?.with_key(types::literal(literal)?)?.first()?, parts.last()?)
            }
            _ => return None,
        };
        let data_type = field.data_type();
        types::conforms(self.schema, &found, data_type, Reach::ToStructs).then(|| (found, data_type.clone()))
    }

    pub fn struct_field(&self, shape: Shape, name: &str) -> Option<Shape> {
        let (picks, Shape::Field(holder)) = unpicked(shape) else { return None };
        let holder = Some(&self.schema[holder]).filter(|holder| holder.kind == Kind::Struct)?;
        let &field = holder.children.iter().find(|&&field| self.schema[field].name == name)?;
        picked(self.schema, picks, types::stored(self.schema, field)?)
    }

    /// Going through a list inside a lambda on that same list would pair each element with itself alone.
    pub fn elements(&self, list: Shape) -> Option<Elements<'a>> {
        Elements::new(self.schema, list).filter(|elements| !elements.lists().any(|list| self.open.contains(&list)))
    }

    fn cast(&self, shape: Shape, from: &DataType, to: &DataType) -> Option<Shape> {
        match (shape, types::element(from), types::element(to)) {
            (Shape::Value(value), ..) => scalar::cast(value, types::leaf(to)?).map(Shape::Value),
            (list, Some(from), Some(to)) => {
                let elements = Elements::new(self.schema, list)?;
                Elements { element: self.cast(elements.element.clone(), from, to)?, ..elements }.into_shape()
            }
            (other, ..) => types::conforms(self.schema, &other, to, Reach::Whole).then_some(other),
        }
    }

    /// `expr`, which gives values of type `ty`.
    fn operator(&self, expr: &PhysicalExprRef, ty: Type) -> Option<Expr> {
        if let Some(literal) = expr.downcast_ref::<Literal>() {
            types::literal(literal.value())
        } else if let Some(binary) = expr.downcast_ref::<BinaryExpr>() {
            scalar::binary(*binary.op(), self.value(binary.left())?, self.value(binary.right())?, ty)
        } else if let Some(not) = expr.downcast_ref::<NotExpr>() {
            Some(self.condition(not.arg())?.negated())
        } else if let Some(negative) = expr.downcast_ref::<NegativeExpr>() {
            scalar::arithmetic("NEGATE", vec![self.value(negative.arg())?], ty)
        } else if let Some(like) = expr.downcast_ref::<LikeExpr>().filter(|like| !like.case_insensitive()) {
            Some(unless(like.negated(), scalar::like(self.value(like.expr())?, self.value(like.pattern())?)?))
        } else if let Some(set) = expr.downcast_ref::<InListExpr>() {
            let value = self.value(set.expr()).filter(|value| !value.ty.is_float() && !set.is_empty())?;
            let items = set.list().iter().map(|item| self.value(item).filter(|item| item.ty == value.ty));
            let items = items.collect::<Option<_>>()?;
            Some(unless(set.negated(), value.is_in(items).ok()?))
        } else {
            self.case(expr.downcast_ref()?, ty)
        }
    }

    fn case(&self, case: &CaseExpr, ty: Type) -> Option<Expr> {
        let result = |expr| self.value(expr).filter(|value| value.ty == ty);
        let otherwise = case.else_expr().map_or(Some(Expr::null(ty)), result)?;
        case.when_then_expr().iter().try_rfold(otherwise, |rest, (when, then)| {
            let test = match case.expr() {
                None => self.condition(when)?,
                Some(subject) => {
                    scalar::compare("=", self.value(subject).filter(|it| !it.ty.is_float())?, self.value(when)?)?
                }
            };
            Some(Expr::logic(Logic::If, vec![test, result(then)?, rest]))
        })
    }
}
