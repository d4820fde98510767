//! What one command's output, or its reports, say.

use std::collections::HashSet;
use std::path::PathBuf;

use super::counts::Totals;
use super::failure::{Failure, FailureKind, id_in_package};
use super::format::Format;
use super::hazard::Risk;

#[derive(Debug, Clone, Default)]
pub struct Reading {
    pub failures: Vec<Failure>,
    pub tests: Option<Totals>,
    /// How many tests ran, each counted once however often it failed.
    pub tests_run: u64,
    /// Ids of the passing tests; empty unless the output names every one. Look an id up with
    /// [`Reading::has_passed`].
    pub passed: Vec<String>,
    /// Ids of the skipped tests, where the output names them.
    pub skipped: Vec<String>,
    /// A task runner says that some tasks succeeded, and did not show their output.
    pub hides_passes: bool,
    /// The tool may print no totals at all once its tests pass.
    pub is_silent_when_green: bool,
    /// A build tool found tests up to date, and so left their old reports in place.
    pub is_up_to_date: bool,
    /// Where the command ran.
    pub(super) dir: PathBuf,
    /// Some tool counted passing tests without naming them.
    pub(super) unnamed_passes: bool,
    /// Whether any test ran, once a test runner has said either way.
    pub(super) ran: Option<bool>,
    pub(super) cut_short: bool,
    /// A test file that passed without reporting any of the tests that it declares.
    pub(super) silent_file: Option<String>,
    /// Reasons to think that something failed, or never ran, besides `failures`.
    pub(super) doubts: Vec<String>,
    /// Doubts that an option on the command line can still lift.
    pub(super) risks: Vec<Risk>,
    /// Where a tool's totals differ from the failures that could be read.
    pub(super) miscounts: Vec<String>,
    pub(super) sources: Vec<Source>,
}

/// A tool that reported failures, and how many times it ran.
#[derive(Debug, Clone)]
pub struct Source {
    pub format: &'static Format,
    pub runs: usize,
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
        self.ran == Some(false) && !self.hides_passes
    }

    /// A known test runner visibly started and never printed its totals.
    pub fn cut_short(&self) -> bool {
        self.cut_short
    }

    /// The tests that failed, each once.
    pub fn failing_tests(&self) -> HashSet<&str> {
        let tests = self.failures.iter().filter(|failure| failure.kind == FailureKind::Test);
        tests.map(|failure| failure.test.as_str()).collect()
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
        let risks = self.risks.iter().map(|risk| &risk.why);
        self.doubts.iter().chain(risks).chain(&self.miscounts).next()
    }

    /// Adds another tool's, task's or report's part of the same run.
    pub fn add(&mut self, part: Self) {
        self.failures.extend(part.failures);
        self.tests = self.tests.into_iter().chain(part.tests).reduce(Totals::plus);
        self.tests_run = self.tests_run.saturating_add(part.tests_run);
        self.unnamed_passes |= part.unnamed_passes;
        self.passed.extend(part.passed);
        if self.unnamed_passes {
            self.passed.clear();
        }
        self.skipped.extend(part.skipped);
        self.hides_passes |= part.hides_passes;
        self.is_silent_when_green |= part.is_silent_when_green;
        self.is_up_to_date |= part.is_up_to_date;
        self.ran = self.ran.max(part.ran);
        self.cut_short |= part.cut_short;
        self.silent_file = self.silent_file.take().or(part.silent_file);
        self.doubts.extend(part.doubts);
        self.risks.extend(part.risks);
        self.miscounts.extend(part.miscounts);
        self.sources.extend(part.sources);
    }

    /// As seen from the directory in which `package` lies.
    pub(super) fn in_package(mut self, package: &str) -> Self {
        for id in self.passed.iter_mut().chain(&mut self.skipped) {
            if let Some(longer) = id_in_package(id, package) {
                *id = longer;
            }
        }
        self.failures = self.failures.into_iter().map(|one| one.in_package(package)).collect();
        self
    }
}

/// Node names a test's file only when it fails, and the same goes for a package's folder. So the
/// other lists may lack the first part of an id.
fn names(ids: &[String], id: &str) -> bool {
    let unqualified = id.split_once(" > ").map_or(id, |(_, name)| name);
    ids.iter().any(|listed| listed == id || listed == unqualified)
}
