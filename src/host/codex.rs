//! Codex. Its events and answers are Claude Code's, with a `turn_id`.

use super::{Dialect, claude};

pub const DIALECT: Dialect = Dialect {
    name: "codex",
    title: "Codex",
    project_files: &[".codex/hooks.json"],
    user_files: &[".codex/hooks.json"],
    shell_variables: &["CODEX_SANDBOX"],
    session_variable: Some("CODEX_THREAD_ID"),
    ..claude::DIALECT
};
