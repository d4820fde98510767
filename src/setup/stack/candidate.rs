//! A check that `init` might write.

use std::cmp::Reverse;

use super::command::Variables;
use super::part::Part;
use super::pattern;
use super::program::Role;

#[derive(Clone, Default)]
pub struct Candidate {
    pub run: String,
    /// May end in `*`.
    pub dir: String,
    pub env: Variables,
    /// It runs only when these change. Empty for all that its tool covers.
    pub paths: Vec<String>,
    /// The other variables that CI gives it.
    pub exported: Variables,
    /// The script or program, to tell it from another check with the same role.
    pub label: String,
    /// Never empty.
    pub parts: Vec<Part>,
    pub standing: Standing,
    pub is_conditional: bool,
    /// The project runs it in a form that rewrites files.
    pub was_fixer: bool,
    pub stdout_empty: bool,
    /// It runs tests again that another check runs and guards.
    pub is_second_run: bool,
}

/// How sure we are that the project checks its changes with it.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Standing {
    /// It runs a program that we know.
    #[default]
    Known,
    /// Only the name of a script says what it does.
    Named,
    /// It is a step of a build or of some other task.
    Incidental,
    /// Only the name of a target says so, and a target named `test` may run a demo.
    Doubtful,
    /// It counts only where nothing else is found.
    SecondChoice,
}

impl Candidate {
    pub fn role(&self) -> Role {
        self.parts.iter().map(|part| part.role).min().unwrap_or_default()
    }

    /// Whether it has this command as a step before its own.
    pub fn has_step(&self, line: &str) -> bool {
        self.run.contains(&format!("{line} &&"))
    }

    pub fn tools(&self) -> Vec<&'static str> {
        let mut tools = Vec::new();
        for tool in self.parts.iter().filter_map(|part| part.program?.tool) {
            if !tools.contains(&tool) {
                tools.push(tool);
            }
        }
        tools
    }

    /// Of those that cover the same, the least is the best.
    pub fn rank(&self) -> impl Ord + use<> {
        let main = || self.parts.iter().filter(|part| part.role == self.role());
        let is_partial = !main().any(Part::is_whole);
        let width = Reverse(main().map(|part| (part.takes_workspace, part.width())).max());
        let breadth = Reverse(self.parts.len());
        (
            self.was_fixer,
            is_partial,
            self.is_conditional,
            width,
            breadth,
            main().any(|part| part.has_services),
            // One job may need the build that another can do without.
            !self.run.contains(" && "),
            self.env.len(),
            self.run.len(),
            // The oldest version, as in `mypy --python-version`, is the one that new code breaks.
            pattern::capture_all(r"(\d+)", &self.run).concat(),
        )
    }
}
