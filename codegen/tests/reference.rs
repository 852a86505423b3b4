//! The reference page says what the function table does.

use std::{env, fs};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/functions.md");

#[test]
fn the_reference_page_is_current() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (introduction, _) = page.split_once("-->\n").expect("a comment marks where the tables start");
    let current = format!("{introduction}-->\n{}", striate_codegen::function_reference());
    if env::var_os("STRIATE_UPDATE_DOCS").is_some() {
        fs::write(PAGE, current).unwrap();
    } else {
        assert!(page == current, "docs/functions.md is out of date: run this test with STRIATE_UPDATE_DOCS=1");
    }
}
