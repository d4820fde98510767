//! What the agent reads.

use super::section::{self, Section};
use crate::check::{Blame, CheckResult, Finding, Status, Subject};
use crate::gate::Verdict;
use crate::policy::{Goal, Level};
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
        .filter(|result| result.status != Status::Skipped && result.level == Level::Block)
        .count();
    let verb = if failing.len() == 1 { "fails" } else { "fail" };
    let mut header = format!(
        "Not yet: {} of {in_play} checks {verb} (attempt {} of {}).\n",
        failing.len(),
        verdict.attempts,
        verdict.limit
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

fn section(result: &CheckResult, offers_hand_over: bool) -> Section {
    let own: Vec<&Finding> =
        result.findings.iter().filter(|finding| finding.blame == Blame::Agent).collect();
    let mut section = Section::of(result, &own);
    if result.subject == Subject::Change {
        let otherwise = if offers_hand_over { "hand over" } else { "say so" };
        section.advice.push(format!("If you changed it and were not asked to, undo that. Otherwise leave it and {otherwise}."));
    }
    section
}

/// The goal's checks and limits, for the agent or the person.
pub fn goal_terms(goal: &Goal) -> String {
    let checks: String = goal
        .checks
        .iter()
        .map(|check| format!("  {}: {}\n", check.name, text::printable(&check.demand())))
        .collect();
    let time = goal
        .time
        .map(|time| format!(", within {} of the first", text::duration(time)))
        .unwrap_or_default();
    format!(
        "It is met when these hold, with the project's own checks:\n{checks}Limit: {}{time}.",
        text::counted(goal.attempts as usize, "attempt")
    )
}

pub fn briefing(goal: &Goal) -> String {
    format!(
        "The user has set a notyet goal. Work on it now.\nTask: {}\n{}\nEach time you stop, notyet runs the checks and sends you back if one fails. `notyet check` gives the same verdict and spends no attempt.",
        goal.task,
        goal_terms(goal)
    )
}
