//! Gemini CLI. It has its own event names, and sends our reason back as a prompt.

use std::time::Duration;

use super::{Dialect, claude};

pub const DIALECT: Dialect = Dialect {
    name: "gemini",
    title: "Gemini CLI",
    project_files: &[".gemini/settings.json"],
    user_files: &[".gemini/settings.json"],
    prompt_event: "BeforeAgent",
    stop_event: "AfterAgent",
    timeout_unit: Duration::from_millis(1),
    default_timeout: Duration::from_secs(60),
    shell_variables: &["GEMINI_CLI"],
    session_variable: None,
    ..claude::DIALECT
};
