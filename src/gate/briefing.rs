//! What the agent is told of the gate before it meets a block.

use super::steps::policy_files;
use super::surroundings::Surroundings;
use crate::error::Result;
use crate::model::InForce;
use crate::policy::Level;
use crate::rules::records;
use crate::state::{Checkout, State};
use crate::text;

/// Each part is present only if the agent has yet to hear it.
#[derive(Default)]
pub struct Briefing {
    pub rules: Option<Rules>,
    /// The failures that were on record before this turn. Empty once they are all gone.
    pub failing: Option<Vec<String>>,
}

#[derive(Debug)]
pub struct Rules {
    /// The name of each check that can block, with its command if it has one.
    pub checks: Vec<(String, Option<String>)>,
    pub offers_hand_over: bool,
}

/// At the start of a session and after compaction, the agent knows nothing.
pub fn at_session_start(
    checkout: &mut Checkout,
    id: &str,
    around: &dyn Surroundings,
) -> Result<Briefing> {
    let told = checkout.state.sessions.get_mut(id)?.told_mut();
    told.rules = None;
    told.failing = None;
    // The first prompt tells the person of a policy that is missing or cannot be read.
    let pinned = policy_files::for_command(checkout, Some(id));
    match pinned.and_then(|pinned| checkout.state.in_force(&pinned, None)) {
        Ok(rules) => news(&mut checkout.state, id, &rules, around),
        Err(_) => Ok(Briefing::default()),
    }
}

pub fn at_prompt(checkout: &mut Checkout, id: &str, around: &dyn Surroundings) -> Result<Briefing> {
    // The hooks may have been registered after the session's start.
    let is_briefed = checkout.state.sessions.get(id)?.told().rules.is_some();
    if !is_briefed && !around.registers_session_start(&checkout.project.root) {
        return Ok(Briefing::default());
    }
    match checkout.state.rules_of(id) {
        Ok(rules) => news(&mut checkout.state, id, &rules, around),
        Err(_) => Ok(Briefing::default()),
    }
}

fn news(
    state: &mut State,
    id: &str,
    in_force: &InForce,
    around: &dyn Surroundings,
) -> Result<Briefing> {
    let blocking =
        in_force.policy.checks.iter().filter(|check| check.at_stop && check.level == Level::Block);
    let checks = blocking
        .clone()
        .map(|check| (check.name.clone(), check.command().map(|run| run.command.to_string())));
    let rules = Rules {
        checks: checks.collect(),
        offers_hand_over: in_force.policy.limits.hand_over && around.sends_last_message(),
    };
    let session = state.sessions.get_mut(id)?;
    let turn = session.turn().filter(|turn| turn.is_unfinished()).map(|turn| turn.serial());
    let failing = records::failing_before(&state.ledger, blocking, turn);
    let failing: Vec<String> = failing.into_values().flatten().collect();

    let told = session.told_mut();
    let rules_digest = Some(text::digest([format!("{rules:?}")]));
    let failing_digest = (!failing.is_empty()).then(|| text::digest(&failing));
    let has_new_rules =
        std::mem::replace(&mut told.rules, rules_digest) != told.rules && !rules.checks.is_empty();
    let has_new_failures = std::mem::replace(&mut told.failing, failing_digest) != told.failing;
    Ok(Briefing {
        rules: has_new_rules.then_some(rules),
        failing: has_new_failures.then_some(failing),
    })
}
