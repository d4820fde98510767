//! Copilot CLI. It also runs Claude Code's registration, and sends our reason back as a prompt.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Dialect, Response, claude, object, variable};

pub const DIALECT: Dialect = Dialect {
    name: "copilot",
    title: "Copilot CLI",
    project_files: &[
        ".github/hooks/notyet.json",
        ".claude/settings.json",
        ".claude/settings.local.json",
    ],
    user_files: &[],
    timeout_key: "timeoutSec",
    default_timeout: Duration::from_secs(30),
    shell_variables: &["COPILOT_CLI"],
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    sends_last_message: false,
    // Its own cap of 8 would end the turn without a word to the person.
    most_blocks: Some(7),
    write,
    ..claude::DIALECT
};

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

pub fn is_running_us() -> bool {
    variable("COPILOT_CLI").is_some()
}
