//! The tables of the function reference.

use striate_expr::{Function, function::Row};

/// Every function that a query can name, as Markdown tables under second-level headings.
pub fn function_reference() -> String {
    let rows: Vec<_> = Function::rows().iter().filter(|row| row.is_public()).collect();
    let section = |rows: &[&Row]| {
        let lines: String = rows.iter().map(|row| line(row)).collect();
        format!("\n## {}\n\n| function | other names | result |\n|---|---|---|\n{lines}", rows[0].section)
    };
    rows.chunk_by(|a, b| a.section == b.section).map(section).collect()
}

fn line(row: &Row) -> String {
    let (name, arguments) = (row.function.name(), row.arguments());
    let usage = match arguments.split_once(", ") {
        _ if name.starts_with(char::is_alphabetic) => format!("{name}({arguments})"),
        Some((left, right)) => format!("{left} {name} {right}"),
        None => format!("{name}{arguments}"),
    };
    let others: Vec<_> = row.names().skip(1).map(|name| format!("`{name}`")).collect();
    format!("| `{}` | {} | {} |\n", usage.replace('|', "\\|"), others.join(", "), row.about)
}
