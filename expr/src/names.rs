//! Finding fields by name.

use crate::{Error, FieldId, Result, Schema};

/// How closely a name must match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    Exact,
    AnyCase,
}

impl Spelling {
    /// In order of preference.
    pub const ALL: [Self; 2] = [Self::Exact, Self::AnyCase];

    pub fn matches(self, a: &str, b: &str) -> bool {
        let folded = |name| str::chars(name).flat_map(char::to_lowercase);
        a == b || self == Self::AnyCase && folded(a).eq(folded(b))
    }
}

/// The end of an error about an unknown name: the `known` ones that are nearest to it, if any is near.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let name = name.to_lowercase();
    let distance = |known: &str| {
        // A field that is named without its parents is as near as can be.
        let known = known.to_lowercase();
        strsim::osa_distance(&name, known.rsplit('.').next().unwrap_or_default())
            .min(strsim::osa_distance(&name, &known))
    };
    let mut near: Vec<_> = known.into_iter().map(|known| (distance(known), known)).collect();
    near.retain(|&(distance, _)| distance <= name.len().div_ceil(3));
    near.sort_unstable();
    near.dedup();
    let names: Vec<_> = near.iter().take(3).map(|&(_, known)| known).collect();
    if names.is_empty() { String::new() } else { format!("; did you mean {}?", names.join(" or ")) }
}

impl Schema {
    /// The field at a dotted path. For a list this is the list itself.
    ///
    /// ```
    /// use striate_expr::{FieldId, FieldTree, Kind, Schema, Type};
    ///
    /// let schema = Schema::new(vec![FieldTree::new("Name", Kind::Struct, vec![FieldTree::leaf("Url", Type::Text)])]);
    /// assert_eq!(schema.find("name.url"), Ok(FieldId(1)));
    /// assert_eq!(schema.find("Name.Ulr").unwrap_err().message, "Name has no field named Ulr; did you mean Name.Url?");
    /// ```
    pub fn find(&self, path: &str) -> Result<FieldId> {
        let mut names = path.split('.');
        let root = self.pick(self.roots(), names.next().unwrap_or_default(), "the table")?;
        names.try_fold(root, |parent, name| self.member(parent, name))
    }

    /// `field` itself, or for a list its innermost element: what a path means as a value.
    pub fn innermost(&self, field: FieldId) -> FieldId {
        if self[field].repeats() { self.innermost(self[field].children[0]) } else { field }
    }

    /// The field `name` of a struct, or of the elements of a list.
    pub fn member(&self, parent: FieldId, name: &str) -> Result<FieldId> {
        let holder = self.innermost(parent);
        if let crate::Kind::Unsupported(what) = &self[holder].kind {
            return Err(Error::new(format!("{} cannot be read: {what} is not supported", self.path(holder))));
        }
        self.pick(&self[holder].children, name, &self.path(holder))
    }

    /// The one of `fields` that has this name exactly, or else in any letter case. `holder` is for the error.
    pub fn pick(&self, fields: &[FieldId], name: &str, holder: &str) -> Result<FieldId> {
        let found = Spelling::ALL.into_iter().find_map(|spelling| self.named(fields, name, spelling).transpose());
        found.unwrap_or_else(|| Err(self.unknown(fields, name, holder, [])))
    }

    pub(crate) fn named(&self, fields: &[FieldId], name: &str, spelling: Spelling) -> Result<Option<FieldId>> {
        let mut matching = fields.iter().copied().filter(|&id| spelling.matches(&self[id].name, name));
        match (matching.next(), matching.next()) {
            (Some(a), Some(b)) if self[a].name == self[b].name => Err(Error::new(format!(
                "{name} is ambiguous, since two fields have that name: put a table's alias before it"
            ))),
            (Some(a), Some(b)) => {
                Err(Error::new(format!("{name} is ambiguous: it could be {} or {}", self.path(a), self.path(b))))
            }
            (found, _) => Ok(found),
        }
    }

    /// The error for a `name` that is not among `fields` or `others`.
    pub(crate) fn unknown<'a>(
        &self,
        fields: &[FieldId],
        name: &str,
        holder: &str,
        others: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        let beneath = fields.iter().flat_map(|&field| self.subtree(field)).map(|field| self.path(field));
        let known: Vec<_> = beneath.chain(others.into_iter().map(String::from)).collect();
        let mut advice = suggest(name, known.iter().map(String::as_str));
        if advice.is_empty() && !fields.is_empty() {
            let names: Vec<_> = fields.iter().take(12).map(|&id| self[id].name.as_str()).collect();
            advice = format!("; it has {}{}", names.join(", "), if fields.len() > names.len() { ", ..." } else { "" });
        }
        Error::new(format!("{holder} has no field named {name}{advice}"))
    }
}
