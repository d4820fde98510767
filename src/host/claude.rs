//! Claude Code.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Dialect, Response, object, variable};
use crate::policy::{SKILL_FILE, read_text};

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
    // Its cap of 8 counts only blocks with no tool call between them.
    most_blocks: None,
    write,
};

const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
/// Each of these can define `/notyet`.
const COMMAND_FILES: [&str; 2] = [SKILL_FILE, ".claude/commands/notyet.md"];
pub const PERSON_ONLY_LINE: &str = "disable-model-invocation: true";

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
    std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from).filter(|dir| dir.is_absolute())
}

pub fn pid() -> Option<u32> {
    variable("CLAUDE_PID")?.parse().ok()
}

/// Whether the session's own shell tool, and not its host, is feeding us this event.
pub fn is_forged(session: &str) -> bool {
    variable("AI_AGENT").is_some_and(|agent| agent.ends_with("_agent"))
        && variable(SESSION_VARIABLE).as_deref() == Some(session)
}

/// A definition of `/notyet` that the agent could invoke too, through a prompt that it schedules.
pub fn command_open_to_the_agent(start_dir: &Path) -> Option<PathBuf> {
    let home = std::env::home_dir();
    let is_open = |file: &PathBuf| {
        read_text(file).is_ok_and(|text| text.is_some_and(|text| !is_person_only(&text)))
    };
    start_dir
        .ancestors()
        .chain(home.as_deref())
        .flat_map(|dir| COMMAND_FILES.map(|file| dir.join(file)))
        .find(is_open)
}

pub fn is_person_only(definition: &str) -> bool {
    let mut lines = definition.lines().map(str::trim_end);
    lines.next() == Some("---")
        && lines.take_while(|line| *line != "---").any(|line| line == PERSON_ONLY_LINE)
}

#[cfg(test)]
mod tests {
    use super::is_person_only;

    #[test]
    fn only_the_front_matter_keeps_a_command_from_the_agent() {
        let shipped = include_str!("../../hooks/skill/SKILL.md");
        assert!(is_person_only(shipped));
        assert!(is_person_only(&shipped.replace('\n', "\r\n")));
        assert!(!is_person_only(&shipped.replace(": true", ": false")));
        assert!(!is_person_only("---\n---\ndisable-model-invocation: true"));
        assert!(!is_person_only("disable-model-invocation: true"));
    }
}
