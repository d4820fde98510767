//! The form that each host's file fills in.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::payload::Payload;
use super::response::Response;
use crate::error::Result;
use crate::model::Call;

/// All that differs between hosts.
pub struct Dialect {
    pub name: &'static str,
    pub title: &'static str,
    /// The settings that it reads hooks from, below the project. `init` writes to the first.
    pub project_files: &'static [&'static str],
    /// Its folder of settings for every project.
    pub user_dir: fn() -> Option<PathBuf>,
    /// The file in that folder that it reads hooks from.
    pub user_file: &'static str,
    /// Settings that an organisation installs.
    pub managed_files: fn() -> Vec<PathBuf>,
    /// Its name for the event that starts a turn.
    pub prompt_event: &'static str,
    /// Its name for the event at which the agent wants to end a turn.
    pub stop_event: &'static str,
    /// The event that carries `/notyet`, where it has one that only a person can fire.
    pub command_event: Option<&'static str>,
    /// The events around a tool call, where they cover every way of writing a file.
    pub tool_events: &'static [&'static str],
    /// The tools that a registration may leave out.
    pub read_only_tools: &'static [&'static str],
    /// The tools that write only the file that their input names.
    pub(super) edit_tools: &'static [&'static str],
    /// Its shell tool runs in the environment of its hooks, so a stop can reuse the agent's own run.
    pub reuses_passes: bool,
    /// The key of a handler's time limit in its settings, with its unit and default.
    pub timeout_key: &'static str,
    pub timeout_unit: Duration,
    pub default_timeout: Duration,
    /// It sets this for its hooks, and no other host does.
    pub hook_variable: Option<&'static str>,
    /// `None` for a host that we do not register with.
    pub setup: Option<Setup>,
    /// Its shell tool sets one of these.
    pub(super) shell_variables: &'static [&'static str],
    /// The variable in which its shell tool names the session.
    pub(super) session_variable: Option<&'static str>,
    /// What its stop event holds of the agent's reply.
    pub(super) last_message: LastMessage,
    /// After more blocks than this, it ends the turn without a word.
    pub(super) most_blocks: Option<u32>,
    /// Hosts run each other's hooks, so an event's sender is told from the event itself.
    pub(super) resemblance: fn(&Payload) -> Resemblance,
    /// For a host that has several names for one event. `None` if we have no business with it.
    pub(super) common_name: fn(&Payload) -> Option<&str>,
    /// Adds what only this host tells, or refuses an event that it cannot have sent.
    pub(super) complete_call: fn(&Payload, &mut Call) -> Result<()>,
    /// The JSON values that it takes as an answer.
    pub(super) write: fn(&Response) -> Vec<Value>,
}

/// What `init` and `doctor` need to know.
pub struct Setup {
    pub template: &'static str,
    /// What a person must do before the host runs a project's hooks.
    pub trust: &'static str,
    /// The same, for the hooks in their own settings.
    pub trust_for_user: &'static str,
    /// The project's settings that are for one person, where it has such a file.
    pub local_file: Option<&'static str>,
    pub reads_comments: bool,
    /// It gives hooks the `env` of its settings.
    pub passes_env: bool,
    /// It reads the last of several JSON values as the answer.
    pub reads_last_value: bool,
    /// On Windows it runs hooks in Git Bash if that is installed. Otherwise it uses PowerShell.
    pub prefers_git_bash: bool,
    /// The field by which a trial event is known for this host's.
    pub trial_field: fn() -> (&'static str, String),
    /// Whether this answer to its stop event holds the turn.
    pub is_block: fn(&Value) -> bool,
    /// What in one settings file keeps these handlers of ours from running.
    pub switch: fn(&Value, &[&Value]) -> Option<Obstacle>,
    /// Why this command line is no good for its stop event.
    pub stop_command_fault: fn(&str) -> Option<Obstacle>,
}

/// Something in a settings file that keeps the gate from working.
pub struct Obstacle {
    pub cause: &'static str,
    pub fix: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastMessage {
    NotSent,
    Latest,
    /// It repeats what the agent said before the earlier stops of the turn.
    WholeTurn,
}

/// How much an event looks like one of a host's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Resemblance {
    None,
    /// Less than a registration's `--host` says.
    Faint,
    Strong,
    /// It has a field or a name that is this host's alone.
    Certain,
}

impl Resemblance {
    pub(super) fn certain_if(has_own_mark: bool) -> Self {
        if has_own_mark { Self::Certain } else { Self::None }
    }
}

impl Dialect {
    pub fn sends_last_message(&self) -> bool {
        self.last_message != LastMessage::NotSent
    }

    /// What most hosts do. A host's file states only where it differs.
    pub(super) const COMMON: Self = Self {
        name: "",
        title: "",
        project_files: &[],
        user_dir: || None,
        user_file: "",
        managed_files: Vec::new,
        prompt_event: "UserPromptSubmit",
        stop_event: "Stop",
        command_event: None,
        tool_events: &[],
        read_only_tools: &[],
        edit_tools: &[],
        reuses_passes: false,
        timeout_key: "timeout",
        timeout_unit: Duration::from_secs(1),
        default_timeout: Duration::from_secs(600),
        hook_variable: None,
        setup: None,
        shell_variables: &[],
        session_variable: None,
        last_message: LastMessage::Latest,
        most_blocks: None,
        resemblance: |_| Resemblance::None,
        common_name: |payload| Some(payload.event_name()),
        complete_call: |_, _| Ok(()),
        write: |response| vec![response.in_common_shape()],
    };
}

impl Setup {
    pub(super) const COMMON: Self = Self {
        template: "",
        trust: "trust the folder when it asks.",
        trust_for_user: "start it in any folder of a project.",
        local_file: None,
        reads_comments: false,
        passes_env: false,
        reads_last_value: false,
        prefers_git_bash: false,
        trial_field: || {
            let now = humantime::format_rfc3339_millis(std::time::SystemTime::now());
            ("timestamp", now.to_string())
        },
        is_block: |answer| answer["decision"] == "block",
        switch: |settings, _| {
            (settings["disableAllHooks"] == true).then_some(Obstacle {
                cause: "`disableAllHooks` switches all hooks off",
                fix: "remove `disableAllHooks`",
            })
        },
        stop_command_fault: |_| None,
    };
}

/// The value of an environment variable, unless it is empty.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The folder that the variable names, or else `default` in the home directory.
pub(super) fn dir_from(name: &str, default: &str) -> Option<PathBuf> {
    variable(name).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(default)))
}
