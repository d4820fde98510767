//! Reads the policy's files, and puts them in force for the turns to come.

use std::collections::BTreeSet;
use std::path::Path;

use crate::check::{Subject, originals, scope};
use crate::error::{Error, Result};
use crate::model::{Attribution, InForce, Notice, Open, Pinned, Policies, Session, Start};
use crate::policy::{self, ACCEPTED_FILE, Check, Kind, Level, POLICY_FILE, Policy};
use crate::rules::turn_start;
use crate::state::{Checkout, State};
use crate::text;
use crate::tree::git::Repo;
use crate::tree::{Snapshot, Tree, Watched};

/// `None` with no policy. A worktree that lacks one uses that of the checkout it came from.
pub fn on_disk(checkout: &mut Checkout, session: Option<&str>) -> Result<Option<Pinned>> {
    let State { policies, sessions, .. } = &mut checkout.state;
    let home = session.and_then(|id| sessions.find(id)).and_then(Session::home);
    match (pin_files(policies, &checkout.project.root)?, home) {
        (None, Some(home)) => pin_files(policies, &home),
        (pinned, _) => Ok(pinned),
    }
}

fn pin_files(policies: &mut Policies, root: &Path) -> Result<Option<Pinned>> {
    let Some(policy) = policy::read_text(&root.join(POLICY_FILE))? else {
        return Ok(None);
    };
    Ok(Some(policies.pin(policy, policy::read_text(&root.join(ACCEPTED_FILE))?)))
}

pub fn in_commit(policies: &mut Policies, repo: &Repo, commit: &str) -> Result<Option<Pinned>> {
    let Some(policy) = repo.text_in(commit, POLICY_FILE)? else {
        return Ok(None);
    };
    Ok(Some(policies.pin(policy, repo.text_in(commit, ACCEPTED_FILE)?)))
}

/// What a new turn would start with, given what is on disk.
pub fn next(state: &State, on_disk: Option<Pinned>) -> Option<Pinned> {
    turn_start::next_policy(state.policies.current(), on_disk, &state.ledger)
}

/// The policy of the session's running turn, or else of the next one.
pub fn for_command(checkout: &mut Checkout, session: Option<&str>) -> Result<Pinned> {
    let turn = session.and_then(|id| checkout.state.sessions.find(id)).and_then(Session::turn);
    if let Some(turn) =
        turn.filter(|turn| turn.is_working() && turn.opening().start != Start::Command)
    {
        return Ok(turn.opening().pinned.clone());
    }
    let on_disk = on_disk(checkout, session)?;
    next(&checkout.state, on_disk).ok_or_else(missing)
}

pub fn missing() -> Error {
    Error::new(format!("there is no {POLICY_FILE} here")).fix("run `notyet init`.")
}

/// The rules with each `dir` that has a `*` made into its packages, and each check's files worked out.
pub fn in_scope(
    checkout: &Checkout,
    mut rules: InForce,
    now: Snapshot,
    changes: &Attribution,
) -> Result<InForce> {
    let of_goal = rules.goal.iter().flat_map(|goal| &goal.checks);
    let checks: Vec<Check> = rules.policy.checks.iter().chain(of_goal).cloned().collect();
    let checks =
        scope::resolve(&checks, &checkout.tree, now, &changes.net(), &checkout.project.dir)?;
    let (of_goal, of_policy) = checks.into_iter().partition(|check| rules.is_of_goal(&check.name));
    rules.policy.checks = of_policy;
    if let Some(goal) = &mut rules.goal {
        goal.checks = of_goal;
    }
    if checkout.state.tree.ignores_case() {
        rules.ignore_case();
    }
    Ok(rules)
}

/// No run will ever close the failures of a package that is gone. `rules` are those of [`in_scope`].
pub fn forget_removed_packages(state: &mut State, rules: &InForce) {
    let packages = || rules.checks().filter(|check| scope::is_package(check));
    state.ledger.close_where(|open| {
        open.subject != Subject::Change
            && packages().any(|check| scope::is_named(&open.check, scope::policy_name(check)))
            && rules.owner_of(&open.check).is_none()
    });
}

/// Makes the files that these rules protect by name visible, even if git ignores them.
pub fn watch(rules: &InForce, watched: &mut Watched) {
    let of_goals = rules.policy.goals.iter().flat_map(|goal| &goal.checks);
    for check in rules.checks().chain(of_goals) {
        watched.add_protected(check);
        originals::watched(check).into_iter().for_each(|path| watched.add_path(path));
    }
}

/// The same from the next snapshot on. A policy that cannot be read is reported at the stop.
pub fn watch_for(state: &mut State, pinned: &Pinned, session: &str) {
    state.tree.watched.add_protected(&Check::own_files());
    if let Ok(rules) = state.in_force(pinned, state.sessions.find(session)) {
        watch(&rules, &mut state.tree.watched);
    }
}

/// Puts `next` in force for later turns, and gives what the person should be told.
/// `rules` is `None` if it cannot be read.
pub fn adopt(
    checkout: &mut Checkout,
    next: &Pinned,
    rules: Option<&InForce>,
    now: Snapshot,
) -> Result<Vec<Notice>> {
    let state = &mut checkout.state;
    let old = state.policies.replace_current(Some(next.clone()));
    let mut news = Vec::new();
    let Some(rules) = rules else { return Ok(news) };
    if old.as_ref().is_some_and(|old| old.accepted != next.accepted) {
        news.push(Notice::AcceptancesInForce);
    }
    if old.as_ref().is_none_or(|old| old.policy != next.policy) {
        let checks = text::list(rules.policy.checks.iter().map(|check| &check.name), 12);
        news.push(Notice::PolicyInForce { checks, is_first: old.is_none() });
        *state.policies.unmatched_mut() =
            counts_that_match_nothing(&checkout.tree, &rules.policy, now)?;
    }
    state.ledger.name_every_check(&rules.policy);
    forget_checks_that_are_gone(state, rules);
    Ok(news)
}

fn forget_checks_that_are_gone(state: &mut State, rules: &InForce) {
    let State { ledger, sessions, .. } = state;
    let has_goals = sessions.iter().any(|session| session.goal().is_some());
    let is_gone = |open: &Open| match &open.goal_of {
        // What a guard found outlasts its goal.
        Some(id) => sessions
            .find(id)
            .is_none_or(|session| session.goal().is_none() && open.subject != Subject::Change),
        None => rules.owner_of(&open.check).is_none_or(|check| check.level != Level::Block),
    };
    ledger.close_where(is_gone);
    ledger.keep_records(|check| has_goals || rules.owner_of(check).is_some());
}

fn counts_that_match_nothing(
    tree: &Tree,
    policy: &Policy,
    now: Snapshot,
) -> Result<BTreeSet<String>> {
    let is_count = |check: &&Check| {
        matches!(check.kind, Kind::Grep(_) | Kind::MaxLines(_)) && !check.is_guard()
    };
    let mut counts: Vec<&Check> = policy
        .checks
        .iter()
        .filter(is_count)
        .filter(|check| !check.paths.is_everything())
        .collect();
    if !counts.is_empty() {
        tree.for_each_file(now, |path, _| counts.retain(|check| !check.covers(&path)))?;
    }
    Ok(counts.iter().map(|check| check.name.clone()).collect())
}
