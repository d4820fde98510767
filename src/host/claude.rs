//! Claude Code.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Dialect, Response, object, variable};

pub const DIALECT: Dialect = Dialect {
    name: "claude",
    title: "Claude Code",
    project_files: &[".claude/settings.json", ".claude/settings.local.json"],
    user_files: &[".claude/settings.json"],
    prompt_event: "UserPromptSubmit",
    stop_event: "Stop",
    timeout_key: "timeout",
    timeout_unit: Duration::from_secs(1),
    default_timeout: Duration::from_secs(600),
    shell_variables: &["CLAUDECODE"],
    session_variable: Some(SESSION_VARIABLE),
    sends_last_message: true,
    // Its cap of 8 counts only blocks with no tool call between them, and `stuck` comes first.
    most_blocks: None,
    write,
};

const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";

/// Codex and Gemini CLI read the same shape. Codex drops an answer that has any other key.
pub fn write(response: &Response) -> Vec<Value> {
    let for_the_event = match &response.context {
        Some(context) => {
            Some(json!({"hookEventName": response.event, "additionalContext": context}))
        }
        None if response.event == "UserPromptExpansion" && response.block.is_some() => {
            Some(json!({"hookEventName": response.event, "suppressOriginalPrompt": true}))
        }
        None => None,
    };
    vec![object([
        ("decision", response.block.as_ref().map(|_| "block".into())),
        ("reason", response.block.clone().map(Value::from)),
        ("systemMessage", response.message.clone().map(Value::from)),
        ("hookSpecificOutput", for_the_event),
    ])]
}

/// An event's `cwd` follows the agent's `cd`; this does not.
pub fn start_dir() -> Option<PathBuf> {
    std::env::var_os("CLAUDE_PROJECT_DIR")
        .map(PathBuf::from)
        .filter(|dir| dir.is_absolute())
}

pub fn pid() -> Option<u32> {
    variable("CLAUDE_PID")?.parse().ok()
}

/// Whether the session's own shell tool, and not its host, is feeding us this event.
pub fn is_forged(session: &str) -> bool {
    variable("AI_AGENT").is_some_and(|agent| agent.ends_with("_agent"))
        && variable(SESSION_VARIABLE).as_deref() == Some(session)
}
