//! The files that a path names.

use std::{
    fs,
    path::{Path, PathBuf},
};

use striate_scan::{Error, Result};

pub(super) enum Listing {
    /// The path is that of a file.
    One(PathBuf),
    /// It is a folder or a glob, with these files in order of name.
    Many(Vec<PathBuf>),
}

pub(super) fn list(path: &str) -> Result<Listing> {
    let mut files = Vec::new();
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => walk(Path::new(path), &mut files)?,
        Ok(_) => return Ok(Listing::One(path.into())),
        Err(_) if path.contains(['*', '?', '[']) => {
            let paths = glob::glob(path).map_err(|error| Error::Invalid(error.to_string()).at(path))?;
            for found in paths {
                let found = found.map_err(|error| Error::Invalid(error.to_string()))?;
                // A hidden name counts only where the pattern spells it out.
                if found
                    .iter()
                    .all(|name| !is_hidden(name.as_ref()) || Path::new(path).iter().any(|spelt| spelt == name))
                {
                    walk(&found, &mut files)?;
                }
            }
        }
        Err(error) => return Err(Error::from(error).at(path)),
    }
    // A pattern with `**` can find a file both by itself and in its folder.
    files.sort_unstable();
    files.dedup();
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
            // Its folder also holds the files of records that were deleted or replaced.
            return Err(place(Error::Unsupported("a Delta Lake table".into())));
        } else if !is_hidden(entry.file_name().as_ref()) {
            walk(&entry.path(), files)?;
        }
    }
    Ok(())
}

/// Whether a name is like `.part.crc` or `_SUCCESS`, but not `_key=value`.
fn is_hidden(name: &Path) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}
