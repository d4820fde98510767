//! The policy in force: the one that a turn started with, whatever the file says now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::session::Session;
use super::state::State;
use crate::check::Subject;
use crate::error::Result;
use crate::policy::{
    self, ACCEPTED_FILE, Accepted, Check, Goal, Kind, OWN_CHECK, POLICY_FILE, Policy,
};
use crate::text;
use crate::tree::{Snapshot, Watched};

/// Names a policy's text and its saved acceptances, which the state holds once each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Pinned {
    pub policy: String,
    pub accepted: Option<String>,
}

impl Pinned {
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        [&self.policy].into_iter().chain(&self.accepted)
    }
}

pub struct InForce {
    pub policy: Policy,
    /// The saved acceptances and the checkout's own.
    pub accepted: Accepted,
    pub goal: Option<Goal>,
    /// The built-in guard, unless the files that it guards are the caller's to change.
    pub own_files: Option<Check>,
}

impl InForce {
    pub fn checks(&self) -> impl Iterator<Item = &Check> + Clone {
        let of_goal = self.goal.iter().flat_map(|goal| &goal.checks);
        self.own_files.iter().chain(&self.policy.checks).chain(of_goal)
    }

    pub fn is_of_goal(&self, check: &str) -> bool {
        self.goal.as_ref().is_some_and(|goal| goal.checks.iter().any(|own| own.name == check))
    }

    pub fn watch(&self, watched: &mut Watched) {
        let of_goals = self.policy.goals.iter().flat_map(|goal| &goal.checks);
        self.checks().chain(of_goals).for_each(|check| watched.add_protected(check));
    }
}

impl State {
    pub fn pin_text(&mut self, text: String) -> String {
        let key = text::digest([&text]);
        self.texts.insert(key.clone(), text);
        key
    }

    pub fn pin(&mut self, policy: String, accepted: Option<String>) -> Pinned {
        Pinned { policy: self.pin_text(policy), accepted: accepted.map(|text| self.pin_text(text)) }
    }

    /// The files as they are in `root`; `None` with no policy.
    pub fn pin_files(&mut self, root: &Path) -> Result<Option<Pinned>> {
        let Some(policy) = policy::read_text(&root.join(POLICY_FILE))? else {
            return Ok(None);
        };
        Ok(Some(self.pin(policy, policy::read_text(&root.join(ACCEPTED_FILE))?)))
    }

    pub fn policy(&self, pinned: &Pinned) -> Result<Policy> {
        Policy::parse(self.texts.get(&pinned.policy).map_or("", String::as_str), POLICY_FILE)
    }

    /// A goal that the policy no longer has is left out.
    pub fn in_force(&self, pinned: &Pinned, session: &Session) -> Result<InForce> {
        let policy = self.policy(pinned)?;
        let saved = pinned.accepted.as_ref().and_then(|key| self.texts.get(key));
        let mut accepted = saved.map(|text| Accepted::parse(text)).transpose()?.unwrap_or_default();
        accepted.merge(&self.accepted);
        session.goal.iter().for_each(|goal| accepted.merge(&goal.accepted));
        let goal = session.goal.as_ref().and_then(|goal| goal.words.resolve(&policy).ok());
        Ok(InForce { policy, accepted, goal, own_files: Some(Check::own_files()) })
    }

    pub fn has_open_change_to(&self, file: &str) -> bool {
        let own = self.open.iter().filter(|open| open.check == OWN_CHECK);
        own.flat_map(|open| &open.findings)
            .any(|finding| finding.path.as_deref() == Some(file.as_bytes()))
    }
}

impl Checkout {
    pub fn in_force(&self) -> Result<InForce> {
        self.state.in_force(&self.session.turn()?.pinned, &self.session)
    }

    /// The policy's files. A worktree that lacks them uses those of the checkout it came from.
    pub fn files_on_offer(&mut self) -> Result<Option<Pinned>> {
        match (self.state.pin_files(&self.tree.root)?, self.session.home()) {
            (None, Some(home)) => self.state.pin_files(&home),
            (offered, _) => Ok(offered),
        }
    }

    /// What a new turn would start with: the files, except one whose change is an open finding.
    pub fn next_pinned(&self, offered: Option<Pinned>) -> Option<Pinned> {
        let Some(old) = &self.state.pinned else {
            return offered;
        };
        let policy = match self.state.has_open_change_to(POLICY_FILE) {
            true => old.policy.clone(),
            false => offered.as_ref()?.policy.clone(),
        };
        let accepted = match offered {
            Some(offered) if !self.state.has_open_change_to(ACCEPTED_FILE) => offered.accepted,
            _ => old.accepted.clone(),
        };
        Some(Pinned { policy, accepted })
    }

    /// Puts `next` in force for later turns, and gives what the person should be told.
    pub fn adopt(
        &mut self,
        next: &Pinned,
        rules: Option<&InForce>,
        now: Snapshot,
    ) -> Result<Vec<String>> {
        let old = self.state.pinned.replace(next.clone());
        let mut news = Vec::new();
        let Some(rules) = rules else { return Ok(news) };
        if old.as_ref().is_some_and(|old| old.accepted != next.accepted) {
            news.push(format!("{ACCEPTED_FILE} has changed, and is now in force."));
        }
        if old.as_ref().is_none_or(|old| old.policy != next.policy) {
            let names = text::list(rules.policy.checks.iter().map(|check| &check.name), 12);
            news.push(match old {
                _ if names.is_empty() => format!("{POLICY_FILE} is in force; it has only goals."),
                None => format!("{POLICY_FILE} is in force: {names}."),
                Some(_) => format!("{POLICY_FILE} has changed, and is now in force: {names}."),
            });
            self.state.unmatched = self.counts_that_match_nothing(&rules.policy, now)?;
        }
        self.state.open.spell_out_every_check(&rules.policy);
        let has_goal: BTreeMap<String, bool> =
            self.sessions().map(|session| (session.id.clone(), session.goal.is_some())).collect();
        self.state.open.retain_checks(|open| match &open.goal_of {
            // What a guard found outlasts its goal.
            Some(session) => has_goal
                .get(session)
                .is_some_and(|has_goal| *has_goal || open.subject == Subject::Change),
            None => rules
                .checks()
                .any(|check| check.name == open.check && check.level == policy::Level::Block),
        });
        Ok(news)
    }

    fn counts_that_match_nothing(
        &self,
        policy: &Policy,
        now: Snapshot,
    ) -> Result<BTreeSet<String>> {
        let is_count = |check: &&Check| matches!(check.kind, Kind::Grep(_) | Kind::MaxLines(_));
        let mut counts: Vec<&Check> = (policy.checks.iter().filter(is_count))
            .filter(|check| !check.is_guard() && !check.paths.is_everything())
            .collect();
        if !counts.is_empty() {
            self.tree.for_each_file(now, |path, _| counts.retain(|check| !check.covers(&path)))?;
        }
        Ok(counts.iter().map(|check| check.name.clone()).collect())
    }
}
