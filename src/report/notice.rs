//! The words of a notice.

use crate::model::Notice;
use crate::policy::{ACCEPTED_FILE, POLICY_FILE};
use crate::text;
use crate::tree::RelPath;

pub fn words(notice: &Notice) -> String {
    match notice {
        Notice::Text(words) => words.clone(),
        Notice::StateLost => "The state was lost or damaged and has been started again: attempts, goals and open findings are forgotten.".into(),
        Notice::SnapshotsLost => "The stored snapshots were lost or damaged, so changes are judged against the last commit and guards only tell you.".into(),
        Notice::StartNotSeen => "There is no record of this turn's start (state was lost, or the hooks are new), so it is judged against HEAD and guards only tell you.".into(),
        Notice::PolicyInForce { checks, .. } if checks.is_empty() => format!("{POLICY_FILE} is in force; it has only goals."),
        Notice::PolicyInForce { checks, is_first: true } => format!("{POLICY_FILE} is in force: {checks}."),
        Notice::PolicyInForce { checks, .. } => format!("{POLICY_FILE} has changed, and is now in force: {checks}."),
        Notice::AcceptancesInForce => format!("{ACCEPTED_FILE} has changed, and is now in force."),
        Notice::PolicyGone => format!("{POLICY_FILE} is gone, so nothing is checked any more."),
        Notice::PolicyUnreadable(error) => format!("Nothing can be checked in this turn: {error}"),
        Notice::EarlierPolicyUsed => format!("The change to {POLICY_FILE} is an open finding, so the earlier policy was used. See `notyet status`."),
        Notice::NothingRecorded(why) => format!("Nothing was recorded: {why}."),
        Notice::StillOpen { check } => format!("{check} is not in play, but is still open: `notyet status` shows it."),
        Notice::Unjudged { files, why, owed, findings, holds_policy } => {
            let mut words = format!("{} changed, and {}.", text::counted(*files, "file"), why.because());
            if !owed.is_empty() {
                words += &format!(" Unverified: {owed}.");
            }
            if !findings.is_empty() {
                words += &format!(" Open: {findings}. If that was you, `/notyet accept` closes it.");
            }
            if *holds_policy {
                words += &format!(" Until then the earlier {POLICY_FILE} stays in force.");
            }
            words
        }
        Notice::PersonsEdits { files } => format!("Not checked, since the agent did not change them: {files}."),
        Notice::PersonsGuardedEdits { check, findings } => format!("Not the agent's doing, so {check} holds nothing up: {findings}."),
        Notice::Discarded { files, total } => discarded(files, *total),
        Notice::DiscardsUnknown(why) => format!("It is unknown whether the agent discarded uncommitted work: {why}."),
        Notice::StraysEnded { programs } => format!("A check left {programs} running, which notyet ended. Start a server that must outlive a check yourself."),
        Notice::SettingsChangeRefused => "A settings change that would have switched notyet off was refused for this session; the file itself is still changed.".into(),
        Notice::GoalSet { name, session } => format!("The goal {name} was set for session {session}."),
        Notice::GoalSetByEnvironment { name } => format!("NOTYET_GOAL set the goal {name}."),
        Notice::GoalNotSet(error) => format!("NOTYET_GOAL was not set: {error}"),
        Notice::GoalCleared { session } => format!("The goal of session {session} was cleared."),
        Notice::GoalUndefined => format!("The goal is no longer in {POLICY_FILE}, so it has been cleared."),
        Notice::GoalProtectsNothing { path } => format!("The goal protects {path}, which does not exist. Is that a typo?"),
        Notice::Paused { checks, session } => switched("paused", checks, session),
        Notice::Resumed { checks, session } => switched("resumed", checks, session),
        Notice::Accepted { check, count, findings } => format!("Accepted {} of {check}: {findings}.", text::counted(*count, "finding")),
        Notice::Saved { count } => format!("Saved {} in {ACCEPTED_FILE}; commit it.", text::counted(*count, "finding")),
        Notice::Restored { files, kept_in } => format!("Restored {files}; what stood there is in {kept_in}."),
    }
}

fn switched(how: &str, checks: &str, session: &str) -> String {
    match checks {
        "" => format!("The gate was {how} for session {session}."),
        _ => format!("The gate was {how} for {checks} in session {session}."),
    }
}

fn discarded(files: &[RelPath], total: usize) -> String {
    let mut names = text::list(files, Notice::MAX_FILES);
    let mut paths: Vec<String> =
        files.iter().map(|file| text::shell_word(&file.to_string()).into_owned()).collect();
    if total > files.len() {
        names += &format!(" and {} more", total - files.len());
        paths = vec![".".into()];
    }
    let dashes = if paths.iter().any(|path| path.trim_start_matches('\'').starts_with('-')) {
        "-- "
    } else {
        ""
    };
    format!(
        "The agent discarded uncommitted work in {names}. `notyet restore {dashes}{}` brings it back.",
        paths.join(" ")
    )
}
