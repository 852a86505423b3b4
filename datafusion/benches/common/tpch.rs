//! TPC-H's tables as Parquet files, and its queries with the specification's parameters for validation.

use std::{fs::File, path::Path};

use datafusion::{
    arrow::array::RecordBatchReader,
    parquet::{arrow::ArrowWriter, basic::Compression, file::properties::WriterProperties},
};
use tpchgen::{generators::*, q_and_a::queries};
use tpchgen_arrow::*;

pub const TABLES: [&str; 8] = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"];

const PARAMETERS: [&str; 22] = [
    "90",
    "15|BRASS|EUROPE",
    "BUILDING|1995-03-15",
    "1993-07-01",
    "ASIA|1994-01-01",
    "1994-01-01|0.06|24",
    "FRANCE|GERMANY",
    "BRAZIL|AMERICA|ECONOMY ANODIZED STEEL",
    "green",
    "1993-10-01",
    "GERMANY|0.0001",
    "MAIL|SHIP|1994-01-01",
    "special|requests",
    "1995-09-01",
    "1996-01-01",
    "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9",
    "Brand#23|MED BOX",
    "300",
    "Brand#12|Brand#23|Brand#34|1|10|20",
    "forest|1994-01-01|CANADA",
    "SAUDI ARABIA",
    "13|31|23|29|30|18|17",
];

/// Writes `NAME.parquet` for each table.
pub fn write(folder: &Path, scale: f64, row_group: usize) {
    let tables: [Box<dyn RecordBatchReader>; 8] = [
        Box::new(CustomerArrow::new(CustomerGenerator::new(scale, 1, 1))),
        Box::new(LineItemArrow::new(LineItemGenerator::new(scale, 1, 1))),
        Box::new(NationArrow::new(NationGenerator::new(scale, 1, 1))),
        Box::new(OrderArrow::new(OrderGenerator::new(scale, 1, 1))),
        Box::new(PartArrow::new(PartGenerator::new(scale, 1, 1))),
        Box::new(PartSuppArrow::new(PartSuppGenerator::new(scale, 1, 1))),
        Box::new(RegionArrow::new(RegionGenerator::new(scale, 1, 1))),
        Box::new(SupplierArrow::new(SupplierGenerator::new(scale, 1, 1))),
    ];
    for (name, batches) in TABLES.iter().zip(tables) {
        let settings = WriterProperties::builder().set_compression(Compression::SNAPPY);
        let settings = settings.set_max_row_group_row_count(Some(row_group)).build();
        let file = File::create(folder.join(format!("{name}.parquet"))).unwrap();
        let mut writer = ArrowWriter::try_new(file, batches.schema(), Some(settings)).unwrap();
        batches.for_each(|batch| writer.write(&batch.unwrap()).unwrap());
        writer.close().unwrap();
    }
}

/// A query, from 1 to 22, as one statement.
pub fn query(number: usize) -> String {
    let template = queries::query(number as i32).expect("there are 22").replace("day (3)", "day");
    let parameters: Vec<_> = PARAMETERS[number - 1].split('|').collect();
    // From the last, so that `:10` is not taken for `:1`.
    let places = parameters.iter().enumerate().rev();
    let text = places.fold(template, |text, (place, value)| text.replace(&format!(":{}", place + 1), value));
    match text.replace(":s", "").split(';').collect::<Vec<_>>()[..] {
        [view, query, _drop, _] => {
            let (name, definition) = view.trim().trim_start_matches("create view").split_once(" as").unwrap();
            format!("with {name} as ({definition}) {query}")
        }
        ref only => only[0].into(),
    }
}
