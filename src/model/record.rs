//! A check's latest result, kept so that a later failure can be told from an old one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::tree::{RelPath, Snapshot};

/// What the first run that showed a failure says of its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The run before did not have it, and only the session's own changes lie between.
    Caused,
    /// It is a test that the session's turn added.
    AddedTest,
    /// Other people's changes lie between the two runs as well.
    MaybeOthers,
    /// There was no run before.
    NoRecord,
    /// The run before may have hidden it, or it looks like a fault of the machine.
    Unclear,
    /// Whoever ran the check had changed nothing that it covers.
    Found,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct KnownFailure {
    pub count: u64,
    pub origin: Origin,
    /// The checkout's count of events when it was first seen.
    pub since: u64,
    /// The session that first saw it, or `None` for a person.
    pub seen_by: Option<String>,
    /// A digest of how it fails.
    pub manner: String,
    /// The id of each session that has handed over on it, with its `manner` at that time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub carried: BTreeMap<String, String>,
}

impl KnownFailure {
    pub fn was_caused_by(&self, session: &str) -> bool {
        matches!(self.origin, Origin::Caused | Origin::AddedTest)
            && self.seen_by.as_deref() == Some(session)
    }
}

/// The circumstances of one run.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Run {
    /// The files that it was for.
    pub snapshot: Snapshot,
    /// What `{files}` stood for.
    pub files: Vec<RelPath>,
    /// The checkout's count of events.
    pub serial: u64,
    /// The checkout's count of tool calls.
    pub tool_calls: u64,
    /// A digest of its environment.
    pub environment: String,
    /// It ran in the agent's shell, whose environment may have been doctored.
    pub is_the_agents: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Record {
    /// A digest of what the check runs. A record of another command says nothing.
    pub definition: String,
    /// `None` once the snapshots have been lost.
    pub run: Option<Run>,
    /// By id. After an incomplete run, this also has the earlier failures that it may have hidden.
    pub failures: BTreeMap<String, KnownFailure>,
    /// The latest run may have hidden failures.
    pub is_incomplete: bool,
    /// Some run here has ended before its time was up.
    pub has_finished: bool,
    /// How often it has timed out in each session, until it finishes once.
    pub timeouts: BTreeMap<String, u32>,
    /// The tests that have failed and then passed with nothing changed.
    pub flaky: BTreeSet<String>,
}

impl Record {
    pub fn has_passed(&self) -> bool {
        self.run.is_some() && self.failures.is_empty()
    }
}
