//! The files that a path names.

use std::{
    fs,
    path::{Path, PathBuf},
};

use striate_scan::{Error, Result};

use super::{Object, Store};

const WILDCARDS: [char; 3] = ['*', '?', '['];

pub(super) enum Listing<T> {
    /// The path is that of a file.
    One(T),
    /// It is a folder or a glob, with these files in order of name.
    Many(Vec<T>),
}

pub(super) fn list(path: &str) -> Result<Listing<PathBuf>> {
    let mut files = Vec::new();
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => walk(Path::new(path), &mut files)?,
        Ok(_) => return Ok(Listing::One(path.into())),
        Err(_) if path.contains(WILDCARDS) => {
            let paths = glob::glob(path).map_err(|error| Error::Invalid(error.to_string()).at(path))?;
            for found in paths {
                let found = found.map_err(|error| Error::Invalid(error.to_string()))?;
                if is_visible(&found, path) {
                    walk(&found, &mut files)?;
                }
            }
        }
        Err(error) => return Err(Error::from(error).at(path)),
    }
    // A pattern with `**` can find a file both by itself and in its folder.
    files.sort_unstable();
    files.dedup();
    many(files, path)
}

/// What [`list`] would give if the store's keys were paths.
pub(super) fn list_in(store: &dyn Store, url: &str) -> Result<Listing<Object>> {
    if has_credentials(url) {
        // The message leaves the URL out, as messages end up in logs.
        return Err(Error::Invalid("a URL must not hold a password, a port or a query: give those as options".into()));
    }
    let place = |error| Error::from(error).at(url);
    let (literal, pattern) = match url.find(WILDCARDS) {
        Some(wild) => (&url[..url[..wild].rfind('/').unwrap_or(0)], url.trim_end_matches('/')),
        None if let Some(object) = store.find(url).map_err(place)? => return Ok(Listing::One(object)),
        None => (url.trim_end_matches('/'), url.trim_end_matches('/')),
    };
    let pattern = glob::Pattern::new(pattern).map_err(|error| Error::Invalid(error.to_string()).at(url))?;
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    let mut files = Vec::new();
    for object in store.list(&format!("{literal}/")).map_err(place)? {
        // The pattern may stand for the file, or for a folder around it.
        let ends = object.url.match_indices('/').map(|(end, _)| end).chain([object.url.len()]);
        let Some(end) = ends.into_iter().find(|&end| pattern.matches_with(&object.url[..end], options)) else {
            continue;
        };
        if object.url[end..].contains("/_delta_log/") {
            return Err(delta_lake().at(url));
        } else if object.size > 0 && is_visible(object.url.as_ref(), url) {
            files.push(object);
        }
    }
    files.sort_unstable_by(|a, b| Path::new(&a.url).cmp(b.url.as_ref()));
    many(files, url)
}

/// Whether it is like `s3://id:secret@bucket/key` or `s3://bucket/key?signature=...`.
fn has_credentials(url: &str) -> bool {
    let starts_query = |after: &str| after.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
    url.split('/').nth(2).is_some_and(|host| host.contains(':')) || url.split('?').skip(1).any(starts_query)
}

fn many<T>(files: Vec<T>, path: &str) -> Result<Listing<T>> {
    if files.is_empty() {
        Err(Error::Invalid("no data file is there".into()).at(path))
    } else {
        Ok(Listing::Many(files))
    }
}

/// Adds the files at or beneath `path`, but not the empty ones that jobs leave as markers.
fn walk(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let place = |error: Error| error.at(path.display().to_string());
    let found = fs::metadata(path).map_err(|error| place(error.into()))?;
    if !found.is_dir() {
        files.extend((found.len() > 0).then(|| path.to_owned()));
        return Ok(());
    }
    for entry in fs::read_dir(path).map_err(|error| place(error.into()))? {
        let entry = entry.map_err(|error| place(error.into()))?;
        if entry.file_name() == "_delta_log" {
            return Err(place(delta_lake()));
        } else if !is_hidden(entry.file_name().as_ref()) {
            walk(&entry.path(), files)?;
        }
    }
    Ok(())
}

/// Its folder also holds the files of records that were deleted or replaced.
fn delta_lake() -> Error {
    Error::Unsupported("a Delta Lake table".into())
}

/// A hidden name counts only where the pattern spells it out.
fn is_visible(found: &Path, pattern: &str) -> bool {
    found.iter().all(|name| !is_hidden(name.as_ref()) || Path::new(pattern).iter().any(|spelt| spelt == name))
}

/// Whether a name is like `.part.crc` or `_SUCCESS`, but not `_key=value`.
fn is_hidden(name: &Path) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}
