//! FROM.

use std::sync::Arc;

use striate_expr::{
    Binder, Error, suggest,
    syntax::{Name, Source, Table},
};

use super::{Planner, join::join, tables::Tables, zip::zipped};
use crate::{
    Result,
    plan::{Input, Relation, Stage},
};

impl Planner<'_> {
    pub(super) fn from(&self, table: Option<&Table>) -> Result<Tables> {
        match table {
            Some(table) => self.table(table).map_err(|error| error.at(table.span)),
            None => Ok(Relation::new(Input::Stage(Arc::new(Stage::Nothing)), Arc::default()).into()),
        }
    }

    fn table(&self, table: &Table) -> Result<Tables> {
        let mut tables: Tables = match &table.source {
            Source::File(path) => {
                let table = (self.catalog.opener)(path)?.0;
                let schema = table.schema().clone();
                Relation::new(Input::Table(table), schema).into()
            }
            Source::Named(name) => self.named(name)?.into(),
            Source::Query(query) => self.query(query)?.into(),
            Source::Flatten { table, list, outer } => {
                self.reshaped(table, |relation, binder| relation.flatten(binder.list(list, "FLATTEN")?, *outer))?
            }
            Source::Cross { table, outer, inner, name } => self.reshaped(table, |relation, binder| {
                relation.cross(binder.list(outer, "CROSS")?, binder.list(inner, "CROSS")?, &name.text)
            })?,
            Source::Zip { table, lists, name } => self.reshaped(table, |relation, binder| {
                let lists = zipped(lists, binder, relation.schema())?;
                relation.zip(&lists, &name.text)
            })?,
            Source::Join(both) => join(self, both, self.from(Some(&both.left))?, self.from(Some(&both.right))?)?,
            Source::Function { name, table, args } => {
                self.table_function(name, self.from(Some(table))?.joined.into_relation(&mut Vec::new())?, args)?.into()
            }
        };
        let own_name = if let Source::Named(name) = &table.source { Some(name) } else { None };
        if let Some(alias) = table.alias.as_ref().or(own_name) {
            tables.names.aliases = vec![(alias.text.clone(), 0..tables.joined.schema().roots().len())];
        }
        Ok(tables)
    }

    fn reshaped(
        &self,
        table: &Table,
        reshape: impl FnOnce(Relation, &Binder) -> striate_expr::Result<Relation>,
    ) -> Result<Tables> {
        let Tables { joined, names } = self.from(Some(table))?;
        let schema = joined.schema();
        let mut tables = Tables::from(reshape(joined.into_relation(&mut Vec::new())?, &names.binder(&schema))?);
        // The aliases inside go by the places of fields, so they last unless ZIP has moved those.
        if tables.joined.schema().roots().len() == schema.roots().len() {
            tables.names = names;
        }
        Ok(tables)
    }

    fn named(&self, name: &Name) -> Result<Relation> {
        let find =
            |matches: fn(&str, &str) -> bool| self.named.iter().rev().find(|known| matches(&known.name, &name.text));
        let found = find(str::eq).or_else(|| find(str::eq_ignore_ascii_case));
        let found = found.ok_or_else(|| {
            let mut advice = suggest(&name.text, self.named.iter().map(|known| known.name.as_str()));
            if advice.is_empty() {
                advice = "; a file's name goes in single quotes".into();
            }
            Error::new(format!("there is no table named {}{advice}", name.text))
        })?;
        self.inputs.add(found.extent)?;
        Ok(found.relation.clone())
    }
}
