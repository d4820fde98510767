//! Readers of runner output: which tests or diagnostics fail, where, and with what values.
//!
//! What each tool prints is described by a data file in `runners/`; `runner.rs` documents the
//! format. A reader only explains a run. The exit code decides it.

mod clean;
mod counts;
mod detail;
mod excerpt;
mod junit;
mod pattern;
mod place;
mod rule;
mod runner;
mod scan;
mod script;
mod transcript;

use std::path::Path;

pub use clean::clean;
pub use excerpt::excerpt;
pub use junit::read_junit;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    /// A named test that ran and failed.
    Test,
    /// A message from a linter or type checker.
    Diagnostic,
    /// A compile, import or collection error, or a crash. It is never excusable, and its
    /// vanishing is no finding.
    Fatal,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    /// With forward slashes, and relative to the command's directory where it lies below that.
    pub path: String,
    pub line: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// One readable line that survives moved lines, timings, seeds and another checkout.
    /// It may repeat.
    pub id: String,
    /// May be empty for a diagnostic.
    pub name: String,
    pub place: Option<Place>,
    /// One line of at most 300 bytes, with the expected and actual values.
    pub detail: String,
}

impl Failure {
    pub fn is_fatal(&self) -> bool {
        self.kind == FailureKind::Fatal
    }
}

/// Counts of tests, summed over all suites in the output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Totals {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl Totals {
    fn plus(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            failed: self.failed.saturating_add(other.failed),
            skipped: self.skipped.saturating_add(other.skipped),
        }
    }
}

/// What one command's output says.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    pub failures: Vec<Failure>,
    pub tests: Option<Totals>,
    /// Ids of the passing tests; empty unless the output names every one. Look an id up with
    /// [`Reading::has_passed`].
    pub passed: Vec<String>,
    /// Ids of the skipped tests, where the output names them.
    pub skipped: Vec<String>,
    /// Some runner counted passing tests without naming them.
    unnamed_passes: bool,
    /// Whether any test ran, once a test runner has said either way.
    ran: Option<bool>,
    cut_short: bool,
    /// Reasons to think that something failed, or never ran, besides `failures`.
    doubts: Vec<String>,
    /// Where a tool's totals differ from the failures that could be read.
    miscounts: Vec<String>,
    /// The tools that reported `failures`.
    sources: Vec<script::Source>,
}

impl Reading {
    pub fn has_passed(&self, id: &str) -> bool {
        names(&self.passed, id)
    }

    pub fn was_skipped(&self, id: &str) -> bool {
        names(&self.skipped, id)
    }

    /// A known test runner was seen and ran no test.
    pub fn ran_no_test(&self) -> bool {
        self.ran == Some(false)
    }

    /// A known test runner visibly started and never printed its totals.
    pub fn cut_short(&self) -> bool {
        self.cut_short
    }

    /// Whether accepting all of `failures` explains a non-zero exit, or else why it does not.
    pub fn fully_explained(&self) -> Result<(), String> {
        if self.failures.iter().any(Failure::is_fatal) {
            Err("a crash or a compile, syntax or import error kept something from running; fix that first".into())
        } else if self.cut_short {
            Err("the run ended before it printed its totals".into())
        } else if let Some(doubt) = self.first_doubt() {
            Err(doubt.clone())
        } else if self.failures.is_empty() {
            Err("its output names no failure; have it write a JUnit report and set `junit`".into())
        } else {
            Ok(())
        }
    }

    fn first_doubt(&self) -> Option<&String> {
        let configured = self.sources.iter().filter_map(|source| source.configured_hazard.as_ref());
        self.doubts.iter().chain(configured).chain(&self.miscounts).next()
    }

    /// For a JUnit report, which shows neither a run that stopped early nor low coverage.
    pub fn consider_output(&mut self, output: &str, dir: &Path) {
        let printed = read(output, dir);
        if printed.ran.is_some() {
            self.doubts.extend(printed.doubts);
            if !self.failures.iter().any(Failure::is_fatal) {
                self.failures.extend(printed.failures.into_iter().filter(Failure::is_fatal));
            }
        }
        self.sources = printed.sources;
        self.doubts.extend(script::doubts_in_output(output, &self.sources));
    }

    /// Takes the check's own command line into account, since the output does not show a
    /// fail-fast flag there, nor the rest of an `a && b`.
    pub fn consider_command(&mut self, command: &str, output: &str) {
        if command.contains("--no-fail-fast") {
            for source in &mut self.sources {
                source.configured_hazard = None;
            }
        }
        self.doubts.extend(script::doubt(command, output, &self.sources));
    }
}

/// Node names a test's file only when it fails, so the other lists lack that part of the id.
fn names(ids: &[String], id: &str) -> bool {
    let unqualified = id.split_once(" > ").map_or(id, |(_, name)| name);
    ids.iter().any(|listed| listed == id || listed == unqualified)
}

/// Reads the cleaned stdout and stderr of a command that ran in `dir`.
pub fn read(output: &str, dir: &Path) -> Reading {
    let mut reading = Reading::default();
    if output.is_empty() {
        return reading;
    }
    let project = place::Project::at(dir);
    for runner in runner::marked_in(output) {
        scan::scan(runner, output, &project, &mut reading);
    }
    if reading.failures.is_empty() && reading.ran.is_none() {
        scan::scan(runner::fallback(), output, &project, &mut reading);
    }
    if !reading.failures.is_empty() {
        reading.doubts.extend(script::doubts_in_output(output, &reading.sources));
    }
    reading
}
