//! What a turn has seen of who changed its files. Any change not noted here is the agent's.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::attribution::{Author, Doubt};
use crate::tree::{Change, RelPath, Version};

/// Every event reads and writes the traces, so they stay small.
const MAX_FILES: usize = 2000;
const MAX_STEPS_A_FILE: usize = 8;
const MAX_OWN_COMMITS: usize = 2000;

/// A change to a file by someone other than the agent.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Step {
    pub author: Author,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Traces {
    /// The host reports the turn's tool calls.
    sees_tools: bool,
    /// A command that the turn started may still be running.
    has_background_job: bool,
    /// Reasons to doubt every change of the turn.
    doubts: BTreeSet<Doubt>,
    /// For each file, from the earliest to the latest.
    steps: BTreeMap<RelPath, Vec<Step>>,
    /// The session's commits, in this turn and earlier ones.
    own_commits: BTreeSet<String>,
}

impl Traces {
    pub fn sees_tools(&self) -> bool {
        self.sees_tools
    }

    pub fn note_tools_are_seen(&mut self) {
        self.sees_tools = true;
    }

    /// Events were lost, so a change with no tool call to show for it may still be the agent's.
    pub fn stop_trusting_tools(&mut self) {
        self.sees_tools = false;
    }

    pub fn has_background_job(&self) -> bool {
        self.has_background_job
    }

    pub fn note_background_job(&mut self) {
        self.has_background_job = true;
    }

    /// The gravest reason to doubt every change.
    pub fn doubt(&self) -> Option<Doubt> {
        self.doubts.first().copied()
    }

    pub fn has_doubt(&self, doubt: Doubt) -> bool {
        self.doubts.contains(&doubt)
    }

    pub fn add_doubt(&mut self, doubt: Doubt) {
        self.doubts.insert(doubt);
    }

    pub fn steps(&self) -> &BTreeMap<RelPath, Vec<Step>> {
        &self.steps
    }

    pub fn add_step(&mut self, change: &Change, author: Author) {
        if self.steps.len() >= MAX_FILES && !self.steps.contains_key(&change.path) {
            return self.add_doubt(Doubt::TooManyChanges);
        }
        let steps = self.steps.entry(change.path.clone()).or_default();
        match steps.last_mut() {
            Some(last) if last.author == author && last.after == change.before => {
                last.after = change.after;
            }
            _ => steps.push(Step { author, before: change.before, after: change.after }),
        }
        // The first steps and the last say all that matters, and a gap reads as the agent's work.
        if steps.len() > MAX_STEPS_A_FILE {
            steps.remove(MAX_STEPS_A_FILE / 2);
        }
    }

    /// Steps describe changes since the baseline, so they go when it is lost.
    pub fn forget_steps(&mut self) {
        self.steps.clear();
    }

    pub fn own_commits(&self) -> &BTreeSet<String> {
        &self.own_commits
    }

    pub fn add_own_commits(&mut self, commits: impl IntoIterator<Item = String>) {
        if self.own_commits.len() > MAX_OWN_COMMITS {
            self.own_commits.clear();
        }
        self.own_commits.extend(commits);
    }
}
