//! Aligned columns, for people.

use std::io::Write;

use arrow_array::{Array, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_json::writer::make_encoder;
use arrow_schema::FieldRef;
use unicode_width::UnicodeWidthStr;

use super::json;
use crate::{Result, Rows, printable::printable};

/// The rows that decide the columns' widths. Later rows are written as they come, and may stick out.
const MEASURED_ROWS: usize = 1000;

/// Padding stops here, so that one long text or list does not push the other columns off the screen.
const WIDEST: usize = 80;

pub fn write(mut rows: Rows, out: &mut impl Write) -> Result<()> {
    let schema = rows.schema();
    let mut first = vec![schema.fields().iter().map(|field| printable(field.name())).collect::<Vec<_>>()];
    while first.len() <= MEASURED_ROWS
        && let Some(batch) = rows.next()
    {
        first.extend(cells(&batch?)?);
    }
    let width = |column: usize| first.iter().map(|row| row[column].width()).filter(|&width| width <= WIDEST).max();
    let columns = schema.fields().iter().enumerate();
    let layout: Vec<_> =
        columns.map(|(place, field)| (width(place).unwrap_or(0), field.data_type().is_numeric())).collect();
    first.insert(1, layout.iter().map(|&(width, _)| "-".repeat(width)).collect());

    let mut write_row = |row: &Vec<String>| {
        let mut line = String::new();
        for (place, (cell, &(width, is_number))) in row.iter().zip(&layout).enumerate() {
            let (padding, is_last) = (" ".repeat(width.saturating_sub(cell.width())), place + 1 == row.len());
            let (before, after) = if is_number { (&*padding, "") } else { ("", &*padding) };
            line.extend([before, cell, if is_last { "" } else { after }, if is_last { "" } else { "  " }]);
        }
        writeln!(out, "{line}")
    };
    first.iter().try_for_each(&mut write_row)?;
    rows.try_for_each(|batch| Ok(cells(&batch?)?.iter().try_for_each(&mut write_row)?))
}

/// The text of each cell, row by row.
fn cells(batch: &RecordBatch) -> Result<Vec<Vec<String>>> {
    let mut rows = vec![Vec::new(); batch.num_rows()];
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        rows.iter_mut().zip(column(field, array)?).for_each(|(row, cell)| row.push(printable(&cell)));
    }
    Ok(rows)
}

/// Nested values are shown as JSON.
fn column(field: &FieldRef, array: &dyn Array) -> Result<Vec<String>> {
    if !field.data_type().is_nested() {
        let formatter = ArrayFormatter::try_new(array, &FormatOptions::new().with_null("NULL"))?;
        return (0..array.len()).map(|row| Ok(formatter.value(row).try_to_string()?)).collect();
    }
    let options = json::options();
    let mut encoder = make_encoder(field, array, &options)?;
    let cell = |row| {
        let mut text = Vec::new();
        if array.is_null(row) {
            text.extend(b"NULL")
        } else {
            encoder.encode(row, &mut text)
        }
        String::from_utf8_lossy(&text).into_owned()
    };
    Ok((0..array.len()).map(cell).collect())
}
