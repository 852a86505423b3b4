//! What FROM gives: a table, and the names of its parts.

use std::ops::Range;

use striate_expr::{Binder, Error, FieldId, Result, Schema};

use crate::plan::{Joined, Relation};

/// A table, with the names that FROM has given to its parts.
pub struct Tables {
    pub joined: Joined,
    pub names: TableNames,
}

/// How the fields of a record can be spelt.
#[derive(Clone, Default)]
pub struct TableNames {
    /// Each alias, and the places of its table's fields in the record.
    pub aliases: Vec<(String, Range<usize>)>,
    /// The places of the fields that need their table's alias.
    pub hidden: Vec<usize>,
}

impl TableNames {
    pub fn binder<'a>(&self, schema: &'a Schema) -> Binder<'a> {
        let mut binder = Binder::new(schema);
        self.aliases.iter().for_each(|(alias, roots)| binder.add_table(alias, roots.clone()));
        self.hidden.iter().for_each(|&place| binder.hide(schema.roots()[place]));
        binder
    }

    /// The fields that `*` stands for.
    pub fn visible(&self, schema: &Schema) -> Vec<FieldId> {
        let roots = schema.roots().iter().enumerate();
        roots.filter(|(place, _)| !self.hidden.contains(place)).map(|(_, &root)| root).collect()
    }

    /// The names of a table that has these fields, `width` of them, and then those of `right`.
    pub fn beside(&self, right: &Self, width: usize) -> Result<Self> {
        let mut both = self.clone();
        for (alias, roots) in &right.aliases {
            if self.aliases.iter().any(|(known, _)| known == alias) {
                return Err(Error::new(format!("two tables are named {alias}: give one another alias")));
            }
            both.aliases.push((alias.clone(), roots.start + width..roots.end + width));
        }
        both.hidden.extend(right.hidden.iter().map(|place| place + width));
        Ok(both)
    }
}

impl From<Relation> for Tables {
    fn from(relation: Relation) -> Self {
        Self { joined: Joined::Table(Box::new(relation)), names: TableNames::default() }
    }
}
