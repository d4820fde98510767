//! What the agent is told before it meets a block: the rules, old failures, and a goal.

use crate::gate::{Briefing, Rules};
use crate::policy::Goal;
use crate::text;

const MOST_CHECKS: usize = 12;
const MOST_FAILURES: usize = 8;
const NAME_BYTES: usize = 120;

pub fn words(briefing: &Briefing, reuses_passes: bool) -> Option<String> {
    let mut lines: Vec<String> = briefing.rules.iter().map(|it| rules(it, reuses_passes)).collect();
    lines.extend(briefing.failing.as_deref().map(failing));
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn short(words: &str) -> String {
    text::clip(&text::printable(&text::squeeze(words)), NAME_BYTES)
}

fn rules(rules: &Rules, reuses_passes: bool) -> String {
    let check = |(name, command): &(String, Option<String>)| match command {
        Some(command) => format!("{name} (`{}`)", short(command)),
        None => name.clone(),
    };
    let mut words = format!(
        "notyet checks this project when you end a turn: {}. To verify your work run `notyet check`",
        text::list(rules.checks.iter().map(check), MOST_CHECKS)
    );
    let has_commands = rules.checks.iter().any(|(_, command)| command.is_some());
    words += if reuses_passes && has_commands {
        ", not those commands: its pass is reused, so nothing runs twice."
    } else {
        "."
    };
    if rules.offers_hand_over {
        words += " If you knowingly leave a check failing, or remove or weaken a test, end your reply with the line \"NOTYET: <why>\".";
    }
    words
}

fn failing(failures: &[String]) -> String {
    let names = text::list(failures.iter().map(|failure| short(failure)), MOST_FAILURES);
    format!("Failing before this turn: {}.", if names.is_empty() { "nothing" } else { &names })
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

pub fn goal(goal: &Goal) -> String {
    format!(
        "The user has set a notyet goal. Work on it now.\nTask: {}\n{}\nEach time you stop, notyet runs the checks and sends you back if one fails. `notyet check` gives the same verdict and spends no attempt.",
        goal.task,
        goal_terms(goal)
    )
}
