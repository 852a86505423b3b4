//! Writes the first inputs of the fuzz targets into a folder, as `files/` and `queries/`. Run it from the root.

use std::{env, error::Error, fs, path::Path};

use parquet::{
    basic::{Encoding, Repetition, Type as Physical},
    column::page::Page,
    file::reader::{FileReader, RowGroupReader, SerializedFileReader},
};
use striate_tests::{
    parquet::{Layout, hybrid, schema, write},
    random::Dice,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let folder = env::args().nth(1).ok_or("give a folder")?;
    for (target, inputs) in [("files", files()?), ("queries", queries()?)] {
        let folder = Path::new(&folder).join(target);
        fs::create_dir_all(&folder)?;
        for (number, input) in inputs.iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), input)?;
        }
    }
    Ok(())
}

fn files() -> Result<Vec<Vec<u8>>> {
    let (file, mut inputs) = (tempfile::NamedTempFile::new()?, Vec::new());
    for seed in 0..600 {
        let mut dice = Dice::new(seed);
        let table = dice.table(20);
        let mut layout = dice.layout(&table);
        // Random layouts leave ALP out.
        let mut settings = layout.properties.into_builder();
        for column in schema(&table.ty).columns().iter().filter(|_| seed % 3 == 0) {
            if matches!(column.physical_type(), Physical::FLOAT | Physical::DOUBLE) {
                settings = settings.set_column_encoding(column.path().clone(), Encoding::ALP);
            }
        }
        layout = Layout { properties: settings.build(), ..layout };
        write(file.path(), &table, layout)?;
        inputs.push(fs::read(&file)?);

        let reader = SerializedFileReader::new(file.reopen()?)?;
        if let Some(group) = (reader.num_row_groups() > 0).then(|| reader.get_row_group(0)).transpose()? {
            inputs.extend((0..group.num_columns()).filter_map(|column| page(&*group, column)));
        }
    }
    for width in 1..=32 {
        let values: Vec<_> =
            (0..400u32).map(|n| (n / (1 + n / 40)).wrapping_mul(0x9e37_79b9) >> (32 - width)).collect();
        inputs.push([&[b'L', width, 99], &hybrid::encode(&values, width, 8)[..]].concat());
    }
    // Small inputs run faster, and their changes matter more often.
    inputs.retain(|input| input.len() <= 4096);
    Ok(inputs)
}

/// A chunk that has one V1 data page, as the target's `around_page` reads it.
fn page(group: &dyn RowGroupReader, column: usize) -> Option<Vec<u8>> {
    let pages: Vec<_> = group.get_column_page_reader(column).ok()?.collect::<std::result::Result<_, _>>().ok()?;
    let (entries, dictionary, page) = match &pages[..] {
        [page @ Page::DataPage { .. }] => (0, &[][..], page),
        [first @ Page::DictionaryPage { .. }, page @ Page::DataPage { .. }] => {
            (first.num_values(), &first.buffer()[..], page)
        }
        _ => return None,
    };
    let leaf = group.metadata().column(column).column_descr();
    let (mut node, mut depth, mut lists) = (group.metadata().schema_descr().root_schema(), 0, 0u64);
    for name in leaf.path().parts() {
        node = node.get_fields().iter().find(|field| field.name() == name)?;
        if node.get_basic_info().repetition() != Repetition::REQUIRED {
            (depth, lists) =
                (depth + 1, lists << 1 | u64::from(node.get_basic_info().repetition() == Repetition::REPEATED));
        }
    }
    let encoding = Encoding::VARIANTS.iter().position(|&known| known == page.encoding())?;
    let head =
        [b'G', leaf.physical_type() as u8, leaf.type_length() as u8, depth, lists as u8, encoding as u8, entries as u8];
    let counts = [page.num_values() as u16, group.metadata().num_rows() as u16, dictionary.len() as u16];
    Some([&head, counts.map(u16::to_le_bytes).as_flattened(), dictionary, page.buffer()].concat())
}

/// The queries of the docs and the scripts, and each kind of partial state with no change.
fn queries() -> Result<Vec<Vec<u8>>> {
    let query = regex::Regex::new(r"(?s)\n((?:SELECT|WITH|EXPLAIN) .*?)\n(?:```|----|\n)")?;
    let mut inputs: Vec<_> = (0..64).map(|state| vec![0, state, 1, 0]).collect();
    for entry in fs::read_dir("docs")?.chain(fs::read_dir("tests/sql")?) {
        let text = fs::read_to_string(entry?.path())?.replace('$', "");
        inputs.extend(query.captures_iter(&text).map(|found| found[1].into()));
        // The table of functions has a row for each, which starts with its call.
        let calls = text.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("(")).map(|(name, _)| name);
        let arguments =
            ["id", "country", "placed", "item.amount, item.qty", "country, 'a', 'b'", "country, id", "'day', placed"];
        inputs.extend(calls.flat_map(|name| arguments.map(|each| format!("SELECT {name}({each}) FROM orders").into())));
    }
    Ok(inputs)
}
