//! The examples in the docs print what they are shown to print.

use std::{fs, path::Path, process::Command};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The command's arguments, if this line of shell runs it. Only double quotes are understood.
fn arguments(line: &str) -> Option<Vec<&str>> {
    let rest = ["striate ", "cargo run --release -- "].iter().find_map(|start| line.strip_prefix(start))?;
    let parts = rest.split('"').enumerate();
    Some(parts.flat_map(|(n, part)| if n % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }).collect())
}

/// What the command writes to both its streams, and whether it succeeds.
fn run(args: &[&str]) -> (String, bool) {
    let output = Command::new(env!("CARGO_BIN_EXE_striate")).args(args).current_dir(ROOT).output().unwrap();
    (String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), output.status.success())
}

/// Runs each `sql` block, and each use of the command in an `sh` block.
///
/// A `text` block after one shows what it prints. A `sql` block must have one, and a command without one must succeed.
fn check(page: &str) {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let blocks: Vec<_> = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect();
    let mut compared = 0;
    for (place, &(language, code)) in blocks.iter().enumerate() {
        let commands = match language {
            "sql" => vec![vec!["query", code]],
            "sh" => code.lines().filter_map(arguments).collect(),
            _ => Vec::new(),
        };
        let (printed, successes): (String, Vec<_>) = commands.iter().map(|args| run(args)).unzip();
        match blocks.get(place + 1) {
            _ if commands.is_empty() => {}
            Some(&("text", shown)) => {
                assert!(printed.lines().map(str::trim_end).eq(shown.lines()), "in {page},\n{code}prints\n{printed}");
                compared += 1;
            }
            _ => assert!(language == "sh" && !successes.contains(&false), "in {page},\n{code}prints\n{printed}"),
        }
    }
    assert!(compared > 0, "{page} shows no result");
}

#[test]
fn language() {
    check("docs/language.md");
}

#[test]
fn cookbook() {
    check("docs/cookbook.md");
}
