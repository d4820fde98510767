//! The environment that a check runs in.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use super::mask;
use crate::text;

/// Holds the project's root while its checks run.
pub const RUNNING_VARIABLE: &str = "NOTYET_RUNNING";

/// Git sets these for its hooks. Inherited, they would aim git at another repository.
pub const GIT_LOCATION_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
];

const WITHHELD: &[&str] =
    &["CLAUDE_CODE_MESSAGING_TOKEN", "NOTYET_GOAL", "FORCE_COLOR", "CLICOLOR_FORCE"];

const DEFAULTS: &[(&str, &str)] = &[("CI", "true"), ("CARGO_TERM_COLOR", "never")];

/// Set by hosts or shells, and different between a hook and the agent's shell.
const INCIDENTAL: &[&str] = &[
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "TERM",
    "NO_COLOR",
    "COLUMNS",
    "LINES",
    "HISTFILE",
    "HISTFILESIZE",
    "HISTSIZE",
    "AI_AGENT",
    "GIT_EDITOR",
    "COREPACK_ENABLE_AUTO_PIN",
    "NoDefaultCurrentDirectoryInExePath",
];
const INCIDENTAL_PREFIX: &str = "CLAUDE";

#[derive(Clone, Debug)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// Ours, made non-interactive, and without the host's secrets.
    pub fn for_checks() -> Self {
        let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
        for name in WITHHELD.iter().chain(GIT_LOCATION_VARIABLES) {
            variables.remove(OsStr::new(name));
        }
        Self(variables).with(DEFAULTS.iter().copied())
    }

    #[must_use]
    pub fn with<K: Into<OsString>, V: Into<OsString>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        for (name, value) in variables {
            let name = name.into();
            if name == "FORCE_COLOR" {
                self.0.remove(OsStr::new("NO_COLOR"));
            }
            self.0.insert(name, value.into());
        }
        self
    }

    pub fn variables(&self) -> &BTreeMap<OsString, OsString> {
        &self.0
    }

    /// `output` without the values of secret-looking variables.
    pub fn mask(&self, output: Vec<u8>) -> Vec<u8> {
        mask::apply(&self.0, output)
    }

    /// Equal for environments in which a check must behave the same. Values are never stored.
    pub fn digest(&self) -> String {
        let is_incidental = |name: &OsStr| {
            let name = name.to_string_lossy();
            name.starts_with(INCIDENTAL_PREFIX) || INCIDENTAL.contains(&&*name)
        };
        let kept = self.0.iter().filter(|(name, _)| !is_incidental(name));
        text::digest(
            kept.flat_map(|(name, value)| [name, value]).map(|part| part.as_encoded_bytes()),
        )
    }
}
