//! A query in pieces: pipelines over tablets, partial states that merge in any tree, and a finish.

mod broadcast;
mod exchange;
mod fetch;
mod merge;
mod partial;
mod pipeline;
mod queue;
mod tablets;

use std::{
    collections::BTreeSet,
    iter,
    sync::{Arc, Mutex},
};

use arrow_schema::SchemaRef;
use striate_expr::FieldId;
use xxhash_rust::xxh3::xxh3_64;

pub use self::{
    exchange::partition_rows,
    fetch::Fetch,
    partial::{Partial, STATE_VERSION},
    pipeline::{Event, Pipeline},
    queue::Queue,
};
use crate::{
    Query, Result, Rows,
    error::refusal,
    plan::{self, Input, Relation, Stage},
    run::{
        Collector, Driver, Program,
        group::{Grouping, inputs},
    },
    source::Table,
};

/// A [`Query`] as pieces of work, which any thread or process that has the same query can do. Clones share it.
///
/// A [pipeline](Self::pipeline) scans some tablets. If the query [has groups](Self::has_groups) it gives a [`Partial`]
/// state. States can be [partitioned](Self::partition), shipped, [merged](Self::merge) in any order and any tree, and
/// [finished](Self::finish). Otherwise it gives the result's own rows.
#[derive(Clone)]
pub struct Spread(Arc<Shared>);

struct Shared {
    query: Query,
    driver: Driver,
    table: Arc<Table>,
    work: Work,
    /// Stands for the plan, its parameters and its table.
    fingerprint: u64,
    /// Made for the first pipeline, since it runs the build side of each join.
    program: Mutex<Option<Arc<Program>>>,
}

enum Work {
    Rows(Collector),
    Groups { stage: Arc<Stage>, grouping: Grouping },
}

impl Spread {
    pub(crate) fn new(query: Query) -> Result<Self> {
        let (driver, planned) = (query.new_run()?.start(), &query.plan.0);
        let share = driver.options.share;
        if !(share > 0.0 && share <= 1.0) {
            return Err(refusal(format!("the share of tablets must be above 0 and at most 1, not {share}")));
        }
        let work = match first_grouping(&planned.relation.pipeline, None)? {
            None => Work::Rows(Collector::new(&planned.relation, &planned.relation.fields.wants(), &[])),
            Some(stage) => {
                let Stage::Group { keys, measures, .. } = &**stage else { unreachable!("it is a grouping") };
                Work::Groups { stage: stage.clone(), grouping: Grouping::new(keys, measures) }
            }
        };
        if share < 1.0 && matches!(work, Work::Rows(_)) {
            return Err(no_aggregate());
        }
        let Input::Table(table) = driver.bindings.input(&work.pipeline(&planned.relation).0.input) else {
            unreachable!("the first pass is over a table")
        };
        let schema = table.schema();
        let fields: Vec<_> = schema.ids().map(|field| (schema.path(field), &schema[field].kind)).collect();
        let records: Vec<_> = (0..table.tablets()).map(|tablet| table.records(tablet)).collect();
        let shape = if let Work::Groups { grouping, .. } = &work { Some(&grouping.shape) } else { None };
        let shape = shape.map(|shape| (&shape.key_types, &shape.aggregators));
        let all = format!("{:?}", (&planned.text, &driver.bindings.parameters, shape, fields, records));
        let fingerprint = xxh3_64(all.as_bytes());
        Ok(Self(Arc::new(Shared { query, driver, table, work, fingerprint, program: Mutex::new(None) })))
    }

    /// The number of tablets. They are numbered from 0 in file order, alike in every process.
    pub fn tablets(&self) -> usize {
        self.0.table.tablets()
    }

    /// The schema of the query's result.
    pub fn schema(&self) -> SchemaRef {
        self.0.query.plan.schema()
    }

    /// Whether its pipelines give partial states, not rows.
    pub fn has_groups(&self) -> bool {
        matches!(self.0.work, Work::Groups { .. })
    }

    /// The fields of its table that its pipelines read: the values of leaves, and the levels of lists and structs.
    pub fn reads(&self) -> BTreeSet<FieldId> {
        let (pipeline, results) = self.0.work.pipeline(&self.0.query.plan.0.relation);
        Program::new(pipeline, &results, self.0.driver.options())
            .request
            .wants
            .iter()
            .map(|want| want.field())
            .collect()
    }

    /// A queue of all its tablets, which has enough at the query's [share](crate::Options::share) of them.
    pub fn queue(&self) -> Queue {
        Queue::new(self.tablets(), self.enough())
    }

    /// A scan of `tablets`, in file order, that the caller steps. The first one blocks to build the tables of any joins,
    /// unless those have been [received](Self::receive).
    pub fn pipeline(&self, tablets: impl IntoIterator<Item = usize>) -> Result<Pipeline> {
        let tablets: tablets::Tablets = tablets.into_iter().collect();
        if let Some(beyond) = tablets.last().filter(|&&last| last >= self.tablets()) {
            return Err(refusal(format!("there is no tablet {beyond}: the table has {}", self.tablets())));
        }
        Ok(Pipeline::new(self.clone(), self.program(|program| program.prepare(&self.0.driver))?, tablets))
    }

    /// The program of its pipelines. The first caller prepares it, while any others wait.
    fn program(&self, prepare: impl FnOnce(Program) -> Result<Arc<Program>>) -> Result<Arc<Program>> {
        Ok(match &mut *self.0.program.lock().unwrap_or_else(|poisoned| poisoned.into_inner()) {
            Some(program) => program.clone(),
            absent => absent.insert(self.0.driver.enter(|| prepare(self.unprepared_program()))?).clone(),
        })
    }

    fn unprepared_program(&self) -> Program {
        let (pipeline, results) = self.0.work.pipeline(&self.0.query.plan.0.relation);
        Program::new(pipeline, &results, self.0.driver.options())
    }

    /// The state of `tablets`, from a table that reads its own bytes. It blocks.
    pub fn scan(&self, tablets: impl IntoIterator<Item = usize>) -> Result<Partial> {
        self.grouping()?;
        let mut pipeline = self.pipeline(tablets)?;
        loop {
            match pipeline.step()? {
                Event::State(state) => return Ok(state),
                Event::Fetch(mut fetches) => return Err(crate::Error::Needs(fetches.remove(0).range)),
                _ => {}
            }
        }
    }

    /// Runs on our own threads, and answers from the tablets that are done first.
    pub(crate) fn run_share(self) -> Result<Rows> {
        let (spread, queue) = (self.clone(), Arc::new(self.queue()));
        // Joins are built from here, where there are threads to build them on.
        self.pipeline([])?;
        let states = self.0.driver.on_each_thread(move || {
            let (spread, queue) = (spread.clone(), queue.clone());
            Box::new(iter::from_fn(move || Some(spread.scan([queue.take()?]))))
        });
        let states = states.and_then(|states| states.take(self.enough()).collect::<Result<Vec<_>>>());
        self.0.driver.watch.cancel();
        self.finish(states?)
    }

    /// The fewest tablets that an answer may come from.
    pub fn enough(&self) -> usize {
        (self.0.driver.options.share * self.tablets() as f64).ceil() as usize
    }

    fn grouping(&self) -> Result<(&Arc<Stage>, &Grouping)> {
        match &self.0.work {
            Work::Groups { stage, grouping } => Ok((stage, grouping)),
            Work::Rows(_) => Err(no_aggregate()),
        }
    }
}

fn no_aggregate() -> crate::Error {
    refusal("the query has no aggregate, so it has no partial states to answer from")
}

impl Work {
    /// The pipeline that is spread, and the steps whose results it needs.
    fn pipeline<'a>(&'a self, whole: &'a Relation) -> (&'a plan::Pipeline, Vec<plan::StepId>) {
        match self {
            Self::Rows(collector) => (&whole.pipeline, collector.results()),
            Self::Groups { stage, .. } => {
                let Stage::Group { pipeline, keys, measures, .. } = &**stage else { unreachable!("it is a grouping") };
                (pipeline, inputs(keys, measures))
            }
        }
    }
}

/// The grouping that the first pass beneath `pipeline` ends in, unless that pass is the whole query. `end` is the stage
/// that `pipeline` itself ends in.
fn first_grouping<'a>(pipeline: &'a plan::Pipeline, end: Option<&'a Arc<Stage>>) -> Result<Option<&'a Arc<Stage>>> {
    let refuse = |what: &str| Err(refusal(format!("{what} cannot be spread over tablets")));
    match (&pipeline.input, end.map(|end| &**end)) {
        (Input::Table(_), None | Some(Stage::Group { .. })) => Ok(end),
        (Input::Table(_), Some(Stage::Order { .. })) => refuse("ORDER BY or LIMIT on a table's own records"),
        (Input::Table(_), Some(_)) => refuse("a table function"),
        (Input::KeyValue(_), _) => refuse("a key-value source"),
        (Input::Stage(stage), _) => match &**stage {
            Stage::Group { pipeline, .. } => first_grouping(pipeline, Some(stage)),
            Stage::Order { relation, .. } | Stage::Function { relation, .. } => {
                first_grouping(&relation.pipeline, Some(stage))
            }
            Stage::Union(_) => refuse("UNION ALL"),
            Stage::Nothing => refuse("a query with no FROM"),
        },
    }
}
