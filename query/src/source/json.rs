//! JSON Lines, or one JSON array of records. Objects are structs, and arrays are lists.

use std::{
    collections::HashMap,
    fmt,
    io::BufRead,
    path::{Path, PathBuf},
};

use arrow_array::RecordBatchReader;
use arrow_json::ReaderBuilder;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use striate_expr::{FieldTree, Kind, Schema, Type};
use striate_scan::{Error, Result, wider_type};

use super::{
    arrow_file::ArrowFile,
    text::{self, WHOLE, is_not_finite, parsed_schema, time_type},
};

pub(super) struct Json {
    path: PathBuf,
    fields: Vec<FieldTree>,
}

impl Json {
    pub fn open(path: &Path) -> Result<Self> {
        let mut input = serde_json::Deserializer::from_reader(text::open(path)?);
        let mut record = Shape::new(String::new());
        while input.end().is_err() {
            de::Deserializer::deserialize_any(&mut input, Records(&mut record))
                .map_err(|error| refusal(&error, path))?;
        }
        let fields = record.into_tree(String::new()).children;
        Ok(Self { path: path.to_owned(), fields })
    }
}

/// Quotes what the parser stopped at, such as a comment or Python's `NaN`, since its own message does not.
fn refusal(error: &serde_json::Error, path: &Path) -> Error {
    let found = || {
        let line = text::open(path).ok()?.split(b'\n').nth(error.line().checked_sub(1)?)?.ok()?;
        let rest = line.get(error.column().checked_sub(1)?..)?;
        Some(format!(": `{}` is not JSON", String::from_utf8_lossy(&rest[..rest.len().min(24)]).trim_end()))
    };
    let found = error.to_string().starts_with("expected value").then(found).flatten().unwrap_or_default();
    Error::Invalid(format!("cannot read it as JSON Lines: {error}{found}"))
}

impl ArrowFile for Json {
    fn schema(&self) -> Schema {
        Schema::new(self.fields.clone())
    }

    fn read(&self, _: usize, columns: Vec<usize>) -> Result<Box<dyn RecordBatchReader + Send>> {
        let builder = ReaderBuilder::new(parsed_schema(&self.fields, &columns)?);
        Ok(Box::new(builder.with_coerce_primitive(true).with_flatten(true).build(text::open(&self.path)?)?))
    }
}

/// What all the values at one path have in common. Visiting another value widens it.
struct Shape {
    path: String,
    kind: Kind,
    /// An object's members, each with its rank in order of first appearance.
    members: HashMap<String, (usize, Shape)>,
    element: Option<Box<Shape>>,
}

impl Shape {
    fn new(path: String) -> Self {
        Self { path, kind: Kind::Leaf(Type::Null), members: HashMap::new(), element: None }
    }

    fn widen<E: de::Error>(&mut self, kind: Kind) -> Result<(), E> {
        self.kind = match (&self.kind, kind) {
            (&Kind::Leaf(known), Kind::Leaf(ty)) => Kind::Leaf(wider_type(known, ty).unwrap_or(Type::Text)),
            (known, kind) if *known == kind || *known == Kind::Leaf(Type::Null) => kind,
            (known, kind) => {
                return Err(E::custom(format!("{} was {} before, but is {}", self.path, noun(known), noun(&kind))));
            }
        };
        Ok(())
    }

    fn into_tree(self, name: String) -> FieldTree {
        let mut members: Vec<_> = self.members.into_iter().collect();
        members.sort_unstable_by_key(|(_, (rank, _))| *rank);
        let members = members.into_iter().map(|(name, (_, member))| member.into_tree(name));
        let children = members.chain(self.element.map(|element| element.into_tree("element".into())));
        FieldTree::new(name, self.kind, children.collect())
    }
}

fn noun(kind: &Kind) -> &'static str {
    match kind {
        Kind::Struct => "an object",
        Kind::List => "an array",
        _ => "a single value",
    }
}

impl<'de> DeserializeSeed<'de> for &mut Shape {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Shape {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<(), E> {
        self.widen(Kind::Leaf(Type::Bool))
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<(), E> {
        self.widen(Kind::Leaf(Type::BIGINT))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.widen(Kind::Leaf(if i64::try_from(number).is_ok() { Type::BIGINT } else { WHOLE }))
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<(), E> {
        self.widen(Kind::Leaf(Type::Double))
    }

    /// JSON has no other way to write a time, or a float that is not finite.
    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.widen(Kind::Leaf(if is_not_finite(text) { Type::Double } else { time_type(text).unwrap_or(Type::Text) }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        self.widen(Kind::List)?;
        let element = self.element.get_or_insert_with(|| Box::new(Shape::new(format!("{}[]", self.path))));
        while elements.next_element_seed(&mut **element)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        self.widen(Kind::Struct)?;
        while let Some(name) = members.next_key::<String>()? {
            let (rank, dot) = (self.members.len(), if self.path.is_empty() { "" } else { "." });
            let (_, member) = self
                .members
                .entry(name)
                .or_insert_with_key(|name| (rank, Shape::new(format!("{}{dot}{name}", self.path))));
            members.next_value_seed(member)?;
        }
        Ok(())
    }
}

/// Visits a record, or an array of them.
struct Records<'a>(&'a mut Shape);

impl<'de> Visitor<'de> for Records<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object for each record")
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<(), A::Error> {
        self.0.visit_map(members)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        while records.next_element_seed(Records(self.0))?.is_some() {}
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Records<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_map(self)
    }
}
