//! What a plan can name.

use std::sync::Arc;

use striate_expr::{Expr, Type, suggest};
use striate_scan::schema_from_arrow;

use crate::{
    KeyValueSource, Options, Result, Table,
    error::refusal,
    plan::{Input, Relation},
    source,
};

/// The tables and parameters that plans can name, and the options that they run with.
#[derive(Clone)]
pub struct Catalog {
    pub(crate) options: Arc<Options>,
    /// A plan knows a table by its address, so no two names share one.
    pub(crate) tables: Vec<(String, Arc<source::Table>)>,
    pub(crate) parameters: Vec<(String, Type)>,
    #[cfg(feature = "sql")]
    pub(crate) opener: Arc<Opener>,
}

#[cfg(feature = "sql")]
type Opener = dyn Fn(&str) -> Result<Table> + Send + Sync;

impl Catalog {
    /// No tables, and no parameters.
    pub fn new(options: Options) -> Self {
        Self {
            options: Arc::new(options),
            tables: Vec::new(),
            parameters: Vec::new(),
            #[cfg(feature = "sql")]
            opener: Arc::new(Table::open),
        }
    }

    /// Has `open` give the table for each `FROM 'path'`, in place of [`Table::open`].
    #[cfg(feature = "sql")]
    pub fn opener(self, open: impl Fn(&str) -> Result<Table> + Send + Sync + 'static) -> Self {
        Self { opener: Arc::new(open), ..self }
    }

    /// Names a table. A plan reads it unless its [query](crate::Query::table) gives another, so it may be empty.
    pub fn table(mut self, name: &str, table: &Table) -> Self {
        self.tables.retain(|(known, _)| known != name);
        self.tables.push((name.into(), Arc::new(source::Table::clone(&table.0))));
        self
    }

    /// Declares a constant whose value each [query](crate::Query::parameter) gives. SQL spells it `$name`.
    pub fn parameter(mut self, name: &str, ty: Type) -> Self {
        self.parameters.retain(|(known, _)| known != name);
        self.parameters.push((name.into(), ty));
        self
    }

    /// A parameter, for use in a [`Builder`](crate::Builder)'s expressions.
    pub fn placeholder(&self, parameter: &str) -> Result<Expr> {
        find(&self.parameters, parameter, "parameter").map(|(number, &ty)| Expr::parameter(number, ty))
    }

    /// Each key-value source and table, by name.
    pub(crate) fn relations(&self) -> impl Iterator<Item = (String, Relation)> {
        let source = |(name, source): &(String, Arc<dyn KeyValueSource>)| {
            let schema = Arc::new(schema_from_arrow(&source.schema()));
            (name.clone(), Relation::new(Input::KeyValue(source.clone()), schema))
        };
        let table = |(name, table): &(String, Arc<source::Table>)| {
            (name.clone(), Relation::new(Input::Table(table.clone()), table.schema().clone()))
        };
        self.options.extensions.sources.iter().map(source).chain(self.tables.iter().map(table))
    }
}

/// The item called `name`, and its place.
pub(crate) fn find<'a, T>(named: &'a [(String, T)], name: &str, kind: &str) -> Result<(usize, &'a T)> {
    let place = named.iter().rposition(|(known, _)| known == name).ok_or_else(|| {
        refusal(format!("there is no {kind} named {name}{}", suggest(name, named.iter().map(|(known, _)| &**known))))
    })?;
    Ok((place, &named[place].1))
}
