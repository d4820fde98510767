//! What a finished command proves. The exit code decides; the output explains, and can only
//! turn red into green through a person's acceptance.

mod findings;
mod seen;

use std::collections::HashSet;
use std::time::Duration;

use super::reader::{self, Reading};
use super::{CheckResult, Finding};
use crate::policy::{Accepted, Check, Run};
use crate::process::{Ending, Finished};
use crate::text;

pub use seen::{Seen, VANISHED};

const NOT_FINISHED: &str = "the run did not finish";
/// From here up, shells and `timeout` report a command that was killed or never started.
const FIRST_ABNORMAL_CODE: i32 = 124;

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

impl Ran<'_> {
    /// "`npm test` exited 1"
    fn summary(&self) -> String {
        let command = text::squeeze(&self.run.command.to_string());
        let ending = ending(&self.finished.ending, self.limit);
        format!("`{}` {ending}", text::clip(&command, 120))
    }

    /// `rest` continues the summary.
    fn broken(&self, rest: &str, why_inexcusable: &str) -> CheckResult {
        CheckResult {
            excerpt: reader::excerpt(self.output),
            ..CheckResult::broken(self.check, &(self.summary() + rest), why_inexcusable)
        }
    }

    /// With `{files}`, each run covers other tests, so no run says anything about the next.
    fn runs_whole_suite(&self) -> bool {
        !self.run.command.takes_files()
    }
}

/// `reading` is an error if the check's report is missing, stale or unreadable.
pub fn judge(
    ran: &Ran,
    reading: Result<Reading, String>,
    accepted: &Accepted,
    seen: &mut Seen,
) -> CheckResult {
    let Ending::Exited(code) = ran.finished.ending else {
        return CheckResult {
            timed_out: ran.finished.ending == Ending::TimedOut,
            ..ran.broken("", NOT_FINISHED)
        };
    };
    let reading = match reading {
        Ok(reading) => reading,
        Err(problem) => return ran.broken(&format!(", and {problem}"), &problem),
    };
    let had_totals = seen.had_totals;
    seen.had_totals |= reading.tests.is_some();
    let report_is_red = code == 0 && ran.run.junit.is_some() && !reading.failures.is_empty();
    if !ran.run.exit.contains(&code) || report_is_red {
        return judge_red(ran, code, reading, accepted, seen);
    }
    if let Some(problem) = hollow_pass(ran, code, &reading, had_totals) {
        return ran.broken(&format!(", but {problem}"), problem);
    }
    let dodged = match ran.runs_whole_suite() {
        true => [seen.still_failing(&reading), seen.vanished(&reading)].concat(),
        false => Vec::new(),
    };
    let result = complete(ran, dodged, accepted);
    match result.findings.is_empty() {
        true => result,
        false => uncounted(
            ran,
            ", but tests that failed earlier in this turn were not seen to pass",
            result,
        ),
    }
}

/// Why an accepted exit code proves nothing.
fn hollow_pass(ran: &Ran, code: i32, reading: &Reading, had_totals: bool) -> Option<&'static str> {
    // With `{files}`, or a code that the policy lists, an empty run is what was asked for.
    let expects_tests = code == 0 && ran.runs_whole_suite();
    if ran.run.stdout_empty && ran.finished.output.wrote_stdout {
        Some("it printed to stdout, which must stay empty")
    } else if reading.cut_short() || expects_tests && had_totals && reading.tests.is_none() {
        Some("the run ended without its totals, so the tests did not finish")
    } else {
        (expects_tests && reading.ran_no_test()).then_some("it ran no test")
    }
}

fn judge_red(
    ran: &Ran,
    code: i32,
    mut reading: Reading,
    accepted: &Accepted,
    seen: &mut Seen,
) -> CheckResult {
    reading.consider_command(&ran.run.command.to_string(), ran.output);
    let explained = explained(ran, code, &reading);
    let (fatal, mut findings) = findings::of(&reading.failures, ran.run);
    if ran.runs_whole_suite() {
        if explained.is_ok() {
            findings.extend(seen.vanished(&reading));
        }
        seen.remember(&reading, |id| accepted.count(&ran.check.name, id) > 0);
    }
    let Err(why) = explained else {
        return complete(ran, findings, accepted);
    };
    let (findings, excused) = without_accepted(findings, ran.check, accepted);
    let is_partial = !fatal.is_empty() || reading.cut_short();
    let findings = [fatal, findings].concat();
    if findings.is_empty() {
        let rest = format!(", and its accepted failures do not explain that: {why}");
        return CheckResult { excused, ..ran.broken(if excused > 0 { &rest } else { "" }, &why) };
    }
    let result = CheckResult {
        inexcusable: Some(why),
        excused,
        ..CheckResult::of(ran.check, &ran.summary(), findings)
    };
    match is_partial {
        true => uncounted(ran, ", and not all of it could run", result),
        false => result,
    }
}

/// Whether the failures that were read are all that is wrong.
fn explained(ran: &Ran, code: i32, reading: &Reading) -> Result<(), String> {
    if ran.finished.output.is_cut && ran.run.junit.is_none() {
        return Err("its output was too long to read whole; set `junit`".into());
    }
    reading.fully_explained()?;
    // Mocha exits with the number of its failures.
    let counts_failures = usize::try_from(code) == Ok(reading.failures.len().min(255));
    if !(0..FIRST_ABNORMAL_CODE).contains(&code) && !counts_failures {
        return Err(format!("exit code {code} means a crash or a timeout"));
    }
    Ok(())
}

/// The result of a run in which nothing is wrong besides `findings`.
fn complete(ran: &Ran, findings: Vec<Finding>, accepted: &Accepted) -> CheckResult {
    let no_longer_failing = match ran.runs_whole_suite() {
        true => no_longer_failing(accepted, ran.check, &findings),
        false => Vec::new(),
    };
    let (findings, excused) = without_accepted(findings, ran.check, accepted);
    CheckResult {
        no_longer_failing,
        excused,
        ..CheckResult::of(ran.check, &ran.summary(), findings)
    }
}

/// Lists the findings without a count. "1 failing (9 last time)" would make a syntax error look
/// like progress.
fn uncounted(ran: &Ran, rest: &str, result: CheckResult) -> CheckResult {
    CheckResult {
        summary: text::printable(&(ran.summary() + rest)),
        is_itemised: false,
        excerpt: result.findings.iter().map(|finding| finding.text.clone()).collect(),
        ..result
    }
}

/// The findings that remain, and how many failures were excused.
fn without_accepted(
    findings: Vec<Finding>,
    check: &Check,
    accepted: &Accepted,
) -> (Vec<Finding>, u64) {
    let (excused, open): (Vec<Finding>, Vec<Finding>) = findings
        .into_iter()
        .partition(|finding| finding.count <= accepted.count(&check.name, &finding.id));
    (open, excused.iter().map(|finding| finding.count).sum())
}

pub fn no_longer_failing(accepted: &Accepted, check: &Check, found: &[Finding]) -> Vec<String> {
    let found: HashSet<&str> = found.iter().map(|finding| finding.id.as_str()).collect();
    accepted.ids(&check.name).filter(|id| !found.contains(id)).map(str::to_owned).collect()
}
