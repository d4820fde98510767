//! Copilot CLI. It also runs Claude Code's registration, and sends our reason back as a prompt.

use std::time::Duration;

use serde_json::{Value, json};

use super::claude;
use super::dialect::{Dialect, LastMessage, Resemblance, Setup, dir_from, variable};
use super::payload::Payload;
use super::response::{Response, object};

pub(super) const DIALECT: Dialect = Dialect {
    name: "copilot",
    title: "Copilot CLI",
    project_files: &[".github/hooks/notyet.json", claude::PROJECT_FILE, claude::LOCAL_FILE],
    user_dir: || dir_from("COPILOT_HOME", ".copilot"),
    user_file: "hooks/notyet.json",
    timeout_key: "timeoutSec",
    default_timeout: Duration::from_secs(30),
    hook_variable: Some(MARKER),
    setup: Some(Setup {
        template: include_str!("../../hooks/copilot.json"),
        trust: "trust the folder when it asks. Until then `copilot -p` skips the hooks in silence.",
        reads_last_value: true,
        ..Setup::COMMON
    }),
    shell_variables: &[MARKER],
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    last_message: LastMessage::NotSent,
    // Its own cap of 8 would end the turn without a word to the person.
    most_blocks: Some(7),
    resemblance,
    common_name,
    write,
    ..Dialect::COMMON
};

const MARKER: &str = "COPILOT_CLI";

fn resemblance(payload: &Payload) -> Resemblance {
    // Gemini CLI's events have a timestamp too, and its session start differs only in this.
    let may_be_anothers = payload.event_name() == "SessionStart"
        && payload.transcript_path.is_some()
        && variable(MARKER).is_none();
    if payload.timestamp.is_none() || may_be_anothers {
        return Resemblance::None;
    }
    Resemblance::Strong
}

fn common_name(payload: &Payload) -> Option<&str> {
    match payload.event_name() {
        // Forcing a subagent on can replace its report.
        _ if payload.parent_agent_id.is_some() => None,
        // These come through Claude Code's registration, and a wrong answer would deny the call.
        name if claude::DIALECT.tool_events.contains(&name) => None,
        // Registrations under its camelCase names get events with no name.
        "" if payload.timestamp.is_none() => Some(""),
        "" if payload.stop_reason.is_some() => Some("Stop"),
        "" if payload.prompt.is_some() => Some("UserPromptSubmit"),
        "" => Some("SessionStart"),
        name => Some(name),
    }
}

fn write(response: &Response) -> Vec<Value> {
    let progress =
        response.message.as_ref().map(|message| json!({"type": "progress", "message": message}));
    let result = object([
        ("decision", response.block.as_ref().map(|_| "block".into())),
        ("reason", response.block.clone().map(Value::from)),
        ("additionalContext", response.context.clone().map(Value::from)),
    ]);
    progress.into_iter().chain([result]).collect()
}
