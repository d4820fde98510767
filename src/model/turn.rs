//! The agent's work on one prompt.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::attempts::Attempts;
use super::attribution::Doubt;
use super::in_force::Pinned;
use super::traces::Traces;
use crate::check::Finding;
use crate::tree::git::Head;
use crate::tree::{Id, RelPath, Snapshot};

const MAX_KEYS: usize = 8;

/// What a turn's changes are measured from.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    Snapshot(Snapshot),
    /// `None` where there is no commit.
    Commit(Option<String>),
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The agent is at work, or was interrupted; no event tells which.
    #[default]
    Working,
    /// It stopped in plan mode with these files, which have no verdict.
    Waiting(Snapshot),
    /// It was let go with these files.
    Released(Snapshot, Head),
    /// Its host went quiet, and its changes have been recorded as unverified.
    Abandoned,
}

/// What began a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    #[default]
    Prompt,
    /// `/notyet ...`
    Command,
    /// We saw only its stop, so its changes may be anyone's.
    Unseen,
    /// Prompts reach us and none began it: the person ran a `!` command.
    NoPrompt,
}

/// How things stood when a turn began.
#[derive(Clone, Debug)]
pub struct Opening {
    /// The same in each worktree that the turn visits.
    pub id: String,
    /// The checkout's count of events.
    pub serial: u64,
    pub start: Start,
    pub started_ms: u64,
    pub pinned: Pinned,
    pub baseline: Baseline,
    pub head: Head,
    /// Digests of the words of the prompt, which itself may hold secrets.
    pub prompt_words: BTreeSet<String>,
    /// By check that has originals: the failures that were on record.
    pub failing: BTreeMap<String, Vec<String>>,
    /// The checks that were on record as passing on the baseline's files.
    pub passing: BTreeSet<String>,
    /// The files that open failures named.
    pub failing_files: BTreeSet<RelPath>,
}

/// The files on which nothing more needs to be said.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Settled {
    /// As they were when the turn was last let go.
    pub judged: Option<Id>,
    /// As they were when its changes were last recorded as unverified.
    pub noted: Option<Id>,
    /// A background subagent's work still awaits its checks.
    pub awaits_subagent: bool,
}

#[derive(Clone, Debug)]
pub struct Turn {
    opening: Opening,
    /// The host's ids for it: the prompt's, and those of the latest notifications.
    keys: Vec<String>,
    phase: Phase,
    settled: Settled,
    /// By guard: the findings that were open when it began.
    inherited: BTreeMap<String, Vec<Finding>>,
    traces: Traces,
    attempts: Attempts,
}

impl Opening {
    pub fn new(
        serial: u64,
        start: Start,
        now_ms: u64,
        pinned: Pinned,
        baseline: Baseline,
        head: Head,
    ) -> Self {
        Self {
            id: format!("{now_ms}-{serial}"),
            serial,
            start,
            started_ms: now_ms,
            pinned,
            baseline,
            head,
            prompt_words: BTreeSet::new(),
            failing: BTreeMap::new(),
            passing: BTreeSet::new(),
            failing_files: BTreeSet::new(),
        }
    }
}

impl Turn {
    pub fn new(opening: Opening, inherited: BTreeMap<String, Vec<Finding>>) -> Self {
        let mut traces = Traces::default();
        match opening.start {
            Start::Unseen => traces.add_doubt(Doubt::PromptNotSeen),
            Start::NoPrompt => traces.add_doubt(Doubt::PersonsCommand),
            Start::Prompt | Start::Command => {}
        }
        let settled = Settled::default();
        Self::from_parts(
            opening,
            Vec::new(),
            Phase::Working,
            settled,
            inherited,
            traces,
            Attempts::default(),
        )
    }

    pub fn from_parts(
        opening: Opening,
        keys: Vec<String>,
        phase: Phase,
        settled: Settled,
        inherited: BTreeMap<String, Vec<Finding>>,
        traces: Traces,
        attempts: Attempts,
    ) -> Self {
        Self { opening, keys, phase, settled, inherited, traces, attempts }
    }

    /// Takes over what outlasts the session's previous turn.
    pub fn follow(&mut self, earlier: &Self) {
        self.settled.awaits_subagent = earlier.settled.awaits_subagent;
        self.traces.add_own_commits(earlier.traces.own_commits().iter().cloned());
    }

    /// Takes over from the same turn in the worktree that the agent has just left.
    pub fn continue_from(&mut self, other: &Self) {
        self.keys.clone_from(&other.keys);
        self.phase = Phase::Working;
        self.attempts.set_spent(other.attempts.spent());
        self.traces.add_own_commits(other.traces.own_commits().iter().cloned());
        if other.traces.sees_tools() {
            self.traces.note_tools_are_seen();
        }
    }

    pub fn opening(&self) -> &Opening {
        &self.opening
    }

    pub fn serial(&self) -> u64 {
        self.opening.serial
    }

    /// The person has saved acceptances, which count at once.
    pub fn pin_acceptances(&mut self, key: &str) {
        self.opening.pinned.accepted = Some(key.to_owned());
    }

    pub fn keys(&self) -> &[String] {
        &self.keys
    }

    pub fn has_key(&self, key: Option<&String>) -> bool {
        key.is_some_and(|key| self.keys.contains(key))
    }

    pub fn add_key(&mut self, key: Option<&String>) {
        if !self.has_key(key) {
            self.keys.extend(key.cloned());
        }
        if self.keys.len() > MAX_KEYS {
            self.keys.remove(1);
        }
    }

    pub fn phase(&self) -> &Phase {
        &self.phase
    }

    pub fn is_working(&self) -> bool {
        matches!(self.phase, Phase::Working)
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.phase, Phase::Working | Phase::Waiting(_))
    }

    pub fn is_released(&self) -> bool {
        matches!(self.phase, Phase::Released(..))
    }

    /// The files when the agent stopped working, unless it may still be at work.
    pub fn idle_since(&self) -> Option<Snapshot> {
        match self.phase {
            Phase::Waiting(then) | Phase::Released(then, _) => Some(then),
            Phase::Working | Phase::Abandoned => None,
        }
    }

    pub fn resume(&mut self) {
        self.phase = Phase::Working;
    }

    /// A stop is about to give the turn a new verdict.
    pub fn reopen(&mut self) {
        self.phase = Phase::Working;
        self.settled = Settled::default();
    }

    pub fn wait_for_plan(&mut self, now: Snapshot) {
        self.phase = Phase::Waiting(now);
    }

    pub fn wait_for_subagent(&mut self) {
        self.phase = Phase::Working;
        self.settled.awaits_subagent = true;
    }

    /// Lets the turn go, with nothing more to say on these files.
    pub fn release(&mut self, now: Snapshot, head: Head) {
        self.suspend(now, head);
        self.settled.judged = Some(now.files());
    }

    /// The agent has stopped working here without a verdict.
    pub fn suspend(&mut self, now: Snapshot, head: Head) {
        self.phase = Phase::Released(now, head);
    }

    pub fn abandon(&mut self) {
        self.phase = Phase::Abandoned;
        self.traces.add_doubt(Doubt::Abandoned);
    }

    pub fn settled(&self) -> Settled {
        self.settled
    }

    pub fn was_judged_on(&self, files: Snapshot) -> bool {
        self.settled.judged == Some(files.files())
    }

    pub fn is_settled_on(&self, files: Snapshot) -> bool {
        self.was_judged_on(files) || self.settled.noted == Some(files.files())
    }

    pub fn set_judged_on(&mut self, files: Snapshot) {
        self.settled.judged = Some(files.files());
    }

    pub fn set_noted_on(&mut self, files: Snapshot) {
        self.settled.noted = Some(files.files());
    }

    pub fn inherited(&self) -> &BTreeMap<String, Vec<Finding>> {
        &self.inherited
    }

    pub fn inherit(&mut self, findings: BTreeMap<String, Vec<Finding>>) {
        self.inherited.extend(findings);
    }

    pub fn forget_inherited(&mut self, check: &str) {
        self.inherited.remove(check);
    }

    pub fn traces(&self) -> &Traces {
        &self.traces
    }

    pub fn traces_mut(&mut self) -> &mut Traces {
        &mut self.traces
    }

    pub fn attempts(&self) -> &Attempts {
        &self.attempts
    }

    pub fn attempts_mut(&mut self) -> &mut Attempts {
        &mut self.attempts
    }

    pub fn snapshots_mut(&mut self) -> Vec<&mut Snapshot> {
        let mut snapshots: Vec<&mut Snapshot> = self.attempts.snapshots_mut().flatten().collect();
        if let Baseline::Snapshot(baseline) = &mut self.opening.baseline {
            snapshots.push(baseline);
        }
        if let Phase::Waiting(then) | Phase::Released(then, _) = &mut self.phase {
            snapshots.push(then);
        }
        snapshots
    }

    /// The snapshots are lost, so the turn falls back on the commit that it began at.
    pub fn forget_snapshots(&mut self) {
        self.opening.baseline = Baseline::Commit(self.opening.head.commit.clone());
        self.phase = Phase::Working;
        self.attempts.snapshots_mut().for_each(|snapshot| *snapshot = None);
        self.traces.forget_steps();
        self.traces.add_doubt(Doubt::StateLost);
    }
}
