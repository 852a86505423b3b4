//! An aggregate, which works by group and WITHIN: `cargo run --example aggregate_function`.

use std::io;

use striate::{
    Options,
    output::{self, Format},
};
use striate_kernel::{Accumulate, Groups, State, Type, Vector, user};

const ORDERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/orders.parquet");

/// For each group, the sum of its values' logarithms, and their number.
#[derive(Default)]
struct GeometricMean(Vec<(f64, f64)>);

impl GeometricMean {
    fn add(&mut self, groups: &Groups, parts: impl Iterator<Item = (f64, f64)>) {
        self.0.resize(self.0.len().max(groups.end()), (0.0, 0.0));
        for (&group, (logs, count)) in groups.ids().iter().zip(parts) {
            self.0[group as usize].0 += logs;
            self.0[group as usize].1 += count;
        }
    }
}

impl Accumulate for GeometricMean {
    fn update(&mut self, groups: &Groups, args: &[Vector]) {
        self.add(groups, args[0].packed().flatten().numbers::<f64>().iter().map(|value| (value.ln(), 1.0)));
    }

    /// Adds what another thread's [`state`](Self::state) gave.
    fn merge(&mut self, groups: &Groups, columns: &[Vector]) {
        let [logs, counts] = [0, 1].map(|column| columns[column].packed().flatten());
        self.add(groups, logs.numbers().iter().copied().zip(counts.numbers().iter().copied()));
    }

    fn state(mut self: Box<Self>, end: usize) -> State {
        self.0.resize(end, (0.0, 0.0));
        let (logs, counts): (Vec<_>, Vec<_>) = self.0.into_iter().unzip();
        State::by_group(vec![Vector::new(logs), Vector::new(counts)])
    }

    fn finish(mut self: Box<Self>, end: usize) -> Vector {
        self.0.resize(end, (0.0, 0.0));
        self.0.into_iter().map(|(logs, count)| (count > 0.0).then(|| (logs / count).exp())).collect()
    }
}

fn main() -> striate::Result<()> {
    let mut options = Options::default();
    let geomean = user::aggregate("geomean", &[Type::Double], Type::Double, GeometricMean::default);
    options.extensions.functions.push(geomean);

    for sql in [
        format!("SELECT country, ROUND(geomean(item.amount), 2) AS typical FROM '{ORDERS}' GROUP BY 1 ORDER BY 1"),
        format!("SELECT id, ROUND(geomean(item.amount) WITHIN RECORD, 2) AS typical FROM '{ORDERS}'"),
    ] {
        output::write(striate::query(&sql, &options)?, Format::Table, io::stdout())?;
    }
    Ok(())
}
