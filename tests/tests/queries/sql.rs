//! Runs the `sqllogictest` scripts in `sql/`, on every tier and over two layouts of each table.
//!
//! `CREATE name (columns)` makes a table from the JSON records on the lines that follow, with its types as Arrow spells
//! them. Queries name it as `$name`, and each row of a result is one line of `jsonl`.

use std::{
    error::Error,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_schema::{DataType, Schema};
use parquet::{arrow::ArrowWriter, file::properties::WriterProperties};
use regex::Regex;
use sqllogictest::{DB, DBOutput, DefaultColumnType, Runner};
use striate::{Options, output::Format};
use striate_kernel::Tier;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Clone)]
struct Folder {
    path: PathBuf,
    layout: WriterProperties,
}

impl Folder {
    fn create(&self, definition: &str) -> Result<()> {
        let (header, records) =
            definition.split_once('{').map_or((definition, ""), |(header, _)| definition.split_at(header.len()));
        let (name, columns) = header.split_once(' ').ok_or("a table needs a name and columns")?;
        let quoted = Regex::new(r"(\w+):")?.replace_all(columns, r#""$1":"#).replace('\n', " ");
        let DataType::Struct(fields) = format!("Struct{quoted}").parse()? else { unreachable!() };
        let schema = Arc::new(Schema::new(fields));

        let file = fs::File::create(self.path.join(format!("{name}.parquet")))?;
        let mut writer = ArrowWriter::try_new(file, Arc::clone(&schema), Some(self.layout.clone()))?;
        for batch in arrow_json::ReaderBuilder::new(schema).build(records.as_bytes())? {
            writer.write(&batch?)?;
        }
        writer.close()?;
        Ok(())
    }

    fn query(&self, sql: &str) -> Result<Vec<Vec<String>>> {
        let sql = Regex::new(r"\$(\w+)")?.replace_all(sql, format!("'{}/$1.parquet'", self.path.display()));
        let mut jsonl = Vec::new();
        striate::output::write(striate::query(&sql, &Options::default())?, Format::Jsonl, &mut jsonl)?;
        Ok(String::from_utf8(jsonl)?.lines().map(|line| vec![line.into()]).collect())
    }
}

impl DB for Folder {
    type Error = io::Error;
    type ColumnType = DefaultColumnType;

    fn run(&mut self, sql: &str) -> io::Result<DBOutput<DefaultColumnType>> {
        let output = match sql.strip_prefix("CREATE ") {
            Some(definition) => self.create(definition).map(|()| DBOutput::StatementComplete(0)),
            None => self.query(sql).map(|rows| DBOutput::Rows { types: vec![DefaultColumnType::Text], rows }),
        };
        output.map_err(io::Error::other)
    }
}

fn run(script: &str) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sql").join(script);
    fs::create_dir_all(&path).unwrap();
    let records = sqllogictest::parse_file(format!("sql/{script}.slt")).unwrap();
    let in_pairs = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();

    for layout in [in_pairs, WriterProperties::default()] {
        let folder = Folder { path: path.clone(), layout };
        let mut runner = Runner::new(|| async { Ok(folder.clone()) });
        for tier in Tier::available() {
            let faults =
                tier.enter(|| records.iter().filter_map(|record| runner.run(record.clone()).err()).collect::<Vec<_>>());
            let faults: Vec<_> = faults.iter().map(ToString::to_string).collect();
            assert!(faults.is_empty(), "on {tier}:\n{}", faults.join("\n"));
        }
    }
}

macro_rules! scripts {
    ($($name:ident),+) => {$(
        #[test]
        fn $name() {
            run(stringify!($name));
        }
    )+};
}

scripts!(paper, names, pruning, aggregates, values, bad_values, results, lookups, reshaping, joins, flat);
