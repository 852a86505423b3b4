//! Running a plan.

mod budget;
mod cutoff;
mod driver;
mod execute;
mod explain;
mod footer;
mod function;
pub mod group;
mod join;
mod long_record;
mod machine;
mod order;
mod pieces;
mod prepare;
mod profile;
mod program;
mod reader;
mod records;
mod registers;
mod threads;
mod watch;
mod worker;

use std::{iter, sync::Arc};

use striate_kernel::Batch;
use striate_scan::Want;

pub use budget::Budget;
pub use driver::{Bindings, Driver, Given, Run};
pub use explain::{Line, explain};
pub use machine::Machine;
pub use prepare::run_side;
pub use profile::{Figures, Profile};
pub use program::Program;
pub use records::{Collector, records};
pub use watch::{Progress, Watch, Watcher};

use crate::{Result, plan::Stage};

/// Results that are worked out as they are asked for. None follows an error.
pub type Stream<T = Batch> = Box<dyn Iterator<Item = Result<T>> + Send>;

/// The numbers of some tablets, each of which is asked for when the one before it is done.
type Tablets = Box<dyn Iterator<Item = usize> + Send>;

/// The records that `stage` gives, with at least what `wants` names.
fn run_stage(stage: &Arc<Stage>, wants: &[Want], driver: &Driver) -> Stream {
    let (stage, wants, driver) = (stage.clone(), wants.to_vec(), driver.clone());
    deferred(move || match &*stage {
        Stage::Nothing => Ok(in_pieces(Batch::new(Arc::default(), 1, Vec::new()), &driver)),
        _ if let Some(given) = driver.given.as_ref().filter(|given| Arc::ptr_eq(&given.stage, &stage)) => {
            (given.records)(&driver)
        }
        Stage::Group { pipeline, keys, measures, schema } => group::run(pipeline, keys, measures, schema, &driver),
        Stage::Order { relation, keys, window } => order::run(relation, keys, *window, &wants, &driver),
        Stage::Union(parts) => {
            let parts: Vec<_> = parts.iter().map(|part| records(part, &wants, &driver)).collect();
            Ok(Box::new(parts.into_iter().flatten()))
        }
        Stage::Function { relation, function, args, schema } => {
            Ok(function::run(relation, &**function, args, schema, &driver))
        }
    })
}

/// A stream that does nothing until its first item is asked for.
fn deferred<T: Send + 'static>(start: impl FnOnce() -> Result<Stream<T>> + Send + 'static) -> Stream<T> {
    Box::new(
        iter::once_with(start).flat_map(|started| started.unwrap_or_else(|error| Box::new(iter::once(Err(error))))),
    )
}

/// A large batch as several that stay in cache.
fn in_pieces(whole: Batch, driver: &Driver) -> Stream {
    let size = driver.options().batch_slots.max(1);
    Box::new((0..whole.len()).step_by(size).map(move |start| Ok(whole.slice(start..whole.len().min(start + size)))))
}
