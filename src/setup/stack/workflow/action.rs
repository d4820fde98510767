//! What an action of another repository runs.

use regex::Captures;
use serde_json::Value;

use crate::setup::stack::catalogue::{COMMANDS, PROGRAMS};
use crate::setup::stack::command::line_of;
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::pattern;
use crate::setup::stack::program::{Language, Role};

const CHECKING_ACTION: &str = "(?i)/.*(lint|style|vet|run-?test|check-r-)";

/// The command that a well-known action runs.
pub fn script(used: &str, with: &Value, root: Folder) -> Option<String> {
    let mut actions = COMMANDS.actions.iter();
    let known = actions.find(|it| pattern::is_match(&format!("(?i)^({})(@|$)", it.0), used));
    let template = known.map(|it| it.1.as_str()).or_else(|| linter(used, root));
    let Some(template) = template else {
        let name = used.split('@').next()?;
        let is_a_check = pattern::is_match(CHECKING_ACTION, name) && !name.contains("setup");
        return is_a_check.then(|| line_of(["uses:", name]));
    };
    let if_chosen = |found: &Captures| {
        if with[&found[1]] == "true" { found[2].to_owned() } else { String::new() }
    };
    let template = pattern::regex(r"^(\w+)\? (.*)").replace_all(template, if_chosen);
    let script = pattern::regex(r"\{([\w-]+):?([^}]*)\}")
        .replace_all(&template, |found: &Captures| {
            with[&found[1]].as_str().unwrap_or(&found[2]).trim().to_owned()
        });
    Some(script.into_owned())
}

/// An action that is named after a linter or a type checker runs it, unless it only installs it.
fn linter(used: &str, root: Folder) -> Option<&'static str> {
    let words = pattern::capture_all(r"(\w+)", folder::base_name(used.split('@').next()?));
    let mut linters = PROGRAMS.iter().filter(|it| [Role::Types, Role::Lint].contains(&it.role));
    let named = linters.find(|it| words.contains(&it.name.as_str()))?;
    let is_in_use = named.language != Language::Rust || root.has_any("**/Cargo.toml");
    named
        .usual_line(root)
        .filter(|_| is_in_use && !pattern::is_match("setup|install|matcher", used))
}
