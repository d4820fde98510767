//! What the person reads at a stop. Nothing ends red in silence, and each fact is said once.

use std::collections::BTreeSet;

use super::section::{self, Section};
use super::{notice, ways_on};
use crate::check::{CheckResult, Failure, Subject};
use crate::model::{Deferral, Ending, GoalNews, GoalState, Limit, Open, Verdict};
use crate::text;

const OPEN_BYTES: usize = 1800;

/// One open check, with its result if this stop has one.
type Item<'a> = (&'a Open, Option<&'a CheckResult>);

/// The lines as one message, or `None` if there are none.
pub fn signed(lines: Vec<String>) -> Option<String> {
    (!lines.is_empty()).then(|| format!("notyet: {}", lines.join("\n")))
}

pub fn message(verdict: &Verdict) -> Option<String> {
    let result_of = |open: &Open| verdict.results.iter().find(|result| result.name == open.check);
    let unpaused = verdict.open.iter().filter(|open| !verdict.paused.contains(&open.check));
    let items = unpaused.map(|open| (open, result_of(open)));
    let (shown, mut known): (Vec<Item>, Vec<Item>) =
        items.partition(|item| is_shown(&verdict.ending, item));

    let mut lines = Vec::new();
    if shown.is_empty()
        && !known.is_empty()
        && matches!(verdict.ending, Ending::NoWorse | Ending::Unverified)
    {
        lines.push(nothing_new(&verdict.ending, &std::mem::take(&mut known)));
    } else {
        lines.extend(headline(verdict));
    }
    if !verdict.is_block() {
        lines.extend(details(&verdict.ending, &shown));
        lines.extend(
            verdict
                .results
                .iter()
                .flat_map(|result| &result.receipts)
                .map(|receipt| receipt.text.clone()),
        );
        lines.extend(verdict.goal.as_ref().map(goal_line));
        lines.extend(verdict.results.iter().flat_map(warnings));
        if !verdict.paused.is_empty() {
            lines.push(format!(
                "Paused, so not checked: {}. `/notyet resume` ends that.",
                text::list(&verdict.paused, 8)
            ));
        }
    }
    lines.extend(verdict.results.iter().filter_map(flaky_line));
    lines.extend(verdict.notices.iter().map(notice::words));
    if !known.is_empty() && (verdict.must_recall || !lines.is_empty() || verdict.is_block()) {
        lines.push(format!("Still open: {}. See `notyet status`.", in_brief(&known)));
    }
    signed(lines)
}

/// Whether a check is shown in full. One that the person knows of is only named.
fn is_shown(ending: &Ending, (_, result): &Item) -> bool {
    let is_news = |result: &CheckResult| {
        result.is_unverified() || result.findings().iter().any(|finding| !finding.blame.is_known())
    };
    matches!(
        ending,
        Ending::HandedOver(_) | Ending::Stuck | Ending::Exhausted(_) | Ending::NotPrompted
    ) || result.is_some_and(is_news)
}

fn nothing_new(ending: &Ending, known: &[Item]) -> String {
    let state = match ending {
        Ending::NoWorse => "no-worse: nothing new fails",
        _ => "unverified: a check fails as it did before, which may hide more",
    };
    format!("{state}. Still open: {}.", in_brief(known))
}

fn headline(verdict: &Verdict) -> Option<String> {
    let name = |result: &CheckResult| match result.excused {
        0 => result.name.clone(),
        excused => format!("{} ({excused} accepted)", result.name),
    };
    let passed =
        text::list(verdict.results.iter().filter(|result| result.has_passed()).map(name), 30);
    let also_passed = if passed.is_empty() { String::new() } else { format!(" Passed: {passed}.") };
    Some(match &verdict.ending {
        Ending::Unchanged | Ending::Blocked | Ending::Deferred { files: 0, .. } => return None,
        Ending::Deferred { why, files } => {
            let why = match why {
                Deferral::PlanMode => "the agent is in plan mode",
                Deferral::Subagent => "a background subagent is still at work",
            };
            format!("deferred: {} not checked yet: {why}.", text::counted(*files, "changed file"))
        }
        Ending::Paused => "paused: the gate is off for this session, and nothing was checked. `/notyet resume` switches it on.".into(),
        Ending::Passed if passed.is_empty() => "no check blocks.".into(),
        Ending::Passed => format!("passed: {passed}."),
        Ending::NoWorse => "no-worse: what fails is not this turn's doing.".into(),
        Ending::HandedOver(why) => format!("the agent handed over: {why}\nStill open:"),
        Ending::Review(why) => format!("review: the agent changed what is checked, and says: {why}"),
        Ending::Stuck => "stuck: the agent stopped three times with the same files and findings. Still open:".into(),
        Ending::Exhausted(limit) => format!("exhausted: {}. Still open:", used_up(*limit)),
        Ending::Unverified => format!("unverified: not everything could be judged.{also_passed}"),
        Ending::NotPrompted => "unverified: no prompt began this turn, so the agent was not sent back.".into(),
        Ending::Error(error) => format!("error, so nothing was verified: {error}"),
    })
}

fn used_up(limit: Limit) -> String {
    match limit {
        Limit::Attempts(most) => {
            format!("the limit of {} is used up", text::counted(most as usize, "attempt"))
        }
        Limit::Time(time) => format!("the time limit of {} is used up", text::duration(time)),
        Limit::HostCap(most) => format!("this host allows {most} blocks in a turn"),
        Limit::IdleBlocks(idle) => format!("{idle} blocks in a row changed no file"),
    }
}

fn details(ending: &Ending, shown: &[Item]) -> Vec<String> {
    if shown.is_empty() {
        return Vec::new();
    }
    let mut lines = Vec::new();
    if matches!(ending, Ending::Passed | Ending::Unchanged) {
        lines.push("Open, though it may not be the agent's doing:".to_owned());
    }
    let sections: Vec<Section> =
        shown.iter().map(|(open, result)| Section::of_open(open, *result)).collect();
    lines.push(section::share(&sections, OPEN_BYTES.max(sections.len() * 100), "\n"));
    lines.extend(ways_on::after_a_stop(shown.iter().map(|(open, _)| *open)));
    lines
}

fn goal_line(goal: &GoalNews) -> String {
    let state = match goal.state {
        GoalState::Active => "is not met, and stays set",
        GoalState::Met => "is met",
        GoalState::MetWithNoChange => "is met, with no change to any file",
        GoalState::Exhausted => "is not met; its limit is used up, so it has been cleared",
    };
    let mut line = format!("The goal ({}) {state}.", goal.name);
    if matches!(goal.state, GoalState::Met | GoalState::MetWithNoChange) && !goal.not_run.is_empty()
    {
        line += &format!(
            " Not run: {}; `notyet check --goal {}` runs that too.",
            text::list(&goal.not_run, 8),
            text::shell_word(&goal.name)
        );
    }
    line
}

/// What a check has to say that blocks nothing.
fn warnings(result: &CheckResult) -> Vec<String> {
    let mut warnings = result.notes.clone();
    if result.is_warning() {
        let findings =
            result.findings().iter().filter(|_| result.failure().is_some_and(Failure::is_itemised));
        let findings = text::list(
            findings.map(|finding| text::clip(finding.text.trim_end_matches('.'), 200)),
            3,
        );
        let parts: Vec<&str> =
            [result.summary(), &findings].into_iter().filter(|part| !part.is_empty()).collect();
        warnings.insert(0, parts.join(": "));
    }
    warnings.iter().take(6).map(|warning| format!("Warning: {}: {warning}", result.name)).collect()
}

pub(super) fn flaky_line(result: &CheckResult) -> Option<String> {
    let tests =
        text::list(result.flaky.iter().map(|test| text::clip(&text::printable(test), 160)), 4);
    (!tests.is_empty()).then(|| {
        format!("Flaky in {}: {tests} failed and then passed on the same files.", result.name)
    })
}

fn in_brief(items: &[Item]) -> String {
    let brief = |(open, _): &Item| {
        let what = match (open.subject, open.findings.len()) {
            (_, 0) => "unverified".to_owned(),
            (Subject::Change, _) => {
                let paths: BTreeSet<_> =
                    open.findings.iter().flat_map(|finding| &finding.path).collect();
                text::clip(&text::list(paths, 2), 120)
            }
            _ if !open.is_itemised => "failing".to_owned(),
            (_, count) => format!("{count} failing"),
        };
        format!("{} ({what})", open.check)
    };
    text::list(items.iter().map(brief), 8)
}
