//! Setting a goal, which adds checks to one session until they pass.

use super::steps::policy_files;
use crate::check::Subject;
use crate::error::Result;
use crate::model::{ActiveGoal, Call, Notice, Open};
use crate::policy::{Goal, GoalWords, Kind, Pattern, split_words};
use crate::state::{Checkout, State, timeline};
use crate::{store, text};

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

/// The goal that these words stand for, under the policy that it would be judged by.
pub fn resolve(checkout: &mut Checkout, session: Option<&str>, words: &GoalWords) -> Result<Goal> {
    let pinned = policy_files::for_command(checkout, session)?;
    words.resolve(&checkout.state.policies.policy(&pinned)?)
}

/// Replaces any earlier goal.
pub fn set(checkout: &mut Checkout, id: &str, words: &GoalWords) -> Result<Goal> {
    let goal = resolve(checkout, Some(id), words)?;
    // Typing a goal again must not wipe what its guards have found.
    let is_kept = |open: &Open| {
        open.subject == Subject::Change && goal.checks.iter().any(|check| check.name == open.check)
    };
    checkout.state.ledger.close_where(|open| open.goal_of.as_deref() == Some(id) && !is_kept(open));
    let protected = goal.checks.iter().filter(|check| matches!(check.kind, Kind::Protect { .. }));
    for (path, is_anchored) in
        protected.flat_map(|check| check.paths.iter()).filter_map(Pattern::exact_name)
    {
        if is_anchored && !checkout.project.root.join(path).exists() {
            checkout.state.notify(Notice::GoalProtectsNothing { path: text::printable(path) });
        }
    }
    checkout
        .state
        .sessions
        .get_mut(id)?
        .replace_goal(Some(ActiveGoal::new(words.clone(), store::now())));
    Ok(goal)
}

/// Once a session, so that a resume neither restarts the counters nor revives a finished goal.
pub fn set_from_environment(checkout: &mut Checkout, call: &Call) -> Result<()> {
    let id = &call.session;
    let Some(typed) = &call.goal_words else {
        return Ok(());
    };
    let digest = Some(text::digest([typed]));
    if checkout.state.sessions.get(id)?.told().goal_words != digest {
        let goal = set(checkout, id, &GoalWords(split_words(typed)))?;
        checkout.state.sessions.get_mut(id)?.told_mut().goal_words = digest;
        timeline::add_notice(
            &checkout.project,
            Some(id),
            &Notice::GoalSetByEnvironment { name: goal.name },
        );
    }
    Ok(())
}

/// The goal, if the agent has still to be told of it.
pub fn take_briefing(state: &mut State, id: &str) -> Result<Option<Goal>> {
    if !state.sessions.get_mut(id)?.goal_mut().is_some_and(ActiveGoal::take_briefing) {
        return Ok(None);
    }
    // The prompt has already said why there is no policy to read it from.
    Ok(state.rules_of(id).ok().and_then(|rules| rules.goal))
}
