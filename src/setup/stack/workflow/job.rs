//! What is read from any kind of CI.

use std::collections::BTreeSet;

use crate::setup::stack::command::Command;
use crate::setup::stack::pattern;

/// A workflow or job of such a name is not what a change has to pass.
const SIDELINE: &str = r"(?i)(^|[^a-z])(release|publish|deploy|docs?|documentation|pages|website|bench\w*|perf\w*|codspeed|nightly|canary|fuzz\w*|codeql|sonar\w*|miri|sanitizers?|[atm]san|valgrind|mutation|minimal|downstream|ecosystem|autofix|cross|wasm|examples?|size|preview|min_version|unstable|experimental|windows|macos)($|[^a-z])";
/// A job of such a name checks the change, whatever else it does.
const ALSO_CHECKING: &str = "(?i)lint|clippy|fmt|tests?[-_](and|deploy|publish)|and[-_]test";
/// Variables that choose what a command does.
const CHOOSING: [&str; 3] = ["TOXENV", "NOXSESSION", "RUSTFLAGS"];

#[derive(Default)]
pub struct Ci {
    pub jobs: Vec<Job>,
    /// Some of it is in a workflow of another repository, or is worked out as it runs.
    pub has_unread_parts: bool,
    /// The workflows of other repositories that it runs, each with the file that names it.
    pub unread_workflows: BTreeSet<(String, String)>,
}

#[derive(Default)]
pub struct Job {
    pub file: String,
    pub name: String,
    pub commands: Vec<Command>,
    /// The jobs of its file that come first, and may hand it what they built.
    pub needs: Vec<String>,
    /// Its commands count only where no other job has any for the same purpose.
    pub is_sideline: bool,
    pub has_services: bool,
    /// Its commands are given keys, and so may work on a real service.
    pub has_secrets: bool,
    pub has_unread_steps: bool,
    /// It mostly repeats other jobs, before a release or on an old compiler.
    is_repeat: bool,
}

impl Job {
    pub fn new(file: &str, name: &str) -> Self {
        let names_a_check =
            |text: &str| pattern::is_match("(?i)test|lint|mypy|type|(^|[^a-z])ci($|[^a-z])", text);
        // A workflow that ends in a release often starts with the ordinary checks.
        let is_before_release =
            pattern::is_match("(?i)release|publish|deploy", file) && names_a_check(name);
        let is_side_job =
            pattern::is_match(SIDELINE, name) && !pattern::is_match(ALSO_CHECKING, name);
        let is_side_workflow =
            pattern::is_match(SIDELINE, file) && !names_a_check(file) && !is_before_release;
        let is_sideline = is_side_job || is_side_workflow;
        Self {
            file: file.to_owned(),
            name: name.to_owned(),
            is_sideline,
            is_repeat: is_before_release || pattern::is_match("(?i)msrv", name),
            ..Self::default()
        }
    }

    /// The same step comes once for each entry of a matrix.
    pub fn add(&mut self, commands: Vec<Command>) {
        for mut command in commands {
            command.is_conditional |= self.is_repeat;
            let is_same = |it: &Command| {
                it.line == command.line
                    && it.dir == command.dir
                    && (command.is_conditional
                        || (&it.env, &it.exported) == (&command.env, &command.exported))
                    && CHOOSING
                        .iter()
                        .all(|name| it.variables.get(*name) == command.variables.get(*name))
            };
            if !self.commands.iter().any(is_same) {
                self.has_services |= command.is_server() || command.line.starts_with("docker");
                self.commands.push(command);
            }
        }
    }

    /// Its verdict is on whether earlier commands have changed a file.
    pub fn ends_in_a_diff(&self) -> bool {
        pattern::is_match(r"^git .*\b(diff|status)\b", &self.lines())
    }

    pub fn lines(&self) -> String {
        self.commands.iter().map(|command| format!("{}\n", command.line)).collect()
    }
}
