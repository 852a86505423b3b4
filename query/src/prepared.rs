//! A plan that is made once, and each use of it.

use std::{ops::ControlFlow, sync::Arc, time::Instant};

use arrow_schema::SchemaRef;
use striate_expr::{Expr, Value};
use striate_scan::arrow_schema;

use crate::{
    Catalog, Options, Progress, Result, Rows, Spread, Table,
    catalog::find,
    describe,
    error::refusal,
    plan::{Relation, simplify},
    run::{Bindings, Figures, Line, Profile, Run, Watcher, explain},
    source,
};

/// A query that has been checked and planned, to be run any number of times. Clones share it.
#[derive(Clone)]
pub struct Plan(pub(crate) Arc<Planned>);

pub(crate) struct Planned {
    catalog: Catalog,
    pub relation: Relation,
    schema: SchemaRef,
    /// What was asked for.
    pub text: String,
    answer: Answer,
}

/// What running a plan gives.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "sql"), expect(dead_code, reason = "only SQL has EXPLAIN"))]
pub(crate) enum Answer {
    Records,
    Plan,
    Analysis,
}

#[cfg(feature = "sql")]
impl Catalog {
    /// Plans a SQL query.
    pub fn prepare(&self, sql: &str) -> Result<Plan> {
        use striate_expr::syntax::{Explain, parse};

        let statement = parse(sql)?;
        let answer = match statement.explain {
            None => Answer::Records,
            Some(Explain::Plan) => Answer::Plan,
            Some(Explain::Analyze) => Answer::Analysis,
        };
        Plan::new(self, crate::sql::Planner::new(sql, self).query(&statement.query)?, sql.into(), answer)
    }
}

impl Plan {
    pub(crate) fn new(catalog: &Catalog, relation: Relation, text: String, answer: Answer) -> Result<Self> {
        let schema = Arc::new(arrow_schema(relation.schema())?);
        Ok(Self(Arc::new(Planned { catalog: catalog.clone(), relation, schema, text, answer })))
    }

    /// The schema of its records.
    pub fn schema(&self) -> SchemaRef {
        self.0.schema.clone()
    }

    /// One use of it, on the catalog's tables and with its options until others are given.
    pub fn query(&self) -> Query {
        let Catalog { options, parameters, .. } = &self.0.catalog;
        let parameters = vec![None; parameters.len()];
        Query { plan: self.clone(), options: options.clone(), tables: Vec::new(), parameters, watcher: None }
    }
}

/// A [`Plan`] with its tables and the values of its parameters.
#[derive(Clone)]
pub struct Query {
    pub(crate) plan: Plan,
    options: Arc<Options>,
    tables: Vec<(Arc<source::Table>, Arc<source::Table>)>,
    parameters: Vec<Option<Value>>,
    watcher: Option<Watcher>,
}

impl Query {
    /// Reads `table` in place of the catalog's. It must have all that one's fields, in the same or narrower types.
    pub fn table(mut self, name: &str, table: &Table) -> Result<Self> {
        let (_, planned) = find(&self.plan.0.catalog.tables, name, "table")?;
        let given = table.0.conformed(planned.schema()).map_err(|error| error.at(name))?;
        self.tables.push((planned.clone(), Arc::new(given)));
        Ok(self)
    }

    /// Gives a parameter its value: a constant, which is cast to the parameter's type.
    pub fn parameter(mut self, name: &str, value: impl Into<Expr>) -> Result<Self> {
        let (number, &ty) = find(&self.plan.0.catalog.parameters, name, "parameter")?;
        let cast = simplify(value.into().coerce(ty)?);
        let value = cast.value().ok_or_else(|| refusal(format!("the value for ${name} is not a constant {ty}")))?;
        self.parameters[number] = Some(value.clone());
        Ok(self)
    }

    /// Runs with other options. Their extensions are not used, since the plan has its own.
    pub fn options(self, options: Options) -> Self {
        Self { options: Arc::new(options), ..self }
    }

    /// Has `watcher` called about every 20 ms, on the thread that reads the rows. If it breaks, the query is cancelled.
    pub fn watch(self, watcher: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Arc::new(watcher)), ..self }
    }

    /// The result, which is worked out as it is read.
    pub fn run(&self) -> Result<Rows> {
        match self.plan.0.answer {
            Answer::Plan => self.explain(),
            Answer::Analysis => self.analyze(),
            Answer::Records if self.options.share != 1.0 => self.spread()?.run_share(),
            Answer::Records => Ok(self.rows(self.new_run()?)),
        }
    }

    /// EXPLAIN: a row for each line of the plan.
    pub fn explain(&self) -> Result<Rows> {
        describe::plan(&explain(&self.plan.0.relation, &self.new_run()?.start()), false)
    }

    /// EXPLAIN ANALYZE: runs the query, and gives each line of the plan with its `milliseconds` over all threads, the
    /// `values` that it gave, and the `bytes`, `pages` and `skipped_pages` of what it reads. The last line is the whole.
    pub fn analyze(&self) -> Result<Rows> {
        let (mut run, start) = (self.new_run()?, Instant::now());
        run.profile = Some(Profile::default());
        let (relation, driver) = (&self.plan.0.relation, run.start());
        let mut rows = Rows::new(relation, self.plan.schema(), driver.clone());
        let values = rows.try_fold(0, |count, batch| batch.map(|batch| count + batch.num_rows() as u64))?;
        let figures = Some(Figures { time: start.elapsed(), values, pages: None });
        let mut lines = explain(relation, &driver);
        lines.push(Line { text: "in all, by the clock".into(), figures });
        describe::plan(&lines, true)
    }

    /// The query as pieces for the caller's own threads, I/O and machines.
    ///
    /// Its first pass over a table must end in a grouping, or be the whole query. Any other plan is refused.
    pub fn spread(&self) -> Result<Spread> {
        if self.plan.0.answer != Answer::Records {
            return Err(refusal("EXPLAIN cannot be spread"));
        }
        Spread::new(self.clone())
    }

    pub(crate) fn new_run(&self) -> Result<Run> {
        let value = |(value, (name, _)): (&Option<Value>, &(String, _))| {
            value.clone().ok_or_else(|| refusal(format!("the parameter ${name} has no value")))
        };
        let parameters =
            self.parameters.iter().zip(&self.plan.0.catalog.parameters).map(value).collect::<Result<_>>()?;
        Ok(Run::new(self.options.clone(), Bindings { tables: self.tables.clone(), parameters }, self.watcher.clone()))
    }

    pub(crate) fn rows(&self, run: Run) -> Rows {
        Rows::new(&self.plan.0.relation, self.plan.schema(), run.start())
    }
}
