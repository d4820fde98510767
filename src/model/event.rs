//! What a host tells the gate, in terms that are the same for every host.

use std::path::PathBuf;
use std::time::Instant;

/// What every event carries.
pub struct Call {
    pub received: Instant,
    pub host: String,
    pub session: String,
    /// The host's id for the turn, where it has one.
    pub turn: Option<String>,
    pub cwd: PathBuf,
    /// Where the session started, as far as this event shows.
    pub start_dir: PathBuf,
    pub transcript: Option<PathBuf>,
    pub host_pid: Option<u32>,
    /// The value of `NOTYET_GOAL`.
    pub goal_words: Option<String>,
    /// Equal for the same event sent to two registrations.
    pub digest: String,
    /// The digest covers a timestamp, so no later event can share it.
    pub is_timestamped: bool,
    /// Tells one registration from another.
    pub registration: String,
}

pub enum Prompt {
    Text(String),
    /// `/notyet ...`, which may be answered without the model.
    Command,
    /// The host's news of a background task.
    Notification,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deferral {
    PlanMode,
    Subagent,
}

#[derive(Default)]
pub struct Stop {
    /// Some hook has blocked this turn already.
    pub is_continuation: bool,
    pub deferral: Option<Deferral>,
    /// `None` on a host that sends none.
    pub last_message: Option<String>,
    /// The message repeats what the agent said before the earlier stops of this turn.
    pub message_is_cumulative: bool,
    /// The most blocks in a turn that leave the host's own cap unreached.
    pub most_blocks: Option<u32>,
}

/// The start or the end of a call to a tool that might write.
pub struct ToolEvent {
    /// Pairs the start with the end.
    pub id: String,
    pub stage: ToolStage,
    /// The only file that the tool can write, as for an edit tool.
    pub file: Option<PathBuf>,
    /// A shell tool's command line. Empty for other tools.
    pub command: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolStage {
    Starting,
    Finished,
    /// The call has returned, and its command goes on running.
    Backgrounded,
}
