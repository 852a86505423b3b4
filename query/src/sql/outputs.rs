//! The SELECT list.

use striate_expr::{
    Binder, Clause, Error, Expr, FieldId, Kind, Lookup, Place, Result, Schema, Span,
    syntax::{self, Name, Path},
};

use super::{Planner, tables::TableNames};
use crate::plan::Output;

/// One output, and where it was written.
#[derive(Clone)]
pub struct Item {
    pub output: Output,
    pub span: Span,
}

impl Item {
    /// Its name and value in a flat result, where a bare path takes its last name.
    pub fn flat(&self, schema: &Schema) -> Result<(String, Expr)> {
        let value = |field| Expr::field(schema, field).map_err(|error| error.at(self.span));
        Ok(match &self.output {
            Output::Field { field, .. } => {
                let named = schema.ancestry(*field).find(|&id| !schema.is_element(id)).unwrap_or(*field);
                (schema[named].name.clone(), value(*field)?)
            }
            Output::Renamed { field, name } => (name.clone(), value(*field)?),
            Output::Found { name, .. } => {
                return Err(
                    Error::new(format!("{name} is not a single value, as a result with groups needs")).at(self.span)
                );
            }
            Output::Value { expr, name } => (name.clone(), expr.clone()),
        })
    }
}

impl Planner<'_> {
    /// Binds the outputs, and teaches `binder` their aliases.
    pub(super) fn items(
        &self,
        outputs: &[syntax::Output],
        binder: &mut Binder,
        names: &TableNames,
        schema: &Schema,
    ) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for output in outputs {
            match output {
                syntax::Output::Star { span, .. } if schema.roots().is_empty() => {
                    return Err(Error::new("* needs a table: FROM is missing, or its file is empty").at(*span));
                }
                syntax::Output::Star { path, span } => {
                    let fields = path
                        .as_ref()
                        .map_or_else(|| Ok(names.visible(schema)), |path| members(path, binder, schema))?;
                    items.extend(
                        fields
                            .into_iter()
                            .map(|field| Item { output: Output::Field { field, named: false }, span: *span }),
                    );
                }
                syntax::Output::Expr { expr, alias } => {
                    let item = Item { output: self.output(expr, alias.as_ref(), binder, schema)?, span: expr.span };
                    if let (Some(alias), Ok((_, value))) = (alias, item.flat(schema)) {
                        binder.add_alias(&alias.text, value);
                    }
                    items.push(item);
                }
            }
        }
        Ok(items)
    }

    fn output(&self, expr: &syntax::Expr, alias: Option<&Name>, binder: &Binder, schema: &Schema) -> Result<Output> {
        let name = alias.map_or(expr.span.text(self.sql), |alias| &alias.text).to_owned();
        let path = expr.path().filter(|path| binder.alias(path, Clause::Select).is_none());
        let place = path.and_then(|path| binder.place(path, Clause::Select).ok());
        Ok(match (place, alias) {
            (Some(Place { picks, field }), None) if picks.is_empty() => Output::Field { field, named: true },
            (Some(Place { picks, field }), _) if !schema[field].children.is_empty() => {
                if picks.is_empty() {
                    return Ok(Output::Renamed { field, name });
                }
                let found = Lookup { picks, value: Expr::present(schema, field) }.check(schema);
                Output::Found { found: found.map_err(|error| error.at(expr.span))?, field, name }
            }
            _ => Output::Value { expr: binder.bind(expr, Clause::Select)?, name },
        })
    }
}

/// The fields that `path.*` stands for.
fn members(path: &Path, binder: &Binder, schema: &Schema) -> Result<Vec<FieldId>> {
    if let Some(roots) = path.undotted().and_then(|alias| binder.table(&alias.text)) {
        return Ok(roots.to_vec());
    }
    let holder = schema.innermost(binder.field(path)?);
    if schema[holder].kind != Kind::Struct {
        return Err(Error::new(format!("{} has no fields for * to stand for", schema.path(holder))).at(path.span));
    }
    Ok(schema[holder].children.clone())
}
