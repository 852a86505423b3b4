//! Runs the kernels from `build.rs`: on batches of its own, and then inside a query.

use std::{error::Error, sync::Arc};

use striate::{
    Options,
    output::{self, Format},
};
use striate_kernel::{Batch, Bitmap, Column, Nesting, Value, Vector};

mod pricing {
    include!(concat!(env!("OUT_DIR"), "/pricing.rs"));
}

const ORDERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/orders.parquet");

fn main() -> Result<(), Box<dyn Error>> {
    on_a_batch()?;
    in_a_query()
}

/// This part needs only `striate-kernel`.
fn on_a_batch() -> Result<(), Box<dyn Error>> {
    // Three orders, of two items, none and one. A decimal is an integer without its point.
    let columns = vec![
        Column { nesting: Some(Nesting::from_lengths([2, 0, 1])), ..Column::default() },
        Column::default(),
        Vector::new(vec![2, 1, 3]).into(),
        Vector::new(vec![2400, 1550, 1000]).into(),
    ];
    let batch = Batch::new(Arc::new(pricing::schema()), 3, columns);

    let values = pricing::order_value().run(&batch).remove(0);
    values.check()?;
    assert_eq!(values, Vector::from_iter([Some(755_650), None, Some(357_000)]));

    let is_large = pricing::is_large(2000).run(&batch).remove(0);
    is_large.check()?;
    assert_eq!(is_large.truths(), Bitmap::from([1, 0, 1]));

    let mut sales = pricing::bulk_sales(2000);
    sales.update(&batch)?;
    assert_eq!(sales.finish()?, [Value::Exact(4800)]);
    Ok(())
}

/// The planner uses a kernel wherever its expression appears.
fn in_a_query() -> Result<(), Box<dyn Error>> {
    let mut options = Options::default();
    options.extensions.kernels.extend(pricing::KERNELS);
    let run = |sql: String| -> Result<_, Box<dyn Error>> {
        let mut text = Vec::new();
        output::write(striate::query(&sql, &options)?, Format::Table, &mut text)?;
        Ok(String::from_utf8(text)?)
    };

    let sql = format!("SELECT country, SUM(item.amount * item.qty * 1.19) AS gross FROM '{ORDERS}' GROUP BY 1");
    let (plan, result) = (run(format!("EXPLAIN {sql}"))?, run(sql)?);
    println!("{plan}\n{result}");
    assert!(plan.contains("fused kernel order_value") && result.contains("75.5650"));
    Ok(())
}
