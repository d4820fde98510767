//! A hook's JSON as it arrives, from any host.

use std::io::{BufRead, BufReader, Read};
use std::time::UNIX_EPOCH;

use bstr::BString;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::text;

const MAX_EVENT_BYTES: u64 = 32 << 20;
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

/// A plugin's skill has the plugin's name in front.
pub(super) fn is_our_command(name: &str) -> bool {
    name.rsplit(':').next() == Some(COMMAND)
}
