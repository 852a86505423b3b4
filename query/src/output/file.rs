//! Writing to a file, all or nothing.

use std::{
    fs::{self, File},
    io::{self, BufWriter},
    path::Path,
};

use super::{Format, write};
use crate::{Error, Result, Rows};

/// Runs the query and writes its result to `path`. If it fails, whatever was there stays as it was.
pub fn save(rows: Rows, format: Format, path: &Path) -> Result<()> {
    replace(path, |file| write(rows, format, BufWriter::new(file))).map_err(|error| match error {
        Error::Io(error) => io::Error::new(error.kind(), format!("{}: {error}", path.display())).into(),
        other => other,
    })
}

fn replace(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    // A pipe or a device must not be replaced by a file.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return write(&File::options().write(true).open(path)?);
    }
    let path = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let temporary = tempfile::Builder::new().prefix(".striate-").make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    write(temporary.as_file())?;
    temporary.as_file().sync_all()?;
    temporary.persist(path).map_err(|error| error.error)?;
    Ok(())
}
