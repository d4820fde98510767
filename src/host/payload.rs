//! A hook's JSON as it arrives, from any host.

use std::io::{BufRead, BufReader, Read, Take};
use std::time::UNIX_EPOCH;

use bstr::{BString, ByteSlice};
use serde::Deserialize;
use serde_json::Value;

use super::tool_fields::ToolFields;
use crate::error::{Error, Result};
use crate::text;

const MAX_EVENT_BYTES: u64 = 32 << 20;
/// A host puts the session and the name of the event first.
const HEAD_BYTES: usize = 8192;
const COMMAND: &str = "notyet";

/// The fields that we use, of all hosts together.
///
/// Free text is read as bytes, since a message cut in the middle of an emoji is no valid string.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a JSON object")]
pub struct Payload {
    pub(super) hook_event_name: Option<String>,
    #[serde(alias = "sessionId")]
    pub(super) session_id: Option<BString>,
    pub(super) conversation_id: Option<BString>,
    pub(super) prompt_id: Option<String>,
    pub(super) turn_id: Option<String>,
    pub(super) cwd: Option<BString>,
    pub(super) workspace_roots: Option<Vec<BString>>,
    #[serde(alias = "transcriptPath")]
    pub(super) transcript_path: Option<BString>,
    pub(super) timestamp: Option<Value>,
    pub(super) cursor_version: Option<Value>,
    pub(super) source: Option<String>,
    pub(super) prompt: Option<BString>,
    pub(super) command_name: Option<String>,
    pub(super) command_source: Option<String>,
    pub(super) command_args: Option<BString>,
    pub(super) permission_mode: Option<String>,
    pub(super) stop_hook_active: Option<bool>,
    #[serde(alias = "stopReason")]
    pub(super) stop_reason: Option<String>,
    #[serde(alias = "parentAgentId")]
    pub(super) parent_agent_id: Option<String>,
    pub(super) status: Option<String>,
    pub(super) loop_count: Option<u64>,
    pub(super) last_assistant_message: Option<BString>,
    pub(super) prompt_response: Option<BString>,
    pub(super) background_tasks: Option<Vec<Task>>,
    pub(super) tool_name: Option<String>,
    pub(super) tool_use_id: Option<String>,
    pub(super) tool_input: Option<ToolFields>,
    pub(super) tool_response: Option<ToolFields>,
}

pub enum Unreadable {
    Event(Error),
    /// It began like a tool event, which must never get in the way.
    ToolEvent {
        session: String,
    },
}

#[derive(Deserialize)]
pub(super) struct Task {
    pub(super) r#type: Option<String>,
    pub(super) status: Option<String>,
}

pub(super) fn bad_event(problem: &str) -> Error {
    Error::new(format!("the hook's input {problem}"))
        .fix("`notyet hook` expects one JSON event from the host on stdin; run `notyet doctor`.")
}

impl Payload {
    /// Reads one value and no more, since a host may keep stdin open.
    pub fn read(input: impl Read) -> std::result::Result<Self, Unreadable> {
        let mut input = BufReader::new(input.take(MAX_EVENT_BYTES));
        let head = input
            .fill_buf()
            .map(|bytes| bytes[..bytes.len().min(HEAD_BYTES)].to_vec())
            .unwrap_or_default();
        Self::parse(input).map_err(|error| match session_of_tool_event(&head) {
            Some(session) => Unreadable::ToolEvent { session },
            None => Unreadable::Event(error),
        })
    }

    fn parse(mut input: BufReader<Take<impl Read>>) -> Result<Self> {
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

    /// As the host gave it. Empty if it gave none.
    pub fn event_name(&self) -> &str {
        self.hook_event_name.as_deref().unwrap_or_default()
    }

    /// A project's own `x:notyet` is not ours: the agent could have written it.
    pub(super) fn expands_our_command(&self) -> bool {
        let name = self.command_name.as_deref().unwrap_or_default();
        name == COMMAND || self.command_source.as_deref() == Some("plugin") && is_our_command(name)
    }

    /// A host may give one event's time as text to one registration, and as a number to another.
    pub(super) fn time_ms(&self) -> Option<u128> {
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

/// From the first bytes of an event that cannot be read whole.
fn session_of_tool_event(head: &[u8]) -> Option<String> {
    let member = |key: &str| {
        let (_, rest) = head.split_once_str(&format!("\"{key}\""))?;
        let value = rest.trim_ascii_start().strip_prefix(b":")?;
        String::deserialize(&mut serde_json::Deserializer::from_slice(value)).ok()
    };
    member("hook_event_name").filter(|name| name.contains("ToolUse")).and(member("session_id"))
}

/// A plugin's skill has the plugin's name in front.
pub(super) fn is_our_command(name: &str) -> bool {
    name.rsplit(':').next() == Some(COMMAND)
}
