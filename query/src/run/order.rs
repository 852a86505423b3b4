//! ORDER BY, LIMIT and OFFSET.

use std::{iter, sync::Arc};

use striate_kernel::{Batch, Order, Vector, top_k};
use striate_scan::Want;

use super::{
    Driver, Stream,
    cutoff::Cutoff,
    in_pieces,
    program::Program,
    records,
    records::{Collector, Scan, concat, keyed_size},
};
use crate::{
    Result,
    plan::{Relation, Step, StepId, Window},
};

pub fn run(
    relation: &Relation,
    keys: &[(StepId, Order)],
    window: Window,
    wants: &[Want],
    driver: &Driver,
) -> Result<Stream> {
    if keys.is_empty() {
        return Ok(windowed(records(relation, wants, driver), window));
    }
    let (steps, orders): (Vec<_>, Vec<_>) = keys.iter().copied().unzip();
    let cutoff = Arc::new(Cutoff::new(&relation.pipeline, steps[0], orders[0]));
    let collector = Collector::new(relation, wants, &steps);
    let mut program = Program::new(&relation.pipeline, &collector.results(), driver.options());
    // A batch that is cut off ends early, and lists that do not match must be an error whatever the threads' timing.
    let may_cut = !program.instructions.iter().any(|each| matches!(each.step, Step::Zip(_)));
    program.cutoff = may_cut.then(|| cutoff.clone());
    let scan = Scan::new(program, collector, driver)?;
    let best_of = |batches: Stream<_>| -> Result<_> {
        let (orders, wanted) = (orders.clone(), window.end());
        let mut best = Best { held: Vec::new(), len: 0, bytes: 0, orders, wanted, cutoff: cutoff.clone() };
        for keyed in batches {
            best.add(keyed?)?;
            driver.budget.require(best.bytes, "ORDER BY")?;
        }
        Ok(best.take_sorted())
    };

    // Ties keep file order, so the most promising tablet is read ahead only for its cutoff, and again in its turn.
    // If it has an error that matters, that comes in its turn too.
    if may_cut
        && driver.options().skipping.statistics
        && let Some(tablet) = cutoff.consult_footers(&scan.program.input, window.end())
    {
        driver.watch.expect(1);
        drop(best_of(scan.tablet(tablet)));
    }
    Ok(match best_of(scan.all())? {
        Some((sorted, _)) => in_pieces(sorted.slice(window.offset.min(sorted.len())..sorted.len()), driver),
        None => Box::new(iter::empty()),
    })
}

/// Stops asking for batches, and so stops the scan, once the window is full.
fn windowed(batches: Stream, window: Window) -> Stream {
    let (mut batches, mut seen) = (Some(batches), 0);
    Box::new(iter::from_fn(move || {
        batches.take_if(|_| seen >= window.end());
        Some(batches.as_mut()?.next()?.map(|batch| {
            let place = |place: usize| place.saturating_sub(seen).min(batch.len());
            let kept = batch.slice(place(window.offset)..place(window.end()));
            seen += batch.len();
            kept
        }))
    }))
}

/// The records that may be among the first `wanted`, in the order that they came, with their keys.
struct Best {
    held: Vec<(Batch, Vec<Vector>)>,
    len: usize,
    bytes: usize,
    orders: Vec<Order>,
    wanted: usize,
    cutoff: Arc<Cutoff>,
}

impl Best {
    /// Below this many records to remove, thinning costs more than holding them.
    const SLACK: usize = 256;

    fn add(&mut self, (mut batch, mut keys): (Batch, Vec<Vector>)) -> Result<()> {
        keys.iter().try_for_each(Vector::check)?;
        if let Some(contenders) = self.cutoff.contenders(&keys[0]).filter(|contenders| !contenders.all()) {
            let kept = contenders.indices();
            (batch, keys) = (batch.gather(&kept), keys.iter().map(|key| key.gather(&kept)).collect());
        }
        self.len += batch.len();
        self.bytes += keyed_size(self.held.push_mut((batch, keys)));
        if self.len > self.wanted.saturating_mul(2).saturating_add(Self::SLACK)
            && let Some((batch, keys)) = self.take_sorted()
        {
            self.len = batch.len();
            self.bytes =
                keyed_size(self.held.push_mut((batch.compacted(), keys.iter().map(Vector::compacted).collect())));
        }
        Ok(())
    }

    fn take_sorted(&mut self) -> Option<(Batch, Vec<Vector>)> {
        self.held.first()?;
        let (records, keys) = concat(std::mem::take(&mut self.held));
        let keys: Vec<_> = keys.into_iter().zip(self.orders.iter().copied()).collect();
        let order = top_k(&keys, self.wanted);
        let keys: Vec<_> = keys.iter().map(|(key, _)| key.gather(&order)).collect();
        if order.len() == self.wanted && self.wanted > 0 {
            self.cutoff.tighten(&keys[0]);
        }
        Some((records.gather(&order), keys))
    }
}
