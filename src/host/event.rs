//! A payload in the gate's terms. Events go by Claude Code's names, to which each dialect maps its own.

use std::path::PathBuf;
use std::time::Instant;

use bstr::{BString, ByteSlice};

use super::dialect::{LastMessage, variable};
use super::known::Host;
use super::payload::{Payload, Task, bad_event, is_our_command};
use crate::error::{Error, Result};
use crate::model::{Call, Deferral, Prompt, Stop, ToolEvent, ToolStage};
use crate::text;

const MAX_ID_BYTES: usize = 1024;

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
    Tool(ToolEvent),
    Stop(Stop),
    SessionEnd,
    /// One that we know, and have no business with.
    Other,
}

fn lossy(bytes: Option<&BString>) -> String {
    bytes.map(|bytes| bytes.to_str_lossy().into_owned()).unwrap_or_default()
}

impl Payload {
    pub fn event(&self, host: Host) -> Result<Event> {
        let Some(name) = (host.dialect().common_name)(self) else {
            return Ok(Event::Other);
        };
        Ok(match name {
            "SessionStart" => {
                Event::SessionStart { replaces_another: self.source.as_deref() == Some("clear") }
            }
            _ if host.dialect().prompt_event == name => Event::Prompt(self.prompt(host)),
            _ if host.dialect().command_event == Some(name) && self.expands_our_command() => {
                Event::TypedCommand(lossy(self.command_args.as_ref()))
            }
            "ConfigChange" if self.source.as_deref() != Some("skills") => Event::SettingsChange {
                is_in_user_file: self.source.as_deref() == Some("user_settings"),
            },
            _ if host.dialect().stop_event == name => Event::Stop(self.stop(host)),
            "SessionEnd" => Event::SessionEnd,
            _ if host.dialect().tool_events.contains(&name) => {
                self.tool(host, name).map_or(Event::Other, Event::Tool)
            }
            "UserPromptExpansion"
            | "ConfigChange"
            | "SubagentStop"
            | "StopFailure"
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

    fn prompt(&self, host: Host) -> Prompt {
        let text = lossy(self.prompt.as_ref());
        let first_word = text.split_whitespace().next().unwrap_or_default();
        match first_word.strip_prefix('/') {
            Some(name) if host.dialect().command_event.is_some() && is_our_command(name) => {
                Prompt::Command
            }
            _ if first_word.starts_with("<task-notification>") => Prompt::Notification,
            _ => Prompt::Text(text),
        }
    }

    /// `None` for a tool that writes nothing.
    fn tool(&self, host: Host, event: &str) -> Option<ToolEvent> {
        let name = self.tool_name.as_deref().unwrap_or_default();
        let input = self.tool_input.as_ref();
        let stage = match &self.tool_response {
            _ if event == "PreToolUse" => ToolStage::Starting,
            Some(response) if response.is_in_background => ToolStage::Backgrounded,
            _ => ToolStage::Finished,
        };
        let file = input
            .and_then(|input| input.file.as_ref())
            .filter(|_| host.dialect().edit_tools.contains(&name));
        (!host.dialect().read_only_tools.contains(&name)).then(|| ToolEvent {
            id: text::digest([
                lossy(self.session_id.as_ref()),
                self.tool_use_id.clone().unwrap_or_default(),
            ]),
            stage,
            file: file.map(PathBuf::from),
            command: input.and_then(|input| input.command.clone()).unwrap_or_default(),
        })
    }

    fn stop(&self, host: Host) -> Stop {
        let is_agent_at_work = |task: &Task| {
            matches!(task.r#type.as_deref(), Some("subagent" | "workflow" | "teammate"))
                && matches!(task.status.as_deref(), None | Some("running" | "pending"))
        };
        let deferral = if self.background_tasks.iter().flatten().any(is_agent_at_work) {
            Some(Deferral::Subagent)
        } else {
            (self.permission_mode.as_deref() == Some("plan")).then_some(Deferral::PlanMode)
        };
        let sent = host.dialect().last_message;
        let message = self.last_assistant_message.as_ref().or(self.prompt_response.as_ref());
        Stop {
            is_continuation: self.stop_hook_active == Some(true) || self.loop_count > Some(0),
            deferral,
            last_message: (sent != LastMessage::NotSent).then(|| lossy(message)),
            message_is_cumulative: sent == LastMessage::WholeTurn,
            most_blocks: host.dialect().most_blocks,
        }
    }

    pub fn call(&self, host: Host, received: Instant) -> Result<Call> {
        let session = lossy(self.conversation_id.as_ref().or(self.session_id.as_ref()));
        if session.is_empty() || session.len() > MAX_ID_BYTES {
            return Err(bad_event("has no `session_id` of 1 to 1,024 bytes"));
        }
        let path = |bytes: &BString| bytes.to_path_lossy().into_owned();
        let cwd = self.cwd.as_ref().or(self.workspace_roots.iter().flatten().next()).map(path);
        let cwd = cwd
            .filter(|cwd| cwd.is_absolute())
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default();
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
        let mut call = Call {
            received,
            host: host.to_string(),
            session,
            turn,
            start_dir: cwd.clone(),
            cwd,
            transcript: self
                .transcript_path
                .as_ref()
                .map(path)
                .filter(|path: &PathBuf| path.is_absolute()),
            host_pid: None,
            goal_words: variable("NOTYET_GOAL").filter(|words| !words.trim().is_empty()),
            digest: text::digest(words.map(|words| &words[..]).chain([facts.as_bytes()])),
            is_timestamped: self.time_ms().is_some(),
            registration: text::digest(
                [exe]
                    .into_iter()
                    .chain(std::env::args_os().skip(1))
                    .map(|word| word.into_encoded_bytes()),
            ),
        };
        (host.dialect().complete_call)(self, &mut call)?;
        Ok(call)
    }
}
