//! What a command such as `npm test` or `make lint` stands for.

use crate::setup::stack::command::Command;
use crate::setup::stack::program::Language;

/// The name that stands for any target which only compiles a program, since one named `test` runs no test.
pub const COMPILING: &str = "compile";

pub struct Task {
    pub name: String,
    pub kind: Kind,
    /// Whose launcher starts it: `uv run tox`, `npx turbo`.
    pub launched_as: Language,
    pub steps: Vec<Command>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its runner passes output and exit code on, so a check calls it by name.
    Script,
    /// Its runner stops at the first failure or builds an environment, so a check runs its commands.
    Recipe,
    /// It only stands for its steps, as `make lint test` does.
    List,
    /// The project has no task of this name.
    Missing,
}

impl Task {
    pub fn new(name: &str, kind: Kind, steps: Vec<Command>) -> Self {
        Self { name: name.to_owned(), kind, launched_as: Language::Other, steps }
    }

    pub fn list(steps: impl IntoIterator<Item = Command>) -> Self {
        Self::new("", Kind::List, steps.into_iter().collect())
    }

    pub fn missing(name: &str) -> Self {
        Self::new(name, Kind::Missing, Vec::new())
    }

    pub fn launched_as(self, launched_as: Language) -> Self {
        Self { launched_as, ..self }
    }
}

/// A command line's options and operands, up to `--`.
pub struct Arguments {
    options: Vec<(String, String)>,
    pub operands: Vec<String>,
    /// What follows `--`, or the last operand that was asked for.
    pub rest: Vec<String>,
}

impl Arguments {
    /// `valued` names the options that take a value, with a space between them.
    pub fn parse(words: &[String], valued: &str, most_operands: usize) -> Self {
        let mut parsed = Self { options: Vec::new(), operands: Vec::new(), rest: Vec::new() };
        let mut words = words.iter().cloned();
        while parsed.operands.len() < most_operands
            && let Some(word) = words.next().filter(|word| word != "--")
        {
            if !word.starts_with('-') {
                parsed.operands.push(word);
            } else if let Some((name, value)) = word.split_once('=') {
                parsed.options.push((name.into(), value.into()));
            } else {
                let takes_value = valued.split(' ').any(|name| name == word);
                let value = if takes_value { words.next() } else { None };
                parsed.options.push((word, value.unwrap_or_default()));
            }
        }
        parsed.rest = words.collect();
        parsed
    }

    /// The values of the options with these names, which have a space between them.
    pub fn values(&self, names: &str) -> Vec<&str> {
        let given = self.options.iter().filter(|(name, _)| names.split(' ').any(|it| it == name));
        given.map(|(_, value)| value.as_str()).collect()
    }

    pub fn has(&self, names: &str) -> bool {
        !self.values(names).is_empty()
    }
}
