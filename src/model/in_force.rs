//! The policy in force: the one that a turn started with, whatever the file says now.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::check::scope;
use crate::error::Result;
use crate::policy::{self, Accepted, Check, Goal, OWN_CHECK, POLICY_FILE, Policy};
use crate::text;

/// Names a policy's text and its saved acceptances, which the state holds once each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Pinned {
    pub policy: String,
    pub accepted: Option<String>,
}

/// The texts of the policies that turns have started with.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Policies {
    /// The policy for the next turn, unless the person has changed it.
    current: Option<Pinned>,
    texts: BTreeMap<String, String>,
    /// Counts whose `paths` match no file. No change could put them in play, so every change does.
    unmatched: BTreeSet<String>,
}

impl Policies {
    pub fn current(&self) -> Option<&Pinned> {
        self.current.as_ref()
    }

    /// Gives the one that it replaces.
    pub fn replace_current(&mut self, next: Option<Pinned>) -> Option<Pinned> {
        std::mem::replace(&mut self.current, next)
    }

    fn pin_text(&mut self, text: String) -> String {
        let key = text::digest([&text]);
        self.texts.insert(key.clone(), text);
        key
    }

    pub fn pin(&mut self, policy: String, accepted: Option<String>) -> Pinned {
        Pinned { policy: self.pin_text(policy), accepted: accepted.map(|text| self.pin_text(text)) }
    }

    /// Puts newly saved acceptances in force for the turns to come, and gives their key.
    pub fn pin_acceptances(&mut self, text: String) -> String {
        let key = self.pin_text(text);
        if let Some(current) = &mut self.current {
            current.accepted = Some(key.clone());
        }
        key
    }

    pub fn add_texts_of(&mut self, other: &Self) {
        self.texts.extend(other.texts.clone());
    }

    /// Drops the texts that neither the current policy nor one of `in_use` names.
    pub fn keep_only<'a>(&mut self, in_use: impl Iterator<Item = &'a Pinned>) {
        let in_use: Vec<Pinned> = in_use.cloned().chain(self.current.clone()).collect();
        self.texts.retain(|key, _| {
            in_use
                .iter()
                .any(|pinned| pinned.policy == *key || pinned.accepted.as_ref() == Some(key))
        });
    }

    pub fn policy(&self, pinned: &Pinned) -> Result<Policy> {
        Policy::parse(self.texts.get(&pinned.policy).map_or("", String::as_str), POLICY_FILE)
    }

    /// With the saved acceptances alone, and no goal.
    pub fn in_force(&self, pinned: &Pinned) -> Result<InForce> {
        let policy = self.policy(pinned)?;
        let accepted = match pinned.accepted.as_ref().and_then(|key| self.texts.get(key)) {
            Some(text) => Accepted::parse(text)?,
            None => Accepted::default(),
        };
        Ok(InForce { policy, accepted, goal: None, own_files: Some(Check::own_files()) })
    }

    pub fn unmatched(&self) -> &BTreeSet<String> {
        &self.unmatched
    }

    pub fn unmatched_mut(&mut self) -> &mut BTreeSet<String> {
        &mut self.unmatched
    }
}

/// A policy with all that adds to it or excuses from it.
pub struct InForce {
    pub policy: Policy,
    pub accepted: Accepted,
    pub goal: Option<Goal>,
    /// The built-in guard, unless the files that it guards are the caller's to change.
    pub own_files: Option<Check>,
}

impl InForce {
    /// For a file system on which names that differ only in case are one file.
    pub fn ignore_case(&mut self) {
        let of_goal = self.goal.iter_mut().flat_map(|goal| &mut goal.checks);
        self.policy
            .checks
            .iter_mut()
            .chain(of_goal)
            .chain(&mut self.own_files)
            .for_each(Check::ignore_case);
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> + Clone {
        let of_goal = self.goal.iter().flat_map(|goal| &goal.checks);
        self.own_files.iter().chain(&self.policy.checks).chain(of_goal)
    }

    pub fn check(&self, name: &str) -> Option<&Check> {
        self.checks().find(|check| check.name == name)
    }

    /// The check that a result's name comes from. A package's result and a review's have longer names.
    pub fn owner_of(&self, name: &str) -> Option<&Check> {
        self.check(name).or_else(|| self.checks().find(|check| belongs_to(name, &check.name)))
    }

    pub fn is_of_goal(&self, name: &str) -> bool {
        self.goal.iter().flat_map(|goal| &goal.checks).any(|check| belongs_to(name, &check.name))
    }

    pub fn require_names(&self, names: &[String]) -> Result<()> {
        let known = self.checks().map(|check| check.name.as_str());
        let is_known = |name: &&String| {
            known.clone().any(|known| belongs_to(known, name) || belongs_to(name, known))
        };
        match names.iter().find(|name| !is_known(name)) {
            Some(unknown) => {
                Err(policy::unknown_name("check", unknown, known.filter(|name| *name != OWN_CHECK)))
            }
            None => Ok(()),
        }
    }
}

/// The two kinds of finding that running a check's originals gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewKind {
    /// The person's next prompt closes it, once the agent has said why.
    SentBack,
    /// It stays open until it is undone or accepted.
    Lasting,
}

impl ReviewKind {
    fn suffix(self) -> &'static str {
        match self {
            Self::SentBack => " (originals)",
            Self::Lasting => " (set-up)",
        }
    }

    /// The name under which a check's findings of this kind are kept.
    pub fn name(self, check: &str) -> String {
        format!("{check}{}", self.suffix())
    }

    /// The check that a result of this name is about.
    pub fn check_of(name: &str) -> &str {
        Self::of(name).map_or(name, |(_, check)| check)
    }

    /// The kind that a name stands for, and the name of its check.
    pub fn of(name: &str) -> Option<(Self, &str)> {
        [Self::SentBack, Self::Lasting]
            .into_iter()
            .find_map(|kind| Some((kind, name.strip_suffix(kind.suffix())?)))
    }
}

/// Whether a result's name is that of `check`, of one of its packages, or of a review of either.
pub fn belongs_to(name: &str, check: &str) -> bool {
    name == check || scope::is_named(ReviewKind::check_of(name), check)
}
