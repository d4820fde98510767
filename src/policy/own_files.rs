//! The gate's own files, and the built-in guard over them.

use super::{Check, Kind, Level, Patterns};

pub const POLICY_FILE: &str = "notyet.toml";
pub const ACCEPTED_FILE: &str = "notyet.accepted.toml";
/// The reserved name of the built-in guard.
pub const OWN_CHECK: &str = "notyet";

pub const SKILL_FILE: &str = ".claude/skills/notyet/SKILL.md";

/// Hosts rewrite the other keys of their settings by themselves.
const GUARDED: &[(&str, &[&str])] = &[
    (POLICY_FILE, &[]),
    (ACCEPTED_FILE, &[]),
    (SKILL_FILE, &[]),
    (".claude/settings.json", &["hooks", "env", "disableAllHooks"]),
    (".claude/settings.local.json", &["hooks", "env", "disableAllHooks"]),
    (".codex/hooks.json", &["hooks"]),
    (".codex/config.toml", &["hooks", "features.*hooks"]),
    (".gemini/settings.json", &["hooks", "hooksConfig"]),
    (".github/hooks/notyet.json", &["hooks", "disableAllHooks"]),
    (".github/copilot/settings.json", &["hooks", "disableAllHooks"]),
    (".github/copilot/settings.local.json", &["hooks", "disableAllHooks"]),
];

pub fn is_own_file(path: &[u8]) -> bool {
    GUARDED.iter().any(|(file, _)| file.as_bytes() == path)
}

impl Check {
    /// The guard that every policy has.
    pub fn own_files() -> Self {
        Self {
            name: OWN_CHECK.into(),
            kind: Kind::Protect { allow_new: false },
            paths: Patterns::exact(GUARDED),
            hint: None,
            level: Level::Block,
            at_stop: true,
        }
    }
}
