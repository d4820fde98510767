//! A turn that got no verdict: its guards' findings are open, and its other checks are owed.

use super::changes::TurnChanges;
use super::checkout::Checkout;
use super::in_force::InForce;
use super::judge::{guards_for, judge_files};
use super::open;
use super::session::Phase;
use crate::check::{Blame, CheckResult, Status};
use crate::error::Result;
use crate::policy::{Check, Level, POLICY_FILE};
use crate::text;
use crate::tree::{NewRules, Snapshot};

/// Records the current session's changes up to `now`, and gives what to tell the person.
pub fn note(checkout: &mut Checkout, now: Snapshot, because: &str) -> Result<Option<String>> {
    checkout.state.head = checkout.head()?.commit;
    let turn = checkout.session.turn_mut()?;
    if turn.progress.judged_files == Some(now.files())
        || turn.progress.noted_files.replace(now.files()) == Some(now.files())
    {
        return Ok(None);
    }
    let changes = TurnChanges::of(&checkout.tree, turn, now)?;
    let why = format!("files changed, and {because}");
    let Ok(rules) = checkout.in_force() else {
        if !changes.in_play.is_empty() {
            checkout.state.open.leave_every_check_unverified(&why);
        }
        return Ok(None);
    };
    let mut results = without_running(checkout, &rules, now, &changes, &why)?;
    for result in &mut results {
        open::record(checkout, &rules, result)?;
    }
    let owed = text::list(
        results.iter().filter(|result| result.is_unverified()).map(|result| &result.name),
        8,
    );
    let findings =
        results.iter().filter(|result| result.is_open()).flat_map(|result| &result.findings);
    let findings = findings.filter(|finding| finding.blame != Blame::Earlier);
    let findings = text::list(findings.map(|finding| finding.text.trim_end_matches('.')), 3);
    if owed.is_empty() && findings.is_empty() {
        return Ok(None);
    }
    checkout.session.has_recalled = false;
    let mut notice =
        format!("{} changed, and {because}.", text::counted(changes.in_play.len(), "file"));
    if !owed.is_empty() {
        notice += &format!(" Unverified: {owed}.");
    }
    if !findings.is_empty() {
        notice += &format!(" Open: {findings}. If that was you, `/notyet accept` closes it.");
    }
    if checkout.state.has_open_change_to(POLICY_FILE) {
        notice += &format!(" Until then the earlier {POLICY_FILE} stays in force.");
    }
    Ok(Some(notice))
}

/// What can be said of the changes with no command run.
fn without_running(
    checkout: &Checkout,
    rules: &InForce,
    now: Snapshot,
    changes: &TurnChanges,
    why: &str,
) -> Result<Vec<CheckResult>> {
    let guards = guards_for(checkout, now, changes)?;
    let mut results = Vec::new();
    for check in rules.checks().filter(|check| check.at_stop && check.level == Level::Block) {
        if check.is_guard() {
            let has_failed = guards.turn.progress.failed.contains(&check.name);
            if !checkout.session.is_paused && (guards.is_touched(check) || has_failed) {
                results.push(guards.judge(check)?);
            }
        } else if changes.cover(check) && !has_passed(checkout, rules, check, now, changes)? {
            let paths = changes.in_play.iter().map(|change| &change.path);
            let files =
                paths.filter(|path| check.lists_files() && check.covers(path)).cloned().collect();
            results.push(CheckResult { files, ..CheckResult::unverified(check, why) });
        }
    }
    Ok(results)
}

/// On these very files, at a stop or for a person.
fn has_passed(
    checkout: &Checkout,
    rules: &InForce,
    check: &Check,
    now: Snapshot,
    changes: &TurnChanges,
) -> Result<bool> {
    if check.command().is_none() {
        return Ok(judge_files(checkout, rules, check, now, changes)?.status == Status::Passed);
    }
    let turn = checkout.session.turn()?.serial;
    let pass = checkout
        .state
        .passes
        .get(&check.name)
        .filter(|pass| !pass.is_the_agents && pass.turn >= turn);
    let Some(pass) = pass else { return Ok(false) };
    Ok(!checkout.tree.diff(pass.snapshot, now)?.iter().any(|change| check.covers(&change.path)))
}

/// At a prompt, notes every session's turn that has no verdict. Gives the snapshot, if it took one.
pub fn note_all(checkout: &mut Checkout, news: &mut Vec<String>) -> Result<Option<Snapshot>> {
    let mut held = None;
    for position in 0..=checkout.others.len() {
        checkout.swap_session(position);
        let is_own = position == checkout.others.len();
        if let Some(then) = end_of_changes(checkout, &mut held)? {
            let because = if is_own {
                "the last turn got no verdict"
            } else {
                "another session's turn has no verdict"
            };
            news.extend(note(checkout, then, because)?);
            // What changes from now on is not that agent's, unless it speaks again.
            if !checkout.session.may_be_at_work() {
                let turn = checkout.session.turn_mut()?;
                (turn.phase, turn.progress.is_unsure) = (Phase::Abandoned, true);
            }
        }
        checkout.swap_session(position);
    }
    Ok(held)
}

/// The most files that any turn has changed without a verdict on them. Records nothing.
pub fn count_files(checkout: &mut Checkout, held: &mut Option<Snapshot>) -> Result<usize> {
    let mut most = 0;
    for position in 0..=checkout.others.len() {
        checkout.swap_session(position);
        if let Some(then) = end_of_changes(checkout, held)? {
            most = most.max(files_without_verdict(checkout, then)?);
        }
        checkout.swap_session(position);
    }
    Ok(most)
}

fn files_without_verdict(checkout: &mut Checkout, then: Snapshot) -> Result<usize> {
    let turn = checkout.session.turn_mut()?;
    let changes = TurnChanges::of(&checkout.tree, turn, then)?;
    let progress = &turn.progress;
    if [progress.judged_files, progress.noted_files].contains(&Some(then.files()))
        || progress.stops.last().is_some_and(|(files, _)| *files == changes.digest())
    {
        return Ok(0);
    }
    let is_owed = match checkout.in_force() {
        Ok(rules) => without_running(checkout, &rules, then, &changes, "")?
            .iter()
            .any(|result| result.is_open() || result.is_unverified()),
        Err(_) => true,
    };
    Ok(if is_owed { changes.in_play.len() } else { 0 })
}

/// Up to where the current session's unfinished turn may have changed files.
fn end_of_changes(
    checkout: &mut Checkout,
    held: &mut Option<Snapshot>,
) -> Result<Option<Snapshot>> {
    Ok(match checkout.session.turn.as_ref().map(|turn| &turn.phase) {
        Some(Phase::Working) if held.is_some() => *held,
        Some(Phase::Working) => Some(*held.insert(checkout.snapshot(NewRules::HideNothing)?)),
        Some(Phase::Waiting(then)) => Some(*then),
        Some(Phase::Released(..) | Phase::Abandoned) | None => None,
    })
}
