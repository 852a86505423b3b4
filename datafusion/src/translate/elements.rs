//! A list value, as the elements of a stored list. No list is built until one is output.

use striate::{
    Shape,
    expr::{Aggregate, AggregateFunction, Expr, FieldId, Kind, Logic, Lookup, Pick, Schema, Scope, Type, Value},
};

use super::{scalar, types};

/// The elements that lead to a value, outermost first.
pub type Picks = Vec<(FieldId, Pick)>;

#[derive(Clone)]
pub struct Elements<'a> {
    pub schema: &'a Schema,
    pub picks: Picks,
    pub list: FieldId,
    pub keep: Option<Expr>,
    pub element: Shape,
}

impl<'a> Elements<'a> {
    /// Those of a list, or the entries of a map.
    pub fn new(schema: &'a Schema, shape: Shape) -> Option<Self> {
        match unpicked(shape) {
            (picks, Shape::List { list, keep, element }) => Some(Self { schema, picks, list, keep, element: *element }),
            (picks, Shape::Field(list)) if schema[list].repeats() => Some(Self {
                schema,
                picks,
                list,
                keep: None,
                element: types::stored(schema, schema[list].children[0])?,
            }),
            _ => None,
        }
    }

    /// The stored lists that it goes through.
    pub fn lists(&self) -> impl Iterator<Item = FieldId> {
        self.picks.iter().map(|&(list, _)| list).chain([self.list])
    }

    pub fn into_shape(self) -> Option<Shape> {
        let Self { schema, picks, list, keep, element } = self;
        picked(schema, picks, Shape::List { list, keep, element: Box::new(element) })
    }

    /// Those for which `condition` is TRUE as well.
    pub fn filter(self, condition: Expr) -> Option<Self> {
        let keep = Expr::all(self.keep.into_iter().chain([condition]).collect()).ok()?;
        Some(Self { keep: Some(keep), ..self })
    }

    /// The keys of a map's entries if `part` is 0, and their values if it is 1.
    pub fn entry_part(&self, part: usize) -> Option<Shape> {
        let map = Some(&self.schema[self.list]).filter(|map| map.kind == Kind::Map)?;
        types::stored(self.schema, self.schema[map.children[0]].children[part])
    }

    /// The values of a map's entries that have this key.
    pub fn with_key(self, key: Expr) -> Option<Self> {
        let Shape::Value(keys) = self.entry_part(0)? else { return None };
        let is_equal = scalar::compare("=", keys, Some(key).filter(|key| !key.ty.is_float())?)?;
        Self { element: self.entry_part(1)?, ..self }.filter(is_equal)
    }

    pub fn first(self) -> Option<Shape> {
        self.at(1.into())
    }

    /// The first alone, as a list.
    pub fn only_first(self) -> Option<Self> {
        let place = Expr::position(self.list);
        let first = Lookup { picks: vec![(self.list, Pick::First(self.keep?))], value: place.clone() };
        Some(Self { keep: Some(Expr::call("=", vec![place, first.check(self.schema).ok()?]).ok()?), ..self })
    }

    /// The one at a place from 1, or if that is negative from the end.
    pub fn at(self, place: Expr) -> Option<Shape> {
        let Self { schema, mut picks, list, keep, element } = self;
        // DataFusion refuses a place that does not fit 32 bits.
        let narrow = Type::Int { bits: 32, signed: true };
        let literal = if let Some(&Value::Exact(place)) = place.value() { i32::try_from(place).ok() } else { None };
        let pick = match (keep, literal) {
            (Some(keep), Some(1)) => Pick::First(keep),
            (Some(keep), Some(-1)) => Pick::Last(keep),
            (Some(_), _) => return None,
            (None, Some(0..)) => Pick::Index(place),
            (None, Some(back)) => Pick::FromEnd(-i64::from(back)),
            (None, None) => {
                let place = place.cast(narrow).ok()?.cast(Type::BIGINT).ok()?;
                let after_last = Expr::call("+", vec![Expr::cardinality(schema, list), 1.into()]).ok()?;
                let from_end = Expr::call("+", vec![after_last, place.clone()]).ok()?;
                let is_negative = Expr::call("<", vec![place.clone(), 0.into()]).ok()?;
                Pick::Index(Expr::logic(Logic::If, vec![is_negative, from_end, place]))
            }
        };
        picks.push((list, pick));
        picked(schema, picks, element)
    }

    /// An aggregate of `each` over one list.
    pub fn reduce(&self, function: AggregateFunction, each: Expr) -> Option<Expr> {
        let all = Aggregate::new(function, vec![for_each(self.schema, self.list, each)?]);
        Aggregate { filter: self.keep.clone(), within: Some(self.schema[self.list].scope), ..all }
            .check(self.schema)
            .ok()
    }

    /// Their number, or NULL for a NULL list.
    pub fn length(&self) -> Option<Expr> {
        let Some(keep) = self.keep.clone() else { return Some(Expr::cardinality(self.schema, self.list)) };
        let kept = Self { keep: None, ..self.clone() }.reduce(AggregateFunction::CountIf, keep)?;
        Some(Expr::logic(Logic::If, vec![Expr::present(self.schema, self.list), kept, Expr::null(Type::BIGINT)]))
    }

    /// TRUE if `each` is for some element. Otherwise NULL for a NULL list or where `is_unknown`, and else FALSE.
    pub fn any(&self, each: Expr, is_unknown: Expr) -> Option<Expr> {
        let is_unknown = Expr::any(vec![Expr::present(self.schema, self.list).negated(), is_unknown]).ok()?;
        let otherwise = Expr::all(vec![is_unknown, Expr::null(Type::Bool)]).ok()?;
        Expr::any(vec![self.reduce(AggregateFunction::Some, each)?, otherwise]).ok()
    }

    /// `result`, which has a value for each stored list, for the one that this is.
    pub fn give(self, result: Expr) -> Option<Shape> {
        result.check_scopes(self.schema).ok()?;
        picked(self.schema, self.picks, Shape::Value(result))
    }
}

/// `value` in the scope of `list`, even if it is the same for every element.
fn for_each(schema: &Schema, list: FieldId, value: Expr) -> Option<Expr> {
    if !Shape::Value(value.clone()).fits(schema, Scope::List(list)) {
        return None;
    } else if value.scope == Scope::List(list) {
        return Some(value);
    }
    let (never, nothing) = (Expr::position(list).is_null(), Expr::null(value.ty));
    Some(Expr::logic(Logic::If, vec![never, nothing, value]))
}

/// `shape`, in the element that `picks` lead to. A single value stays an expression.
pub fn picked(schema: &Schema, picks: Picks, shape: Shape) -> Option<Shape> {
    picks.into_iter().try_rfold(shape, |shape, (list, pick)| {
        let Shape::Value(value) = shape else { return Some(Shape::Picked { list, pick, element: Box::new(shape) }) };
        let is_sound = match &pick {
            Pick::First(test) | Pick::Last(test) => Shape::Value(test.clone()).fits(schema, Scope::List(list)),
            Pick::Index(_) | Pick::FromEnd(_) => true,
        };
        let lookup = Lookup { picks: vec![(list, pick)], value: for_each(schema, list, value)? };
        lookup.check(schema).ok().filter(|_| is_sound).map(Shape::Value)
    })
}

pub fn unpicked(mut shape: Shape) -> (Picks, Shape) {
    let mut picks = Picks::new();
    while let Shape::Picked { list, pick, element } = shape {
        picks.push((list, pick));
        shape = *element;
    }
    (picks, shape)
}

/// IS NOT NULL.
pub fn is_present(schema: &Schema, shape: Shape) -> Option<Expr> {
    match unpicked(shape) {
        (_, Shape::Value(value)) => Some(value.is_null().negated()),
        (picks, Shape::Field(field) | Shape::List { list: field, .. }) => {
            let Shape::Value(found) = picked(schema, picks, Shape::Value(Expr::present(schema, field)))? else {
                return None;
            };
            // Besides, a lookup of the bare test would give FALSE for no element, where any other value gives NULL.
            Some(found.is_true())
        }
        (_, Shape::Picked { .. }) => None,
    }
}
