//! The arguments of ZIP.

use striate_expr::{
    Binder, Error, FieldId, Result, Schema,
    syntax::{Path, Step, Zipped},
};

/// The lists that the arguments of ZIP name, each with the name of its field.
pub fn zipped(lists: &[Zipped], binder: &Binder, schema: &Schema) -> Result<Vec<(FieldId, String)>> {
    let mut found = Vec::new();
    for Zipped { path, prefix } in lists {
        if *prefix {
            found.extend(with_prefix(path, binder, schema).map_err(|error| error.at(path.span))?);
        } else {
            let list = binder.list(path, "ZIP")?;
            found.push((list, schema[list].name.clone()));
        }
    }
    Ok(found)
}

/// The lists whose names start with the last name of `path`, and the rest of each name.
fn with_prefix(path: &Path, binder: &Binder, schema: &Schema) -> Result<Vec<(FieldId, String)>> {
    let (prefix, siblings) = match path.steps.split_last() {
        None => (&path.head.text, schema.roots()),
        Some((Step::Name(last), [])) if let Some(roots) = binder.table(&path.head.text) => (&last.text, roots),
        Some((Step::Name(last), steps)) => {
            let holder = binder.field(&Path { steps: steps.to_vec(), ..path.clone() })?;
            (&last.text, &schema[schema.innermost(holder)].children[..])
        }
        Some(_) => return Err(Error::new("a * in ZIP follows the start of a name")),
    };
    let starting = |matches: fn(&str, &str) -> bool| {
        let lists = siblings.iter().filter(|&&field| schema[field].repeats());
        let split = lists.filter_map(|&list| Some((list, schema[list].name.split_at_checked(prefix.len())?)));
        let found = split.filter(|(_, (start, rest))| matches(start, prefix) && !rest.is_empty());
        Some(found.map(|(list, (_, rest))| (list, rest.to_owned())).collect::<Vec<_>>())
            .filter(|found| !found.is_empty())
    };
    let missing = || Error::new(format!("ZIP finds no list whose name starts with {prefix}"));
    starting(str::eq).or_else(|| starting(str::eq_ignore_ascii_case)).ok_or_else(missing)
}
