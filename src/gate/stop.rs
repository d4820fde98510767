//! A stop: the agent wants to end its turn.

use std::time::Duration;

use super::steps::evaluator::{Evaluator, Viewpoint};
use super::steps::locate::{self, Lookup};
use super::steps::{policy_files, turn, turn_at_stop, unjudged_turns};
use super::surroundings::Surroundings;
use crate::authorship;
use crate::check::{CheckResult, Status};
use crate::error::{Error, Result};
use crate::model::{Answer, Call, Ending, LastStop, Stop, Unjudged, Verdict};
use crate::rules::course::{self, Course};
use crate::rules::{self, Evaluation, StopFacts, turn_start};
use crate::state::{Checkout, cleanup, timeline, whereabouts};
use crate::store::{self, Lock};
use crate::text;
use crate::tree::{NewRules, Snapshot};

/// A second registration starts a few milliseconds after the first. A block holds the session's
/// lock for this long, so that the second call meets it and knows itself for a duplicate.
const BLOCK_HOLD: Duration = Duration::from_millis(25);

pub enum Stopped {
    NoPolicy,
    /// A second registration has sent the same event, which gets the same answer.
    Duplicate(Answer),
    Judged(Box<PendingStop>),
}

/// A verdict that counts once it is committed with its words.
pub struct PendingStop {
    pub verdict: Verdict,
    checkout: Checkout,
    _one_stop_at_a_time: Lock,
}

pub fn stop(call: &Call, stop: &Stop, around: &dyn Surroundings) -> Result<Stopped> {
    let Some(project) = locate::for_call(call, Lookup::Stop)? else {
        return Ok(Stopped::NoPolicy);
    };
    let lock = whereabouts::lock(&call.session)?;
    let mut checkout = Checkout::open(&project)?;
    checkout.hear(call)?;
    if let Some(answer) = answer_if_duplicate(&mut checkout, call, lock.waited)? {
        return Ok(Stopped::Duplicate(answer));
    }
    match checkout.attempt(|checkout| reach_verdict(checkout, call, stop, around))? {
        Some(verdict) => {
            Ok(Stopped::Judged(PendingStop::new(checkout, call, verdict, lock)?.into()))
        }
        None => checkout.commit().map(|()| Stopped::NoPolicy),
    }
}

/// Every step of a stop, up to saving it. `None` if there is no policy.
fn reach_verdict(
    checkout: &mut Checkout,
    call: &Call,
    stop: &Stop,
    around: &dyn Surroundings,
) -> Result<Option<Verdict>> {
    let id = &call.session;

    // Snapshot: the files as they are now, in the turn to which this stop belongs.
    let Some(now) = turn_at_stop::enter(checkout, call, stop, around)? else {
        return Ok(None);
    };
    turn::note_stop(checkout, id, stop)?;

    // Load: the policy that the turn started with.
    let rules = match checkout.state.rules_of(id) {
        Ok(rules) => rules,
        Err(error) => return without_policy(checkout, id, now, &error).map(Some),
    };

    // Attribute: who changed what.
    let changes = authorship::of_turn(&checkout.tree, checkout.state.sessions.turn_mut(id)?, now)?;
    unjudged_turns::note_discards(checkout, id, &changes)?;
    let rules = policy_files::in_scope(checkout, rules, now, &changes)?;
    policy_files::forget_removed_packages(&mut checkout.state, &rules);

    // Plan: whether anything needs to run.
    let session = checkout.state.sessions.get_mut(id)?;
    let course = course::of(
        session,
        session.require_turn()?,
        &checkout.state.ledger,
        &rules,
        stop,
        now,
        &changes,
    );
    if course == Course::Paused {
        unjudged_turns::note(checkout, id, now, Unjudged::Paused)?;
    } else {
        session.begin_goal_in_this_turn();
    }

    // Run: the checks in play.
    let root = checkout.project.root.clone();
    let deadline = || call.received + rules.policy.limits.deadline.min(around.time_limit(&root));
    let evaluator = Evaluator {
        rules: &rules,
        viewpoint: Viewpoint::Stop(id),
        names: &[],
        deadline: &deadline,
        progress: &|_| {},
    };
    let evaluation = match course {
        Course::Evaluate => evaluator.evaluate(checkout, now, changes)?,
        _ => Evaluation::empty(now, changes),
    };

    // Decide.
    let facts = StopFacts {
        stop,
        rules: &rules,
        course,
        evaluation: &evaluation,
        occasion: evaluator.occasion(&checkout.state),
        head: checkout.tree.head()?,
        time: store::now(),
    };
    let state = &mut checkout.state;
    let decision = rules::decide(state.sessions.get(id)?.clone(), state.ledger.clone(), &facts)?;

    // Keep the decision. `PendingStop::commit` saves it, once the verdict has its words.
    state.sessions.insert(decision.session);
    state.ledger = decision.ledger;
    state.ledger.set_head(facts.head.commit);
    for remark in evaluation.remarks {
        state.notify_once(id, remark)?;
    }
    turn::apply_ignore_rules_if_no_prompt_will(checkout, id)?;
    Ok(Some(decision.verdict))
}

fn answer_if_duplicate(
    checkout: &mut Checkout,
    call: &Call,
    waited: bool,
) -> Result<Option<Answer>> {
    let last = checkout.state.sessions.get(&call.session)?.last_stop();
    let Some(last) =
        last.filter(|last| turn_start::may_be_duplicate(call, last, waited, store::now())).cloned()
    else {
        return Ok(None);
    };
    let now = checkout.snapshot(NewRules::HideNothing)?;
    Ok((last.files == Some(now.files())).then_some(last.answer))
}

fn without_policy(
    checkout: &mut Checkout,
    id: &str,
    now: Snapshot,
    error: &Error,
) -> Result<Verdict> {
    unjudged_turns::note(checkout, id, now, Unjudged::BadPolicy)?;
    checkout.state.sessions.turn_mut(id)?.release(now, checkout.tree.head()?);
    Ok(Verdict::new(Ending::Error(error.to_string())))
}

/// Makes `status` show an error that kept a stop from being judged, if the state allows.
pub fn failed_stop(call: &Call, error: &Error) -> Result<PendingStop> {
    let project = locate::for_call(call, Lookup::Stop)?.ok_or_else(|| error.clone())?;
    let lock = whereabouts::lock(&call.session)?;
    let mut checkout = Checkout::open(&project)?;
    checkout.hear(call)?;
    PendingStop::new(checkout, call, Verdict::new(Ending::Error(error.to_string())), lock)
}

impl PendingStop {
    /// Adds what the person has still to hear.
    fn new(mut checkout: Checkout, call: &Call, mut verdict: Verdict, lock: Lock) -> Result<Self> {
        let state = &mut checkout.state;
        verdict.notices = std::mem::take(&mut state.notices);
        verdict.open = state.ledger.open_for(Some(&call.session));
        let told = state.sessions.get_mut(&call.session)?.told_mut();
        verdict.must_recall = !told.open;
        // After a block the turn may be interrupted, and what it leaves open must still be told.
        told.open = !verdict.is_block() && (told.open || !verdict.open.is_empty());
        Ok(Self { verdict, checkout, _one_stop_at_a_time: lock })
    }

    /// Saves the stop. A block may be printed only after this, so that every attempt is counted.
    pub fn commit(mut self, call: &Call, answer: &Answer) -> Result<()> {
        let verdict = &self.verdict;
        let state = &mut self.checkout.state;
        let files = state.activity.seen().map(|files| files.files());
        let session = state.sessions.get_mut(&call.session)?;
        let earlier_reason = session.last_stop().and_then(|last| last.last_reason.clone());
        let started = session.turn().map(|turn| turn.opening().started_ms / 1000);
        let blocks = session.turn().map_or(0, |turn| turn.attempts().spent().blocks);
        session.set_last_stop(LastStop {
            outcome: verdict.ending.outcome(),
            at: store::now(),
            attempts: if verdict.limit.is_some() { verdict.attempts } else { blocks },
            limit: verdict.limit,
            seconds: started.map_or(0, |started| store::now().saturating_sub(started)),
            answer: answer.clone(),
            last_reason: answer
                .reason
                .clone()
                .or(earlier_reason.filter(|_| !verdict.open.is_empty())),
            call_digest: call.digest.clone(),
            registration: call.registration.clone(),
            files,
        });
        if !session.presence().sees_prompts {
            cleanup::tidy(&mut self.checkout)?;
        }
        self.checkout.commit()?;
        if verdict.ending != Ending::Unchanged {
            timeline::add_stop(
                &self.checkout.project,
                &call.session,
                verdict.ending.outcome(),
                log_entry(verdict),
            );
        }
        drop(self.checkout);
        if verdict.is_block() && !call.is_timestamped {
            std::thread::sleep(BLOCK_HOLD.saturating_sub(call.received.elapsed()));
        }
        Ok(())
    }
}

fn log_entry(verdict: &Verdict) -> String {
    let detail = match (&verdict.ending, verdict.limit) {
        (Ending::Blocked, Some(limit)) => Some(format!("attempt {} of {limit}", verdict.attempts)),
        (Ending::HandedOver(why) | Ending::Review(why) | Ending::Error(why), _) => {
            Some(why.clone())
        }
        _ => None,
    };
    let entry = |CheckResult { name, status, .. }: &CheckResult| match status {
        Status::Passed => Some(format!("{name} passed")),
        Status::Reused => Some(format!("{name} passed (reused)")),
        Status::Failed(failure) if failure.is_itemised() => {
            Some(format!("{name} has {} failing", failure.findings.len()))
        }
        Status::Failed(_) => Some(format!("{name} failed")),
        Status::Unverified(_) => Some(format!("{name} unverified")),
        Status::Skipped => None,
    };
    text::list(detail.into_iter().chain(verdict.results.iter().filter_map(entry)), 20)
}
