//! Rust source, a line at a time.

use striate_expr::Lane;

/// Goes before an item that spells out the user's expressions, where `3.14` or `x = x` is no fault of the Rust.
pub const UNLINTED: &str = "#[allow(clippy::all)]";

/// Lines that are indented by their brackets, as rustfmt would. A formatter would double the kernel's build time.
#[derive(Default)]
pub struct Source {
    text: String,
    depth: usize,
}

impl Source {
    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with(['}', ')', ']']));
        if !line.is_empty() {
            self.text += &"    ".repeat(self.depth);
        }
        self.text += line;
        self.text.push('\n');
        self.depth += usize::from(line.ends_with(['{', '(', '[']) && !line.starts_with("//"));
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The Rust type of a number or a boolean in `lane`, or `text`.
pub fn rust_type(lane: Lane) -> String {
    format!("{lane:?}").to_lowercase()
}

/// The method that turns a test of numbers in `lane` into bits.
pub fn mask_test(lane: Lane) -> &'static str {
    if matches!(lane, Lane::I32 | Lane::F32) { "simd.test_32" } else { "simd.test_64" }
}
