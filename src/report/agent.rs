//! What the agent reads at a block.

use std::collections::BTreeSet;

use super::section::{self, Section};
use crate::check::{Blame, CheckResult, Detail, Failure, Subject};
use crate::model::{ReviewKind, Verdict};
use crate::policy::Level;
use crate::text;

/// Claude Code puts the reason into the context twice.
const MAX_REASON_BYTES: usize = 3000;
/// With less than this for each check, only their names are worth giving.
const SMALLEST_SECTION: usize = 48;
const TASK_BYTES: usize = 300;

const FIX: &str = "Fix the cause without weakening a check.";
const HAND_OVER: &str = " If that conflicts with your instructions, cannot be done,\nor needs the user's answer, hand over: end your reply with the line \"NOTYET: <why>\".";

pub fn reason(verdict: &Verdict) -> String {
    let mut failing: Vec<&CheckResult> =
        verdict.results.iter().filter(|result| result.blocks()).collect();
    failing.sort_by_key(|result| result.subject != Subject::Change);
    let in_play = verdict
        .results
        .iter()
        .filter(|result| !result.is_skipped() && result.level == Level::Block);
    let (failed, in_play) = (count_checks(failing.iter().copied()), count_checks(in_play));
    let verb = if failed == 1 { "fails" } else { "fail" };
    let mut header = format!(
        "Not yet: {failed} of {in_play} checks {verb} (attempt {} of {}).\n",
        verdict.attempts,
        verdict.limit.unwrap_or(verdict.attempts)
    );
    if let Some(goal) = &verdict.goal {
        header += &format!("Goal: {}\n", text::clip(&text::printable(&goal.task), TASK_BYTES));
    }
    let mut footer = String::from("\n\n");
    if failing.iter().any(|result| result.subject == Subject::Change) {
        footer +=
            "`notyet restore PATH` undoes all your changes to a file, and keeps the user's own.\n";
    }
    if verdict.is_shared {
        footer += "Another session is changing files here too. Leave alone what you did not change, and say so.\n";
    }
    footer += FIX;
    footer += if verdict.offers_hand_over { HAND_OVER } else { "" };

    let space = MAX_REASON_BYTES - header.len() - footer.len() - 1;
    let body = if failing.len() * SMALLEST_SECTION > space {
        let names = |most| {
            format!(
                "Failing: {}. Run `notyet check` for the details.",
                text::list(failing.iter().map(|result| &result.name), most)
            )
        };
        (1..=failing.len().min(space / 3))
            .rev()
            .map(names)
            .find(|names| names.len() <= space)
            .unwrap_or_default()
    } else {
        let sections: Vec<Section> =
            failing.iter().map(|result| section(result, verdict.offers_hand_over)).collect();
        section::share(&sections, space, "\n\n")
    };
    format!("{header}\n{body}{footer}")
}

/// A check's reviews count with it.
fn count_checks<'a>(results: impl Iterator<Item = &'a CheckResult>) -> usize {
    results.map(|result| ReviewKind::check_of(&result.name)).collect::<BTreeSet<_>>().len()
}

fn section(result: &CheckResult, offers_hand_over: bool) -> Section {
    let mut section = Section::of_result(result);
    if let Some(failure) = result.failure() {
        let advice = match result.subject {
            Subject::Change => vec![about_changes(failure, offers_hand_over)],
            _ => [whose(failure, offers_hand_over), remedy(failure).map(str::to_owned)]
                .into_iter()
                .flatten()
                .collect(),
        };
        section.advice.extend(advice);
    }
    section
}

fn about_changes(failure: &Failure, offers_hand_over: bool) -> String {
    let is_sent_back = failure.findings.iter().any(|finding| finding.blame.could_be_known());
    match (is_sent_back, offers_hand_over) {
        (true, true) => {
            "Undo the edit and fix the code. If the edit is right, say why in the NOTYET line."
                .into()
        }
        (true, false) => "Undo the edit and fix the code.".into(),
        (false, _) => {
            let otherwise = if offers_hand_over { "hand over" } else { "say so" };
            format!(
                "If you changed it and were not asked to, undo that. Otherwise leave it and {otherwise}."
            )
        }
    }
}

/// What the record says of the failures' age, and what follows for the agent.
fn whose(failure: &Failure, offers_hand_over: bool) -> Option<String> {
    let has = |blame| failure.findings.iter().any(|finding| finding.blame == blame);
    let leave = if offers_hand_over { "leave it and hand over" } else { "say so" };
    Some(if has(Blame::MaybeOthers) {
        let files = text::clip(&text::list(&failure.changed_by_others, 4), 300);
        let others = if files.is_empty() {
            "Other people also changed files".to_owned()
        } else {
            format!("Other people also changed {files}")
        };
        format!("New. {others} since the last run, so it may be theirs. If it is, {leave}.")
    } else if has(Blame::NoRecord) {
        format!(
            "There is no earlier run on record, so it may be old. If it is not yours and not your task, {leave}."
        )
    } else if has(Blame::Old) && has(Blame::Agent) {
        "Fix what is new. What is old was failing before this turn.".into()
    } else if has(Blame::Old) {
        format!("What is old was failing before this turn. If fixing it is not your task, {leave}.")
    } else if has(Blame::Agent) {
        "New in this turn.".into()
    } else if has(Blame::AddedTest) {
        format!("New: you added it in this turn. If it is meant to fail for now, {leave}.")
    } else {
        return None;
    })
}

fn remedy(failure: &Failure) -> Option<&'static str> {
    match failure.detail {
        Detail::TimedOut(_) => Some(
            "Look for a hang or a wait for input in what you changed. If the check is only slow, tell the user: its `timeout` is theirs to raise.",
        ),
        Detail::NotStarted(_) => Some(
            "It could not start. Install the project's dependencies if you may, or tell the user what is missing.",
        ),
        Detail::Itemised | Detail::Excerpt(_) => None,
    }
}
