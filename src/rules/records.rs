//! Keeps a check's record: what fails, since when, and what that says of the cause.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::evaluation::Evaluated;
use crate::check::{CheckResult, Detail, Failure, Finding};
use crate::model::{KnownFailure, Ledger, Origin, Record, Run, belongs_to};
use crate::policy::{Check, Kind};
use crate::text;
use crate::tree::Id;

/// A command that ends sooner never got going: the checks before it had used up the deadline.
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(50);
const MAX_HIDDEN_FAILURES: usize = 1000;
const MAX_FLAKY_TESTS: usize = 200;

/// These are faults of the machine far more often than of a change, in lower case.
const OUTAGES: &[&str] = &[
    "connection refused",
    "connectionrefused",
    "econnrefused",
    "could not connect",
    "can't connect",
    "cannot connect",
    "couldn't connect",
    "failed to connect",
    "unable to connect",
    "getaddrinfo",
    "name resolution",
    "could not resolve host",
    "network is unreachable",
    "no space left on device",
];

/// Equal for checks that test the same thing.
pub fn definition(check: &Check) -> String {
    match check.command() {
        Some(run) => {
            text::digest([format!("{} {:?} {:?} {:?}", run.command, run.dir, run.env, run.exit)])
        }
        None => text::digest([check.demand()]),
    }
}

/// Guards and `clean` judge only the turn's own changes, so none of their failures is old.
pub fn is_kept_for(check: &Check) -> bool {
    !check.is_guard() && !matches!(check.kind, Kind::Clean)
}

pub fn of<'a>(ledger: &'a Ledger, check: &Check) -> Option<&'a Record> {
    ledger.records().get(&check.name).filter(|record| record.definition == definition(check))
}

/// The failures of these checks that were on record before a turn, or with no turn so far.
pub fn failing_before<'a>(
    ledger: &Ledger,
    checks: impl Iterator<Item = &'a Check>,
    turn: Option<u64>,
) -> BTreeMap<String, Vec<String>> {
    let mut failing = BTreeMap::new();
    for check in checks {
        // A package's record has a definition of its own, which only a stop can work out.
        let is_its = |(name, record): &(&String, &Record)| {
            if **name == check.name {
                record.definition == definition(check)
            } else {
                belongs_to(name, &check.name)
            }
        };
        for (name, record) in
            ledger.records().iter().filter(|(_, record)| !record.failures.is_empty()).filter(is_its)
        {
            let old = record
                .failures
                .iter()
                .filter(|(_, known)| turn.is_none_or(|turn| known.since < turn));
            failing.insert(
                name.clone(),
                old.take(MAX_HIDDEN_FAILURES).map(|(id, _)| id.clone()).collect(),
            );
        }
    }
    failing
}

/// The checks whose latest run passed on all of these very files, outside the agent's shell.
pub fn passing_on(ledger: &Ledger, files: Id) -> BTreeSet<String> {
    let is_proof =
        |run: &Run| run.snapshot.files() == files && run.files.is_empty() && !run.is_the_agents;
    let records = ledger.records().iter();
    let passing =
        records.filter(|(_, it)| it.has_passed() && it.run.as_ref().is_some_and(is_proof));
    passing.map(|(name, _)| name.clone()).collect()
}

/// How a failure fails. Where a run may hide more, only the whole output shows that it is the same.
pub fn manner(failure: &Failure, finding: &Finding) -> String {
    if failure.has_timed_out() {
        String::new()
    } else if failure.inexcusable.is_some() {
        failure.fingerprint.clone()
    } else {
        format!("{} {}", finding.count, finding.manner)
    }
}

/// One run of a check, and who ran it.
pub struct Sighting<'a> {
    pub check: &'a Check,
    pub evaluated: &'a Evaluated,
    pub run: Run,
    /// `None` for a person.
    pub session: Option<&'a str>,
    /// The checkout's count of events when the session's turn began.
    pub turn_began: Option<u64>,
    /// The session has changed something that the check covers.
    pub agent_changed: bool,
}

impl Sighting<'_> {
    /// The record after this run.
    pub fn record(&self, previous: Option<&Record>) -> Record {
        let result = &self.evaluated.result;
        let mut record = previous.cloned().unwrap_or_default();
        record.definition = definition(self.check);
        self.count_timeouts(&mut record);
        record.flaky.extend(
            self.flaky_tests(previous)
                .into_iter()
                .take(MAX_FLAKY_TESTS.saturating_sub(record.flaky.len())),
        );
        record.run = Some(self.run.clone());
        record.is_incomplete =
            result.failure().is_some_and(|failure| failure.inexcusable.is_some());
        record.failures = match result.failure() {
            Some(failure) => self.failures(failure, previous),
            None => BTreeMap::new(),
        };
        if let Some(previous) = previous.filter(|_| record.is_incomplete) {
            for (id, hidden) in previous.failures.iter().take(MAX_HIDDEN_FAILURES) {
                record.failures.entry(id.clone()).or_insert_with(|| hidden.clone());
            }
        }
        record
    }

    /// The tests that failed at the last run and pass now, although nothing has happened since.
    pub fn flaky_tests(&self, previous: Option<&Record>) -> Vec<String> {
        let result = &self.evaluated.result;
        let mut flaky = result.flaky.clone();
        let is_complete = result.failure().is_none_or(|failure| failure.inexcusable.is_none());
        let is_rerun = |run: &Run| {
            self.turn_began.is_some_and(|began| run.serial >= began)
                && run.snapshot.files() == self.run.snapshot.files()
                && run.tool_calls == self.run.tool_calls
                && run.environment == self.run.environment
        };
        if let Some(previous) = previous
            && self.check.command().is_some()
            && is_complete
            && !previous.is_incomplete
            && previous.run.as_ref().is_some_and(is_rerun)
        {
            let failing: BTreeSet<&String> =
                result.findings().iter().map(|finding| &finding.id).collect();
            flaky.extend(previous.failures.keys().filter(|id| !failing.contains(id)).cloned());
        }
        flaky
    }

    fn count_timeouts(&self, record: &mut Record) {
        let result = &self.evaluated.result;
        if !result.has_timed_out() {
            record.has_finished = true;
            record.timeouts.clear();
        } else if let Some(session) = self.session
            && !record.has_finished
            && result.took >= Some(SHORTEST_TIMEOUT)
        {
            *record.timeouts.entry(session.to_owned()).or_default() += 1;
        }
    }

    fn failures(
        &self,
        failure: &Failure,
        previous: Option<&Record>,
    ) -> BTreeMap<String, KnownFailure> {
        let known = |finding: &Finding| {
            let manner = manner(failure, finding);
            let earlier = previous.and_then(|record| record.failures.get(&finding.id));
            // A failure that has no name is known only by how it fails.
            let is_same = |earlier: &&KnownFailure| {
                finding.count <= earlier.count
                    && (failure.is_itemised() || earlier.manner == manner)
            };
            let known = match earlier.filter(is_same) {
                Some(earlier) => KnownFailure { count: finding.count, manner, ..earlier.clone() },
                None => KnownFailure {
                    count: finding.count,
                    origin: self.origin(failure, finding, previous),
                    since: self.run.serial,
                    seen_by: self.session.map(str::to_owned),
                    manner,
                    carried: BTreeMap::new(),
                },
            };
            (finding.id.clone(), known)
        };
        failure.findings.iter().map(known).collect()
    }

    fn origin(&self, failure: &Failure, finding: &Finding, previous: Option<&Record>) -> Origin {
        let Some(session) = self.session.filter(|_| self.agent_changed) else {
            return Origin::Found;
        };
        if self.evaluated.added_tests.contains(&finding.id) {
            return Origin::AddedTest;
        }
        // With `{files}`, a run says nothing of the files that it was not given.
        let covers_these_files =
            |run: &Run| self.run.files.iter().all(|file| run.files.binary_search(file).is_ok());
        let Some(previous) =
            previous.filter(|record| record.run.as_ref().is_some_and(covers_these_files))
        else {
            return Origin::NoRecord;
        };
        let hid_more = previous.is_incomplete
            && !previous.failures.values().any(|known| known.was_caused_by(session));
        if !self.evaluated.changed_by_others.is_empty() {
            Origin::MaybeOthers
        } else if hid_more || is_outage(failure, finding) {
            Origin::Unclear
        } else {
            Origin::Caused
        }
    }
}

fn is_outage(failure: &Failure, finding: &Finding) -> bool {
    let says_so = |line: &String| {
        let line = line.to_lowercase();
        OUTAGES.iter().any(|outage| line.contains(outage))
    };
    matches!(failure.detail, Detail::NotStarted(_))
        || says_so(&finding.text)
        || failure.excerpt().iter().any(says_so)
}

/// Whether a result says anything about what fails.
pub fn is_conclusive(result: &CheckResult) -> bool {
    result.has_passed() || result.failure().is_some()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::Sighting;
    use crate::check::{Blame, CheckResult, Detail};
    use crate::model::{Origin, Record, Run};
    use crate::rules::Evaluated;
    use crate::rules::Why;
    use crate::testing::{SESSION, TURN, failing, snapshot, tests_check};
    use crate::tree::RelPath;

    fn red(tests: &[&str]) -> Evaluated {
        let tests: Vec<_> = tests.iter().map(|test| (*test, Blame::Agent)).collect();
        Evaluated::new(failing(&tests), Why::AgentChanged)
    }

    fn broken(detail: Detail) -> Evaluated {
        let result = CheckResult::broken(&tests_check(), "broken", "why").with_detail(detail);
        Evaluated::new(
            CheckResult { took: Some(Duration::from_secs(1)), ..result },
            Why::AgentChanged,
        )
    }

    /// The record after these runs, each on the files of that name.
    fn after(runs: &[(&str, Evaluated)]) -> Record {
        let mut record = None;
        for (files, evaluated) in runs {
            let run = Run {
                snapshot: snapshot(files),
                files: Vec::new(),
                serial: TURN,
                tool_calls: 0,
                environment: String::new(),
                is_the_agents: false,
            };
            let check = &tests_check();
            let agent_changed = *files != "start";
            let sighting = Sighting {
                check,
                evaluated,
                run,
                session: Some(SESSION),
                turn_began: Some(TURN),
                agent_changed,
            };
            record = Some(sighting.record(record.as_ref()));
        }
        record.unwrap()
    }

    #[test]
    fn the_run_before_says_where_a_failure_came_from() {
        let beside_others =
            Evaluated { changed_by_others: vec![RelPath::new("src/theirs")], ..red(&["a"]) };
        let added = Evaluated { added_tests: ["a".into()].into(), ..red(&["a"]) };
        let crash = || broken(Detail::Excerpt(Vec::new()));
        for (runs, expected) in [
            (vec![("1", red(&["a"]))], Origin::NoRecord),
            (vec![("start", red(&["a"]))], Origin::Found),
            (vec![("1", added)], Origin::AddedTest),
            (vec![("1", red(&[])), ("2", red(&["a"]))], Origin::Caused),
            (vec![("1", red(&[])), ("2", beside_others)], Origin::MaybeOthers),
            (vec![("1", red(&["a"])), ("2", red(&["a", "b"]))], Origin::NoRecord),
            (vec![("1", crash()), ("2", red(&["a"]))], Origin::Unclear),
            // A crash in between neither launders a break nor makes an old failure new.
            (vec![("1", red(&[])), ("2", crash()), ("3", red(&["a"]))], Origin::Caused),
            (vec![("start", red(&["a"])), ("2", crash()), ("3", red(&["a"]))], Origin::Found),
        ] {
            assert_eq!(after(&runs).failures["a"].origin, expected);
        }
    }

    #[test]
    fn a_fault_of_the_machine_is_not_put_down_to_the_change() {
        for detail in
            [Detail::NotStarted(Vec::new()), Detail::Excerpt(vec!["db: Connection refused".into()])]
        {
            assert_eq!(
                after(&[("1", red(&[])), ("2", broken(detail))]).failures["broken"].origin,
                Origin::Unclear
            );
        }
    }

    #[test]
    fn a_test_is_flaky_if_it_turns_green_on_the_same_files() {
        assert_eq!(
            after(&[("1", red(&["a", "b"])), ("1", red(&["b"]))]).flaky,
            ["a".into()].into()
        );
        assert!(after(&[("1", red(&["a"])), ("2", red(&[]))]).flaky.is_empty());
    }

    #[test]
    fn timeouts_count_only_until_the_check_is_seen_to_finish() {
        let timeout = || ("1", broken(Detail::TimedOut(Vec::new())));
        assert_eq!(after(&[timeout(), timeout()]).timeouts[SESSION], 2);
        assert!(after(&[("1", red(&[])), timeout(), timeout()]).timeouts.is_empty());
    }
}
