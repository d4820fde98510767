//! Follows failing tests through a turn, so that only passing gets rid of one.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::ran::Ran;
use crate::check::Finding;
use crate::check::reader::{Failure, FailureKind, Reading};
use crate::error::Result;
use crate::text;
use crate::tree::{Change, RelPath, Tree};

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
    /// Where they were declared, as far as that could be found.
    declarations: BTreeMap<String, Declaration>,
    /// The most tests that ran, and that were skipped, while any of them failed.
    tests_run: u64,
    tests_skipped: u64,
    /// How many passed in the latest run that failed.
    tests_passed: u64,
    /// The originals judge the turn's edits to other tests, which change the totals.
    totals_may_differ: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Declaration {
    file: RelPath,
    /// The test's name as the file spells it.
    name: String,
    /// The file did not have that name when the turn began.
    is_new: bool,
}

impl Seen {
    /// Call it before a run, with the turn's changes. A test in a file that `is_defining` is
    /// left to the originals, and one that the turn added may be renamed or merged.
    pub fn consider_changes(
        &mut self,
        tree: &Tree,
        changes: &[&Change],
        is_defining: &dyn Fn(&RelPath) -> bool,
    ) -> Result<()> {
        if self.failed.is_empty() {
            return Ok(());
        }
        self.totals_may_differ =
            changes.iter().any(|change| change.before.is_some() && is_defining(&change.path));
        for change in changes {
            let in_file = |declared: &&mut Declaration| declared.file == change.path;
            if !self.declarations.values_mut().any(|declared| in_file(&declared)) {
                continue;
            }
            if is_defining(&change.path) {
                self.declarations
                    .retain(|id, declared| declared.file != change.path || !self.failed.remove(id));
                self.totals_may_differ = true;
                continue;
            }
            let at_start = match change.before {
                Some(before) => tree.read_version(&change.path, before, None)?,
                None => Some(Vec::new()),
            };
            let at_start = at_start.as_deref().map(text::decode);
            for declared in self.declarations.values_mut().filter(in_file) {
                declared.is_new = at_start.as_ref().is_some_and(|it| !it.contains(&declared.name));
            }
        }
        Ok(())
    }

    pub(super) fn remember(
        &mut self,
        ran: &Ran,
        reading: &Reading,
        is_accepted: impl Fn(&str) -> bool,
    ) {
        let mut sources = HashMap::new();
        let tests = reading.failures.iter().filter(|failure| failure.kind == FailureKind::Test);
        for failure in tests.filter(|failure| !is_accepted(&failure.id)) {
            let id = &failure.test;
            // pytest lists a test as passed although its subtest or its teardown failed.
            if (reading.has_passed(id) && !failure.is_counted_again) || reading.was_skipped(id) {
                self.namesakes.insert(id.clone());
            }
            if self.failed.insert(id.clone()) {
                let declared = declaration(ran, failure, &mut sources);
                self.declarations.extend(declared.map(|declared| (id.clone(), declared)));
            }
        }
        if !self.failed.is_empty() {
            self.tests_run = self.tests_run.max(reading.tests_run);
            self.tests_skipped = self.tests_skipped.max(skipped(reading));
            self.tests_passed = passed(reading);
        }
    }

    /// Tests that fail as before, in a run whose exit code now hides that.
    pub(super) fn still_failing(&self, reading: &Reading) -> Vec<Finding> {
        // A runner that retries prints a test's failure and then its pass.
        let counted = reading.tests.is_none_or(|totals| totals.failed > 0);
        let failing = reading.failing_tests();
        (self.failed.iter())
            .filter(|id| counted && failing.contains(id.as_str()) && !reading.has_passed(id))
            .map(|id| Finding::new(id, &format!("{id} still fails")))
            .collect()
    }

    /// Tests that failed earlier, and that this complete run neither fails nor passes.
    pub(super) fn vanished(&mut self, reading: &Reading) -> Vec<Finding> {
        let failing = reading.failing_tests();
        self.forget_merged(reading, |id| failing.contains(id));
        let mut findings = Vec::new();
        for id in std::mem::take(&mut self.failed) {
            if !failing.contains(id.as_str()) {
                let Some(fate) = self.fate(&id, reading) else {
                    self.declarations.remove(&id);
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

    /// Lets go of the turn's own tests once some test passes in their place.
    fn forget_merged(&mut self, reading: &Reading, still_fails: impl Fn(&str) -> bool) {
        let is_new = |id: &String| self.declarations.get(id).is_some_and(|it| it.is_new);
        let (new, old): (Vec<String>, Vec<String>) =
            self.failed.iter().filter(|id| !still_fails(id)).cloned().partition(is_new);
        let gained = passed(reading).saturating_sub(self.tests_passed + old.len() as u64);
        if gained > 0 && skipped(reading) <= self.tests_skipped {
            self.tests_run =
                self.tests_run.saturating_sub((new.len() as u64).saturating_sub(gained));
            for id in new {
                self.failed.remove(&id);
                self.declarations.remove(&id);
            }
        }
    }

    /// What became of a test that no longer fails, unless it passes.
    fn fate(&self, id: &str, reading: &Reading) -> Option<String> {
        let is_complete = !reading.hides_passes;
        if !self.namesakes.contains(id) {
            if reading.has_passed(id) {
                return None;
            } else if reading.was_skipped(id) {
                return Some("is now skipped".into());
            } else if is_complete && !reading.passed.is_empty() {
                return Some("no longer runs".into());
            }
        }
        // Names cannot tell, so the totals have to.
        let has_totals = reading.tests.is_some() || !reading.passed.is_empty();
        if !is_complete || !has_totals || self.totals_may_differ {
            None
        } else if skipped(reading) > self.tests_skipped {
            let before = self.tests_skipped;
            Some(format!("may now be skipped: {} skipped, up from {before}", skipped(reading)))
        } else {
            let before = self.tests_run;
            let run = reading.tests_run;
            (run < before).then(|| format!("may no longer run: {run} ran, down from {before}"))
        }
    }
}

fn skipped(reading: &Reading) -> u64 {
    reading.tests.map_or(reading.skipped.len() as u64, |totals| totals.skipped)
}

fn passed(reading: &Reading) -> u64 {
    reading.tests_run.saturating_sub(reading.failing_tests().len() as u64)
}

/// The first file that the failure names and that holds the test's name.
fn declaration(
    ran: &Ran,
    failure: &Failure,
    sources: &mut HashMap<RelPath, String>,
) -> Option<Declaration> {
    let last_part = |id: &'_ str, separator| id.rsplit(separator).next().unwrap_or(id).to_owned();
    let name =
        [" > ", " › ", "::"].into_iter().fold(failure.test.clone(), |id, it| last_part(&id, it));
    let name = name.split(['[', '(']).next().unwrap_or_default().trim();
    // rspec and mocha put the names of the enclosing groups first.
    let endings = [0].into_iter().chain(name.match_indices([' ', '#', '.']).map(|(at, _)| at + 1));
    let endings: Vec<&str> = endings.map(|at| &name[at..]).filter(|it| !it.is_empty()).collect();
    ran.existing(&failure.paths).into_iter().find_map(|file| {
        let source = sources.entry(file.clone()).or_insert_with(|| {
            // Without a declaration, the test is only followed more strictly.
            text::decode(&std::fs::read(file.under(ran.root)).unwrap_or_default()).into_owned()
        });
        let name = endings.iter().find(|ending| source.contains(*ending))?;
        Some(Declaration { file, name: (*name).to_owned(), is_new: false })
    })
}
