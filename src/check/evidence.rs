//! What a finished command proves. The exit code decides; the output explains, and can only
//! turn red into green through a person's acceptance.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::reader::{self, Failure, FailureKind, Reading};
use super::{CheckResult, Finding};
use crate::policy::{Accepted, Check, Run};
use crate::process::{Ending, Finished};
use crate::text;
use crate::tree::RelPath;

const NOT_FINISHED: &str = "the run did not finish";

/// What a check's earlier runs in this turn showed.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Seen {
    pub had_totals: bool,
    /// Tests that failed and have not been seen to pass.
    failed: BTreeSet<String>,
    /// How many tests ran when they failed.
    tests_run: u64,
}

pub struct Ran<'a> {
    pub check: &'a Check,
    pub run: &'a Run,
    pub finished: &'a Finished,
    pub output: &'a str,
    /// The check's own timeout, unless the stop's deadline came first.
    pub limit: Option<Duration>,
}

pub fn ending(ending: &Ending, limit: Option<Duration>) -> String {
    match (ending, limit) {
        (Ending::Exited(code), _) => format!("exited {code}"),
        (Ending::Killed | Ending::Interrupted, _) => "was killed by a signal".to_owned(),
        (Ending::TimedOut, Some(limit)) => format!("timed out after {}", text::duration(limit)),
        (Ending::TimedOut, None) => "timed out at the deadline".to_owned(),
        (Ending::NotStarted(why), _) => format!("did not start: {why}"),
    }
}

/// `reading` is an error if the check's report is missing, stale or unreadable.
pub fn judge(
    ran: &Ran,
    reading: Result<Reading, String>,
    accepted: &Accepted,
    seen: &mut Seen,
) -> CheckResult {
    let Ran {
        check,
        run,
        finished,
        output,
        ..
    } = *ran;
    let command = run.command.to_string();
    let shown = text::clip(
        &command.split_whitespace().collect::<Vec<_>>().join(" "),
        120,
    );
    let what = format!("`{shown}` {}", ending(&finished.ending, ran.limit));
    let broken = |summary: &str, why: &str| CheckResult {
        excerpt: reader::excerpt(output),
        ..CheckResult::broken(check, summary, why)
    };
    let Ending::Exited(code) = finished.ending else {
        return CheckResult {
            timed_out: finished.ending == Ending::TimedOut,
            ..broken(&what, NOT_FINISHED)
        };
    };
    let mut reading = match reading {
        Ok(reading) => reading,
        Err(problem) => return broken(&format!("{what}, and {problem}"), NOT_FINISHED),
    };
    let report_is_red = code == 0 && run.junit.is_some() && !reading.failures.is_empty();
    let exit_is_green = run.exit.contains(&code) && !report_is_red;
    let had_totals = seen.had_totals;
    seen.had_totals |= reading.tests.is_some();

    if exit_is_green {
        // With `{files}`, or a code that the policy lists, an empty run is what was asked for.
        let expects_tests = code == 0 && !run.command.takes_files();
        let problem = if run.stdout_empty && finished.output.wrote_stdout {
            Some("it printed to stdout, which must stay empty")
        } else if reading.cut_short() || expects_tests && had_totals && reading.tests.is_none() {
            Some("the run ended without its totals, so the tests did not finish")
        } else {
            (expects_tests && reading.ran_no_test()).then_some("it ran no test")
        };
        if let Some(problem) = problem {
            return broken(&format!("{what}, but {problem}"), problem);
        }
        reading.failures.clear();
    } else {
        reading.consider_command(&command, output);
    }
    let explained = match finished.output.is_cut && run.junit.is_none() {
        _ if exit_is_green => Ok(()),
        true => Err("its output was too long to read whole; set `junit`".to_owned()),
        false => reading.fully_explained(),
    };

    let mut findings = findings(&reading.failures, run);
    if explained.is_ok() && !run.command.takes_files() {
        findings.extend(vanished(&reading, seen));
    }
    let is_accepted = |id: &str| accepted.count(&check.name, id) > 0;
    let failed = reading
        .failures
        .iter()
        .filter(|failure| failure.kind == FailureKind::Test && !is_accepted(&failure.id));
    seen.failed.extend(failed.map(|failure| failure.id.clone()));
    seen.tests_run = if seen.failed.is_empty() {
        0
    } else {
        seen.tests_run.max(tests_run(&reading))
    };

    let stale = no_longer_failing(accepted, check, &findings);
    let is_fatal = |id: &str| {
        reading
            .failures
            .iter()
            .any(|failure| failure.kind == FailureKind::Fatal && failure.id == id)
    };
    let (excused, findings): (Vec<Finding>, Vec<Finding>) =
        findings.into_iter().partition(|finding| {
            finding.count <= accepted.count(&check.name, &finding.id) && !is_fatal(&finding.id)
        });
    let result = match explained {
        Ok(()) => {
            let no_longer_failing = if run.command.takes_files() {
                Vec::new()
            } else {
                stale
            };
            CheckResult {
                no_longer_failing,
                ..CheckResult::of(check, &what, findings)
            }
        }
        Err(why) if !findings.is_empty() => CheckResult {
            inexcusable: Some(why),
            ..CheckResult::of(check, &what, findings)
        },
        Err(why) if excused.is_empty() => broken(&what, &why),
        Err(why) => broken(
            &format!("{what}, and its accepted failures do not explain that: {why}"),
            &why,
        ),
    };
    CheckResult {
        excused: excused.iter().map(|finding| finding.count).sum(),
        ..result
    }
}

pub fn no_longer_failing(accepted: &Accepted, check: &Check, found: &[Finding]) -> Vec<String> {
    let found: HashSet<&str> = found.iter().map(|finding| finding.id.as_str()).collect();
    accepted
        .ids(&check.name)
        .filter(|id| !found.contains(id))
        .map(str::to_owned)
        .collect()
}

/// One finding an id, in the order of the output.
fn findings(failures: &[Failure], run: &Run) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    let mut positions = BTreeMap::new();
    for failure in failures {
        let position = *positions.entry(&failure.id).or_insert(findings.len());
        match findings.get_mut(position) {
            Some(repeated) => {
                repeated.count += 1;
                // The accepted occurrence may be the one shown, so the others get their lines too.
                if let Some(line) = failure
                    .place
                    .as_ref()
                    .and_then(|place| place.line)
                    .filter(|_| repeated.count <= 4)
                {
                    repeated.text += &format!(" (also line {line})");
                }
            }
            None => findings.push(finding(failure, run)),
        }
    }
    findings
}

fn finding(failure: &Failure, run: &Run) -> Finding {
    let dir = run.dir.trim_start_matches("./").trim_end_matches('/');
    let path = failure.place.as_ref().map(|place| match dir {
        _ if std::path::Path::new(&place.path).has_root() => place.path.clone(),
        "" | "." => place.path.clone(),
        dir => format!("{dir}/{}", place.path),
    });
    let line = failure.place.as_ref().and_then(|place| place.line);
    let place = path
        .as_ref()
        .map(|path| line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")));
    let message = [failure.name.as_str(), failure.detail.as_str()];
    let message = message
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(": ");
    let text = place.map_or_else(|| message.clone(), |place| format!("{place} {message}"));
    Finding {
        path: path.map(RelPath::new),
        line,
        ..Finding::new(&failure.id, &text)
    }
}

fn tests_run(reading: &Reading) -> u64 {
    reading
        .tests
        .map_or(0, |totals| totals.passed.saturating_add(totals.failed))
}

/// Tests that failed earlier in the turn, and that this complete run neither fails nor passes.
fn vanished(reading: &Reading, seen: &mut Seen) -> Vec<Finding> {
    let failing: HashSet<&String> = reading.failures.iter().map(|failure| &failure.id).collect();
    let (now, before) = (tests_run(reading), seen.tests_run);
    let mut findings = Vec::new();
    seen.failed.retain(|id| {
        let fate = match () {
            () if failing.contains(id) => return true,
            () if reading.was_skipped(id) => "is now skipped".to_owned(),
            () if reading.has_passed(id) => return false,
            () if !reading.passed.is_empty() => "no longer runs".to_owned(),
            // The runner does not name what passed, so only its totals can tell.
            () if now < before => format!("may no longer run: {now} tests ran, down from {before}"),
            () => return false,
        };
        findings.push(Finding::new(
            format!("vanished: {id}"),
            &format!("{id} failed earlier in this turn and {fate}"),
        ));
        true
    });
    findings
}
