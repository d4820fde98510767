//! The coding agents' clients: each one's event in, and its answer out.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod payload;
pub mod settings;

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

pub use claude::{PERSON_ONLY_LINE, is_person_only};
pub use payload::{Event, Payload};

use crate::process::RUNNING_VARIABLE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Copilot,
    /// We register nothing for it, but it runs Claude Code's hooks.
    #[value(skip)]
    Cursor,
}

/// All that differs between hosts.
pub struct Dialect {
    pub name: &'static str,
    pub title: &'static str,
    /// The settings that it reads hooks from, below the project. `init` writes to the first.
    pub project_files: &'static [&'static str],
    /// The same, below the home directory.
    pub user_files: &'static [&'static str],
    pub prompt_event: &'static str,
    pub stop_event: &'static str,
    pub timeout_key: &'static str,
    pub timeout_unit: Duration,
    pub default_timeout: Duration,
    /// Its shell tool sets one of these.
    shell_variables: &'static [&'static str],
    session_variable: Option<&'static str>,
    sends_last_message: bool,
    most_blocks: Option<u32>,
    write: fn(&Response) -> Vec<Value>,
}

/// What we have to say, whichever host hears it.
#[derive(Default)]
pub struct Response {
    /// The event's name, as the host gave it.
    pub event: String,
    /// At a stop, sends the agent back. At any other event, refuses it.
    pub block: Option<String>,
    /// For the person.
    pub message: Option<String>,
    /// For the model, with a prompt.
    pub context: Option<String>,
}

impl Host {
    pub const ALL: [Self; 5] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot, Self::Cursor];

    pub fn dialect(self) -> &'static Dialect {
        match self {
            Self::Claude => &claude::DIALECT,
            Self::Codex => &codex::DIALECT,
            Self::Gemini => &gemini::DIALECT,
            Self::Copilot => &copilot::DIALECT,
            Self::Cursor => &cursor::DIALECT,
        }
    }

    /// With no event to go by.
    pub fn guess(flag: Option<Self>) -> Self {
        flag.unwrap_or(if copilot::is_running_us() { Self::Copilot } else { Self::Claude })
    }

    /// Empty when there is nothing to say.
    pub fn write(self, response: &Response) -> String {
        let values = (self.dialect().write)(response);
        values
            .iter()
            .filter(|value| **value != json!({}))
            .map(|value| format!("{value}\n"))
            .collect()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.dialect().name)
    }
}

/// A shell that an agent, or one of our own checks, started.
pub struct AgentShell {
    pub session: Option<String>,
}

impl AgentShell {
    pub fn detect() -> Option<Self> {
        let dialects = Host::ALL.map(Host::dialect);
        let markers =
            dialects.iter().flat_map(|dialect| dialect.shell_variables).chain([&RUNNING_VARIABLE]);
        let session = dialects.iter().find_map(|dialect| variable(dialect.session_variable?));
        (session.is_some() || markers.into_iter().any(|name| variable(name).is_some()))
            .then_some(Self { session })
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// An object of the members that have a value.
fn object<const N: usize>(members: [(&str, Option<Value>); N]) -> Value {
    Value::Object(
        members.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
    )
}
