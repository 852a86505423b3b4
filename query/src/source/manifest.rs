//! A table as text, from which another process opens the same versions of the same files, as the same tablets.
//!
//! That process lists no folder. It opens one file of each schema at once, and any other when it reads a tablet of it.

use std::sync::Arc;

use striate_expr::Schema;
use striate_scan::{Error, Result};

use super::{DataFile, Object, Part, Place, Store, Table, hive::Key};

/// The URL, size and version; the first file that has the same schema; its folders' keys; each row group's records.
type Entry = (String, u64, String, usize, Vec<Key>, Vec<Option<u64>>);

/// A [`Place`].
type Cut = (usize, usize, Option<(u64, u64)>);

impl Table {
    pub fn manifest(&self) -> Result<String> {
        let mut schemas: Vec<(usize, &Schema)> = Vec::new();
        let mut entries: Vec<Entry> = Vec::new();
        for (part, Part { file, keys, .. }) in self.parts.iter().enumerate() {
            let Some(Object { url, size, version }) = file.object().cloned() else {
                let why = "it has no path or URL, so other processes cannot read it: write it to a file first";
                return Err(Error::Invalid(why.into()).at(file.name()));
            };
            let known = schemas.iter().find(|(_, schema)| *schema == &**file.schema()).map(|&(first, _)| first);
            schemas.extend(known.is_none().then_some((part, &**file.schema())));
            let records = (0..file.tablets()).map(|index| file.records(index)).collect();
            entries.push((url, size, version, known.unwrap_or(part), keys.clone(), records));
        }
        let cut = |place: &Place| (place.part, place.index, place.rows.as_ref().map(|rows| (rows.start, rows.end)));
        let cuts: Vec<Cut> = self.tablets.iter().map(cut).collect();
        Ok(serde_json::to_string(&(entries, cuts)).expect("texts and numbers can be written"))
    }

    pub fn from_manifest(manifest: &str, store: Option<&Arc<dyn Store>>) -> Result<Self> {
        let damaged = || Error::Invalid("the manifest of a table is damaged".into());
        let (entries, cuts): (Vec<Entry>, Vec<Cut>) = serde_json::from_str(manifest).map_err(|_| damaged())?;
        let (mut files, mut keys) = (Vec::<DataFile>::new(), Vec::new());
        for (url, size, version, like, own_keys, records) in entries {
            let schema = files.get(like).map(|first| first.schema().clone());
            files.push(DataFile::promised(Object { url, size, version }, store.cloned(), schema, records)?);
            keys.push(own_keys);
        }
        let place = |(part, index, rows): Cut| {
            let file = files.get(part).filter(|file| index < file.tablets())?;
            let is_inside = |(start, end)| start < end && Some(end) <= file.records(index);
            rows.is_none_or(is_inside).then(|| Place { part, index, rows: rows.map(|(start, end)| start..end) })
        };
        let tablets = cuts.into_iter().map(place).collect::<Option<_>>().filter(|_| !files.is_empty());
        Self::of_tablets(files, keys, tablets.ok_or_else(damaged)?)
    }
}
