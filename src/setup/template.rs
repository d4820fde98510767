//! The files in `hooks/`, and what else `init` knows of each host.

use std::time::Duration;

use serde_json::Value;

use crate::host::{Dialect, Host, settings};

/// The hosts that we register with.
pub const HOSTS: [Host; 4] = [Host::Claude, Host::Codex, Host::Gemini, Host::Copilot];

pub const SKILL: &str = include_str!("../../hooks/skill/SKILL.md");

/// The Stop timeout that the files are written with.
const WRITTEN_TIMEOUT: Duration = Duration::from_secs(600);
/// Time for us to end the checks and answer before the host cuts us off.
const MARGIN: Duration = Duration::from_secs(60);

pub struct Template {
    pub host: Host,
    pub dialect: &'static Dialect,
    source: &'static str,
    pub reads_comments: bool,
    /// What a person must do before the host runs the hooks.
    pub trust: &'static str,
}

impl Template {
    pub fn of(host: Host) -> Self {
        let (source, trust) = match host {
            Host::Claude | Host::Cursor => (
                include_str!("../../hooks/claude.json"),
                "start it in the project's root and trust the folder. Started in a subfolder, it skips these hooks.",
            ),
            Host::Codex => (
                include_str!("../../hooks/codex.json"),
                "trust the folder, then approve each hook. Until then `codex exec` skips them in silence.",
            ),
            Host::Gemini => {
                (include_str!("../../hooks/gemini.json"), "trust the folder when it asks.")
            }
            Host::Copilot => (
                include_str!("../../hooks/copilot.json"),
                "trust the folder when it asks. Until then `copilot -p` skips the hooks in silence.",
            ),
        };
        Self { host, dialect: host.dialect(), source, reads_comments: host == Host::Gemini, trust }
    }

    /// The settings that `init` writes, below the project.
    pub fn file(&self) -> &'static str {
        self.dialect.project_files[0]
    }

    pub fn text(&self, deadline: Duration) -> String {
        let entry = |timeout| format!("\"{}\": {timeout}", self.dialect.timeout_key);
        let written = entry(self.stop_timeout(WRITTEN_TIMEOUT - MARGIN));
        // A checkout on Windows may have embedded CRLF.
        (self.source.replace('\r', "")).replace(&written, &entry(self.stop_timeout(deadline)))
    }

    /// In the host's unit.
    pub fn stop_timeout(&self, deadline: Duration) -> u128 {
        ((deadline + MARGIN).as_millis()).div_ceil(self.dialect.timeout_unit.as_millis())
    }

    pub fn events(&self) -> Vec<String> {
        let json: Value = serde_json::from_str(self.source).unwrap_or_default();
        let registrations = settings::registrations(self.host, &json).into_iter();
        registrations.map(|it| it.event).collect()
    }

    pub fn init_command(&self) -> String {
        match self.host {
            Host::Claude => "notyet init".to_owned(),
            host => format!("notyet init --host {host}"),
        }
    }
}
