//! A turn that got no verdict: its guards' findings are open, and its other checks are owed.

use super::guards::Guards;
use super::{file_checks, policy_files};
use crate::authorship;
use crate::check::CheckResult;
use crate::error::Result;
use crate::model::{Attribution, Discards, InForce, Notice, Phase, Session, Unjudged};
use crate::policy::{Check, Level, OWN_CHECK, POLICY_FILE};
use crate::rules::{recording, records, undo};
use crate::state::{Checkout, Sessions};
use crate::tree::{NewRules, RelPath, Snapshot};
use crate::{store, text};

/// Records a session's changes up to `now`, and gives what to tell the person.
pub fn note(
    checkout: &mut Checkout,
    id: &str,
    now: Snapshot,
    why: Unjudged,
) -> Result<Option<Notice>> {
    let head = checkout.tree.head()?;
    checkout.state.ledger.set_head(head.commit.clone());
    let turn = checkout.state.sessions.turn_mut(id)?;
    if turn.is_settled_on(now) {
        return Ok(None);
    }
    turn.set_noted_on(now);
    let changes = authorship::of_turn(&checkout.tree, turn, now)?;
    undo::remember(&mut checkout.state.ledger, id, &changes, &head, store::now());
    note_discards(checkout, id, &changes)?;
    let because = format!("files changed, and {}", why.because());
    let Ok(rules) = checkout.state.rules_of(id) else {
        if changes.unverified().next().is_some() {
            checkout.state.ledger.owe_every_check(&because);
        }
        return Ok(None);
    };
    let rules = policy_files::in_scope(checkout, rules, now, &changes)?;
    let results = without_commands(checkout, id, &rules, now, &changes, &because)?;
    record(checkout, id, &rules, results, &changes, why)
}

fn record(
    checkout: &mut Checkout,
    id: &str,
    rules: &InForce,
    mut results: Vec<CheckResult>,
    changes: &Attribution,
    why: Unjudged,
) -> Result<Option<Notice>> {
    let state = &mut checkout.state;
    let session = state.sessions.get_mut(id)?;
    for result in &mut results {
        recording::record(&mut state.ledger, Some(session), rules, result);
    }
    let owed = text::list(
        results.iter().filter(|result| result.is_unverified()).map(|result| &result.name),
        8,
    );
    let findings = results.iter().filter(|result| result.is_open()).flat_map(CheckResult::findings);
    let findings = findings.filter(|finding| !finding.blame.is_known());
    let findings = text::list(findings.map(|finding| finding.text.trim_end_matches('.')), 3);
    if owed.is_empty() && findings.is_empty() {
        return Ok(None);
    }
    session.told_mut().open = false;
    let holds_policy = state.ledger.has_open_change_to(POLICY_FILE);
    Ok(Some(Notice::Unjudged {
        files: changes.count_unverified().max(1),
        why,
        owed,
        findings,
        holds_policy,
    }))
}

/// Tells the person of uncommitted work that the turn threw away, and keeps it for `restore`.
pub fn note_discards(checkout: &mut Checkout, id: &str, changes: &Attribution) -> Result<()> {
    let discarded = match changes.discards() {
        Discards::Known(discarded) => discarded,
        Discards::Unknown(why) => {
            return checkout.state.notify_once(id, Notice::DiscardsUnknown(why.clone()));
        }
    };
    if discarded.is_empty() {
        return Ok(());
    }
    undo::remember_discards(
        &mut checkout.state.ledger,
        id,
        discarded,
        &checkout.tree.head()?,
        store::now(),
    );
    let files: Vec<RelPath> =
        discarded.iter().take(Notice::MAX_FILES).map(|change| change.path.clone()).collect();
    checkout.state.notify_once(id, Notice::Discarded { files, total: discarded.len() })
}

/// What can be said of the changes with no command run.
fn without_commands(
    checkout: &Checkout,
    id: &str,
    rules: &InForce,
    now: Snapshot,
    changes: &Attribution,
    because: &str,
) -> Result<Vec<CheckResult>> {
    let session = checkout.state.sessions.get(id)?;
    let held = session.require_turn()?.attempts().held();
    let guards = Guards::new(checkout, Some(session), changes, now, true)?;
    let mut results = Vec::new();
    for check in rules.checks().filter(|check| check.at_stop && check.level == Level::Block) {
        if check.is_guard() {
            let input = guards.input(check);
            let is_paused =
                session.pause().everything || session.pause().checks.contains(&check.name);
            if !is_paused && (input.is_touched() || held.contains(&check.name)) {
                results.push(guards.evaluate(check, &input)?);
            }
        } else if changes.unverified().any(|change| check.covers(&change.path))
            && !is_verified(checkout, session, rules, check, now, changes)?
        {
            results.push(file_checks::owed(check, changes, because));
        }
    }
    Ok(results)
}

/// Whether a stop or a person has seen the check pass on these very files.
fn is_verified(
    checkout: &Checkout,
    session: &Session,
    rules: &InForce,
    check: &Check,
    now: Snapshot,
    changes: &Attribution,
) -> Result<bool> {
    if check.command().is_none() {
        return Ok(file_checks::evaluate(checkout, rules, check, now, changes)?.has_passed());
    }
    let turn = session.require_turn()?.serial();
    let passed = records::of(&checkout.state.ledger, check).filter(|record| record.has_passed());
    match passed
        .and_then(|record| record.run.as_ref())
        .filter(|run| !run.is_the_agents && run.serial >= turn)
    {
        Some(run) => Ok(!checkout
            .tree
            .diff(run.snapshot, now)?
            .iter()
            .any(|change| check.covers(&change.path))),
        None => Ok(false),
    }
}

/// At a prompt of session `own`, notes every turn that has no verdict. Gives the snapshot, if it took one.
pub fn note_all(
    checkout: &mut Checkout,
    own: &str,
    news: &mut Vec<Notice>,
) -> Result<Option<Snapshot>> {
    let (turns, now) = unfinished_turns(checkout)?;
    for (id, end) in turns {
        let session = checkout.state.sessions.get(&id)?;
        let sees_tools = session.require_turn()?.traces().sees_tools();
        let is_at_work = Sessions::may_be_at_work(session);
        if id != own && sees_tools && is_at_work {
            news.extend(note_own_files(checkout, &id, end)?);
            continue;
        }
        news.extend(note(
            checkout,
            &id,
            end,
            if id == own { Unjudged::Interrupted } else { Unjudged::OtherSession },
        )?);
        // What changes from now on is not that agent's, unless it speaks again.
        let head = checkout.tree.head()?;
        let turn = checkout.state.sessions.turn_mut(&id)?;
        if !is_at_work && sees_tools {
            turn.suspend(end, head);
        } else if !is_at_work {
            turn.abandon();
        }
    }
    Ok(now)
}

/// A running turn's changes are its own business, but a policy that it changed must not come into force.
fn note_own_files(checkout: &mut Checkout, id: &str, now: Snapshot) -> Result<Option<Notice>> {
    let changes = authorship::of_turn(&checkout.tree, checkout.state.sessions.turn_mut(id)?, now)?;
    let Ok(rules) = checkout.state.rules_of(id) else {
        return Ok(None);
    };
    let check = Check::own_files();
    let guards =
        Guards::new(checkout, Some(checkout.state.sessions.get(id)?), &changes, now, true)?;
    let input = guards.input(&check);
    if !input.is_touched() {
        return Ok(None);
    }
    let results = vec![guards.evaluate(&check, &input)?];
    checkout.state.sessions.turn_mut(id)?.attempts_mut().hold(OWN_CHECK);
    record(checkout, id, &rules, results, &changes, Unjudged::OtherSession)
}

/// The most files that any turn has changed without a verdict on them, and whether a turn is running.
pub fn count_files(checkout: &mut Checkout) -> Result<(usize, bool)> {
    let (turns, now) = unfinished_turns(checkout)?;
    let mut most = 0;
    for (id, end) in turns {
        let turn = checkout.state.sessions.turn_mut(&id)?;
        let changes = authorship::of_turn(&checkout.tree, turn, end)?;
        if turn.is_settled_on(end) || turn.attempts().last_stop_had(&changes.digest()) {
            continue;
        }
        let is_owed = match checkout.state.rules_of(&id) {
            Ok(rules) => without_commands(
                checkout,
                &id,
                &policy_files::in_scope(checkout, rules, end, &changes)?,
                end,
                &changes,
                "",
            )?
            .iter()
            .any(|result| result.is_open() || result.is_unverified()),
            Err(_) => true,
        };
        most = most.max(if is_owed { changes.count_unverified() } else { 0 });
    }
    Ok((most, now.is_some()))
}

/// A session, and the files up to which its turn may have made changes.
type UnfinishedTurn = (String, Snapshot);

/// Also gives the snapshot, if a running turn needed one.
fn unfinished_turns(checkout: &mut Checkout) -> Result<(Vec<UnfinishedTurn>, Option<Snapshot>)> {
    let is_any_working =
        checkout.state.sessions.iter().filter_map(Session::turn).any(|turn| turn.is_working());
    let now = is_any_working.then(|| checkout.snapshot(NewRules::HideNothing)).transpose()?;
    let end = |session: &Session| match session.turn()?.phase() {
        Phase::Working => Some((session.id().to_owned(), now?)),
        Phase::Waiting(then) => Some((session.id().to_owned(), *then)),
        Phase::Released(..) | Phase::Abandoned => None,
    };
    Ok((checkout.state.sessions.iter().filter_map(end).collect(), now))
}
