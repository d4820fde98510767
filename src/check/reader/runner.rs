//! The format of the files in `runners/`, each of which describes one tool's output.
//!
//! To add a tool, write its file, name it in `BUILT_IN`, and capture its real output under
//! `tests/fixtures/runners/`. Avoid `\w` and `\b`, which are slow to compile and to run.

use std::sync::OnceLock;

use memchr::memmem;
use serde::Deserialize;

use super::pattern::Pattern;
use super::rule::Rule;

macro_rules! data_files {
    ($($name:literal),* $(,)?) => { [$(DataFile::new(include_str!(concat!("runners/", $name, ".toml")))),*] };
}

static BUILT_IN: [DataFile; 1] = data_files!["cargo"];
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
    /// A passing or skipped test's line, with the groups that `id` uses.
    pub passed: Option<Pattern>,
    pub skipped: Option<Pattern>,
    /// A test's identity, made of `{name}`, `{file}` and `{scope}`. A part between ` > ` that
    /// comes out empty is dropped.
    #[serde(default)]
    pub id: String,
    /// Removed from identities.
    pub unstable: Option<Pattern>,
    /// Tried in order, with the groups `path` and `line`. The first hit in the project wins.
    #[serde(default)]
    pub place: Vec<Pattern>,
    /// Replacements, applied in order, that leave only the message of a failure's block.
    #[serde(default)]
    pub tidy: Vec<(Pattern, String)>,
    #[serde(default, rename = "failure")]
    pub rules: Vec<Rule>,
    #[serde(default, rename = "doubt")]
    pub doubts: Vec<Doubt>,
    pub fail_fast: Option<FailFast>,
}

/// Each count is the sum of the first group over its matches within `summary`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TotalsFormat {
    pub summary: Pattern,
    pub failed: Pattern,
    /// Without it, the passing tests are what remains of `all`.
    pub passed: Option<Pattern>,
    pub skipped: Option<Pattern>,
    pub all: Option<Pattern>,
}

/// A line whose group `scope` names the file, package or binary of the lines around it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    pub line: Pattern,
    /// The line comes after its tests. If its group `failed` matches, one of them must fail.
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

/// An option that stops the run early and may leave no trace in its output.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FailFast {
    pub option: Pattern,
    /// Configuration files that may hold it, besides command lines.
    #[serde(default)]
    pub files: Vec<String>,
    pub why: String,
}

struct DataFile {
    text: &'static str,
    parsed: OnceLock<Runner>,
}

impl DataFile {
    const fn new(text: &'static str) -> Self {
        Self {
            text,
            parsed: OnceLock::new(),
        }
    }

    /// The literal strings on the first line, taken without the cost of parsing the file.
    fn markers(&self) -> impl Iterator<Item = &'static str> {
        self.text
            .lines()
            .next()
            .unwrap_or_default()
            .split('\'')
            .skip(1)
            .step_by(2)
    }

    fn runner(&self) -> &Runner {
        self.parsed
            .get_or_init(|| toml::from_str(self.text).expect("built-in data files are tested"))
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
