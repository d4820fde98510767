//! What is running in a checkout. A file that changes is put down to that.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::tree::git::Head;
use crate::tree::{RelPath, Snapshot, Version};

/// A call that was denied or interrupted gets no closing event, so the oldest make way.
const MAX_RUNNING: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    /// A tool call of this session.
    Tool(String),
    /// The policy's commands, run for this session or else for a person.
    Checks(Option<String>),
    /// A person's `notyet accept --save`.
    Acceptance,
}

/// The files that some work can write.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    File(RelPath),
    /// Any file. These are digests of the names in its command line, which may hold secrets.
    Anything(BTreeSet<String>),
}

/// A tool call or a run of the checks that has started and not ended.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Work {
    pub id: String,
    pub actor: Actor,
    pub reach: Reach,
}

impl Work {
    fn is_call_of(&self, session: &str) -> bool {
        matches!(&self.actor, Actor::Tool(owner) if owner == session)
    }
}

/// What an edit tool's event leaves for the next sweep, so that it need not open the state.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EditNote {
    Starting {
        session: String,
        id: String,
        path: RelPath,
        version: Option<Version>,
    },
    Finished {
        session: String,
        id: String,
        path: RelPath,
        version: Option<Version>,
    },
    /// An event of this session could not be followed, so it may have changed anything.
    Lost {
        session: String,
    },
}

impl EditNote {
    pub fn version(&self) -> Option<Version> {
        match self {
            Self::Starting { version, .. } | Self::Finished { version, .. } => *version,
            Self::Lost { .. } => None,
        }
    }

    pub fn session(&self) -> &str {
        match self {
            Self::Starting { session, .. }
            | Self::Finished { session, .. }
            | Self::Lost { session } => session,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Activity {
    /// The files up to which changes have been put down to someone.
    seen: Option<Snapshot>,
    /// Where the repository's worktrees stood when a tool call last began or ended.
    commits_seen: Option<Head>,
    /// From the earliest start to the latest.
    running: Vec<Work>,
    /// How many tool calls there have been.
    tool_calls: u64,
}

impl Activity {
    /// Gives the files as they were last seen.
    pub fn advance_to(&mut self, now: Snapshot) -> Option<Snapshot> {
        self.seen.replace(now)
    }

    pub fn seen(&self) -> Option<Snapshot> {
        self.seen
    }

    pub fn seen_mut(&mut self) -> &mut Option<Snapshot> {
        &mut self.seen
    }

    /// Gives where they stood before.
    pub fn advance_commits_to(&mut self, now: Head) -> Option<Head> {
        self.commits_seen.replace(now)
    }

    pub fn running(&self) -> &[Work] {
        &self.running
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.running.iter().any(|work| work.id == id)
    }

    pub fn has_calls_of(&self, session: &str) -> bool {
        self.running.iter().any(|work| work.is_call_of(session))
    }

    pub fn start(&mut self, work: Work) {
        self.end(&work.id);
        self.running.push(work);
        self.running.drain(..self.running.len().saturating_sub(MAX_RUNNING));
    }

    pub fn end(&mut self, id: &str) {
        self.end_where(|work| work.id == id);
    }

    pub fn end_calls_of(&mut self, session: &str) {
        self.end_where(|work| work.is_call_of(session));
    }

    pub fn end_where(&mut self, has_ended: impl Fn(&Work) -> bool) {
        self.running.retain(|work| !has_ended(work));
    }

    pub fn tool_calls(&self) -> u64 {
        self.tool_calls
    }

    pub fn count_tool_call(&mut self) {
        self.tool_calls += 1;
    }
}
