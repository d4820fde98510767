//! What these tests share.

use serde_json::{Value, json};

use crate::common::{Output, Project};

pub const POLICY: &str = "[check.tests]\nrun = 'true'\n";
pub const SETTINGS: &str = ".claude/settings.json";
pub const SKILL: &str = ".claude/skills/notyet/SKILL.md";
pub const ALL_HOSTS: &[&str] =
    &["init", "--host=claude", "--host=codex", "--host=gemini", "--host=copilot"];
pub const FILES: [(&str, &str); 4] = [
    ("claude", SETTINGS),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".github/hooks/notyet.json"),
];

pub fn json_in(project: &Project, file: &str) -> Value {
    serde_json::from_str(project.read(file).trim_start_matches('\u{feff}')).unwrap()
}

pub fn changes(project: &Project) -> String {
    project.sh("git status --porcelain -uall")
}

/// The first handler of a host's event, whether grouped or not.
pub fn handler(settings: &Value, event: &str) -> Value {
    let entry = &settings["hooks"][event][0];
    entry.get("hooks").map_or(entry, |handlers| &handlers[0]).clone()
}

/// Settings with one hook, at Stop.
pub fn with_stop_hook(handler: &Value) -> String {
    format!("{:#}", json!({"hooks": {"Stop": [{"hooks": [handler]}]}}))
}

/// Runs a hook's command as a host does, with the event on its stdin.
pub fn run_in(project: &Project, shell: &[&str], command: &Value, event: &Value) -> Output {
    let mut shell_command = project.command(shell[0]);
    shell_command.args(&shell[1..]).arg(command.as_str().unwrap());
    Output::of_child(Project::feed(&mut shell_command, event.to_string().as_bytes()))
}
