//! Gemini CLI. It has its own event names, and sends our reason back as a prompt.

use std::time::Duration;

use serde_json::Value;

use super::command_line;
use super::dialect::{Dialect, LastMessage, Obstacle, Resemblance, Setup, dir_from};
use super::payload::Payload;
use crate::error::Result;
use crate::model::Call;

pub(super) const DIALECT: Dialect = Dialect {
    name: "gemini",
    title: "Gemini CLI",
    project_files: &[".gemini/settings.json"],
    user_dir: || Some(dir_from("GEMINI_CLI_HOME", "")?.join(".gemini")),
    user_file: "settings.json",
    prompt_event: PROMPT_EVENT,
    stop_event: STOP_EVENT,
    timeout_unit: Duration::from_millis(1),
    default_timeout: Duration::from_secs(60),
    setup: Some(Setup {
        template: include_str!("../../hooks/gemini.json"),
        reads_comments: true,
        switch,
        stop_command_fault,
        ..Setup::COMMON
    }),
    shell_variables: &["GEMINI_CLI"],
    last_message: LastMessage::WholeTurn,
    resemblance,
    complete_call,
    ..Dialect::COMMON
};

const PROMPT_EVENT: &str = "BeforeAgent";
const STOP_EVENT: &str = "AfterAgent";

fn resemblance(payload: &Payload) -> Resemblance {
    match payload.event_name() {
        PROMPT_EVENT | STOP_EVENT => Resemblance::Certain,
        "SessionStart" if payload.timestamp.is_some() => Resemblance::Faint,
        _ => Resemblance::None,
    }
}

/// On GitHub Actions it withholds most variables from hooks, so the template passes the goal on.
/// An older version leaves the template's placeholder as it is.
fn complete_call(_: &Payload, call: &mut Call) -> Result<()> {
    call.goal_words.take_if(|words| words.starts_with("${NOTYET_GOAL"));
    Ok(())
}

fn switch(settings: &Value, handlers: &[&Value]) -> Option<Obstacle> {
    let config = &settings["hooksConfig"];
    if config["enabled"] == false {
        return Some(Obstacle {
            cause: "`hooksConfig.enabled` switches all hooks off",
            fix: "remove `hooksConfig.enabled`",
        });
    }
    // It knows a hook by its name, or by its command if it has none.
    let is_listed = |handler: &&Value| {
        let name = handler.get("name").unwrap_or(&handler["command"]);
        config["disabled"].as_array().is_some_and(|disabled| disabled.contains(name))
    };
    handlers.iter().any(is_listed).then_some(Obstacle {
        cause: "`hooksConfig.disabled` lists notyet's hook",
        fix: "take it out of `hooksConfig.disabled`",
    })
}

fn stop_command_fault(command: &str) -> Option<Obstacle> {
    command_line::ends_with_our_status(command).then_some(Obstacle {
        cause: "would loop for a teammate without notyet, as it takes \"not found\" for a block",
        fix: "end the command with `; exit 0`",
    })
}
