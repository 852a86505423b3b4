//! A scalar function, which is given a batch of values at a time: `cargo run --example scalar_function`.

use std::io;

use striate::{
    Options,
    output::{self, Format},
};
use striate_kernel::{Bitmap, Flat, Type, Vector, user};

const ORDERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/orders.parquet");

/// `shipping(country, qty)`, in cents. No slot that it sees has a NULL argument.
fn shipping(args: &[Flat]) -> Vector {
    let rate = |country: &[u8]| match country {
        b"DE" => Some(150_i64),
        b"US" => Some(400),
        _ => None,
    };
    let (countries, quantities) = (args[0].texts().clone(), args[1].numbers::<i64>());
    let costs: Vec<_> =
        countries.iter().zip(quantities).map(|(country, &qty)| rate(country)?.checked_mul(qty)).collect();

    // A fault fails the query only if the result depends on its slot.
    let failed: Bitmap = costs.iter().map(Option::is_none).collect();
    let describe = move |slot| format!("no price for {}", String::from_utf8_lossy(countries.get(slot)));
    Vector::new(Vec::from_iter(costs.into_iter().map(Option::unwrap_or_default))).with_fault(&failed, describe)
}

fn main() -> striate::Result<()> {
    let mut options = Options::default();
    options.extensions.functions.push(user::scalar("shipping", &[Type::Text, Type::BIGINT], Type::BIGINT, shipping));

    let sql = format!("SELECT id, SUM(TRY(shipping(country, item.qty))) WITHIN RECORD AS cents FROM '{ORDERS}'");
    output::write(striate::query(&sql, &options)?, Format::Table, io::stdout())
}
