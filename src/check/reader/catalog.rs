//! The output formats of all tools, each parsed only once some output shows a sign of it.

use std::sync::{LazyLock, OnceLock};

use memchr::memmem;

use super::format::Format;
use crate::policy::built_in;
use crate::policy::tools::{self, Tool};

struct Entry {
    tool: &'static Tool,
    format: OnceLock<Option<Box<Format>>>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    tools::all().iter().map(|tool| Entry { tool, format: OnceLock::new() }).collect()
});

impl Entry {
    fn formats(&self) -> impl Iterator<Item = &Format> {
        let first = self.format.get_or_init(|| self.tool.table("output"));
        std::iter::successors(first.as_deref(), |format| format.alternative.as_deref())
    }
}

pub fn has_sign<S: AsRef<str>>(output: &str, signs: impl IntoIterator<Item = S>) -> bool {
    signs
        .into_iter()
        .any(|sign| memmem::find(output.as_bytes(), sign.as_ref().as_bytes()).is_some())
}

/// The formats of the tools that may have printed some of `output`.
pub fn signed_in(output: &str) -> impl Iterator<Item = &'static Format> {
    let entries = ENTRIES.iter().filter(|entry| has_sign(output, entry.tool.signs));
    entries.flat_map(Entry::formats).filter(|format| has_sign(output, &format.signs))
}

/// Reads `file:line: message` from any tool.
pub fn file_and_line() -> &'static Format {
    static FORMAT: LazyLock<Format> = LazyLock::new(|| built_in(include_str!("file-line.toml")));
    &FORMAT
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Under test, parsing a format also compiles every pattern in it.
    #[test]
    fn every_format_is_valid_and_its_signs_are_found_without_parsing() {
        assert!(file_and_line().linter);
        for entry in ENTRIES.iter() {
            let parsed: Vec<&String> = entry.formats().flat_map(|format| &format.signs).collect();
            assert_eq!(entry.tool.signs, parsed);
        }
    }
}
