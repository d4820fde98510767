//! One simple command, with no shell syntax left in it.

use std::collections::BTreeMap;

use super::pattern;

const SERVER: &str = r"(^|[ :])dev\b|\b(start|serve|runserver|flask .*run|uvicorn|gunicorn|http\.server|cargo run|go run|rails s(erver)?|php -S)\b";

pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Its words, quoted where a shell needs that, with one space between them.
    pub line: String,
    /// From the project's root.
    pub dir: String,
    /// All that is known of the variables where it runs.
    pub variables: Variables,
    /// The variables that a check must set to run it in the same way.
    pub env: Variables,
    /// Those in its environment, of which a check needs any that the project's code reads.
    pub exported: Variables,
    /// The files that its output is sent to.
    pub outputs: Vec<String>,
    /// How its runner would install the project, as a line for pip.
    pub install: String,
    /// The name of the step of CI that ends with it.
    pub title: String,
    /// Some operands, such as `$(go list ./...)`, could not be worked out and are missing.
    pub lacks_operands: bool,
    pub is_conditional: bool,
    /// Its failure is swallowed, as by `|| true`.
    pub may_fail: bool,
}

impl Command {
    pub fn in_folder(dir: &str) -> Self {
        Self { dir: dir.to_owned(), ..Self::default() }
    }

    pub fn with_line(&self, line: impl Into<String>) -> Self {
        Self { line: line.into(), ..self.clone() }
    }

    pub fn moved_to(&self, dir: &str) -> Self {
        Self { dir: dir.to_owned(), ..self.clone() }
    }

    pub fn words(&self) -> Vec<String> {
        words(&self.line)
    }

    /// It is sent to the background, for the tests to call.
    pub fn is_server(&self) -> bool {
        self.may_fail && pattern::is_match(SERVER, &self.line)
    }

    /// A script says by this that it has found a fault.
    pub fn is_verdict(&self) -> bool {
        self.line == "exit 1"
    }
}

pub fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_default()
}

/// A word as a person would type it. shlex also quotes `--a=b`, which nobody does.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=.,/:@%^".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

pub fn line_of<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
