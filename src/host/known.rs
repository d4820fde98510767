//! The list of hosts, and how to tell which one is running us.

use std::fmt;
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use serde_json::json;

use super::dialect::{Dialect, Resemblance, variable};
use super::payload::Payload;
use super::response::Response;
use super::{claude, codex, copilot, cursor, gemini};
use crate::process::RUNNING_VARIABLE;

#[derive(Clone, Copy)]
pub struct Host(&'static Dialect);

impl Host {
    /// The default, and the one whose events the others have copied.
    pub const CLAUDE: Self = Self(&claude::DIALECT);

    pub const ALL: &[Self] = &[
        Self::CLAUDE,
        Self(&codex::DIALECT),
        Self(&gemini::DIALECT),
        Self(&copilot::DIALECT),
        Self(&cursor::DIALECT),
    ];

    pub fn dialect(self) -> &'static Dialect {
        self.0
    }

    /// With no event to go by.
    pub fn guess(flag: Option<Self>) -> Self {
        let is_running_us = |host: &Self| host.0.hook_variable.and_then(variable).is_some();
        flag.or_else(|| Self::ALL.iter().copied().find(is_running_us)).unwrap_or(Self::CLAUDE)
    }

    /// Empty when there is nothing to say.
    pub fn write(self, response: &Response) -> String {
        let values = (self.0.write)(response);
        values
            .iter()
            .filter(|value| **value != json!({}))
            .map(|value| format!("{value}\n"))
            .collect()
    }
}

impl Payload {
    /// A payload that shows its host wins over the registration's `flag`.
    pub fn host(&self, flag: Option<Host>) -> Host {
        let rated = Host::ALL.iter().map(|host| ((host.0.resemblance)(self), *host));
        // Of equals the last is taken, since the others copy Claude Code's fields.
        match rated.max_by_key(|(resemblance, _)| *resemblance) {
            Some((Resemblance::Certain | Resemblance::Strong, host)) => host,
            Some((Resemblance::Faint, host)) => flag.unwrap_or(host),
            _ => flag.unwrap_or(Host::CLAUDE),
        }
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

impl clap::ValueEnum for Host {
    fn value_variants<'a>() -> &'a [Self] {
        static REGISTERED: LazyLock<Vec<Host>> = LazyLock::new(|| {
            Host::ALL.iter().copied().filter(|host| host.0.setup.is_some()).collect()
        });
        &REGISTERED
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.0.name))
    }
}

/// A shell that an agent, or one of our own checks, started.
pub struct AgentShell {
    pub session: Option<String>,
}

impl AgentShell {
    pub fn detect() -> Option<Self> {
        let session = Host::ALL.iter().find_map(|host| variable(host.0.session_variable?));
        let mut markers =
            Host::ALL.iter().flat_map(|host| host.0.shell_variables).chain([&RUNNING_VARIABLE]);
        (session.is_some() || markers.any(|name| variable(name).is_some()))
            .then_some(Self { session })
    }
}

#[cfg(test)]
mod tests {
    use super::Host;
    use crate::policy::is_own_file;

    #[test]
    fn the_built_in_guard_covers_every_hosts_settings() {
        for file in Host::ALL.iter().flat_map(|host| host.dialect().project_files) {
            assert!(is_own_file(file.as_bytes()), "{file}");
        }
    }
}
