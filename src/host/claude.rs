//! Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::dialect::{Dialect, Resemblance, Setup, dir_from, variable};
use super::payload::Payload;
use super::response::Response;
use crate::error::{Error, Result};
use crate::model::Call;
use crate::policy::read_text;

pub(super) const DIALECT: Dialect = Dialect {
    name: "claude",
    title: "Claude Code",
    project_files: &[PROJECT_FILE, LOCAL_FILE],
    user_dir,
    user_file: "settings.json",
    managed_files,
    command_event: Some(COMMAND_EVENT),
    tool_events: &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
    // A subagent's own calls are reported one by one, so its launcher is among these.
    read_only_tools: &[
        "Read",
        "Glob",
        "Grep",
        "LSP",
        "WebFetch",
        "WebSearch",
        "ToolSearch",
        "TodoWrite",
        "AskUserQuestion",
        "ExitPlanMode",
        "TaskOutput",
        "Agent",
        "Task",
    ],
    edit_tools: &["Edit", "MultiEdit", "Write", "NotebookEdit"],
    reuses_passes: true,
    setup: Some(Setup {
        template: include_str!("../../hooks/claude.json"),
        trust: "start it in the project's root and trust the folder. Started in a subfolder, it skips these hooks.",
        local_file: Some(LOCAL_FILE),
        passes_env: true,
        prefers_git_bash: true,
        trial_field: || ("prompt_id", "trial".to_owned()),
        ..Setup::COMMON
    }),
    shell_variables: &["CLAUDECODE"],
    session_variable: Some(SESSION_VARIABLE),
    // Its cap of 8 counts only blocks with no tool call between them.
    most_blocks: None,
    resemblance: |payload| Resemblance::certain_if(payload.prompt_id.is_some()),
    complete_call,
    write,
    ..Dialect::COMMON
};

pub(super) const PROJECT_FILE: &str = ".claude/settings.json";
pub(super) const LOCAL_FILE: &str = ".claude/settings.local.json";
pub const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
/// Where the session started. An event's `cwd` follows the agent's `cd`; this does not.
pub const START_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

/// The skill that defines `/notyet`.
pub const SKILL: &str = include_str!("../../hooks/skill/SKILL.md");
/// Its place below the user's folder of settings.
pub const USER_SKILL_FILE: &str = "skills/notyet/SKILL.md";
pub const PERSON_ONLY_LINE: &str = "disable-model-invocation: true";
const COMMAND_EVENT: &str = "UserPromptExpansion";

pub(super) fn user_dir() -> Option<PathBuf> {
    dir_from("CLAUDE_CONFIG_DIR", ".claude")
}

fn managed_files() -> Vec<PathBuf> {
    let dir = Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    });
    let drop_ins = dir.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
    let drop_ins = drop_ins.map(|entry| entry.path());
    let drop_ins = drop_ins.filter(|file| file.extension().is_some_and(|it| it == "json"));
    [dir.join("managed-settings.json")].into_iter().chain(drop_ins).collect()
}

fn write(response: &Response) -> Vec<Value> {
    let mut answer = response.in_common_shape();
    if response.event == COMMAND_EVENT && response.block.is_some() {
        answer["hookSpecificOutput"] =
            json!({"hookEventName": COMMAND_EVENT, "suppressOriginalPrompt": true});
    }
    vec![answer]
}

fn complete_call(payload: &Payload, call: &mut Call) -> Result<()> {
    if is_forged(&call.session) {
        return Err(Error::new("`notyet hook` is for the host, not for the agent's shell")
            .fix("run `notyet check`."));
    }
    let start_dir = std::env::var_os(START_VARIABLE).map(PathBuf::from);
    if let Some(start_dir) = start_dir.filter(|dir| dir.is_absolute())
        && payload.source.as_deref() != Some("startup")
    {
        call.start_dir = start_dir;
    }
    call.host_pid = variable("CLAUDE_PID").and_then(|pid| pid.parse().ok());
    if payload.expands_our_command()
        && let Some(file) = command_open_to_the_agent(&call.start_dir)
    {
        let file = file.display();
        return Err(Error::new(format!(
            "`/notyet` was not carried out, since {file} lets the agent use it too"
        ))
        .fix(format!("put `{PERSON_ONLY_LINE}` back in its front matter.")));
    }
    Ok(())
}

/// Whether the session's own shell tool, and not its host, is feeding us this event.
fn is_forged(session: &str) -> bool {
    variable("AI_AGENT").is_some_and(|agent| agent.ends_with("_agent"))
        && variable(SESSION_VARIABLE).as_deref() == Some(session)
}

/// A definition of `/notyet` that the agent could invoke too, through a prompt that it schedules.
fn command_open_to_the_agent(start_dir: &Path) -> Option<PathBuf> {
    let is_open = |file: &PathBuf| {
        read_text(file).is_ok_and(|text| text.is_some_and(|text| !is_person_only(&text)))
    };
    (start_dir.ancestors().map(|dir| dir.join(".claude")))
        .chain(user_dir())
        .flat_map(|dir| [USER_SKILL_FILE, "commands/notyet.md"].map(|file| dir.join(file)))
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
        let shipped = super::SKILL;
        assert!(is_person_only(shipped));
        assert!(is_person_only(&shipped.replace('\n', "\r\n")));
        assert!(!is_person_only(&shipped.replace(": true", ": false")));
        assert!(!is_person_only("---\n---\ndisable-model-invocation: true"));
        assert!(!is_person_only("disable-model-invocation: true"));
    }
}
