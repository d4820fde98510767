//! The `[output]` table of a tool's data file, which describes what the tool prints.
//!
//! Capture a new tool's real output under `tests/fixtures/runners/`. In patterns, avoid `\w` and
//! `\b`, which are slow to compile and to run.

use serde::Deserialize;

use super::counts::TotalsFormat;
use super::hazard::Hazard;
use super::pattern::Pattern;
use super::rule::Rule;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format {
    /// Literals of which one must occur in the output. They stand on one line, in single quotes,
    /// so that they can be found without parsing the file.
    pub signs: Vec<String>,
    pub name: String,
    /// A linter counts problems, not tests.
    #[serde(default)]
    pub linter: bool,
    /// Matches a command line that runs this tool.
    pub command: Option<Pattern>,
    /// Replacements made before anything is read, such as a line break that a test left out.
    #[serde(default)]
    pub repair: Vec<(Pattern, String)>,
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
    #[serde(default, rename = "hazard")]
    pub hazards: Vec<Hazard>,
    /// Its output always shows when a fail-fast option has cut a run short.
    #[serde(default)]
    pub shows_early_stop: bool,
    /// It may print no totals once its tests pass.
    #[serde(default)]
    pub is_silent_when_green: bool,
    /// Says that tests did not have to run again, so that their old reports still hold.
    pub up_to_date: Option<Pattern>,
    /// Finds the tests that a test file declares, with the group `name` where that is a plain
    /// string. For a tool that says nothing when a file exits before its last test.
    pub declaration: Option<Pattern>,
    /// Other tools print much the same, so it is tried only if nothing else explains the output.
    #[serde(default)]
    pub is_last_resort: bool,
    /// Another reporter of the same tool.
    pub alternative: Option<Box<Format>>,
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
