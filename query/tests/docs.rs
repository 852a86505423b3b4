//! The examples in the docs print what they are shown to print.

use std::{env, fs, path::Path, process::Command};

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
/// With `STRIATE_UPDATE_DOCS` set, the page is rewritten to match.
fn check(page: &str) {
    let path = Path::new(ROOT).join(page);
    let text = fs::read_to_string(&path).unwrap();
    // Prose and code alternate.
    let mut parts: Vec<_> = text.split("```").map(String::from).collect();
    let mut place = 1;
    while let Some((language, code)) = parts.get(place).and_then(|block| block.split_once('\n')) {
        let commands = match language {
            "sql" => vec![vec!["query", code]],
            "sh" => code.lines().filter_map(arguments).collect(),
            _ => Vec::new(),
        };
        let (printed, successes): (String, Vec<_>) = commands.iter().map(|args| run(args)).unzip();
        let shown = printed.lines().fold("text\n".to_owned(), |shown, line| shown + line.trim_end() + "\n");
        match parts.get(place + 2) {
            _ if commands.is_empty() => {}
            Some(next) if next.starts_with("text\n") => parts[place + 2] = shown,
            _ if language == "sql" => drop(parts.splice(place + 1..place + 1, ["\n\n".into(), shown])),
            _ => assert!(!successes.contains(&false), "in {page},\n{code}prints\n{printed}"),
        }
        place += 2;
    }
    let wanted = parts.join("```");
    if env::var_os("STRIATE_UPDATE_DOCS").is_some() {
        return fs::write(path, wanted).unwrap();
    }
    let difference = text.lines().zip(wanted.lines()).zip(1..).find(|((ours, theirs), _)| ours != theirs);
    assert!(text == wanted, "{page} does not show what its examples print: {difference:#?}");
}

#[test]
fn language() {
    check("docs/language.md");
}

#[test]
fn cookbook() {
    check("docs/cookbook.md");
}
