//! `notyet.toml`, compiled once into a policy that holds no bad value.

mod accepted;
mod compile;
mod goal_words;
mod line_regex;
mod own_files;
mod pattern;
mod raw;
mod render;
mod shape;
mod source;
pub mod tools;
mod value;

use std::collections::BTreeMap;
use std::time::Duration;

pub use accepted::Accepted;
pub use goal_words::{GoalWords, split_words};
pub use line_regex::LineRegex;
pub use own_files::{ACCEPTED_FILE, OWN_CHECK, POLICY_FILE, SKILL_FILE, is_own_file};
pub use pattern::{Pattern, Patterns};
pub use render::render;
pub use source::{built_in, read_text, toml_as_json};
pub use tools::Tool;
pub use value::{Bound, CommandLine, Level};

use crate::error::{Error, Result};
use crate::text;

#[derive(Clone, Debug)]
pub struct Policy {
    pub limits: Limits,
    /// In the order written.
    pub checks: Vec<Check>,
    pub goals: Vec<Goal>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub attempts: u32,
    pub deadline: Duration,
    pub hand_over: bool,
    pub time: Option<Duration>,
}

#[derive(Clone, Debug)]
pub struct Goal {
    pub name: String,
    pub task: String,
    pub attempts: u32,
    pub time: Option<Duration>,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub kind: Kind,
    /// The files whose change puts the check in play.
    pub paths: Patterns,
    pub hint: Option<String>,
    pub level: Level,
    pub at_stop: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Run(Run),
    Grep(Grep),
    MaxLines(u64),
    Clean,
    Protect { allow_new: bool },
    Only(Patterns),
}

#[derive(Clone, Debug)]
pub struct Run {
    pub command: CommandLine,
    /// What the command runs, in the order written.
    pub tools: Vec<&'static Tool>,
    /// As typed. With `None`, the tools say which files define the check.
    pub defined_by: Option<Patterns>,
    /// Relative to the project; empty for its root.
    pub dir: String,
    pub env: BTreeMap<String, String>,
    pub exit: Vec<i32>,
    pub stdout_empty: bool,
    pub junit: Option<String>,
    pub timeout: Option<Duration>,
    pub retries: u32,
    pub requires: Option<CommandLine>,
    pub always: bool,
    pub parallel: bool,
}

#[derive(Clone, Debug)]
pub struct Grep {
    pub regex: LineRegex,
    pub code_only: bool,
    pub min: Option<Bound>,
    pub max: Option<Bound>,
}

impl Policy {
    /// `file` names the text in errors.
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        compile::policy(&source::Source::new(text, file))
    }

    pub fn goal(&self, name: &str) -> Result<&Goal> {
        self.goals.iter().find(|goal| goal.name == name).ok_or_else(|| {
            unknown_name("goal", name, self.goals.iter().map(|goal| goal.name.as_str()))
        })
    }
}

/// The error for a name that is not among `known`, with the likely one.
pub fn unknown_name<'a>(
    noun: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    let fix = match text::closest(name, known.clone()) {
        Some(likely) => format!("did you mean `{likely}`?"),
        None if known.clone().next().is_none() => format!("{POLICY_FILE} has no {noun}."),
        None => format!("choose one of: {}.", text::list(known, 20)),
    };
    Error::new(format!("there is no {noun} named `{}`", text::printable(name))).fix(fix)
}

impl Check {
    /// For a file system on which names that differ only in case are one file.
    pub fn ignore_case(&mut self) {
        self.paths.ignore_case();
        match &mut self.kind {
            Kind::Only(patterns) | Kind::Run(Run { defined_by: Some(patterns), .. }) => {
                patterns.ignore_case()
            }
            _ => {}
        }
    }

    /// A guard judges a change, not a state.
    pub fn is_guard(&self) -> bool {
        match &self.kind {
            Kind::Protect { .. } | Kind::Only(_) => true,
            Kind::Grep(grep) => [grep.min, grep.max].contains(&Some(Bound::Start)),
            Kind::Run(_) | Kind::MaxLines(_) | Kind::Clean => false,
        }
    }

    pub fn command(&self) -> Option<&Run> {
        match &self.kind {
            Kind::Run(run) => Some(run),
            _ => None,
        }
    }

    /// False if the policy left `paths` out, so that a default applies.
    pub fn has_typed_paths(&self) -> bool {
        !self.paths.is_everything()
    }

    /// It looks at changed files one by one, so a pass on some says nothing of others.
    pub fn lists_files(&self) -> bool {
        matches!(self.kind, Kind::Clean)
            || self.command().is_some_and(|run| run.command.takes_files())
    }

    pub fn covers(&self, path: &[u8]) -> bool {
        let is_count = matches!(self.kind, Kind::Grep(_) | Kind::MaxLines(_));
        self.paths.matches(path) && !(is_count && is_own_file(path))
    }

    /// What must hold, in a few words.
    pub fn demand(&self) -> String {
        let within =
            if self.paths.is_everything() { String::new() } else { format!(" in {}", self.paths) };
        match &self.kind {
            Kind::Run(run) => format!("`{}` passes", run.command),
            Kind::Grep(grep) => {
                let bounds = [("at least", grep.min), ("at most", grep.max)];
                let bounds: Vec<String> = bounds
                    .iter()
                    .filter_map(|(side, bound)| Some(format!("{side} {}", (*bound)?)))
                    .collect();
                format!("lines matching `{}`{within}: {}", grep.regex, bounds.join(" and "))
            }
            Kind::MaxLines(limit) => format!("no file{within} has more than {limit} lines"),
            Kind::Clean => format!("your changes{within} are committed"),
            Kind::Protect { .. } => format!("no change to {}", self.paths),
            Kind::Only(allowed) if allowed.iter().next().is_none() => "nothing changes".into(),
            Kind::Only(allowed) => format!("nothing changes outside {allowed}"),
        }
    }
}
