//! A table function, from a stream of batches to another: `cargo run --example table_function`.

use std::{io, sync::Arc};

use striate::{
    Batches, Options, TableFunction,
    output::{self, Format},
};
use striate_kernel::{Batch, FieldTree, Schema, Type, Value, Vector};

const ORDERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/orders.parquet");

/// `numbered(table, first)` adds the field `n`, which counts the records from `first`.
struct Numbered;

impl TableFunction for Numbered {
    fn name(&self) -> &str {
        "numbered"
    }

    fn schema(&self, input: &Schema, args: &[Value]) -> Result<Schema, String> {
        first(args).ok_or("it takes a table and the first number")?;
        let fields = input.roots().iter().map(|&root| input.tree(root));
        Ok(Schema::new(fields.chain([FieldTree::leaf("n", Type::BIGINT)]).collect()))
    }

    fn run(&self, input: Batches, args: &[Value], schema: &Arc<Schema>) -> Batches {
        let (mut numbers, schema) = (i64::from(first(args).expect("`schema` checked it")).., schema.clone());
        Box::new(input.map(move |batch| {
            let batch = batch?;
            let (len, mut columns) = (batch.len(), batch.into_columns());
            columns.push(Vector::new(Vec::from_iter(numbers.by_ref().take(len))).into());
            Ok(Batch::new(schema.clone(), len, columns))
        }))
    }
}

fn first(args: &[Value]) -> Option<i32> {
    if let &[Value::Exact(first)] = args { first.try_into().ok() } else { None }
}

fn main() -> striate::Result<()> {
    let mut options = Options::default();
    options.extensions.table_functions.push(Arc::new(Numbered));

    let sql = format!("SELECT n, id, tag FROM numbered((SELECT id, tag FROM '{ORDERS}' ORDER BY placed DESC), 1)");
    output::write(striate::query(&sql, &options)?, Format::Table, io::stdout())
}
