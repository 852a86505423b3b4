//! striate inside DataFusion: Parquet scans, `unnest`, list functions and aggregates run on Dremel's levels, and give
//! DataFusion's own answers. [`install`] is the one call.

mod exec;
mod rule;
mod run;
mod scan;
mod subtree;
mod translate;

use std::{any::Any, sync::Arc};

use datafusion::{execution::SessionStateBuilder, prelude::SessionContext};

pub use self::{exec::StriateExec, rule::StriateRule};

#[cfg(doctest)]
#[doc = include_str!("../../docs/datafusion.md")]
struct Manual;

/// Adds [`StriateRule`] to a session, for all its tables, present and future. A second call changes nothing.
pub fn install(context: &SessionContext) {
    let state = context.state_ref();
    let mut state = state.write();
    if !state.physical_optimizers().iter().any(|rule| (&**rule as &dyn Any).is::<StriateRule>()) {
        let same = SessionStateBuilder::new_from_existing(state.clone()).with_session_id(context.session_id());
        *state = same.with_physical_optimizer_rule(Arc::new(StriateRule)).build();
    }
}
