//! A hook's JSON, from any host, turned into the gate's terms.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Instant, UNIX_EPOCH};

use bstr::{BString, ByteSlice};
use serde::Deserialize;
use serde_json::Value;

use super::{Host, claude, copilot, variable};
use crate::error::{Error, Result};
use crate::gate::{Call, Deferral, Prompt, Stop};
use crate::text;

const MAX_EVENT_BYTES: u64 = 32 << 20;
const MAX_ID_BYTES: usize = 1024;
const COMMAND: &str = "notyet";

/// Free text is read as bytes, since a message cut in the middle of an emoji is no valid string.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a JSON object")]
pub struct Payload {
    hook_event_name: Option<String>,
    #[serde(alias = "sessionId")]
    session_id: Option<BString>,
    conversation_id: Option<BString>,
    prompt_id: Option<String>,
    turn_id: Option<String>,
    cwd: Option<BString>,
    workspace_roots: Option<Vec<BString>>,
    #[serde(alias = "transcriptPath")]
    transcript_path: Option<BString>,
    timestamp: Option<Value>,
    cursor_version: Option<Value>,
    source: Option<String>,
    prompt: Option<BString>,
    command_name: Option<String>,
    command_source: Option<String>,
    command_args: Option<BString>,
    permission_mode: Option<String>,
    stop_hook_active: Option<bool>,
    #[serde(alias = "stopReason")]
    stop_reason: Option<String>,
    #[serde(alias = "parentAgentId")]
    parent_agent_id: Option<String>,
    status: Option<String>,
    loop_count: Option<u64>,
    last_assistant_message: Option<BString>,
    prompt_response: Option<BString>,
    background_tasks: Option<Vec<Task>>,
}

#[derive(Deserialize)]
struct Task {
    r#type: Option<String>,
    status: Option<String>,
}

pub enum Event {
    SessionStart {
        replaces_another: bool,
    },
    Prompt(Prompt),
    /// The words after `/notyet`, which only a person can have typed.
    TypedCommand(String),
    SettingsChange {
        is_in_user_file: bool,
    },
    Stop(Stop),
    /// One that we know, and have no business with.
    Other,
}

fn lossy(bytes: Option<&BString>) -> String {
    bytes.map(|bytes| bytes.to_str_lossy().into_owned()).unwrap_or_default()
}

fn bad_event(problem: &str) -> Error {
    Error::new(format!("the hook's input {problem}"))
        .fix("`notyet hook` expects one JSON event from the host on stdin; run `notyet doctor`.")
}

impl Payload {
    /// Reads one value and no more, since a host may keep stdin open.
    pub fn read(input: impl Read) -> Result<Self> {
        let mut input = BufReader::new(input.take(MAX_EVENT_BYTES));
        while input.fill_buf().is_ok_and(|bytes| {
            matches!(bytes.first(), Some(0xef | 0xbb | 0xbf | b' ' | b'\t' | b'\r' | b'\n'))
        }) {
            input.consume(1);
        }
        match input.fill_buf().ok().and_then(|bytes| bytes.first()) {
            None => return Err(bad_event("is empty")),
            Some(b'{') => {}
            Some(_) => return Err(bad_event("is not a JSON object")),
        }
        let read = Self::deserialize(&mut serde_json::Deserializer::from_reader(&mut input));
        read.map_err(|error| match input.get_ref().limit() {
            0 => bad_event("is larger than the limit of 32 MiB"),
            _ => bad_event(&format!(
                "is not a valid JSON event ({})",
                text::clip(&text::printable(&error.to_string()), 200)
            )),
        })
    }

    /// A payload that shows its host wins over the registration's `flag`.
    pub fn host(&self, flag: Option<Host>) -> Host {
        match self.hook_event_name.as_deref() {
            _ if self.cursor_version.is_some() => Host::Cursor,
            _ if self.turn_id.is_some() => Host::Codex,
            _ if self.prompt_id.is_some() => Host::Claude,
            Some("BeforeAgent" | "AfterAgent") => Host::Gemini,
            _ if self.timestamp.is_none() => flag.unwrap_or(Host::Claude),
            Some("SessionStart") if !copilot::is_running_us() && self.transcript_path.is_some() => {
                flag.unwrap_or(Host::Gemini)
            }
            _ => Host::Copilot,
        }
    }

    /// Copilot's camelCase registrations get events with no name.
    pub fn event_name(&self) -> &str {
        match &self.hook_event_name {
            Some(name) => name,
            None if self.timestamp.is_none() => "",
            None if self.stop_reason.is_some() => "Stop",
            None if self.prompt.is_some() => "UserPromptSubmit",
            None => "SessionStart",
        }
    }

    pub fn event(&self, host: Host) -> Result<Event> {
        Ok(match self.event_name() {
            // Forcing a subagent on can replace its report.
            _ if self.parent_agent_id.is_some() => Event::Other,
            "SessionStart" | "sessionStart" => {
                Event::SessionStart { replaces_another: self.source.as_deref() == Some("clear") }
            }
            "UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt" => {
                Event::Prompt(self.prompt(host))
            }
            "UserPromptExpansion" if self.expands_our_command() => {
                Event::TypedCommand(lossy(self.command_args.as_ref()))
            }
            "ConfigChange" if self.source.as_deref() != Some("skills") => Event::SettingsChange {
                is_in_user_file: self.source.as_deref() == Some("user_settings"),
            },
            "Stop" | "stop"
                if self.status.as_deref().is_some_and(|status| status != "completed") =>
            {
                Event::Other
            }
            "Stop" | "stop" | "AfterAgent" => Event::Stop(self.stop(host)),
            "UserPromptExpansion"
            | "ConfigChange"
            | "SubagentStop"
            | "StopFailure"
            | "SessionEnd"
            | "PreToolUse"
            | "PostToolUse"
            | "PostToolUseFailure"
            | "PreCompact" => Event::Other,
            "" => return Err(bad_event("has no `hook_event_name`")),
            name => {
                let name = text::clip(&text::printable(name), 60);
                let error = Error::new(format!("the event `{name}` is unknown to notyet"));
                return Err(error.fix("register it only for the events that `notyet init` writes."));
            }
        })
    }

    /// A project's own `x:notyet` is not ours: the agent could have written it.
    fn expands_our_command(&self) -> bool {
        let name = self.command_name.as_deref().unwrap_or_default();
        name == COMMAND || self.command_source.as_deref() == Some("plugin") && is_our_command(name)
    }

    fn prompt(&self, host: Host) -> Prompt {
        let text = lossy(self.prompt.as_ref());
        let first_word = text.split_whitespace().next().unwrap_or_default();
        match first_word.strip_prefix('/') {
            Some(name) if host == Host::Claude && is_our_command(name) => Prompt::Command,
            _ if first_word.starts_with("<task-notification>") => Prompt::Notification,
            _ => Prompt::Text(text),
        }
    }

    fn stop(&self, host: Host) -> Stop {
        let is_agent_at_work = |task: &Task| {
            matches!(task.r#type.as_deref(), Some("subagent" | "workflow" | "teammate"))
                && matches!(task.status.as_deref(), None | Some("running" | "pending"))
        };
        let deferral = match self.background_tasks.iter().flatten().any(is_agent_at_work) {
            true => Some(Deferral::Subagent),
            false => {
                (self.permission_mode.as_deref() == Some("plan")).then_some(Deferral::PlanMode)
            }
        };
        let message = self.last_assistant_message.as_ref().or(self.prompt_response.as_ref());
        Stop {
            is_continuation: self.stop_hook_active == Some(true) || self.loop_count > Some(0),
            deferral,
            last_message: host.dialect().sends_last_message.then(|| lossy(message)),
            message_is_cumulative: self.prompt_response.is_some(),
            most_blocks: host.dialect().most_blocks,
        }
    }

    pub fn call(&self, host: Host, received: Instant) -> Result<Call> {
        let session = lossy(self.conversation_id.as_ref().or(self.session_id.as_ref()));
        if session.is_empty() || session.len() > MAX_ID_BYTES {
            return Err(bad_event("has no `session_id` of 1 to 1,024 bytes"));
        }
        if host == Host::Claude && claude::is_forged(&session) {
            return Err(Error::new("`notyet hook` is for the host, not for the agent's shell")
                .fix("run `notyet check`."));
        }
        let path = |bytes: &BString| bytes.to_path_lossy().into_owned();
        let cwd = self.cwd.as_ref().or(self.workspace_roots.iter().flatten().next()).map(path);
        let cwd = cwd
            .filter(|cwd| cwd.is_absolute())
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default();
        let follows_cd = host == Host::Claude && self.source.as_deref() != Some("startup");
        let start_dir = follows_cd.then(claude::start_dir).flatten();
        let start_dir = start_dir.unwrap_or_else(|| cwd.clone());
        if self.expands_our_command() {
            require_person_only_command(&start_dir)?;
        }
        let turn =
            self.prompt_id.clone().or(self.turn_id.clone()).map(|id| text::clip(&id, MAX_ID_BYTES));
        let facts = format!(
            "{turn:?} {:?} {:?} {:?} {:?}",
            self.time_ms(),
            self.stop_hook_active,
            self.loop_count,
            self.permission_mode
        );
        let words = [&self.last_assistant_message, &self.prompt_response].into_iter().flatten();
        let exe = std::env::current_exe().unwrap_or_default().into_os_string();
        Ok(Call {
            received,
            host: host.to_string(),
            session,
            turn,
            start_dir,
            cwd,
            transcript: self
                .transcript_path
                .as_ref()
                .map(path)
                .filter(|path: &PathBuf| path.is_absolute()),
            host_pid: (host == Host::Claude).then(claude::pid).flatten(),
            goal_words: variable("NOTYET_GOAL").filter(|words| !words.trim().is_empty()),
            digest: text::digest(words.map(|words| &words[..]).chain([facts.as_bytes()])),
            is_timestamped: self.time_ms().is_some(),
            registration: text::digest(
                [exe]
                    .into_iter()
                    .chain(std::env::args_os().skip(1))
                    .map(|word| word.into_encoded_bytes()),
            ),
        })
    }

    /// Copilot gives one event's time as text to one registration, and as a number to another.
    fn time_ms(&self) -> Option<u128> {
        match self.timestamp.as_ref()? {
            Value::String(text) => Some(
                humantime::parse_rfc3339_weak(text)
                    .ok()?
                    .duration_since(UNIX_EPOCH)
                    .ok()?
                    .as_millis(),
            ),
            number => number.as_u64().map(u128::from),
        }
    }
}

fn require_person_only_command(start_dir: &Path) -> Result<()> {
    let Some(file) = claude::command_open_to_the_agent(start_dir) else {
        return Ok(());
    };
    let (file, line) = (file.display(), claude::PERSON_ONLY_LINE);
    Err(Error::new(format!(
        "`/notyet` was not carried out, since {file} lets the agent use it too"
    ))
    .fix(format!("put `{line}` back in its front matter.")))
}

/// A plugin's skill has the plugin's name in front.
fn is_our_command(name: &str) -> bool {
    name.rsplit(':').next() == Some(COMMAND)
}
