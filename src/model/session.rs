//! One conversation with an agent.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::event::Call;
use super::goal::ActiveGoal;
use super::turn::{Start, Turn};
use super::verdict::Outcome;
use crate::error::{Error, Result};
use crate::tree::{Id, RelPath};

/// Who a session is, and what we have heard from it.
#[derive(Clone, Debug, Default)]
pub struct Presence {
    pub id: String,
    pub host: String,
    pub host_pid: Option<u32>,
    pub transcript: Option<RelPath>,
    /// The checkout's count of events at its first event.
    pub first_serial: u64,
    /// The same at its latest.
    pub serial: u64,
    pub last_seen: u64,
    /// Its host has exited, or `/clear` replaced it.
    pub has_ended: bool,
    /// Its prompts reach us, and not only its stops.
    pub sees_prompts: bool,
    /// Its tool calls reach us through a registration that we cannot read, such as a plugin's.
    pub sends_tool_events: bool,
    /// Where it started, if it has since moved into another worktree.
    pub home: Option<RelPath>,
}

/// What a person has switched off for a session.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Pause {
    pub everything: bool,
    pub checks: BTreeSet<String>,
}

/// What a session has been told, so that nothing is said twice.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Told {
    /// The person has heard what is open.
    pub open: bool,
    /// A digest of the rules that the agent was briefed on.
    pub rules: Option<String>,
    /// A digest of the failures that the agent last heard of.
    pub failing: Option<String>,
    /// A digest of the `NOTYET_GOAL` that was applied, so that a resume does not set it again.
    pub goal_words: Option<String>,
    /// Digests of the remarks that the person has had in this turn.
    pub remarks: BTreeSet<String>,
    /// The programs that checks left running, and that the person knows we ended.
    pub strays: BTreeSet<String>,
}

/// A verdict in words.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Answer {
    /// For the agent. Present exactly when the stop is blocked.
    pub reason: Option<String>,
    /// For the person.
    pub message: Option<String>,
}

/// Kept for `status`, and to answer a duplicate of the call.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct LastStop {
    pub outcome: Outcome,
    pub at: u64,
    pub attempts: u32,
    pub limit: Option<u32>,
    /// From the start of the turn.
    pub seconds: u64,
    pub answer: Answer,
    /// The latest block's reason, which outlasts the block.
    pub last_reason: Option<String>,
    pub call_digest: String,
    pub registration: String,
    /// The files that the verdict was for.
    pub files: Option<Id>,
}

#[derive(Clone, Debug, Default)]
pub struct Session {
    presence: Presence,
    pause: Pause,
    told: Told,
    goal: Option<ActiveGoal>,
    turn: Option<Turn>,
    last_stop: Option<LastStop>,
}

impl Session {
    pub fn new(id: &str) -> Self {
        Self { presence: Presence { id: id.to_owned(), ..Presence::default() }, ..Self::default() }
    }

    pub fn from_parts(
        presence: Presence,
        pause: Pause,
        told: Told,
        goal: Option<ActiveGoal>,
        turn: Option<Turn>,
        last_stop: Option<LastStop>,
    ) -> Self {
        Self { presence, pause, told, goal, turn, last_stop }
    }

    pub fn id(&self) -> &str {
        &self.presence.id
    }

    pub fn presence(&self) -> &Presence {
        &self.presence
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.presence.home.as_ref().map(RelPath::to_path_buf)
    }

    pub fn hear(&mut self, call: &Call, serial: u64, now: u64) {
        let presence = &mut self.presence;
        if presence.first_serial == 0 {
            presence.first_serial = serial;
        }
        presence.serial = serial;
        presence.last_seen = now;
        presence.has_ended = false;
        presence.host.clone_from(&call.host);
        presence.host_pid = call.host_pid;
        if let Some(transcript) = &call.transcript {
            presence.transcript = Some(RelPath::verbatim(transcript));
        }
    }

    pub fn note_prompts_are_seen(&mut self) {
        self.presence.sees_prompts = true;
    }

    /// A tool event has arrived, whether or not the turn expected any.
    pub fn note_tool_event(&mut self, now: u64) {
        self.presence.last_seen = now;
        if let Some(turn) = self.turn.as_mut().filter(|turn| !turn.traces().sees_tools()) {
            turn.traces_mut().note_tools_are_seen();
            self.presence.sends_tool_events = true;
        }
    }

    pub fn end(&mut self) {
        self.presence.has_ended = true;
    }

    /// Becomes the session that is arriving from another worktree. Turns belong to a worktree.
    pub fn take_over(&mut self, arriving: &Self, home: Option<RelPath>) {
        let Presence { first_serial, serial, .. } = self.presence;
        let presence = Presence { first_serial, serial, home, ..arriving.presence.clone() };
        *self = Self { presence, turn: self.turn.take(), ..arriving.clone() };
    }

    pub fn pause(&self) -> &Pause {
        &self.pause
    }

    pub fn pause_mut(&mut self) -> &mut Pause {
        &mut self.pause
    }

    pub fn told(&self) -> &Told {
        &self.told
    }

    pub fn told_mut(&mut self) -> &mut Told {
        &mut self.told
    }

    pub fn goal(&self) -> Option<&ActiveGoal> {
        self.goal.as_ref()
    }

    pub fn goal_mut(&mut self) -> Option<&mut ActiveGoal> {
        self.goal.as_mut()
    }

    /// Gives the one that it replaces.
    pub fn replace_goal(&mut self, goal: Option<ActiveGoal>) -> Option<ActiveGoal> {
        std::mem::replace(&mut self.goal, goal)
    }

    /// Whether the goal has had no turn yet, and the present one can be its first.
    pub fn goal_awaits_turn(&self) -> bool {
        self.goal.as_ref().is_some_and(|goal| goal.progress().first_turn.is_none())
            && self.turn.as_ref().is_some_and(|turn| turn.opening().start != Start::NoPrompt)
    }

    pub fn begin_goal_in_this_turn(&mut self) {
        if self.goal_awaits_turn()
            && let (Some(goal), Some(turn)) = (&mut self.goal, &self.turn)
        {
            goal.enter_turn(&turn.opening().id);
        }
    }

    pub fn turn(&self) -> Option<&Turn> {
        self.turn.as_ref()
    }

    pub fn turn_mut(&mut self) -> Option<&mut Turn> {
        self.turn.as_mut()
    }

    /// For work that began in a turn. Only another process can have taken the turn away since.
    pub fn require_turn(&self) -> Result<&Turn> {
        self.turn.as_ref().ok_or_else(turn_is_gone)
    }

    pub fn require_turn_mut(&mut self) -> Result<&mut Turn> {
        self.turn.as_mut().ok_or_else(turn_is_gone)
    }

    /// Gives the one that it replaces.
    pub fn replace_turn(&mut self, turn: Option<Turn>) -> Option<Turn> {
        std::mem::replace(&mut self.turn, turn)
    }

    pub fn last_stop(&self) -> Option<&LastStop> {
        self.last_stop.as_ref()
    }

    pub fn set_last_stop(&mut self, last_stop: LastStop) {
        self.last_stop = Some(last_stop);
    }
}

fn turn_is_gone() -> Error {
    Error::new("the session's turn is no longer in the state")
}
