//! The format of the files in `runners/`, each of which describes one tool's output.
//!
//! To add a tool, write its file, name it in `BUILT_IN`, and capture its real output under
//! `tests/fixtures/runners/`. Avoid `\w` and `\b`, which are slow to compile and to run.

use std::sync::OnceLock;

use memchr::memmem;
use serde::Deserialize;

use super::counts::TotalsFormat;
use super::pattern::Pattern;
use super::rule::Rule;

macro_rules! data_files {
    ($($name:literal),* $(,)?) => { [$(DataFile::new(include_str!(concat!("runners/", $name, ".toml")))),*] };
}

static BUILT_IN: [DataFile; 19] = data_files![
    "bun",
    "cargo",
    "eslint",
    "go",
    "jest",
    "minitest",
    "mocha",
    "mypy",
    "nextest",
    "node-spec",
    "node-tap",
    "pytest",
    "rspec",
    "rubocop",
    "ruff",
    "rustc",
    "tsc",
    "unittest",
    "vitest"
];
static FALLBACK: DataFile = DataFile::new(include_str!("runners/file-line.toml"));

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    /// The first line of the file: literals of which one must occur before the rest is parsed.
    #[serde(rename = "markers")]
    _markers: Vec<String>,
    pub name: String,
    /// A linter counts problems, not tests.
    #[serde(default)]
    pub linter: bool,
    /// Matches a command line that runs this tool.
    pub command: Option<Pattern>,
    /// Printed once by each run, which then owes its totals.
    pub start: Option<Pattern>,
    /// Printed any number of times before the totals.
    pub underway: Option<Pattern>,
    /// Says that there was no test to run.
    pub no_tests: Option<Pattern>,
    /// Shows that tests ran, for a tool without totals.
    pub some_tests: Option<Pattern>,
    pub totals: Option<TotalsFormat>,
    pub scope: Option<Scope>,
    /// A passing or skipped test's line, with the group `name` and perhaps `file`.
    pub passed: Option<Pattern>,
    pub skipped: Option<Pattern>,
    /// What precedes a test's name in its identity.
    pub qualified_by: Option<IdPart>,
    #[serde(default = "chevron")]
    pub id_separator: String,
    /// Removed from identities.
    pub unstable: Option<Pattern>,
    /// Tried in order, with the groups `path` and `line`. The first hit in the project wins.
    #[serde(default)]
    pub place: Vec<Pattern>,
    /// The last hit wins instead, as in a Python traceback.
    #[serde(default)]
    pub innermost_last: bool,
    /// Replacements, applied in order, that leave only the message of a failure's block.
    #[serde(default)]
    pub tidy: Vec<(Pattern, String)>,
    #[serde(default, rename = "failure")]
    pub rules: Vec<Rule>,
    #[serde(default, rename = "doubt")]
    pub doubts: Vec<Doubt>,
    pub hazard: Option<Hazard>,
}

fn chevron() -> String {
    " > ".into()
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IdPart {
    Scope,
    File,
}

/// A line whose group `scope` names the file, package or binary of the lines around it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    pub line: Pattern,
    #[serde(default)]
    pub is_file: bool,
    /// The line comes after its tests. Where its group `failed` matches, one of them must have
    /// failed and the group `finished` must match too.
    #[serde(default)]
    pub closes: bool,
}

/// A sign that the failures listed may not be the whole story.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Doubt {
    pub when: Pattern,
    pub unless: Option<Pattern>,
    pub why: String,
}

/// An option, such as fail-fast, that hides failures and may leave no trace in the output.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hazard {
    option: Pattern,
    /// Configuration files that may hold it, besides command lines.
    #[serde(default)]
    pub files: Vec<String>,
    /// It matters only if the output matches.
    when: Option<Pattern>,
    pub why: String,
}

impl Hazard {
    pub fn applies(&self, settings: &str, output: &str) -> bool {
        self.option.is_in(settings) && self.when.as_ref().is_none_or(|when| when.is_in(output))
    }
}

struct DataFile {
    text: &'static str,
    parsed: OnceLock<Box<Runner>>,
}

impl DataFile {
    const fn new(text: &'static str) -> Self {
        Self { text, parsed: OnceLock::new() }
    }

    /// The literal strings on the first line, taken without the cost of parsing the file.
    fn markers(&self) -> impl Iterator<Item = &'static str> {
        self.text.lines().next().unwrap_or_default().split('\'').skip(1).step_by(2)
    }

    fn runner(&self) -> &Runner {
        self.parsed.get_or_init(|| Box::new(crate::policy::built_in(self.text)))
    }
}

/// The tools that may have printed some of `output`.
pub fn marked_in(output: &str) -> impl Iterator<Item = &'static Runner> {
    BUILT_IN
        .iter()
        .filter(|file| {
            file.markers()
                .any(|marker| memmem::find(output.as_bytes(), marker.as_bytes()).is_some())
        })
        .map(DataFile::runner)
}

/// Reads `file:line: message` from any tool.
pub fn fallback() -> &'static Runner {
    FALLBACK.runner()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Under test, parsing a file also compiles every pattern in it.
    #[test]
    fn every_data_file_is_built_in_and_valid() {
        let dir = concat!(env!("CARGO_MANIFEST_DIR"), "/src/check/reader/runners");
        assert_eq!(std::fs::read_dir(dir).unwrap().count(), BUILT_IN.len() + 1);
        for file in BUILT_IN.iter().chain([&FALLBACK]) {
            let markers: Vec<&str> = file.markers().collect();
            assert_eq!(markers, file.runner()._markers);
        }
    }
}
