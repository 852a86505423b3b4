//! Tables of several files, object stores, and files that striate does not read.

use std::{fs, sync::Arc};

use datafusion::{
    arrow::datatypes::SchemaRef,
    datasource::{
        listing::PartitionedFile,
        physical_plan::{
            FileScanConfigBuilder, ParquetSource,
            parquet::{ParquetAccessPlan, ParquetFileSchemaProvider},
        },
        source::DataSourceExec,
    },
    error::Result,
    execution::object_store::ObjectStoreUrl,
    parquet::schema::types::SchemaDescriptor,
    physical_optimizer::PhysicalOptimizerRule,
    physical_plan::collect,
};
use object_store::{ObjectStoreExt, memory::InMemory};
use striate_datafusion::StriateRule;

use crate::pair::{Pair, answer, config};

#[tokio::test]
async fn partition_columns_are_constants() {
    let pair = Pair::new(config().with_target_partitions(2));
    for folder in ["day=01/kind=a", "day=02/kind=a", "day=02/kind=b"] {
        pair.write(&format!("t/{folder}/part.parquet"), "SELECT value AS id, range(value) AS x FROM range(5)").await;
    }
    pair.declare("CREATE EXTERNAL TABLE found STORED AS PARQUET LOCATION '$/t/'").await;
    pair.declare("CREATE EXTERNAL TABLE typed (id BIGINT, day INT, kind TEXT) STORED AS PARQUET PARTITIONED BY (day, kind) LOCATION '$/t/'").await;
    pair.taken("SELECT day, kind, sum(v) FROM (SELECT day, kind, unnest(x) v FROM found) GROUP BY 1, 2").await;
    pair.taken("SELECT * FROM found WHERE kind = 'a'").await;
    assert_eq!(pair.taken("SELECT sum(day), max(kind) FROM typed WHERE id > day").await.rows(), [["11", "b"]]);
}

#[tokio::test]
async fn a_file_is_handed_back_only_if_it_differs_in_what_is_read() {
    let pair = Pair::new(config());
    pair.write(
        "t/new.parquet",
        "SELECT 1 AS id, 1.25::DECIMAL(9, 2) AS d, [named_struct('a', 1, 'b', 2)] AS l, 7 AS added",
    )
    .await;
    pair.write("t/old.parquet", "SELECT [named_struct('b', 3)] AS l, 2.5::DECIMAL(9, 1) AS d, 2 AS id").await;
    let fields = "id BIGINT, d DECIMAL(9, 2), l ARRAY<STRUCT<a BIGINT, b BIGINT>>, added BIGINT";
    pair.declare(&format!("CREATE EXTERNAL TABLE t ({fields}) STORED AS PARQUET LOCATION '$/t/'")).await;
    assert_eq!(pair.taken("SELECT sum(id * e['b']) FROM (SELECT id, unnest(l) e FROM t)").await.rows(), [["8"]]);
    for sql in [
        "SELECT sum(d) FROM t",
        "SELECT id FROM t WHERE d > 2",
        "SELECT l[1]['a'] FROM t",
        "SELECT l FROM t",
        "SELECT added, count(*) FROM t GROUP BY 1",
    ] {
        assert_eq!(pair.same(sql).await.count("handed_back"), 1, "{sql}");
    }
}

#[tokio::test]
async fn a_declared_order_is_kept() {
    let pair = Pair::new(config().with_target_partitions(3).with_repartition_file_min_size(1));
    pair.write("t.parquet", "SELECT value / 7 AS id, [value, 1] AS x FROM range(5000) ORDER BY value").await;
    pair.declare("CREATE EXTERNAL TABLE t STORED AS PARQUET WITH ORDER (id) LOCATION '$/t.parquet'").await;
    for sql in [
        "SELECT id FROM t WHERE array_sum(x) > 10 ORDER BY id",
        "SELECT id, sum(v) FROM (SELECT id, unnest(x) v FROM t) GROUP BY id ORDER BY id",
    ] {
        let plan = pair.same(sql).await.explain();
        assert!(plan.contains("StriateExec") && !plan.contains("SortExec") && !plan.contains("Aggregate]"), "{plan}");
    }
    pair.declare("SET datafusion.execution.parquet.enable_exact_reverse_scan = true").await;
    pair.declare("SET datafusion.execution.target_partitions = 1").await;
    pair.declare("CREATE EXTERNAL TABLE back STORED AS PARQUET WITH ORDER (id) LOCATION '$/t.parquet'").await;
    assert!(pair.same("SELECT id FROM back ORDER BY id DESC").await.explain().contains("reverse_rows=true"));
}

#[tokio::test]
async fn any_object_store_is_read() {
    let (pair, store) = (Pair::new(config()), Arc::new(InMemory::new()));
    pair.write("t.parquet", "SELECT range(value) AS x FROM range(5)").await;
    store.put(&"t.parquet".into(), fs::read(pair.path("t.parquet")).unwrap().into()).await.unwrap();
    for session in [&pair.stock, &pair.ours] {
        session.register_object_store(ObjectStoreUrl::parse("memory://").unwrap().as_ref(), store.clone());
    }
    pair.declare("CREATE EXTERNAL TABLE t STORED AS PARQUET LOCATION 'memory:///t.parquet'").await;
    assert_eq!(pair.taken("SELECT sum(array_sum(x)) FROM t").await.rows(), [["10.0"]]);
}

#[tokio::test]
async fn a_damaged_file_gets_datafusions_error() {
    let pair = Pair::of("SELECT value AS x FROM range(100)").await;
    let mut bytes = fs::read(pair.path("t.parquet")).unwrap();
    bytes[4..40].fill(0xff);
    fs::write(pair.path("t.parquet"), bytes).unwrap();
    let failure = async |session| answer(session, "SELECT sum(x) FROM t").await.err().unwrap().to_string();
    assert_eq!(failure(&pair.ours).await, failure(&pair.stock).await);
}

#[tokio::test]
async fn a_table_providers_own_choices_are_kept() {
    #[derive(Debug)]
    struct Renaming(SchemaRef);

    impl ParquetFileSchemaProvider for Renaming {
        fn schema(&self, _: &SchemaDescriptor) -> Result<SchemaRef> {
            Ok(self.0.clone())
        }
    }

    let pair = Pair::of("SELECT value AS x FROM range(2500)").await;
    let (schema, path) = (pair.stock.table_provider("t").await.unwrap().schema(), pair.path("t.parquet"));
    let file = PartitionedFile::from_path(path.to_string_lossy().into()).unwrap();
    let plan = |source: ParquetSource, file| {
        let config = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(source)).with_file(file);
        StriateRule.optimize(DataSourceExec::from_data_source(config.build()), &Default::default()).unwrap()
    };
    let source = ParquetSource::new(schema.clone());
    assert_eq!(
        plan(source.clone().with_schema_provider(Arc::new(Renaming(schema))), file.clone()).name(),
        "DataSourceExec"
    );

    let mut last_only = ParquetAccessPlan::new_none(3);
    last_only.scan(2);
    let batches = collect(plan(source, file.with_extension(last_only)), pair.ours.task_ctx()).await.unwrap();
    assert_eq!(batches.iter().map(|batch| batch.num_rows()).sum::<usize>(), 500);
}
