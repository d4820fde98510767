//! A goal adds checks to one session until they pass, with limits counted over the whole goal.

use super::checkout::Checkout;
use super::in_force::InForce;
use super::session::{ActiveGoal, Spent, Start};
use super::{Call, GoalNews, GoalState, Open, Outcome, Verdict};
use crate::check::{Status, Subject};
use crate::error::{Error, Result};
use crate::policy::{Goal, GoalWords, Kind, Level, POLICY_FILE, Pattern, Policy, split_words};
use crate::{store, text};

const TREND_LENGTH: usize = 50;

pub enum GoalCommand {
    Show,
    Clear,
    Set(GoalWords),
}

impl GoalCommand {
    pub fn from_words(words: Vec<String>) -> Self {
        match &words[..] {
            [] => Self::Show,
            [word] if word == "clear" => Self::Clear,
            _ => Self::Set(GoalWords(words)),
        }
    }
}

/// The policy that the goal will be judged under.
pub fn policy_for_goal(checkout: &mut Checkout) -> Result<Policy> {
    let running = checkout
        .session
        .turn
        .as_ref()
        .filter(|turn| turn.is_working() && turn.start != Start::Command);
    let running = running.map(|turn| turn.pinned.clone());
    let offered = checkout.files_on_offer()?;
    let pinned = running.or_else(|| checkout.next_pinned(offered));
    checkout.state.policy(&pinned.ok_or_else(|| Error::new(format!("there is no {POLICY_FILE}")))?)
}

/// Replaces any earlier goal.
pub fn set(checkout: &mut Checkout, words: &GoalWords) -> Result<Goal> {
    let goal = words.resolve(&policy_for_goal(checkout)?)?;
    // Typing a goal again must not wipe what its guards have found.
    let is_kept = |open: &Open| {
        open.subject == Subject::Change && goal.checks.iter().any(|check| check.name == open.check)
    };
    checkout
        .state
        .open
        .retain_checks(|open| open.goal_of.as_ref() != Some(&checkout.session.id) || is_kept(open));
    let protected = goal.checks.iter().filter(|check| matches!(check.kind, Kind::Protect { .. }));
    for (path, _) in protected
        .flat_map(|check| check.paths.iter())
        .filter_map(Pattern::exact_name)
        .filter(|(_, anchored)| *anchored)
    {
        if !checkout.tree.root.join(path).exists() {
            checkout.state.notify(format!(
                "The goal protects {}, which does not exist. Is that a typo?",
                text::printable(path)
            ));
        }
    }
    checkout.session.goal = Some(ActiveGoal {
        words: words.clone(),
        set_at: store::now(),
        spent: Spent::default(),
        first_turn: None,
        is_briefed: false,
        has_changed_files: false,
        trend: Vec::new(),
        failed: Default::default(),
        accepted: Default::default(),
    });
    Ok(goal)
}

/// Whether there was one.
pub fn clear(checkout: &mut Checkout) -> bool {
    checkout.state.open.retain_checks(|open| open.goal_of.as_ref() != Some(&checkout.session.id));
    checkout.session.goal.take().is_some()
}

/// Once a session, so that a resume neither restarts the counters nor revives a finished goal.
pub fn set_from_environment(checkout: &mut Checkout, call: &Call) -> Result<()> {
    let Some(typed) = &call.goal_words else {
        return Ok(());
    };
    let digest = Some(text::digest([typed]));
    if checkout.session.applied_goal_words != digest {
        let goal = set(checkout, &GoalWords(split_words(typed)))?;
        checkout.session.applied_goal_words = digest;
        super::timeline::add_note(checkout, &format!("NOTYET_GOAL set the goal {}.", goal.name));
    }
    Ok(())
}

/// Makes this turn the goal's first, if it has had none. Gives whether it did.
pub fn enter_turn(checkout: &mut Checkout) -> bool {
    match (&mut checkout.session.goal, &checkout.session.turn) {
        (Some(goal), Some(turn)) if goal.first_turn.is_none() && turn.start != Start::NoPrompt => {
            goal.first_turn = Some(turn.id.clone());
            true
        }
        _ => false,
    }
}

/// The goal, if the agent has still to be told of it.
pub fn take_briefing(checkout: &mut Checkout) -> Option<Goal> {
    let was_briefed = std::mem::replace(&mut checkout.session.goal.as_mut()?.is_briefed, true);
    if was_briefed { None } else { checkout.in_force().ok()?.goal }
}

/// A person may remove a goal from the policy while it is set.
pub fn drop_if_undefined(checkout: &mut Checkout, rules: &InForce) -> Option<String> {
    (rules.goal.is_none() && clear(checkout))
        .then(|| format!("The goal is no longer in {POLICY_FILE}, so it has been cleared."))
}

/// Notes the goal's progress, and clears it when it is met or its budget is gone.
pub fn after_stop(
    checkout: &mut Checkout,
    rules: &InForce,
    verdict: &Verdict,
    is_spent: bool,
) -> Option<GoalNews> {
    let (goal, active) = (rules.goal.as_ref()?, checkout.session.goal.as_mut()?);
    let judged: Vec<_> =
        verdict.results.iter().filter(|result| rules.is_of_goal(&result.name)).collect();
    // A goal that has never been judged is mentioned even when nothing was in play.
    if verdict.outcome == Outcome::Unchanged && judged.is_empty() && !active.trend.is_empty() {
        return None;
    }
    if !judged.is_empty() {
        active.trend.push(
            verdict
                .results
                .iter()
                .filter(|result| result.is_open())
                .map(|result| result.failing())
                .sum(),
        );
        active.trend.drain(..active.trend.len().saturating_sub(TREND_LENGTH));
    }
    let is_advice = |name: &str| {
        goal.checks.iter().any(|check| check.name == name && check.level == Level::Warn)
    };
    let holds = !judged.is_empty()
        && judged.iter().all(|result| {
            matches!(result.status, Status::Passed | Status::Skipped) || is_advice(&result.name)
        });

    let state = match verdict.outcome {
        Outcome::Passed | Outcome::Unchanged if holds && active.has_changed_files => GoalState::Met,
        Outcome::Passed | Outcome::Unchanged if holds => GoalState::MetWithNoChange,
        Outcome::Exhausted | Outcome::Stuck if is_spent => GoalState::Exhausted,
        _ => GoalState::Active,
    };
    if state != GoalState::Active {
        // What an exhausted goal leaves open is shown until the next prompt.
        checkout.session.goal = None;
    }
    let not_run =
        goal.checks.iter().filter(|check| !check.at_stop).map(|check| check.name.clone()).collect();
    Some(GoalNews { name: goal.name.clone(), task: goal.task.clone(), state, not_run })
}
