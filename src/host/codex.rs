//! Codex. Its events and answers are Claude Code's, with a `turn_id`.

use super::dialect::{Dialect, Resemblance, Setup, dir_from};

pub(super) const DIALECT: Dialect = Dialect {
    name: "codex",
    title: "Codex",
    project_files: &[".codex/hooks.json"],
    user_dir: || dir_from("CODEX_HOME", ".codex"),
    user_file: "hooks.json",
    setup: Some(Setup {
        template: include_str!("../../hooks/codex.json"),
        trust: "trust the folder, then approve each hook. Until then `codex exec` skips them in silence.",
        trust_for_user: "approve each hook. Until then `codex exec` skips them in silence.",
        trial_field: || ("turn_id", "trial".to_owned()),
        ..Setup::COMMON
    }),
    shell_variables: &["CODEX_SANDBOX"],
    session_variable: Some("CODEX_THREAD_ID"),
    resemblance: |payload| Resemblance::certain_if(payload.turn_id.is_some()),
    ..Dialect::COMMON
};
