//! Options, such as fail-fast, that hide failures and may leave no trace in the output.

use serde::Deserialize;

use super::command_line::{FailFast, fail_fast};
use super::pattern::Pattern;
use super::place::Project;

/// One `[[output.hazard]]` table of a data file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hazard {
    option: Pattern,
    /// Configuration files that may hold it, besides command lines. `~/` is the home directory.
    #[serde(default)]
    files: Vec<String>,
    /// Environment variables that may hold it.
    #[serde(default)]
    variables: Vec<String>,
    /// It matters only if the output matches.
    when: Option<Pattern>,
    /// An option on the command line that makes it harmless.
    unless: Option<Pattern>,
    /// Any option that turns fail-fast off makes it harmless.
    #[serde(default)]
    fail_fast: bool,
    pub why: String,
}

/// A hazard that is in force, unless a command line overrides it.
#[derive(Debug, Clone)]
pub struct Risk {
    pub hazard: &'static Hazard,
    /// Matches the tool's name on a command line.
    pub tool: Option<&'static Pattern>,
    pub why: String,
}

impl Hazard {
    pub fn is_set_in(&self, settings: &str, output: &str) -> bool {
        self.option.is_in(settings) && self.matters(output)
    }

    fn matters(&self, output: &str) -> bool {
        self.when.as_ref().is_none_or(|when| when.is_in(output))
    }

    /// Whether one step of a command line overrides it for the tool.
    pub fn is_lifted_by(&self, step: &str, tool: Option<&Pattern>) -> bool {
        let options = match tool.and_then(|tool| tool.first_offset(step)) {
            Some(offset) => &step[offset..],
            // Their own `--no-bail` is about packages, and never reaches the tool.
            None if step.contains("pnpm ") || step.contains("lerna ") => "",
            None => step,
        };
        self.unless.as_ref().is_some_and(|unless| unless.is_in(step))
            || self.fail_fast && fail_fast(options) == Some(FailFast::Off)
    }

    /// The configuration file that sets it. One that cannot be read might.
    pub fn configured_in(&self, project: &Project, output: &str) -> Option<&str> {
        let sets_it = |file: &&String| match project.read(file) {
            Ok(settings) => settings.is_some_and(|settings| self.is_set_in(&settings, output)),
            Err(_) => self.matters(output),
        };
        self.files.iter().find(sets_it).map(String::as_str)
    }

    /// The environment variable that sets it.
    pub fn variable(
        &self,
        value_of: &dyn Fn(&str) -> Option<String>,
        output: &str,
    ) -> Option<&str> {
        let sets_it = |value: String| match fail_fast(&value).filter(|_| self.fail_fast) {
            Some(FailFast::Off) => false,
            Some(FailFast::On(_)) => self.matters(output),
            None => self.is_set_in(&value, output),
        };
        self.variables.iter().map(String::as_str).find(|name| value_of(name).is_some_and(sets_it))
    }
}
