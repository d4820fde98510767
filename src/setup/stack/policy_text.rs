//! Checks as the commented TOML that a person will read and edit.

use std::collections::BTreeSet;

use toml::Value;

use super::preset::Bound;

const WIDTH: usize = 100;

const HEADER: &str = "\
# What must hold before a coding agent may end its turn. Written by `notyet init`; edit it freely.
# `notyet check` runs it, and `notyet doctor` tests the hooks.
# To install notyet, get its source and run `cargo install --path DIR` or `cargo install --git URL`.
";

/// What to write where no stack is found.
pub const EXAMPLE: &str = r#"[check.tests]
run = "./run-tests"   # your test command; it passes by exiting 0

[check.test-setup]
protect = ["./run-tests"]   # files that the agent must leave as they are"#;

pub struct Draft {
    /// Goes before the name if another check has that too.
    preset: String,
    name: String,
    about: Option<String>,
    keys: Vec<(&'static str, Value)>,
}

impl Draft {
    pub fn new(preset: &str, name: &str) -> Self {
        Self {
            preset: preset.to_owned(),
            name: name.replace(|c: char| !c.is_ascii_alphanumeric(), "-").trim_matches('-').into(),
            about: None,
            keys: Vec::new(),
        }
    }

    pub fn about(mut self, about: &str) -> Self {
        self.about = Some(about.to_owned());
        self
    }

    pub fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.keys.push((key, value.into()));
        self
    }

    pub fn flag(self, key: &'static str, is_set: bool) -> Self {
        if is_set { self.with(key, true) } else { self }
    }

    pub fn counting(self, alternatives: &[String], paths: &[String], bound: Bound) -> Self {
        let side = match bound {
            Bound::Max => "max",
            Bound::Min => "min",
        };
        self.with("grep", alternatives.join("|")).with("paths", paths.to_vec()).with(side, "start")
    }
}

pub fn render(drafts: &[Draft]) -> String {
    let mut text = HEADER.to_owned();
    let mut taken = BTreeSet::new();
    for draft in drafts {
        let mut name = match drafts.iter().filter(|it| it.name == draft.name).count() {
            1 => draft.name.clone(),
            _ => format!("{}-{}", draft.preset, draft.name),
        };
        while !taken.insert(name.clone()) {
            name.push_str("-2");
        }
        text.push('\n');
        text.extend(draft.about.iter().map(|about| format!("# {about}\n")));
        text.push_str(&format!("[check.{name}]\n"));
        text.extend(draft.keys.iter().map(|(key, value)| entry(key, value)));
    }
    text
}

fn entry(key: &str, value: &Value) -> String {
    let line = format!("{key} = {value}\n");
    let Some(items) = value.as_array().filter(|_| line.len() > WIDTH) else {
        return line;
    };
    let mut rows: Vec<String> = Vec::new();
    for item in items.iter().map(|item| format!(" {item},")) {
        match rows.last_mut().filter(|row| row.len() + item.len() <= WIDTH) {
            Some(row) => row.push_str(&item),
            None => rows.push(format!(" {item}")),
        }
    }
    format!("{key} = [\n{}\n]\n", rows.join("\n"))
}
