//! Follows failing tests through a turn, so that only passing gets rid of one.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::check::Finding;
use crate::check::reader::{FailureKind, Reading, Totals};

/// Starts the id of a finding that a failing test has gone. It means nothing outside its turn.
pub const VANISHED: &str = "vanished: ";

/// What a check's earlier runs in this turn showed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Seen {
    pub had_totals: bool,
    /// Tests that failed and have not been seen to pass.
    failed: BTreeSet<String>,
    /// Those of them that share their name with a test that passed or was skipped.
    namesakes: BTreeSet<String>,
    /// The most tests that ran, and that were skipped, while any of them failed.
    tests_run: u64,
    tests_skipped: u64,
}

impl Seen {
    pub(super) fn remember(&mut self, reading: &Reading, is_accepted: impl Fn(&str) -> bool) {
        for id in failing_tests(reading).filter(|id| !is_accepted(id)) {
            if reading.has_passed(id) || reading.was_skipped(id) {
                self.namesakes.insert(id.clone());
            }
            self.failed.insert(id.clone());
        }
        if !self.failed.is_empty() {
            let (run, skipped) = counts(reading);
            self.tests_run = self.tests_run.max(run);
            self.tests_skipped = self.tests_skipped.max(skipped);
        }
    }

    /// Tests that fail as before, in a run whose exit code now hides that.
    pub(super) fn still_failing(&self, reading: &Reading) -> Vec<Finding> {
        // A runner that retries prints a test's failure and then its pass.
        let counted = reading.tests.is_none_or(|totals| totals.failed > 0);
        failing_tests(reading)
            .filter(|id| counted && self.failed.contains(*id) && !reading.has_passed(id))
            .map(|id| Finding::new(id, &format!("{id} still fails")))
            .collect()
    }

    /// Tests that failed earlier, and that this complete run neither fails nor passes.
    pub(super) fn vanished(&mut self, reading: &Reading) -> Vec<Finding> {
        let failing: HashSet<&String> = failing_tests(reading).collect();
        let mut findings = Vec::new();
        for id in std::mem::take(&mut self.failed) {
            if !failing.contains(&id) {
                let Some(fate) = self.fate(&id, reading) else {
                    continue;
                };
                findings.push(Finding::new(
                    format!("{VANISHED}{id}"),
                    &format!("{id} failed earlier and {fate}"),
                ));
            }
            self.failed.insert(id);
        }
        if self.failed.is_empty() {
            *self = Self { had_totals: self.had_totals, ..Self::default() };
        }
        findings
    }

    /// What became of a test that no longer fails, unless it passes.
    fn fate(&self, id: &str, reading: &Reading) -> Option<String> {
        if !self.namesakes.contains(id) {
            if reading.has_passed(id) {
                return None;
            } else if reading.was_skipped(id) {
                return Some("is now skipped".into());
            } else if !reading.passed.is_empty() {
                return Some("no longer runs".into());
            }
        }
        // Names cannot tell, so the totals have to.
        let (run, skipped) = counts(reading);
        if skipped > self.tests_skipped {
            let before = self.tests_skipped;
            Some(format!("may now be skipped: {skipped} skipped, up from {before}"))
        } else {
            let before = self.tests_run;
            (run < before).then(|| format!("may no longer run: {run} ran, down from {before}"))
        }
    }
}

fn failing_tests(reading: &Reading) -> impl Iterator<Item = &String> {
    let tests = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Test);
    tests.map(|failure| &failure.id)
}

/// How many tests ran, and how many were skipped.
fn counts(reading: &Reading) -> (u64, u64) {
    match reading.tests {
        Some(Totals { passed, failed, skipped }) => (passed.saturating_add(failed), skipped),
        // `go test -v` has no totals, but names every test.
        None if !reading.passed.is_empty() => (
            (reading.passed.len() + failing_tests(reading).count()) as u64,
            reading.skipped.len() as u64,
        ),
        None => (0, 0),
    }
}
