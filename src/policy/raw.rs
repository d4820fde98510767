//! The policy as typed. The doc comments here are the JSON Schema's descriptions.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::LineRegex;
use super::value::{Bound, CommandLine, Level, OneOrMany, Scalar, Time};

/// The checks that must pass before a coding agent may end its turn.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "notyet.toml"))]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct RawPolicy {
    /// The oldest notyet that understands this file, such as "0.1".
    #[serde(rename = "min_version")]
    _min_version: Option<Scalar>,
    #[serde(default)]
    pub limits: RawLimits,
    /// Checks by name, run in the order written.
    #[serde(default)]
    pub check: BTreeMap<String, RawCheck>,
    /// Goals by name, in force only when a person sets one.
    #[serde(default)]
    pub goal: BTreeMap<String, RawGoal>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Limits"))]
#[serde(deny_unknown_fields, expecting = "a table, written [limits]")]
pub struct RawLimits {
    /// Blocks in one turn. Default: 5.
    pub attempts: Option<u32>,
    /// The time for one stop's checks. Default: "9m".
    pub deadline: Option<Time>,
    /// Whether the agent may give up, with a reason. Default: true.
    pub hand_over: Option<bool>,
    /// No further block this long after the first.
    pub time: Option<Time>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Goal"))]
#[serde(deny_unknown_fields, expecting = "a table, written [goal.NAME]")]
pub struct RawGoal {
    /// What the agent is told to do.
    pub task: Option<String>,
    /// Blocks over the whole goal. Default: 20.
    pub attempts: Option<u32>,
    /// No further block this long after the goal's first.
    pub time: Option<Time>,
    /// The checks that the goal adds.
    #[serde(default)]
    pub check: BTreeMap<String, RawCheck>,
}

/// Has exactly one of `run`, `grep`, `max_lines`, `clean`, `protect` and `only`.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Check"))]
#[serde(deny_unknown_fields, expecting = "a table, written [check.NAME]")]
pub struct RawCheck {
    /// A command that must pass. `{files}` stands for the changed files that match `paths`.
    pub run: Option<CommandLine>,
    /// A regex whose matching lines are counted against `max` and `min`.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub grep: Option<LineRegex>,
    /// The most lines that a file may have.
    pub max_lines: Option<u64>,
    /// What the agent touched must be committed.
    pub clean: Option<bool>,
    /// Files that must not change. `file#key` narrows one to a key.
    pub protect: Option<OneOrMany<String>>,
    /// The only files that may change.
    pub only: Option<OneOrMany<String>>,

    /// The files that the check depends on. Default: every file.
    pub paths: Option<OneOrMany<String>>,
    /// The team's advice, shown on failure.
    pub hint: Option<String>,
    pub level: Option<Level>,
    /// With false, only `notyet check` runs it.
    pub at_stop: Option<bool>,

    /// What the command runs, such as "pytest". It supplies the default `defined_by` and `paths`.
    pub tool: Option<OneOrMany<String>>,
    /// The check's tests, fixtures and settings. If the agent changes them, the originals run too.
    pub defined_by: Option<OneOrMany<String>>,
    /// Where the command runs, from the project's root.
    pub dir: Option<String>,
    /// Variables for the command.
    pub env: Option<BTreeMap<String, Scalar>>,
    /// The exit codes that pass. Default: [0].
    pub exit: Option<OneOrMany<i32>>,
    /// Any standard output fails the check.
    pub stdout_empty: Option<bool>,
    /// The JUnit report that the command writes, from `dir`.
    pub junit: Option<String>,
    /// Default: what is left of the deadline.
    pub timeout: Option<Time>,
    /// Further runs after a failure, for a flaky suite.
    pub retries: Option<u32>,
    /// A probe. If it fails, the check is unverified and the agent is not blamed.
    pub requires: Option<CommandLine>,
    /// In play at every stop, and never reused.
    pub always: Option<bool>,
    /// Runs together with neighbours that also say so.
    pub parallel: Option<bool>,

    /// The most matching lines: a number, or "start".
    pub max: Option<Bound>,
    /// The fewest matching lines: a number, or "start".
    pub min: Option<Bound>,
    /// Comments and multi-line strings do not count.
    pub code_only: Option<bool>,

    /// New files may be created under `protect`.
    pub allow_new: Option<bool>,
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;

    #[test]
    fn the_schema_is_current() {
        let generator = SchemaSettings::draft07().into_generator();
        let schema = generator.into_root_schema_for::<super::RawPolicy>();
        let generated = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/notyet.schema.json");
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            std::fs::write(path, &generated).unwrap();
        }
        let committed = std::fs::read_to_string(path).unwrap();
        assert_eq!(committed, generated, "run `UPDATE_GENERATED=1 cargo test`");
    }
}
