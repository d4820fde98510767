//! The policy's values, in every spelling that people use for them.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text;

const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Send the agent back.
    #[default]
    Block,
    /// Tell the person, and never block.
    Warn,
}

/// A string for `sh`, or an array for no shell.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a command: a string, or a list of strings")]
pub enum CommandLine {
    Shell(String),
    Words(Vec<String>),
}

impl CommandLine {
    pub const FILES: &str = "{files}";

    pub fn takes_files(&self) -> bool {
        match self {
            Self::Shell(script) => script.contains(Self::FILES),
            Self::Words(words) => words.iter().any(|word| word == Self::FILES),
        }
    }

    pub(super) fn problem(&self) -> Option<&'static str> {
        match self {
            Self::Shell(script) => script.trim().is_empty().then_some("the command is empty"),
            Self::Words(words) if words.first().is_none_or(|program| program.is_empty()) => {
                Some("the command is empty")
            }
            Self::Words(words) => words
                .iter()
                .any(|word| word != Self::FILES && word.contains(Self::FILES))
                .then_some("in a list, {files} must be an item of its own"),
        }
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shell(script) => f.write_str(script.trim()),
            Self::Words(words) => {
                let words: Vec<_> = words.iter().map(|word| text::shell_word(word)).collect();
                f.write_str(&words.join(" "))
            }
        }
    }
}

/// A list, or its only item.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(
    untagged,
    expecting = "wrong type: expected a string or a list of strings, or for `exit` of numbers"
)]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> OneOrMany<T> {
    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::One(item) => vec![item],
            Self::Many(items) => items,
        }
    }
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "wrong type: expected a string or a number")]
pub enum Scalar {
    Text(String),
    Integer(i64),
    Float(f64),
    Flag(bool),
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::Float(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}

/// A number, or "start" for the baseline's total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Scalar")]
pub enum Bound {
    Number(u64),
    Start,
}

impl TryFrom<Scalar> for Bound {
    type Error = String;

    fn try_from(value: Scalar) -> Result<Self, String> {
        match value.to_string().as_str() {
            "start" => Ok(Self::Start),
            other => other
                .parse()
                .map(Self::Number)
                .map_err(|_| format!("expected a number from 0 up, or \"start\", not `{other}`")),
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Start => f.write_str("as many as at the start"),
        }
    }
}

/// A time such as "90s", "5m" or "1h 30m". A bare number is seconds.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Scalar")]
pub struct Time(pub Duration);

impl TryFrom<Scalar> for Time {
    type Error = String;

    fn try_from(value: Scalar) -> Result<Self, String> {
        // humantime reads `5M` as five months.
        let typed = value.to_string().trim().to_lowercase();
        let time = match typed.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(&typed).ok(),
        };
        time.filter(|time| !time.is_zero() && *time <= LONGEST).map(Self).ok_or_else(|| {
            format!("expected a time above zero and up to 30 days, such as \"90s\" or \"5m\", not `{value}`")
        })
    }
}
