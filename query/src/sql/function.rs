//! Table functions in FROM.

use striate_expr::{
    Binder, Clause, Error, Schema, suggest,
    syntax::{self, Name},
};

use super::Planner;
use crate::{Result, plan::Relation};

impl Planner<'_> {
    pub(super) fn table_function(&self, name: &Name, input: Relation, args: &[syntax::Expr]) -> Result<Relation> {
        let functions = &self.extensions.table_functions;
        let Some(function) = functions.iter().find(|function| function.name().eq_ignore_ascii_case(&name.text)) else {
            let known = functions.iter().map(|function| function.name()).chain(["FLATTEN", "ZIP", "CROSS"]);
            return Err(Error::new(format!(
                "there is no table function named {}{}",
                name.text,
                suggest(&name.text, known)
            ))
            .into());
        };
        let no_fields = Schema::default();
        let mut binder = Binder::new(&no_fields);
        binder.add_functions(&self.extensions.functions);
        let constant = |arg| binder.bind(arg, Clause::Where);
        Ok(input.through_function(function.clone(), args.iter().map(constant).collect::<Result<_, _>>()?)?)
    }
}
