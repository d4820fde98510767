//! The state file, in format version 2. `tests/fixtures/state-v2` pins it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::migration;
use super::sessions::Sessions;
use super::shared::State;
use crate::check::Finding;
use crate::check::passes::PassCache;
use crate::error::{Error, Result};
use crate::model::{
    AcceptedChange, ActiveGoal, Activity, Attempts, Baseline, GoalProgress, LastStop, Ledger,
    Notice, Open, Opening, Pause, Phase, Pinned, Policies, Presence, Record, Session, Settled,
    Start, Told, Traces, Turn, Undo,
};
use crate::policy::{Accepted, GoalWords};
use crate::tree::git::Head;
use crate::tree::{Memory, RelPath};

const VERSION: u64 = 2;

#[derive(Deserialize, Serialize)]
struct StateFile {
    version: u64,
    checkout: StoredCheckout,
    sessions: Vec<StoredSession>,
}

/// A session that has left the state file.
#[derive(Deserialize, Serialize)]
struct SessionFile {
    version: u64,
    session: StoredSession,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct StoredCheckout {
    root: RelPath,
    serial: u64,
    tidied_at: u64,
    last_fired: Option<(u64, String)>,
    tree: Memory,
    policies: Policies,
    head: Option<String>,
    open: Vec<Open>,
    records: BTreeMap<String, Record>,
    accepted: Accepted,
    accepted_changes: Vec<AcceptedChange>,
    undo: Vec<Undo>,
    passes: PassCache,
    activity: Activity,
    notices: Vec<Notice>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct StoredSession {
    id: String,
    host: String,
    host_pid: Option<u32>,
    transcript: Option<RelPath>,
    first_serial: u64,
    serial: u64,
    last_seen: u64,
    has_ended: bool,
    sees_prompts: bool,
    sends_tool_events: bool,
    home: Option<RelPath>,
    pause: Pause,
    told: Told,
    goal: Option<StoredGoal>,
    turn: Option<StoredTurn>,
    last_stop: Option<LastStop>,
}

#[derive(Deserialize, Serialize)]
struct StoredGoal {
    words: GoalWords,
    set_at: u64,
    progress: GoalProgress,
    accepted: Accepted,
}

#[derive(Deserialize, Serialize)]
struct StoredTurn {
    id: String,
    serial: u64,
    start: Start,
    started_ms: u64,
    pinned: Pinned,
    baseline: Baseline,
    head: Head,
    #[serde(default)]
    prompt_words: BTreeSet<String>,
    #[serde(default)]
    failing: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    passing: BTreeSet<String>,
    #[serde(default)]
    failing_files: BTreeSet<RelPath>,
    keys: Vec<String>,
    phase: Phase,
    settled: Settled,
    inherited: BTreeMap<String, Vec<Finding>>,
    traces: Traces,
    attempts: Attempts,
}

/// `None` if the bytes are damaged.
pub fn decode_state(bytes: &[u8], path: &Path) -> Result<Option<State>> {
    if let Ok(file @ StateFile { version: VERSION, .. }) = serde_json::from_slice(bytes) {
        return Ok(Some(file.into()));
    }
    let old = of_earlier_version(bytes, path)?.filter(|old| old["version"] == 1);
    Ok(old.map(migration::state_from_1).and_then(decode_migrated::<StateFile>).map(State::from))
}

/// `None` if the bytes are damaged.
pub fn decode_session(bytes: &[u8], path: &Path) -> Result<Option<Session>> {
    if let Ok(SessionFile { version: VERSION, session }) = serde_json::from_slice(bytes) {
        return Ok(Some(session.into()));
    }
    // Version 1 gave these files no version.
    let old = of_earlier_version(bytes, path)?.filter(|old| old["id"].is_string());
    Ok(old
        .map(migration::session_from_1)
        .and_then(decode_migrated::<StoredSession>)
        .map(Session::from))
}

/// By way of bytes, since `from_value` would compile the whole state's reader a second time.
fn decode_migrated<T: DeserializeOwned>(value: Value) -> Option<T> {
    serde_json::from_slice(value.to_string().as_bytes()).ok()
}

fn of_earlier_version(bytes: &[u8], path: &Path) -> Result<Option<Value>> {
    match serde_json::from_slice::<Value>(bytes) {
        Ok(file) if file["version"].as_u64() > Some(VERSION) => {
            Err(Error::new(format!("{} was written by a newer notyet", path.display()))
                .fix("upgrade notyet."))
        }
        file => Ok(file.ok()),
    }
}

pub fn encode_state(state: &State) -> Result<Vec<u8>> {
    let sessions = state.sessions.iter().map(StoredSession::from).collect();
    encode(&StateFile { version: VERSION, checkout: state.into(), sessions })
}

pub fn encode_session(session: &Session) -> Result<Vec<u8>> {
    encode(&SessionFile { version: VERSION, session: session.into() })
}

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value)
        .map_err(|error| Error::new(format!("cannot encode the state: {error}")))
}

impl From<StateFile> for State {
    fn from(StateFile { checkout: stored, sessions, .. }: StateFile) -> Self {
        Self {
            root: stored.root,
            serial: stored.serial,
            tidied_at: stored.tidied_at,
            last_fired: stored.last_fired,
            tree: stored.tree,
            policies: stored.policies,
            ledger: Ledger::from_parts(
                stored.open,
                stored.records,
                stored.accepted,
                stored.accepted_changes,
                stored.undo,
                stored.head,
            ),
            passes: stored.passes,
            activity: stored.activity,
            notices: stored.notices,
            sessions: Sessions::new(sessions.into_iter().map(Session::from).collect()),
        }
    }
}

impl From<&State> for StoredCheckout {
    fn from(state: &State) -> Self {
        Self {
            root: state.root.clone(),
            serial: state.serial,
            tidied_at: state.tidied_at,
            last_fired: state.last_fired.clone(),
            tree: state.tree.clone(),
            policies: state.policies.clone(),
            head: state.ledger.head().map(str::to_owned),
            open: state.ledger.open().to_vec(),
            records: state.ledger.records().clone(),
            accepted: state.ledger.accepted().clone(),
            accepted_changes: state.ledger.accepted_changes().to_vec(),
            undo: state.ledger.undo().to_vec(),
            passes: state.passes.clone(),
            activity: state.activity.clone(),
            notices: state.notices.clone(),
        }
    }
}

impl From<StoredSession> for Session {
    fn from(stored: StoredSession) -> Self {
        let presence = Presence {
            id: stored.id,
            host: stored.host,
            host_pid: stored.host_pid,
            transcript: stored.transcript,
            first_serial: stored.first_serial,
            serial: stored.serial,
            last_seen: stored.last_seen,
            has_ended: stored.has_ended,
            sees_prompts: stored.sees_prompts,
            sends_tool_events: stored.sends_tool_events,
            home: stored.home,
        };
        let goal = stored.goal.map(|goal| {
            ActiveGoal::from_parts(goal.words, goal.set_at, goal.progress, goal.accepted)
        });
        Self::from_parts(
            presence,
            stored.pause,
            stored.told,
            goal,
            stored.turn.map(Turn::from),
            stored.last_stop,
        )
    }
}

impl From<&Session> for StoredSession {
    fn from(session: &Session) -> Self {
        let presence = session.presence().clone();
        let goal = session.goal().map(|goal| StoredGoal {
            words: goal.words().clone(),
            set_at: goal.set_at(),
            progress: goal.progress().clone(),
            accepted: goal.accepted().clone(),
        });
        Self {
            id: presence.id,
            host: presence.host,
            host_pid: presence.host_pid,
            transcript: presence.transcript,
            first_serial: presence.first_serial,
            serial: presence.serial,
            last_seen: presence.last_seen,
            has_ended: presence.has_ended,
            sees_prompts: presence.sees_prompts,
            sends_tool_events: presence.sends_tool_events,
            home: presence.home,
            pause: session.pause().clone(),
            told: session.told().clone(),
            goal,
            turn: session.turn().map(StoredTurn::from),
            last_stop: session.last_stop().cloned(),
        }
    }
}

impl From<StoredTurn> for Turn {
    fn from(stored: StoredTurn) -> Self {
        let StoredTurn {
            id,
            serial,
            start,
            started_ms,
            pinned,
            baseline,
            head,
            prompt_words,
            failing,
            passing,
            failing_files,
            ..
        } = stored;
        let opening = Opening {
            id,
            serial,
            start,
            started_ms,
            pinned,
            baseline,
            head,
            prompt_words,
            failing,
            passing,
            failing_files,
        };
        Self::from_parts(
            opening,
            stored.keys,
            stored.phase,
            stored.settled,
            stored.inherited,
            stored.traces,
            stored.attempts,
        )
    }
}

impl From<&Turn> for StoredTurn {
    fn from(turn: &Turn) -> Self {
        let Opening {
            id,
            serial,
            start,
            started_ms,
            pinned,
            baseline,
            head,
            prompt_words,
            failing,
            passing,
            failing_files,
        } = turn.opening().clone();
        Self {
            id,
            serial,
            start,
            started_ms,
            pinned,
            baseline,
            head,
            prompt_words,
            failing,
            passing,
            failing_files,
            keys: turn.keys().to_vec(),
            phase: turn.phase().clone(),
            settled: turn.settled(),
            inherited: turn.inherited().clone(),
            traces: turn.traces().clone(),
            attempts: turn.attempts().clone(),
        }
    }
}
