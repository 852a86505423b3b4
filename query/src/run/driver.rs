//! What one run of a plan shares among its stages and threads.

use std::{convert::Infallible, ops::Deref, sync::Arc};

use striate_expr::{Expr, Node, Value};
use striate_kernel::Tier;

use super::{Budget, Profile, Stream, Watch, Watcher, threads::Threads};
use crate::{
    Options, Result,
    plan::{Input, Stage, simplify},
    source::Table,
};

/// What a run puts in the open places of a plan.
#[derive(Clone, Default)]
pub struct Bindings {
    /// Tables of the plan, each with the one that is read in its place.
    pub tables: Vec<(Arc<Table>, Arc<Table>)>,
    /// By number.
    pub parameters: Vec<Value>,
}

impl Bindings {
    pub fn input(&self, planned: &Input) -> Input {
        let Input::Table(table) = planned else { return planned.clone() };
        let given = self.tables.iter().rfind(|(known, _)| Arc::ptr_eq(known, table));
        Input::Table(given.map_or(table, |(_, given)| given).clone())
    }

    /// Gives the parameters in `condition` their values, so that a scan can skip by it.
    pub fn condition(&self, condition: Expr) -> Expr {
        if self.parameters.is_empty() {
            return condition;
        }
        let Ok(bound) = condition.rewrite(&mut |expr| {
            let Node::Parameter(number) = expr.node else { return Ok::<_, Infallible>(None) };
            Ok(Some(Expr::literal(self.parameters[number].clone(), expr.ty)))
        });
        simplify(bound)
    }
}

/// A stage whose work was done elsewhere, and how to get its records.
pub struct Given {
    pub stage: Arc<Stage>,
    pub records: Box<Records>,
}

type Records = dyn Fn(&Driver) -> Result<Stream> + Send + Sync;

pub struct Run {
    pub options: Arc<Options>,
    pub bindings: Bindings,
    pub budget: Budget,
    pub watch: Watch,
    /// Present under EXPLAIN ANALYZE.
    pub profile: Option<Profile>,
    pub given: Option<Given>,
    pub(super) threads: Threads,
    tier: Tier,
}

impl Run {
    /// Its threads use the caller's SIMD tier.
    pub fn new(options: Arc<Options>, bindings: Bindings, watcher: Option<Watcher>) -> Self {
        Self {
            budget: Budget::new(options.memory.clone()),
            threads: Threads::new(options.threads),
            options,
            bindings,
            watch: Watch::new(watcher),
            profile: None,
            given: None,
            tier: Tier::current(),
        }
    }

    pub fn start(self) -> Driver {
        Driver(Arc::new(self))
    }
}

/// A handle on a [`Run`].
#[derive(Clone)]
pub struct Driver(Arc<Run>);

impl Driver {
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Does some of the run's work on this thread.
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        self.tier.enter(|| self.budget.meter.enter(work))
    }
}

impl Deref for Driver {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.0
    }
}
