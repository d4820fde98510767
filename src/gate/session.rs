//! A session and its turn, as they are stored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::in_force::Pinned;
use super::{Answer, Call, Outcome};
use crate::check::{Finding, Seen};
use crate::error::{Error, Result};
use crate::policy::{Accepted, GoalWords};
use crate::tree::git::Head;
use crate::tree::{Change, Id, RelPath, Snapshot, Version};
use crate::{process, store};

/// A turn that has shown no sign of life for this long is taken to be interrupted.
const QUIET_SECONDS: u64 = 10 * 60;
const MAX_KEYS: usize = 8;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Session {
    /// Empty for the stand-in that a person's command uses, which is never stored.
    pub id: String,
    pub host: String,
    pub host_pid: Option<u32>,
    pub transcript: Option<RelPath>,
    /// The checkout's serial numbers at its first and latest events.
    pub first_serial: u64,
    pub serial: u64,
    pub last_seen: u64,
    /// `/clear` replaced it.
    pub has_ended: bool,
    /// Its prompts reach us, and not only its stops.
    pub sees_prompts: bool,
    /// It has been told what is open.
    pub has_recalled: bool,
    pub is_paused: bool,
    /// Where it started, if it has since moved into another worktree.
    pub home: Option<RelPath>,
    pub goal: Option<ActiveGoal>,
    /// A digest of the `NOTYET_GOAL` that has been applied, so that a resume does not set it again.
    pub applied_goal_words: Option<String>,
    pub turn: Option<Turn>,
    pub last_stop: Option<LastStop>,
    /// Those of its latest turn that made any, so that the next prompt can ask to undo them.
    pub last_changes: Vec<Change>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ActiveGoal {
    pub words: GoalWords,
    pub set_at: u64,
    pub spent: Spent,
    /// The id of the turn in which all its checks are in play.
    pub first_turn: Option<String>,
    pub is_briefed: bool,
    pub has_changed_files: bool,
    /// How many findings each of its stops had.
    pub trend: Vec<u64>,
    /// The project's checks that have failed under it, and so must pass before it is met.
    pub failed: BTreeSet<String>,
    /// What was accepted of its own checks, which no later goal inherits.
    pub accepted: Accepted,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Spent {
    pub blocks: u32,
    pub first_block_at: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct LastStop {
    pub outcome: Outcome,
    pub at: u64,
    pub attempts: u32,
    pub limit: u32,
    /// From the start of the turn.
    pub seconds: u64,
    pub answer: Answer,
    /// The latest block's reason, which outlasts the block.
    pub last_reason: Option<String>,
    pub call_digest: String,
    pub registration: String,
}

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
    /// It stopped in plan mode with these files, unjudged.
    Waiting(Snapshot),
    /// It was let go with these files.
    Released(Snapshot, Head),
    /// Its host went quiet, and its changes have been recorded as unverified.
    Abandoned,
}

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

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Turn {
    /// The same in each worktree that the turn visits.
    pub id: String,
    /// The checkout's serial number when it began.
    pub serial: u64,
    /// The host's ids for it: the prompt's, and those of the latest notifications.
    pub keys: Vec<String>,
    pub start: Start,
    pub started_ms: u64,
    pub phase: Phase,
    pub pinned: Pinned,
    pub baseline: Baseline,
    /// `None` when commits are not to be told apart.
    pub head: Option<Head>,
    pub progress: TurnProgress,
}

/// What a turn gathers as it goes.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct TurnProgress {
    pub spent: Spent,
    /// Nobody can say which changes are the agent's.
    pub is_unsure: bool,
    pub unsure_paths: BTreeSet<RelPath>,
    /// Every command and count is in play, since the baseline may miss what the agent did.
    pub checks_everything: bool,
    /// The files when it was last let go, on which there is nothing more to say.
    pub judged_files: Option<Id>,
    /// The files when its changes were last recorded as unverified.
    pub noted_files: Option<Id>,
    /// Another session was at work in the checkout too.
    pub is_shared: bool,
    /// A background subagent's work still awaits its checks.
    pub awaits_subagent: bool,
    /// Files as someone other than the agent left them.
    pub not_the_agents: BTreeMap<RelPath, Option<Version>>,
    /// By guard: the findings that were open when it began.
    pub inherited: BTreeMap<String, Vec<Finding>>,
    /// The session's commits, in this turn and earlier ones.
    pub own_commits: BTreeSet<String>,
    /// The checks that stay in play, mostly because they have failed.
    pub failed: BTreeSet<String>,
    pub timed_out: BTreeSet<String>,
    pub seen: BTreeMap<String, Seen>,
    /// For each stop with findings, a digest of the files and of the findings.
    pub stops: Vec<(String, String)>,
    /// The length of a cumulative last message at the previous stop.
    pub spoken_bytes: usize,
}

pub fn epoch_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

impl Turn {
    pub fn new(
        serial: u64,
        start: Start,
        pinned: Pinned,
        baseline: Baseline,
        head: Option<Head>,
    ) -> Self {
        let started_ms = epoch_ms(SystemTime::now());
        Self {
            id: format!("{started_ms}-{serial}"),
            serial,
            keys: Vec::new(),
            start,
            started_ms,
            phase: Phase::Working,
            pinned,
            baseline,
            head,
            progress: TurnProgress {
                is_unsure: matches!(start, Start::Unseen | Start::NoPrompt),
                ..Default::default()
            },
        }
    }

    pub fn add_key(&mut self, call: &Call) {
        if !self.has_key(call) {
            self.keys.extend(call.turn.clone());
        }
        if self.keys.len() > MAX_KEYS {
            self.keys.remove(1);
        }
    }

    pub fn has_key(&self, call: &Call) -> bool {
        call.turn.as_ref().is_some_and(|key| self.keys.contains(key))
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

    pub fn seconds(&self) -> u64 {
        store::now().saturating_sub(self.started_ms / 1000)
    }

    pub fn snapshots(&mut self) -> impl Iterator<Item = &mut Snapshot> {
        let baseline = match &mut self.baseline {
            Baseline::Snapshot(snapshot) => Some(snapshot),
            Baseline::Commit(_) => None,
        };
        baseline.into_iter().chain(match &mut self.phase {
            Phase::Waiting(snapshot) | Phase::Released(snapshot, _) => Some(snapshot),
            Phase::Working | Phase::Abandoned => None,
        })
    }
}

fn no_turn() -> Error {
    Error::new("the session's turn is no longer in the state")
}

impl Session {
    pub fn turn(&self) -> Result<&Turn> {
        self.turn.as_ref().ok_or_else(no_turn)
    }

    pub fn turn_mut(&mut self) -> Result<&mut Turn> {
        self.turn.as_mut().ok_or_else(no_turn)
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.home.as_ref().map(RelPath::to_path_buf)
    }

    pub fn heard_from(&mut self, call: &Call, serial: u64) {
        if self.first_serial == 0 {
            self.first_serial = serial;
        }
        (self.serial, self.last_seen, self.has_ended) = (serial, store::now(), false);
        self.host.clone_from(&call.host);
        self.host_pid = call.host_pid;
        self.transcript =
            call.transcript.as_deref().map(RelPath::verbatim).or(self.transcript.take());
    }

    /// Its turn has no verdict, and nothing shows that its host has gone.
    pub fn may_be_at_work(&self) -> bool {
        self.may_have_worked_since(epoch_ms(SystemTime::now()))
    }

    /// Whether its agent may have been changing files during `other`'s turn.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (&self.turn, &other.turn) else {
            return false;
        };
        own.is_working() && own.serial > others.serial
            || self.may_have_worked_since(others.started_ms)
    }

    /// No event tells a turn in progress from one that was interrupted, so this goes by signs.
    fn may_have_worked_since(&self, since_ms: u64) -> bool {
        if self.has_ended || !self.turn.as_ref().is_some_and(Turn::is_working) {
            return false;
        }
        let written = self
            .transcript
            .as_ref()
            .and_then(|path| path.to_path_buf().metadata().ok()?.modified().ok());
        let last_sign = written.map_or(0, epoch_ms).max(self.last_seen * 1000);
        let quiet = if self.host_pid.is_some_and(process::is_gone) { 0 } else { QUIET_SECONDS };
        last_sign + quiet * 1000 > since_ms
    }
}
