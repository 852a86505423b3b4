//! Two sessions that differ only in the plug-in.

use std::{
    fs::{self, File},
    path::PathBuf,
};

use datafusion::{
    error::Result,
    parquet::{arrow::ArrowWriter, file::properties::WriterProperties},
    prelude::{DataFrame, SessionConfig, SessionContext},
};
use tempfile::TempDir;

use crate::answer::Answer;

pub struct Pair {
    pub stock: SessionContext,
    pub ours: SessionContext,
    pub folder: TempDir,
}

/// One partition, on which rows come in file order, and the dialect that has lambdas.
pub fn config() -> SessionConfig {
    SessionConfig::new().with_target_partitions(1).set_str("datafusion.sql_parser.dialect", "databricks")
}

impl Pair {
    pub fn new(config: SessionConfig) -> Self {
        let [stock, ours] = [config.clone(), config].map(SessionContext::new_with_config);
        striate_datafusion::install(&ours);
        Self { stock, ours, folder: tempfile::tempdir().unwrap() }
    }

    /// With the rows of `query` as the table `t`.
    pub async fn of(query: &str) -> Self {
        let pair = Self::new(config());
        pair.table("t", query).await;
        pair
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub async fn table(&self, name: &str, query: &str) {
        self.write(&format!("{name}.parquet"), query).await;
        self.register(name).await;
    }

    /// Writes the rows of `query` in row groups of 1,000.
    pub async fn write(&self, name: &str, query: &str) {
        let batches = self.stock.sql(query).await.unwrap().collect().await.unwrap();
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let settings = WriterProperties::builder().set_max_row_group_row_count(Some(1000)).build();
        let mut writer =
            ArrowWriter::try_new(File::create(self.path(name)).unwrap(), batches[0].schema(), Some(settings)).unwrap();
        batches.iter().for_each(|batch| writer.write(batch).unwrap());
        writer.close().unwrap();
    }

    /// Names the file `NAME.parquet`.
    pub async fn register(&self, name: &str) {
        let path = self.path(&format!("{name}.parquet"));
        for session in [&self.stock, &self.ours] {
            session.register_parquet(name, path.to_string_lossy(), Default::default()).await.unwrap();
        }
    }

    /// Runs a statement in both, with `$` for the folder.
    pub async fn declare(&self, statement: &str) {
        for session in [&self.stock, &self.ours] {
            session.sql(&statement.replace('$', &self.folder.path().to_string_lossy())).await.unwrap();
        }
    }

    /// Our answer, which must be DataFusion's: in the same order too, if the query asks for one.
    pub async fn same(&self, sql: &str) -> Answer {
        let (theirs, ours) = (answer(&self.stock, sql).await.expect(sql), answer(&self.ours, sql).await.expect(sql));
        let difference = difference(&ours, &theirs, sql.to_lowercase().contains("order by"));
        assert!(difference.is_none(), "{sql}\n{}\n{}", ours.explain(), difference.unwrap_or_default());
        ours
    }

    /// As [`Self::same`], for the DataFrame interface.
    pub async fn same_frame(&self, build: impl Fn(DataFrame) -> Result<DataFrame>) -> Answer {
        let run = async |session: &SessionContext| Answer::of(build(session.table("t").await?)?).await;
        let (theirs, ours) = (run(&self.stock).await.unwrap(), run(&self.ours).await.unwrap());
        assert_eq!(difference(&ours, &theirs, false), None);
        ours
    }

    /// As [`Self::same`], where striate must have read every file and evaluated every expression beneath the grouping.
    pub async fn taken(&self, sql: &str) -> Answer {
        let ours = self.same(sql).await;
        assert!(is_all_ours(&ours), "{sql}\n{}", ours.explain());
        assert_eq!(ours.count("handed_back"), 0, "{sql}");
        ours
    }
}

pub async fn answer(session: &SessionContext, sql: &str) -> Result<Answer> {
    Answer::of(session.sql(sql).await?).await
}

pub fn is_all_ours(answer: &Answer) -> bool {
    let plan = answer.explain();
    let theirs = ["DataSourceExec", "UnnestExec", "FilterExec", "mode=Single", "mode=Partial", "left_to_datafusion"];
    plan.contains("StriateExec") && !theirs.iter().any(|operator| plan.contains(operator))
}

pub fn difference(ours: &Answer, theirs: &Answer, is_ordered: bool) -> Option<String> {
    if ours.schema() != theirs.schema() {
        return Some(format!("we give {:?}, not {:?}", ours.schema(), theirs.schema()));
    }
    let (mut ours, mut theirs) = (ours.rows(), theirs.rows());
    if !is_ordered {
        ours.sort();
        theirs.sort();
    }
    let row = (0..ours.len().max(theirs.len())).find(|&row| ours.get(row) != theirs.get(row))?;
    Some(format!("row {row} of {} is {:?}, not {:?} of {}", ours.len(), ours.get(row), theirs.get(row), theirs.len()))
}
