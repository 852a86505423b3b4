//! Paths that go through lookups.

use super::{Binder, Clause};
use crate::{
    Error, Expr, FieldId, Kind, Lookup, Pick, Result, Schema, Scope, Type,
    names::Spelling,
    syntax::{self, Path, Step},
};

/// Where a path leads.
#[derive(Clone, Debug)]
pub struct Place {
    /// The lookups on the way.
    pub picks: Vec<(FieldId, Pick)>,
    /// The field at its end.
    pub field: FieldId,
}

impl Place {
    /// `value`, which reads the field, in the element that the lookups give.
    pub fn read(self, schema: &Schema, value: Expr) -> Result<Expr> {
        self.check_reaches(schema, value.scope)?;
        Lookup { picks: self.picks, value }.check(schema)
    }

    /// Fails if there is a list between the last lookup's element and `scope`.
    fn check_reaches(&self, schema: &Schema, scope: Scope) -> Result<()> {
        match self.picks.last() {
            Some(&(list, _)) if scope != Scope::List(list) => Err(Error::new(format!(
                "the list {} is reached after a lookup, so it can only be output, looked into or given to CARDINALITY",
                schema.scope_name(scope)
            ))),
            _ => Ok(()),
        }
    }
}

impl Binder<'_> {
    /// Follows a path, with any lookups in it.
    pub fn place(&self, path: &Path, clause: Clause) -> Result<Place> {
        let mut segments = path.steps.split(|step| matches!(step, Step::Lookup(_)));
        let selectors =
            path.steps.iter().filter_map(|step| if let Step::Lookup(expr) = step { Some(expr) } else { None });
        let start =
            Path { head: path.head.clone(), steps: segments.next().unwrap_or_default().to_vec(), span: path.span };
        let mut place = Place { picks: Vec::new(), field: self.field(&start)? };
        for (selector, steps) in selectors.zip(segments) {
            let list = place.field;
            let (pick, found) = self.pick(list, selector, clause).map_err(|error| error.at(selector.span))?;
            place.check_reaches(self.schema, self.schema[list].scope)?;
            place.picks.push((list, pick));
            place.field = self.follow(found, steps)?;
        }
        place.check_reaches(self.schema, self.schema[place.field].scope)?;
        Ok(place)
    }

    /// Which element `list[selector]` takes, and the field that it gives.
    fn pick(&self, list: FieldId, selector: &syntax::Expr, clause: Clause) -> Result<(Pick, FieldId)> {
        let schema = self.schema;
        if !schema[list].repeats() {
            return Err(Error::new(format!("a lookup needs a list or a map, and {} is not one", schema.path(list))));
        }
        let (element, scope) = (schema[list].children[0], Scope::List(list));
        let entry = (schema[list].kind == Kind::Map).then(|| &schema[element].children);
        let clause = if clause == Clause::AfterSelect { Clause::Select } else { clause };
        let mut bound =
            Self { inside: [&self.inside[..], &[list]].concat(), ..self.clone() }.operand(selector, clause)?;
        let reads_element = schema.encloses(scope, bound.scope);
        if let Some(aggregate) = bound.group_aggregate() {
            return Err(Error::new(format!("{} is inside a lookup, so it needs WITHIN", aggregate.display(schema))));
        }
        let in_scope = |condition: Expr| {
            let input = condition.deepest_input().display(schema).to_string();
            let message =
                format!("the lookup reads {input}, which has many values for one element: use SOME(...) WITHIN");
            if schema.encloses(condition.scope, scope) { Ok(condition) } else { Err(Error::new(message)) }
        };
        if bound.ty == Type::Bool && (entry.is_none() || reads_element) {
            return Ok((Pick::First(in_scope(bound)?), element));
        }
        // Only in a condition do the element's fields come first.
        if reads_element {
            bound = self.operand(selector, clause)?;
        }
        if let Some(entry) = entry {
            let key = Expr::field(schema, entry[0])?;
            let (key_type, given) = (key.ty, bound.ty);
            let no_index = |_| {
                let map = schema.path(list);
                Error::new(format!("{map} is a map, so it takes no index, and its keys are {key_type}, not {given}"))
            };
            let matches = Expr::call("=", vec![key, bound]).map_err(no_index)?;
            return Ok((Pick::Last(in_scope(self.checked(matches)?)?), entry[entry.len() - 1]));
        }
        Ok(match (selector.integer(), bound.ty) {
            (Some(place @ ..0), _) => (Pick::FromEnd(place.saturating_neg()), element),
            (_, ty) if ty == Type::Null || ty.is_exact_number() && ty.scale() == 0 => (Pick::Index(bound), element),
            (_, ty) => return Err(Error::new(format!("a lookup in a list takes an integer or a condition, not {ty}"))),
        })
    }

    /// What `name` means inside the lookups around it: a field of the element, or an element that has no fields.
    pub(super) fn element_field(&self, name: &str) -> Result<Option<FieldId>> {
        let schema = self.schema;
        for &list in self.inside.iter().rev() {
            let element = schema[list].children[0];
            let own = schema.ancestry(list).find(|&id| !schema.is_element(id));
            let fields = if schema[element].kind == Kind::Struct { &schema[element].children } else { own.as_slice() };
            for spelling in Spelling::ALL {
                if let Some(field) = schema.named(fields, name, spelling)? {
                    return Ok(Some(field));
                }
            }
        }
        Ok(None)
    }
}
