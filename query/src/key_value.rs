//! The caller's side of a lookup join.

use std::{error::Error, fmt::Debug};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

/// A table that cannot be scanned, but gives the records that have some keys. It goes after JOIN, by the name that
/// [`Extensions::sources`](crate::Extensions::sources) gives it.
///
/// ```
/// use std::{error::Error, sync::Arc};
/// use arrow_array::{RecordBatch, StringArray, cast::AsArray, types::Int64Type};
/// use arrow_schema::{DataType, Field, Schema, SchemaRef};
/// use striate::{KeyValueSource, Options, output::{self, Format}};
///
/// #[derive(Debug)]
/// struct Users;
///
/// impl KeyValueSource for Users {
///     fn schema(&self) -> SchemaRef {
///         Arc::new(Schema::new(vec![Field::new("id", DataType::Int64, true), Field::new("name", DataType::Utf8, true)]))
///     }
///
///     fn fetch(&self, keys: &RecordBatch) -> Result<RecordBatch, Box<dyn Error + Send + Sync>> {
///         let ids = keys["id"].as_primitive::<Int64Type>();
///         let names = StringArray::from_iter_values(ids.values().iter().map(|id| format!("user {id}")));
///         Ok(RecordBatch::try_new(self.schema(), vec![keys["id"].clone(), Arc::new(names)])?)
///     }
/// }
///
/// let mut options = Options::default();
/// options.extensions.sources.push(("users".into(), Arc::new(Users)));
/// let rows = striate::query("SELECT name FROM (SELECT 7 AS id) JOIN users USING (id)", &options)?;
/// let mut text = Vec::new();
/// output::write(rows, Format::Jsonl, &mut text)?;
/// assert_eq!(text, b"{\"name\":\"user 7\"}\n");
/// # Ok::<(), striate::Error>(())
/// ```
pub trait KeyValueSource: Debug + Send + Sync {
    /// The fields of its records.
    fn schema(&self) -> SchemaRef;

    /// The records that have these keys, in any order and any number for each.
    ///
    /// `keys` has a column for each field that the join equates, with no NULL and no row twice. Text comes as views.
    /// It is called once a batch, from any of the query's threads.
    fn fetch(&self, keys: &RecordBatch) -> Result<RecordBatch, Box<dyn Error + Send + Sync>>;
}
