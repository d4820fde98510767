//! Cursor, from its documentation alone. We register nothing for it, but it runs Claude Code's
//! hooks. It has no way to tell the person anything.

use serde_json::Value;

use super::claude;
use super::dialect::{Dialect, LastMessage, Resemblance};
use super::payload::Payload;
use super::response::{Response, object};

pub(super) const DIALECT: Dialect = Dialect {
    name: "cursor",
    title: "Cursor",
    project_files: claude::DIALECT.project_files,
    user_dir: claude::user_dir,
    user_file: claude::DIALECT.user_file,
    shell_variables: &["CURSOR_AGENT"],
    last_message: LastMessage::NotSent,
    resemblance: |payload| Resemblance::certain_if(payload.cursor_version.is_some()),
    common_name,
    write,
    ..Dialect::COMMON
};

fn common_name(payload: &Payload) -> Option<&str> {
    let is_completed = payload.status.as_deref().is_none_or(|status| status == "completed");
    match payload.event_name() {
        "sessionStart" | "SessionStart" => Some("SessionStart"),
        "beforeSubmitPrompt" | "UserPromptSubmit" => Some("UserPromptSubmit"),
        "stop" | "Stop" if is_completed => Some("Stop"),
        _ => None,
    }
}

fn write(response: &Response) -> Vec<Value> {
    let block = response.block.clone().map(Value::from);
    if response.event.eq_ignore_ascii_case("stop") {
        return vec![object([("followup_message", block)])];
    }
    vec![object([
        ("continue", block.as_ref().map(|_| false.into())),
        ("user_message", block),
        ("additional_context", response.context.clone().map(Value::from)),
    ])]
}
