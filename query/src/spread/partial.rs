//! The partial state of some tablets, and its form in Arrow.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use bytes::Bytes;

use super::{
    Spread,
    tablets::{self, Tablets},
};
use crate::{
    Error, Result, ipc,
    run::group::{Aggregation, Held, Shape, States},
};

/// The version of the format of partial states. A state of any other is refused.
// It must rise with any change to the vectors of an aggregate's state, or to the hash that partitions them.
pub const STATE_VERSION: u32 = 1;

/// The groups of some tablets, with the state of each aggregate. Clones share the states.
///
/// What did not fit in memory waits in the query's [spill](crate::Spill).
#[derive(Clone)]
pub struct Partial {
    pub(super) spread: Spread,
    pub(super) partition: Partition,
    /// In file order. There is just one, unless an aggregate depends on order and some tablets between are missing.
    pub(super) runs: Vec<Run>,
}

/// One of `count` hash partitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Partition {
    pub count: u32,
    pub index: u32,
}

impl Partition {
    pub const WHOLE: Self = Self { count: 1, index: 0 };
}

/// States that can be merged as one.
#[derive(Clone)]
pub(super) struct Run {
    pub tablets: Tablets,
    pub held: Vec<Held>,
    /// Whether its distinct values have been aggregated, as they can be once a partition covers every tablet.
    pub is_reduced: bool,
}

impl Partial {
    /// The tablets that it covers, in order.
    pub fn tablets(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().flat_map(|run| run.tablets.iter().copied())
    }

    /// All of it in memory, as a row for each group. The schema's metadata says what it is the state of.
    pub fn to_arrow(&self) -> Result<RecordBatch> {
        let (shape, driver) = (self.spread.shape()?, &self.spread.0.driver);
        let (mut pieces, mut runs) = (Vec::new(), Vec::new());
        for Run { tablets, held, is_reduced } in &self.runs {
            let states = held.iter().map(|held| held.clone().load(shape)).collect::<Result<Vec<_>>>()?;
            let rows: usize = states.iter().map(|states| states.len).sum();
            runs.push(format!("{}:{rows}{}", tablets::to_text(tablets), if *is_reduced { ":reduced" } else { "" }));
            pieces.extend(states);
        }
        let batch = match &pieces[..] {
            [] => Aggregation::new(shape, driver).into_held().remove(0).load(shape)?.to_arrow()?.slice(0, 0),
            [only] => only.to_arrow()?,
            pieces => States::concat(pieces).to_arrow()?,
        };
        let metadata = [
            ("striate.version", STATE_VERSION.to_string()),
            ("striate.plan", self.spread.plan_name()),
            ("striate.partition", format!("{}/{}", self.partition.index, self.partition.count)),
            ("striate.runs", runs.join(" ")),
        ];
        let metadata: std::collections::HashMap<_, _> = metadata.map(|(key, value)| (key.to_owned(), value)).into();
        let schema = Schema::new(batch.schema().fields().clone()).with_metadata(metadata);
        Ok(batch.with_schema(Arc::new(schema))?)
    }

    /// [`to_arrow`](Self::to_arrow) as an IPC stream, followed by a checksum.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(ipc::encode(&self.to_arrow()?)?)
    }
}

impl Spread {
    /// Reads what [`Partial::to_bytes`] wrote.
    pub fn state_from_bytes(&self, bytes: impl Into<Bytes>) -> Result<Partial> {
        self.state_from_arrow(&ipc::decode(bytes.into()).map_err(|error| Error::State(error.to_string()))?)
    }

    /// Reads what [`Partial::to_arrow`] gave. It must be of this version, and of this query.
    pub fn state_from_arrow(&self, batch: &RecordBatch) -> Result<Partial> {
        let get = |key: &str| {
            batch.schema_ref().metadata().get(key).ok_or_else(|| Error::State(format!("its schema has no {key}")))
        };
        let version = get("striate.version")?;
        if *version != STATE_VERSION.to_string() {
            return Err(Error::State(format!(
                "it has format version {version}, and this release reads {STATE_VERSION}"
            )));
        }
        self.check_plan(get("striate.plan")?)?;
        States::check_depth(batch)?;

        let unreadable = || Error::State("its metadata does not describe its rows".into());
        let partition = get("striate.partition")?.split_once('/');
        let partition = partition
            .and_then(|(index, count)| Some(Partition { index: index.parse().ok()?, count: count.parse().ok()? }));
        let partition = partition.filter(|partition| partition.index < partition.count).ok_or_else(unreadable)?;
        let (mut runs, mut start) = (Vec::new(), 0);
        for run in get("striate.runs")?.split_whitespace() {
            let (run, is_reduced) = run.strip_suffix(":reduced").map_or((run, false), |run| (run, true));
            let (tablets, rows) = run.split_once(':').ok_or_else(unreadable)?;
            let tablets = tablets::from_text(tablets, self.tablets()).ok_or_else(unreadable)?;
            let rows = rows.parse().ok().filter(|&rows| rows <= batch.num_rows() - start).ok_or_else(unreadable)?;
            let states = self.0.driver.enter(|| States::from_arrow(&batch.slice(start, rows), self.shape()?))?;
            let shape = self.shape()?;
            if is_reduced && (partition == Partition::WHOLE || !shape.has_distinct() || tablets.len() < self.tablets())
            {
                return Err(unreadable());
            } else if !self
                .0
                .driver
                .enter(|| if is_reduced { states.is_sound(&shape.reduced()) } else { states.is_sound(shape) })
            {
                return Err(Error::State("its values are not such as the plan's keys and measures give".into()));
            }
            runs.push(Run { tablets, held: vec![Held::InMemory(states)], is_reduced });
            start += rows;
        }
        if start < batch.num_rows() { Err(unreadable()) } else { Ok(Partial { spread: self.clone(), partition, runs }) }
    }

    pub(super) fn shape(&self) -> Result<&Arc<Shape>> {
        Ok(&self.grouping()?.1.shape)
    }

    pub(super) fn plan_name(&self) -> String {
        format!("{:016x}", self.0.fingerprint)
    }

    pub(super) fn check_plan(&self, theirs: &str) -> Result<()> {
        let ours = self.plan_name();
        if theirs == ours {
            return Ok(());
        }
        Err(Error::State(format!(
            "it is of another plan, {theirs} and not {ours}: the query, its parameters or its table differ"
        )))
    }
}
