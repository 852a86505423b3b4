//! What a path names.

use super::{Binder, Clause};
use crate::{
    Error, Expr, FieldId, Kind, Result,
    names::Spelling,
    syntax::{self, Name, Path, Step},
};

impl<'a> Binder<'a> {
    /// The fields of the table with this alias.
    pub fn table(&self, alias: &str) -> Option<&'a [FieldId]> {
        let find = |spelling: Spelling| self.tables.iter().find(|(known, _)| spelling.matches(known, alias));
        Spelling::ALL.into_iter().find_map(find).map(|&(_, roots)| roots)
    }

    /// The field that `path` names. For a list this is the list itself; [`innermost`](crate::Schema::innermost) gives
    /// what it means as a value.
    pub fn field(&self, path: &Path) -> Result<FieldId> {
        if let Some(field) = self.element_field(&path.head.text)? {
            return self.follow(field, &path.steps).map_err(|error| error.at(path.span));
        }
        let unqualified = || self.follow(self.root(&self.unqualified, &path.head, "the table")?, &path.steps);
        match (self.table(&path.head.text), path.steps.as_slice()) {
            (Some(roots), [Step::Name(name), steps @ ..]) => {
                let qualified = self.root(roots, name, &path.head.text).and_then(|root| self.follow(root, steps));
                qualified.or_else(|error| unqualified().or(Err(error)))
            }
            _ => unqualified(),
        }
        .map_err(|error| error.at(path.span))
    }

    /// The list that `path` names, for `user`, which is what needs one.
    pub fn list(&self, path: &Path, user: &str) -> Result<FieldId> {
        self.as_list(self.field(path)?, path, user)
    }

    pub(super) fn as_list(&self, field: FieldId, path: &Path, user: &str) -> Result<FieldId> {
        if !self.schema[field].repeats() {
            let deeper = if self.schema.is_element(field) { "[]" } else { "" };
            let message = format!("{user} needs a list, and {}{deeper} is not one", self.schema.path(field));
            return Err(Error::new(message).at(path.span));
        }
        Ok(field)
    }

    /// The output that `path` names in `clause`, unless it names a field or nothing.
    pub fn alias(&self, path: &Path, clause: Clause) -> Option<&Expr> {
        let name = &path.undotted().filter(|_| matches!(clause, Clause::Select | Clause::AfterSelect))?.text;
        if self.element_field(name) != Ok(None) {
            return None;
        }
        for spelling in Spelling::ALL {
            let alias = self.aliases.iter().find(|(known, _)| spelling.matches(known, name));
            let is_field = self.schema.named(&self.unqualified, name, spelling) != Ok(None);
            match alias {
                Some((_, value)) if clause == Clause::AfterSelect || !is_field => return Some(value),
                _ if is_field => break,
                _ => {}
            }
        }
        None
    }

    pub(super) fn path_value(&self, path: &Path, clause: Clause) -> Result<Expr> {
        if let Some(value) = self.alias(path, clause) {
            return Ok(value.clone());
        }
        let place = self.place(path, clause)?;
        let value = Expr::field(self.schema, place.field)?;
        place.read(self.schema, value)
    }

    /// Whether the struct is there, if `expr` is the path of a struct or of a list of them.
    pub(super) fn presence(&self, expr: &syntax::Expr, clause: Clause) -> Option<Expr> {
        let path = expr.path().filter(|path| self.alias(path, clause).is_none())?;
        let place = self.place(path, clause).ok()?;
        let field =
            Some(self.schema.innermost(place.field)).filter(|&field| self.schema[field].kind == Kind::Struct)?;
        place.read(self.schema, Expr::present(self.schema, field)).ok()
    }

    fn root(&self, roots: &[FieldId], name: &Name, holder: &str) -> Result<FieldId> {
        self.schema.pick(roots, &name.text, holder).map_err(|error| error.at(name.span))
    }

    pub(super) fn follow(&self, start: FieldId, steps: &[Step]) -> Result<FieldId> {
        steps.iter().try_fold(start, |field, step| match step {
            Step::Name(name) => self.schema.member(field, &name.text).map_err(|error| error.at(name.span)),
            Step::Deeper if self.schema[field].repeats() => Ok(self.schema[field].children[0]),
            Step::Deeper => {
                Err(Error::new(format!("[] goes into a list, and {} has no more", self.schema.path(field))))
            }
            Step::Lookup(_) => Err(Error::new(format!(
                "a lookup in {} gives one element, and a whole list is needed here",
                self.schema.path(field)
            ))),
        })
    }
}
