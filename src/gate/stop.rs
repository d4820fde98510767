//! A stop: judge the turn, decide, and remember.

use std::time::Duration;

use super::changes::TurnChanges;
use super::checkout::{Checkout, Who};
use super::decide::{Situation, decide, hand_over_reason};
use super::in_force::InForce;
use super::judge::{Judgement, Scope, judge};
use super::session::{Budget, LastStop, Phase, Start};
use super::{Answer, Call, Deferral, Outcome, Project, Stop, Surroundings, Verdict};
use super::{goal, locate, open, tidy, timeline, unannounced};
use crate::check::{Blame, CheckResult, Status};
use crate::error::{Error, Result};
use crate::tree::{NewRules, Snapshot};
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
        open::note_unverified(checkout, now, "the gate was paused")?;
        release(checkout, now)?;
        return Ok(Verdict::new(Outcome::Paused, None));
    }
    let rules = match checkout.in_force() {
        Ok(rules) => rules,
        Err(error) => {
            open::note_unverified(checkout, now, "the policy could not be read")?;
            release(checkout, now)?;
            return Ok(Verdict::new(Outcome::Error, Some(error.to_string())));
        }
    };
    let has_new_goal = goal::enter_turn(checkout);
    let turn = checkout.session.turn_mut()?;
    if matches!(turn.phase, Phase::Released(then, _) if then.same_files(&now)) && !has_new_goal {
        return Ok(Verdict::new(Outcome::Unchanged, None));
    }
    let changes = TurnChanges::of(&checkout.tree, turn, now)?;
    if let Some(deferral) = stop.deferral {
        return defer(checkout, deferral, &changes, now);
    }
    turn.phase = Phase::Working;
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
        let scope = Scope {
            names: &[],
            everything: false,
            reuses: true,
            is_stop: true,
            deadline: &deadline,
            progress: &|_| {},
        };
        let judgement = judge(checkout, &rules, &scope, now, changes)?;
        weigh(checkout, &rules, stop, judgement, hand_over)?
    };
    let (budget, limit, _) = budget(checkout, &rules)?;
    (verdict.attempts, verdict.limit, verdict.offers_hand_over) =
        (budget.blocks, limit, offers_hand_over);
    verdict.goal = goal::after_stop(checkout, &rules, &verdict);
    Ok(verdict)
}

/// Where two sessions' turns overlap, neither can be sure which changes are its own.
fn note_overlap(checkout: &mut Checkout) -> Result<()> {
    let is_shared = checkout.others.iter().any(|other| other.overlaps(&checkout.session));
    checkout.session.turn_mut()?.progress.is_unsure |= is_shared;
    let working = checkout.others.iter_mut().filter_map(|other| other.turn.as_mut());
    working.filter(|turn| turn.is_working()).for_each(|turn| turn.progress.is_unsure = true);
    Ok(())
}

fn defer(
    checkout: &mut Checkout,
    deferral: Deferral,
    changes: &TurnChanges,
    now: Snapshot,
) -> Result<Verdict> {
    let (phase, why) = match deferral {
        Deferral::PlanMode => (Phase::Waiting(now), "the agent is in plan mode"),
        Deferral::Subagent => (Phase::Working, "a background subagent is still at work"),
    };
    checkout.session.turn_mut()?.phase = phase;
    let files = text::counted(changes.in_play.len(), "changed file");
    Ok(Verdict::new(
        Outcome::Deferred,
        (!changes.in_play.is_empty()).then(|| format!("{files} not checked yet: {why}")),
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
    let why = hand_over_reason(message).filter(|_| progress.budget.blocks > 0);
    Ok(why.map(|why| text::clip(&text::printable(why), HAND_OVER_BYTES)))
}

/// What has been spent, and the limits on blocks and time: the goal's, or else the turn's.
fn budget(checkout: &Checkout, rules: &InForce) -> Result<(Budget, u32, Option<Duration>)> {
    Ok(match (&checkout.session.goal, &rules.goal) {
        (Some(active), Some(goal)) => (active.budget, goal.attempts, goal.time),
        _ => (
            checkout.session.turn()?.progress.budget,
            rules.policy.limits.attempts,
            rules.policy.limits.time,
        ),
    })
}

/// Which limit has run out, if one has.
fn used_up(checkout: &Checkout, rules: &InForce, stop: &Stop) -> Result<Option<String>> {
    let (budget, attempts, time) = budget(checkout, rules)?;
    let in_turn = checkout.session.turn()?.progress.budget.blocks;
    let elapsed =
        budget.first_block_at.map(|first| Duration::from_secs(store::now().saturating_sub(first)));
    Ok(match time.filter(|time| elapsed >= Some(*time)) {
        _ if budget.blocks >= attempts => {
            Some(format!("the limit of {} is used up", text::counted(attempts as usize, "attempt")))
        }
        Some(time) => Some(format!("the time limit of {} is used up", text::duration(time))),
        None => stop
            .most_blocks
            .filter(|most| in_turn >= *most)
            .map(|most| format!("this host allows {most} blocks in a turn")),
    })
}

fn weigh(
    checkout: &mut Checkout,
    rules: &InForce,
    stop: &Stop,
    judgement: Judgement,
    hand_over: Option<String>,
) -> Result<Verdict> {
    let Judgement { mut results, mut rechecked, now, changes } = judgement;
    for result in results.iter_mut().filter(|result| result.timed_out) {
        if !checkout.session.turn_mut()?.progress.timed_out.insert(result.name.clone()) {
            (result.status, result.findings) = (Status::Unverified, Vec::new());
            result.summary += ", for the second time in this turn";
        }
    }
    for result in results.iter_mut().chain(&mut rechecked) {
        open::record(checkout, rules, result)?;
    }
    let used_up = used_up(checkout, rules, stop)?;
    let turn = checkout.session.turn_mut()?;
    let is_fresh = |result: &&CheckResult| {
        result.is_open() && result.findings.iter().any(|finding| finding.blame != Blame::Earlier)
    };
    turn.progress.failed.extend(results.iter().filter(is_fresh).map(|result| result.name.clone()));
    let blocking: Vec<&CheckResult> = results.iter().filter(|result| result.blocks()).collect();
    // Sorted, since parallel tests finish in any order.
    let ids: std::collections::BTreeSet<String> = (blocking.iter())
        .flat_map(|result| {
            result
                .findings
                .iter()
                .map(|finding| format!("{} {} {}", result.name, finding.id, finding.count))
        })
        .collect();
    let this_stop = (changes.digest(), text::digest(&ids));
    let outcome = decide(Situation {
        anything_in_play: results.iter().any(|result| result.status != Status::Skipped),
        has_findings: !blocking.is_empty(),
        has_unverified: results.iter().any(CheckResult::is_unverified),
        may_block: turn.start != Start::NoPrompt,
        hands_over: hand_over.is_some(),
        identical_stops: 1 + turn
            .progress
            .stops
            .iter()
            .filter(|earlier| **earlier == this_stop)
            .count(),
        budget_is_left: used_up.is_none(),
    });
    let has_findings = !blocking.is_empty();
    if has_findings {
        turn.progress.stops.push(this_stop);
    }
    if outcome == Outcome::Blocked {
        turn.progress.budget.spend();
    }
    if let Some(goal) = &mut checkout.session.goal {
        goal.has_changed_files |= !changes.in_play.is_empty();
        if outcome == Outcome::Blocked {
            goal.budget.spend();
        }
    }
    if outcome != Outcome::Blocked {
        release(checkout, now)?;
    }
    let detail = match outcome {
        Outcome::HandedOver => hand_over,
        Outcome::Exhausted => used_up,
        Outcome::Unverified if has_findings => {
            Some("no prompt began this turn, so the agent was not sent back".to_owned())
        }
        _ => None,
    };
    Ok(Verdict { results, ..Verdict::new(outcome, detail) })
}

fn release(checkout: &mut Checkout, mut now: Snapshot) -> Result<()> {
    // With no prompt to come, new ignore rules must take effect here.
    if !checkout.session.sees_prompts && checkout.state.tree.has_new_rules {
        let open = checkout.state.open.of_guards(&checkout.session.id).into_values().flatten();
        open.filter_map(|finding| finding.path)
            .for_each(|path| checkout.state.tree.watched.add_path(path));
        now = checkout.snapshot(NewRules::Apply)?;
    }
    checkout.session.turn_mut()?.phase = Phase::Released(now, checkout.head());
    Ok(())
}

/// Words the verdict, and stores it for `status` and for a duplicate call.
fn conclude(
    checkout: &mut Checkout,
    call: &Call,
    mut verdict: Verdict,
    around: &dyn Surroundings,
) -> Result<Answer> {
    checkout.state.head = checkout.head().commit;
    verdict.notices = std::mem::take(&mut checkout.state.notices);
    verdict.open = checkout.state.open.seen_by(&checkout.session.id);
    verdict.must_recall = !checkout.session.has_recalled;
    checkout.session.has_recalled |= !verdict.open.is_empty();
    let turn = checkout.session.turn.as_ref();
    if verdict.limit == 0 {
        verdict.attempts = turn.map_or(0, |turn| turn.progress.budget.blocks);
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
