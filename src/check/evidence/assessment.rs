//! Turns a finished command into a result.

use super::excuses::{no_longer_failing, with_ids_from_packages, without_accepted};
use super::findings;
use super::other_checkout::{borrowed_package, is_in_another_worktree};
use super::ran::Ran;
use super::renames::accepted_after_renames;
use super::seen::Seen;
use crate::check::originals::has_no_test_yet;
use crate::check::reader::{self, Reading};
use crate::check::scope::is_package;
use crate::check::{CheckResult, Detail, Finding};
use crate::policy::Accepted;
use crate::process::Ending;

const NOT_FINISHED: &str = "the run did not finish";
/// From here up, shells and `timeout` report a command that was killed or never started.
const FIRST_ABNORMAL_CODE: i32 = 124;
/// Set in Codex's sandbox, where Node hears nothing from its test files but their exit codes.
/// A stop runs outside it, and reuses no pass from another environment.
const NO_SOCKETS: &str = "CODEX_SANDBOX_NETWORK_DISABLED";

/// A failure with no parts. `rest` continues the summary.
fn broken(ran: &Ran, rest: &str, why_inexcusable: &str) -> CheckResult {
    let mut result = CheckResult::broken(ran.check, &(ran.summary() + rest), why_inexcusable);
    let excerpt = reader::excerpt(ran.output);
    result = result.with_detail(match ran.finished.ending {
        Ending::TimedOut => Detail::TimedOut(excerpt),
        Ending::NotStarted(_) | Ending::Exited(126 | 127) => Detail::NotStarted(excerpt),
        _ => Detail::Excerpt(excerpt),
    });
    for finding in result.failure_mut().into_iter().flat_map(|failure| &mut failure.findings) {
        finding.manner = reader::fingerprint(ran.output);
        finding.files = ran.existing(&reader::mentioned_paths(ran.output, &ran.dir()));
    }
    result
}

/// `reading` is an error if the check's report is missing, stale or unreadable.
pub fn assess(
    ran: &Ran,
    reading: Result<Reading, String>,
    accepted: &Accepted,
    seen: &mut Seen,
) -> CheckResult {
    let Ending::Exited(code) = ran.finished.ending else {
        return broken(ran, "", NOT_FINISHED);
    };
    let reading = match reading {
        Ok(reading) => reading,
        Err(problem) => return broken(ran, &format!(", and {problem}"), &problem),
    };
    let had_totals = seen.had_totals;
    seen.had_totals |= reading.tests.is_some() && !reading.is_silent_when_green;
    // A report lists a test that passed on a retry once for each try.
    let never_passed = reading.failures.iter().any(|failure| !reading.has_passed(&failure.id));
    let report_is_red = code == 0 && ran.run.junit.is_some() && never_passed;
    let is_green = ran.run.exit.contains(&code) || is_package_without_tests(ran, code, &reading);
    if !is_green || report_is_red {
        return assess_red(ran, code, reading, accepted, seen);
    }
    if let Some(problem) = hollow_pass(ran, code, &reading, had_totals) {
        return broken(ran, &format!(", but {problem}"), problem);
    }
    if let Some(file) = reading.silent_file(&ran.run.command.to_string())
        && !ran.env.variables().contains_key(std::ffi::OsStr::new(NO_SOCKETS))
    {
        let problem = format!("{file} ended before its first test, perhaps through process.exit");
        return broken(ran, &format!(", but {problem}"), &problem);
    }
    if let Some(package) = borrowed_package(ran) {
        let problem = format!(
            "node_modules leads to the {} of another checkout; install the packages in this one",
            package.display()
        );
        return broken(ran, &format!(", but {problem}"), &problem);
    }
    let mut dodged = Vec::new();
    if ran.runs_whole_suite() {
        dodged.extend(seen.still_failing(&reading));
        dodged.extend(seen.vanished(&reading));
    }
    let result = complete(ran, dodged, accepted);
    if result.has_passed() {
        return result;
    }
    uncounted(ran, ", but tests that failed earlier in this turn were not seen to pass", result)
}

/// Among the packages that a `dir` with `*` stands for, some may have no tests at all. pytest
/// then exits 5, and jest and vitest 1.
fn is_package_without_tests(ran: &Ran, code: i32, reading: &Reading) -> bool {
    let is_empty = reading.ran_no_test() && reading.tests.is_none_or(|totals| totals.skipped == 0);
    let is_all_that_ran = || reading.is_whole_command(&ran.run.command.to_string(), ran.output);
    is_package(ran.check) && is_empty && (code == 0 || matches!(code, 1 | 5) && is_all_that_ran())
}

/// Why an accepted exit code proves nothing.
fn hollow_pass(ran: &Ran, code: i32, reading: &Reading, had_totals: bool) -> Option<&'static str> {
    // With `{files}`, or a code that the policy lists, an empty run is what was asked for.
    let expects_tests = code == 0 && ran.runs_whole_suite();
    let lacks_totals = had_totals && reading.tests.is_none() && !reading.hides_passes;
    if ran.run.stdout_empty && ran.finished.output.wrote_stdout {
        Some("it printed to stdout, which must stay empty")
    } else if reading.cut_short() || expects_tests && lacks_totals {
        Some("the run ended without its totals, so the tests did not finish")
    } else {
        let is_empty = expects_tests && reading.ran_no_test();
        let has_none =
            || is_package_without_tests(ran, code, reading) || has_no_test_yet(ran.run, &ran.dir());
        (is_empty && !has_none()).then_some("it ran no test")
    }
}

fn assess_red(
    ran: &Ran,
    code: i32,
    mut reading: Reading,
    accepted: &Accepted,
    seen: &mut Seen,
) -> CheckResult {
    let variable = |name: &str| {
        let value = ran.env.variables().get(std::ffi::OsStr::new(name))?;
        Some(value.to_string_lossy().into_owned())
    };
    reading.consider_environment(&variable, ran.output);
    reading.consider_command(&ran.run.command.to_string(), ran.output);
    let explained = explained(ran, code, &reading);
    if explained.is_ok() {
        reading.failures.retain(|failure| !is_in_another_worktree(failure, ran));
    }
    let (fatal, mut findings) = findings::of(&reading.failures, ran);
    let accepted = &with_ids_from_packages(accepted, ran, &reading.failures);
    let accepted = &*accepted_after_renames(accepted, ran.check, ran.root, &findings);
    if ran.runs_whole_suite() {
        if explained.is_ok() {
            findings.extend(seen.vanished(&reading));
        }
        seen.remember(ran, &reading, |id| accepted.count(&ran.check.name, id) > 0);
    }
    let Err(why) = explained else {
        return complete(ran, findings, accepted);
    };
    let (findings, excused) = without_accepted(findings, ran.check, accepted);
    let is_partial = !fatal.is_empty() || reading.cut_short();
    let findings = [fatal, findings].concat();
    if findings.is_empty() {
        let rest = format!(", and its accepted failures do not explain that: {why}");
        return CheckResult { excused, ..broken(ran, if excused > 0 { &rest } else { "" }, &why) };
    }
    let result = CheckResult {
        excused,
        ..CheckResult::of(ran.check, &ran.summary(), findings).inexcusable(&why)
    };
    if is_partial { uncounted(ran, ", and not all of it could run", result) } else { result }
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
    let no_longer_failing = if ran.runs_whole_suite() {
        no_longer_failing(accepted, ran.check, &findings)
    } else {
        Vec::new()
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
    let lines = result.findings().iter().map(|finding| finding.text.clone()).collect();
    result.with_summary(&(ran.summary() + rest)).with_detail(Detail::Excerpt(lines))
}
