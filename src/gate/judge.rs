//! Which checks are in play, and what they find.

use std::collections::BTreeMap;
use std::time::Instant;

use super::changes::TurnChanges;
use super::checkout::Checkout;
use super::commands::{Commands, Progress};
use super::guards::Guards;
use super::in_force::InForce;
use crate::check::count::Counter;
use crate::check::{self, CheckResult, Status};
use crate::error::{ErrorKind, Result};
use crate::policy::{Check, Kind, OWN_CHECK};
use crate::tree::{RelPath, Snapshot};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Stop,
    /// An agent asks what its stop would find.
    Foretelling,
    /// Every check, run afresh against a commit.
    Audit {
        by_agent: bool,
    },
}

impl Purpose {
    pub fn is_audit(self) -> bool {
        matches!(self, Self::Audit { .. })
    }

    pub fn is_the_agents(self) -> bool {
        matches!(self, Self::Foretelling | Self::Audit { by_agent: true })
    }
}

pub struct Scope<'a> {
    /// Only these, and whether or not they are in play. Empty for no such choice.
    pub names: &'a [String],
    pub purpose: Purpose,
    /// Asked only if a command must run.
    pub deadline: &'a dyn Fn() -> Instant,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Scope<'_> {
    /// Whether the check may take part at all.
    pub fn takes(&self, check: &Check) -> bool {
        match self.names {
            [] => self.purpose.is_audit() || check.at_stop,
            names => names.contains(&check.name),
        }
    }
}

pub struct Judgement {
    /// The checks in play, in policy order.
    pub results: Vec<CheckResult>,
    /// Guards that are not in play, looked at only to keep their open findings current.
    pub rechecked: Vec<CheckResult>,
    pub now: Snapshot,
    pub changes: TurnChanges,
}

pub fn judge(
    checkout: &mut Checkout,
    rules: &InForce,
    scope: &Scope,
    now: Snapshot,
    changes: TurnChanges,
) -> Result<Judgement> {
    let mut commands = Commands { rules, scope, now, changes, results: BTreeMap::new() };
    let in_play: Vec<&Check> = (rules.checks().filter(|check| check.command().is_some()))
        .filter(|check| is_in_play(checkout, rules, scope, &commands.changes, check))
        .collect();
    commands.run(checkout, &in_play)?;

    // The rest is judged last, on the files as the commands left them.
    let Commands { now, changes, results: mut ran, .. } = commands;
    let guards = guards_for(checkout, now, &changes)?;
    let (mut results, mut rechecked) = (Vec::new(), Vec::new());
    for check in rules.checks().filter(|check| scope.takes(check)) {
        let is_in_play = is_in_play(checkout, rules, scope, &changes, check);
        if check.command().is_some() {
            results.extend(ran.remove(&check.name));
        } else if !check.is_guard() {
            results.extend(
                is_in_play
                    .then(|| judge_files(checkout, rules, check, now, &changes))
                    .transpose()?,
            );
        } else if is_in_play || guards.is_touched(check) {
            let result = guards.judge(check)?;
            // Nobody wrote the built-in guard, so it is named only when it fails.
            let is_quiet = check.name == OWN_CHECK && result.status == Status::Passed;
            if is_quiet { rechecked.push(result) } else { results.push(result) }
        } else if guards.has_inherited(check) {
            rechecked.push(guards.judge(check)?);
        }
    }
    Ok(Judgement { results, rechecked, now, changes })
}

pub fn guards_for<'a>(
    checkout: &'a Checkout,
    now: Snapshot,
    changes: &'a TurnChanges,
) -> Result<Guards<'a>> {
    let accepted = checkout.state.accepted_changes.iter();
    let accepted =
        accepted.filter(|accepted| accepted.serial >= checkout.session.first_serial).collect();
    Ok(Guards { tree: &checkout.tree, now, turn: checkout.session.turn()?, changes, accepted })
}

/// A guard is also in play when the agent touched what it covers, which `Guards` knows.
fn is_in_play(
    checkout: &Checkout,
    rules: &InForce,
    scope: &Scope,
    changes: &TurnChanges,
    check: &Check,
) -> bool {
    let Some(turn) = checkout.session.turn.as_ref().filter(|_| scope.takes(check)) else {
        return false;
    };
    let (name, has_changes) = (&check.name, !changes.in_play.is_empty());
    let goal = checkout
        .session
        .goal
        .as_ref()
        .filter(|goal| rules.is_of_goal(name) || goal.failed.contains(name));
    let is_owed =
        checkout.state.open.is_unverified(name) || checkout.state.unmatched.contains(name);
    scope.purpose.is_audit()
        || !scope.names.is_empty()
        || turn.progress.failed.contains(name)
        || goal.is_some_and(|goal| has_changes || goal.first_turn.as_ref() == Some(&turn.id))
        || is_owed && (has_changes || turn.progress.awaits_subagent)
        || check.command().is_some_and(|run| run.always)
        || !check.is_guard() && (turn.progress.checks_everything || changes.cover(check))
}

/// A count, or `clean`.
pub fn judge_files(
    checkout: &Checkout,
    rules: &InForce,
    check: &Check,
    now: Snapshot,
    changes: &TurnChanges,
) -> Result<CheckResult> {
    let tree = &checkout.tree;
    let judged = match (&check.kind, &tree.repo) {
        (Kind::Clean, None) => {
            Ok(CheckResult::unverified(check, changes.no_history.as_deref().unwrap_or_default()))
        }
        (Kind::Clean, Some(repo)) => {
            let own =
                changes.own.iter().map(|change| &change.path).filter(|path| check.covers(path));
            let touched: std::collections::BTreeSet<&RelPath> =
                own.chain(checkout.state.open.files_of(&check.name)).collect();
            check::clean::judge(
                check,
                tree,
                repo,
                now,
                &touched.into_iter().cloned().collect::<Vec<_>>(),
            )
        }
        _ => {
            let counter = Counter {
                tree,
                snapshot: now,
                cache_dir: &checkout.dir.join("counts"),
                accepted: &rules.accepted,
            };
            counter
                .judge(check)
                .map(|result| result.unwrap_or_else(|| matches_nothing(check, changes)))
        }
    };
    match judged {
        Err(error) if error.kind == ErrorKind::Other => {
            Ok(CheckResult::unverified(check, &error.cause))
        }
        other => other,
    }
}

/// Never a pass. It is the agent's doing only if the agent removed the files.
fn matches_nothing(check: &Check, changes: &TurnChanges) -> CheckResult {
    let problem = match check.paths.is_everything() {
        true => "there is no file to count in".to_owned(),
        false => format!("its `paths` ({}) match no file", check.paths),
    };
    match changes.own.iter().any(|change| check.covers(&change.path)) {
        true => CheckResult::broken(check, &format!("{problem} any more"), "correct its `paths`"),
        false => CheckResult::unverified(check, &format!("{problem}; is that a typo?")),
    }
}
