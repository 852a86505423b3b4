//! The reference's striping and assembly, against the Dremel paper's figures and against another reader.

use std::fs;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use striate_tests::{
    arrow,
    model::{Field, ListStyle, Type, Value},
    random::Dice,
    reference::dremel::{assemble, automaton, stripe},
};

fn repeated(name: &str, element: Type) -> Field {
    Field::required(name, Type::List(Box::new(Field::required("element", element)), ListStyle::Repeated))
}

/// The schema of figure 2.
fn document() -> Type {
    let links = vec![repeated("Backward", Type::BIGINT), repeated("Forward", Type::BIGINT)];
    let language = vec![Field::required("Code", Type::Text), Field::optional("Country", Type::Text)];
    let name = vec![repeated("Language", Type::Struct(language)), Field::optional("Url", Type::Text)];
    Type::Struct(vec![
        Field::required("DocId", Type::BIGINT),
        Field::optional("Links", Type::Struct(links)),
        repeated("Name", Type::Struct(name)),
    ])
}

/// The records r1 and r2 of figure 2.
fn documents() -> [Value; 2] {
    let pair = |names: [&str; 2], a, b| Value::Struct([(names[0].into(), a), (names[1].into(), b)].into());
    let text = |text: Option<&str>| text.map_or(Value::Null, Value::bytes);
    let ids = |ids: &[i64]| Value::List(ids.iter().copied().map(Value::int).collect());
    let language = |code, country| pair(["Code", "Country"], Value::bytes(code), text(country));
    let name = |languages: &[Value], url| pair(["Language", "Url"], Value::List(languages.into()), text(url));
    let record = |id: i64, backward, forward, names: &[Value]| {
        let links = pair(["Backward", "Forward"], ids(backward), ids(forward));
        pair(["DocId", "Links"], Value::int(id), links).with(&"Name".into(), Value::List(names.into()))
    };
    let names = [
        name(&[language("en-us", Some("us")), language("en", None)], Some("http://A")),
        name(&[], Some("http://B")),
        name(&[language("en-gb", Some("gb"))], None),
    ];
    [record(10, &[], &[20, 40, 60], &names), record(20, &[10, 30], &[80], &[name(&[], Some("http://C"))])]
}

#[test]
fn striping_gives_figure_3() {
    let spell = |leaf| {
        let slots = stripe(&document(), &documents(), &leaf).into_iter();
        let slots = slots.map(|slot| format!(" ({:?},{},{})", slot.value, slot.repetition, slot.definition));
        leaf.named().to_string() + &slots.collect::<String>().replace('"', "")
    };
    let columns: Vec<_> = document().leaves().into_iter().map(spell).collect();
    let figure = [
        "DocId (10,0,0) (20,0,0)",
        "Links.Backward (NULL,0,1) (10,0,2) (30,1,2)",
        "Links.Forward (20,0,2) (40,1,2) (60,1,2) (80,0,2)",
        "Name.Language.Code (en-us,0,2) (en,2,2) (NULL,1,1) (en-gb,1,2) (NULL,0,1)",
        "Name.Language.Country (us,0,3) (NULL,2,2) (NULL,1,1) (gb,1,3) (NULL,0,1)",
        "Name.Url (http://A,0,2) (http://B,1,2) (NULL,1,1) (http://C,0,2)",
    ];
    assert_eq!(columns, figure);
}

#[test]
fn the_automaton_is_figure_4() {
    let [backward, forward, code, country, url] = [1, 2, 3, 4, 5].map(Some);
    let figure = [
        vec![backward],
        vec![forward, backward],
        vec![code, forward],
        vec![country, country, country],
        vec![url, url, code],
        vec![None, code],
    ];
    assert_eq!(automaton(&document().leaves()), figure);
}

fn restriped(ty: &Type, records: &[Value]) -> Vec<Value> {
    let columns: Vec<_> = ty.leaves().iter().map(|leaf| stripe(ty, records, leaf)).collect();
    assemble(ty, &columns)
}

#[test]
fn assembly_undoes_striping() {
    assert_eq!(restriped(&document(), &documents()), documents());
    for seed in 0..50 {
        let table = Dice::new(seed).table(20);
        assert_eq!(restriped(&table.ty, &table.records), table.records, "seed {seed}");
    }
}

#[test]
fn arrow_reads_back_what_the_reference_stripes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for seed in 0..50 {
        let mut dice = Dice::new(seed);
        let table = dice.table(40);
        striate_tests::parquet::write(file.path(), &table, dice.layout(&table)).unwrap();

        let reader = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(&file).unwrap()).unwrap().build().unwrap();
        let records: Vec<_> = reader.flat_map(|batch| arrow::records(&batch.unwrap())).collect();
        assert_eq!(records, table.records, "seed {seed}");
    }
}
