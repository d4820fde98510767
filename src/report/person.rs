//! What the person reads at a stop. Nothing ends red in silence.

use super::section::{self, Section};
use crate::check::{Blame, CheckResult, Status, Subject};
use crate::gate::{GoalNews, GoalState, Open, Outcome, Verdict};
use crate::policy::Level;
use crate::text;

const OPEN_BYTES: usize = 1800;
const WAYS_ON: &str =
    "Ask for a fix, or accept what is open with `/notyet accept` (in a terminal: `notyet accept`).";

/// The lines as one message, or `None` if there are none.
pub fn signed(lines: Vec<String>) -> Option<String> {
    (!lines.is_empty()).then(|| format!("notyet: {}", lines.join("\n")))
}

pub fn message(verdict: &Verdict) -> Option<String> {
    let mut lines: Vec<String> = headline(verdict).into_iter().collect();

    let is_red = matches!(
        verdict.outcome,
        Outcome::HandedOver | Outcome::Stuck | Outcome::Exhausted | Outcome::Unverified
    );
    let result_of = |open: &Open| verdict.results.iter().find(|result| result.name == open.check);
    let is_news = |open: &&Open| {
        result_of(open).is_some_and(|result| {
            result.findings.iter().any(|finding| finding.blame != Blame::Earlier)
                || result.is_unverified()
        })
    };
    let (news, known): (Vec<&Open>, Vec<&Open>) =
        verdict.open.iter().partition(|open| is_red || is_news(open));
    if verdict.outcome != Outcome::Blocked {
        if !news.is_empty() {
            if !is_red {
                lines.push("Open, though it may not be the agent's doing:".to_owned());
            }
            let mut sections: Vec<Section> = news.iter().map(|open| open_section(open)).collect();
            for (section, open) in
                sections.iter_mut().zip(&news).filter(|(section, _)| section.is_excerpt)
            {
                section.items = result_of(open)
                    .map(|result| Section::of(result, &[]).items)
                    .unwrap_or_default();
            }
            lines.push(section::share(&sections, OPEN_BYTES.max(sections.len() * 100), "\n"));
            lines.extend(
                news.iter()
                    .any(|open| open.inexcusable.is_none() && !open.findings.is_empty())
                    .then(|| WAYS_ON.to_owned()),
            );
        }
        lines.extend(verdict.goal.as_ref().map(goal_line));
        lines.extend(verdict.results.iter().flat_map(warnings));
    }
    lines.extend(verdict.notices.iter().cloned());
    if !known.is_empty()
        && (verdict.must_recall || !lines.is_empty() || verdict.outcome == Outcome::Blocked)
    {
        lines.push(recall(&known));
    }
    signed(lines)
}

fn headline(verdict: &Verdict) -> Option<String> {
    let detail = verdict.detail.as_deref().unwrap_or_default();
    let passed =
        verdict.results.iter().filter(|result| result.status == Status::Passed).map(|result| {
            match result.excused {
                0 => result.name.clone(),
                excused => format!("{} ({excused} accepted)", result.name),
            }
        });
    let passed = text::list(passed, 30);
    let also_passed = if passed.is_empty() { String::new() } else { format!(" Passed: {passed}.") };
    Some(match verdict.outcome {
        Outcome::Unchanged | Outcome::Blocked => return None,
        Outcome::Deferred => format!("deferred: {}.", verdict.detail.as_ref()?),
        Outcome::Paused => "paused: the gate is off for this session, and nothing was checked. `/notyet resume` switches it on.".to_owned(),
        Outcome::Passed if passed.is_empty() => "no check blocks.".to_owned(),
        Outcome::Passed => format!("passed: {passed}."),
        Outcome::HandedOver => format!("the agent handed over: {detail}\nStill open:"),
        Outcome::Stuck => "stuck: the agent stopped three times with the same files and findings. Still open:".to_owned(),
        Outcome::Exhausted => format!("exhausted: {detail}. Still open:"),
        Outcome::Unverified if detail.is_empty() => format!("unverified: not everything could be judged.{also_passed}"),
        Outcome::Unverified => format!("unverified: {detail}."),
        Outcome::Error => format!("error, so nothing was verified: {detail}"),
    })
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
    if result.level == Level::Warn && matches!(result.status, Status::Failed | Status::Unverified) {
        let findings = result.findings.iter().filter(|_| result.is_itemised);
        let findings = text::list(
            findings.map(|finding| text::clip(finding.text.trim_end_matches('.'), 200)),
            3,
        );
        let parts: Vec<&str> = [result.summary.as_str(), &findings]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect();
        warnings.insert(0, parts.join(": "));
    }
    warnings.iter().take(6).map(|warning| format!("Warning: {}: {warning}", result.name)).collect()
}

pub(super) fn open_section(open: &Open) -> Section {
    let mut head = open.summary.clone();
    let mut items: Vec<String> = open
        .findings
        .iter()
        .filter(|_| open.is_itemised)
        .map(|finding| finding.text.clone())
        .collect();
    match (open.subject, open.findings.len()) {
        (_, 0) => head.clear(),
        (Subject::Change, 1) => head = items.remove(0),
        (Subject::Change, count) => head = text::counted(count, "finding"),
        (Subject::Command, count) if open.is_itemised => head += &format!(", {count} failing"),
        _ => {}
    }
    if let Some(why) = &open.unverified {
        head +=
            &format!("{}not verified: {why}", if head.is_empty() { "" } else { "; since then " });
    }
    Section {
        name: open.check.clone(),
        head,
        pointer: String::new(),
        items,
        is_excerpt: !open.is_itemised,
        advice: Vec::new(),
    }
}

fn recall(open: &[&Open]) -> String {
    let brief = |open: &&Open| {
        let what = match (open.subject, open.findings.len()) {
            (_, 0) => "unverified".to_owned(),
            (Subject::Change, _) => {
                let paths: std::collections::BTreeSet<_> =
                    open.findings.iter().flat_map(|finding| &finding.path).collect();
                text::clip(&text::list(paths, 2), 120)
            }
            _ if !open.is_itemised => "failing".to_owned(),
            (_, count) => format!("{count} failing"),
        };
        format!("{} ({what})", open.check)
    };
    format!("Still open: {}. See `notyet status`.", text::list(open.iter().map(brief), 8))
}
