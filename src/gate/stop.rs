//! A stop: judge the turn, decide, and remember.

use std::time::Duration;

use super::budget::Budget;
use super::changes::TurnChanges;
use super::checkout::{Checkout, Who};
use super::decide::hand_over_reason;
use super::judge::{Purpose, Scope, judge};
use super::session::{LastStop, Phase};
use super::weigh::{release, weigh};
use super::{Answer, Call, Deferral, Outcome, Project, Stop, Surroundings, Verdict};
use super::{goal, locate, tidy, timeline, unannounced, unjudged};
use crate::error::{Error, Result};
use crate::tree::Snapshot;
use crate::{store, text};

/// A second registration starts a few milliseconds after the first. A block holds the session's
/// lock for this long, so that the second call meets it and knows itself for a duplicate.
const BLOCK_HOLD: Duration = Duration::from_millis(25);
/// A registration that starts through a package runner can be much later.
const OTHER_REGISTRATION_SECONDS: u64 = 10;
const HAND_OVER_BYTES: usize = 600;

pub fn stop(call: &Call, stop: &Stop, around: &dyn Surroundings) -> Result<Answer> {
    let Some(project) = Project::for_call(call, true)? else {
        return Ok(Answer::default());
    };
    let lock = locate::lock_session(call)?;
    let (answer, is_duplicate) = Checkout::with(&project, Who::Caller(call), |checkout| {
        if let Some(last) =
            checkout.session.last_stop.as_ref().filter(|last| repeats(call, last, lock.waited))
        {
            return Ok((last.answer.clone(), true));
        }
        let Some(now) = unannounced::enter_turn(checkout, call, stop, around)? else {
            return Ok((Answer::default(), false));
        };
        let verdict = reach_verdict(checkout, call, stop, around, now)?;
        Ok((conclude(checkout, call, verdict, around)?, false))
    })?;
    if answer.reason.is_some() && !is_duplicate && !call.is_timestamped {
        std::thread::sleep(BLOCK_HOLD.saturating_sub(call.received.elapsed()));
    }
    Ok(answer)
}

/// Makes `status` show an error that kept a stop from being judged, if the state allows.
pub fn record_error(call: &Call, error: &Error, around: &dyn Surroundings) -> Result<Answer> {
    let project = Project::for_call(call, true)?.ok_or_else(|| error.clone())?;
    Checkout::with(&project, Who::Caller(call), |checkout| {
        conclude(checkout, call, Verdict::new(Outcome::Error, Some(error.to_string())), around)
    })
}

fn repeats(call: &Call, last: &LastStop, waited: bool) -> bool {
    let is_other_registration = call.registration != last.registration
        && last.at.abs_diff(store::now()) <= OTHER_REGISTRATION_SECONDS;
    call.digest == last.call_digest && (waited || call.is_timestamped || is_other_registration)
}

fn reach_verdict(
    checkout: &mut Checkout,
    call: &Call,
    stop: &Stop,
    around: &dyn Surroundings,
    now: Snapshot,
) -> Result<Verdict> {
    note_overlap(checkout)?;
    if checkout.session.is_paused {
        unjudged::note(checkout, now, "the gate was paused")?;
        release(checkout, now)?;
        return Ok(Verdict::new(Outcome::Paused, None));
    }
    let rules = match checkout.in_force() {
        Ok(rules) => rules,
        Err(error) => {
            unjudged::note(checkout, now, "the policy could not be read")?;
            release(checkout, now)?;
            return Ok(Verdict::new(Outcome::Error, Some(error.to_string())));
        }
    };
    let has_new_goal = goal::enter_turn(checkout);
    let turn = checkout.session.turn_mut()?;
    let is_judged = turn.progress.judged_files == Some(now.files());
    let has_always = rules.checks().any(|check| check.command().is_some_and(|run| run.always));
    if is_judged && !has_new_goal && !has_always && stop.deferral.is_none() {
        release(checkout, now)?;
        return Ok(Verdict::new(Outcome::Unchanged, None));
    }
    let changes = TurnChanges::of(&checkout.tree, turn, now)?;
    if let Some(deferral) = stop.deferral {
        return defer(checkout, deferral, if is_judged { 0 } else { changes.in_play.len() }, now);
    }
    turn.phase = Phase::Working;
    (turn.progress.judged_files, turn.progress.noted_files) = (None, None);
    let offers_hand_over = rules.policy.limits.hand_over && stop.last_message.is_some();
    let hand_over = hand_over(checkout, stop)?.filter(|_| offers_hand_over);

    let last_files = checkout.session.turn()?.progress.stops.last().map(|(files, _)| files);
    let is_still_open =
        |check: &String| checkout.state.open.iter().any(|open| open.check == *check);
    let failed = &checkout.session.turn()?.progress.failed;
    let mut verdict = if hand_over.is_some()
        && last_files == Some(&changes.digest())
        && failed.iter().any(is_still_open)
    {
        release(checkout, now)?;
        Verdict::new(Outcome::HandedOver, hand_over)
    } else {
        let root = checkout.tree.root.clone();
        let deadline =
            || call.received + rules.policy.limits.deadline.min(around.time_limit(&root));
        let scope =
            Scope { names: &[], purpose: Purpose::Stop, deadline: &deadline, progress: &|_| {} };
        let judgement = judge(checkout, &rules, &scope, now, changes)?;
        weigh(checkout, &rules, stop, judgement, hand_over)?
    };
    let budget = Budget::of(&checkout.session, &rules)?;
    (verdict.attempts, verdict.limit) = (budget.spent.blocks, budget.attempts);
    verdict.offers_hand_over = offers_hand_over;
    verdict.is_shared = checkout.session.turn()?.progress.is_shared;
    verdict.goal = goal::after_stop(checkout, &rules, &verdict, budget.used_up().is_some());
    Ok(verdict)
}

/// Where two sessions' turns overlap, neither can be sure which changes are its own.
fn note_overlap(checkout: &mut Checkout) -> Result<()> {
    let is_shared = checkout.others.iter().any(|other| other.overlaps(&checkout.session));
    let others = checkout.others.iter_mut().filter_map(|other| other.turn.as_mut());
    let own = Some(checkout.session.turn_mut()?).filter(|_| is_shared);
    for turn in others.filter(|turn| turn.is_working()).chain(own) {
        (turn.progress.is_unsure, turn.progress.is_shared) = (true, true);
    }
    Ok(())
}

fn defer(
    checkout: &mut Checkout,
    deferral: Deferral,
    changed: usize,
    now: Snapshot,
) -> Result<Verdict> {
    let (phase, why) = match deferral {
        Deferral::PlanMode => (Phase::Waiting(now), "the agent is in plan mode"),
        Deferral::Subagent => (Phase::Working, "a background subagent is still at work"),
    };
    let turn = checkout.session.turn_mut()?;
    turn.phase = phase;
    turn.progress.awaits_subagent |= deferral == Deferral::Subagent;
    let files = text::counted(changed, "changed file");
    Ok(Verdict::new(
        Outcome::Deferred,
        (changed > 0).then(|| format!("{files} not checked yet: {why}")),
    ))
}

/// The agent's reason for giving up, which counts only after a block.
fn hand_over(checkout: &mut Checkout, stop: &Stop) -> Result<Option<String>> {
    let progress = &mut checkout.session.turn_mut()?.progress;
    let mut message = stop.last_message.as_deref().unwrap_or_default();
    if stop.message_is_cumulative {
        let spoken = std::mem::replace(&mut progress.spoken_bytes, message.len());
        message = message.get(spoken..).unwrap_or(message);
    }
    let why = hand_over_reason(message).filter(|_| progress.spent.blocks > 0);
    Ok(why.map(|why| text::clip(&text::printable(why), HAND_OVER_BYTES)))
}

/// Words the verdict, and stores it for `status` and for a duplicate call.
fn conclude(
    checkout: &mut Checkout,
    call: &Call,
    mut verdict: Verdict,
    around: &dyn Surroundings,
) -> Result<Answer> {
    checkout.state.head = checkout.head()?.commit;
    verdict.notices = std::mem::take(&mut checkout.state.notices);
    verdict.open = checkout.state.open.seen_by(&checkout.session.id);
    verdict.must_recall = !checkout.session.has_recalled;
    // After a block the turn may be interrupted, and what it leaves open must still be told.
    checkout.session.has_recalled = verdict.outcome != Outcome::Blocked
        && (checkout.session.has_recalled || !verdict.open.is_empty());
    let turn = checkout.session.turn.as_ref();
    if verdict.limit == 0 {
        verdict.attempts = turn.map_or(0, |turn| turn.progress.spent.blocks);
    }
    let answer = around.render(&verdict);
    let earlier_reason = checkout.session.last_stop.take().and_then(|last| last.last_reason);
    checkout.session.last_stop = Some(LastStop {
        outcome: verdict.outcome,
        at: store::now(),
        attempts: verdict.attempts,
        limit: verdict.limit,
        seconds: turn.map_or(0, |turn| turn.seconds()),
        answer: answer.clone(),
        last_reason: answer.reason.clone().or(earlier_reason.filter(|_| !verdict.open.is_empty())),
        call_digest: call.digest.clone(),
        registration: call.registration.clone(),
    });
    timeline::add_stop(checkout, &verdict);
    if !checkout.session.sees_prompts {
        tidy::tidy(checkout)?;
    }
    Ok(answer)
}
