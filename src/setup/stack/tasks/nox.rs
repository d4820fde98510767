//! The sessions of a noxfile, as far as their commands are written out.

use std::collections::HashMap;

use regex::Captures;

use super::task::{Arguments, Kind, Task};
use crate::setup::stack::command::{Command, line_of, quote};
use crate::setup::stack::folder::Folder;
use crate::setup::stack::program::Language;
use crate::setup::stack::{pattern, shell};

const SESSION: &str = r"^@(?:\w+\.)?session\b((?s:.)*?)^def (\w+)\((?s:.)*?:\n((?:[ \t].*\n|\n)*)";
const RUN: &str = r"(?:\.run\(|\b_?run\(\s*session,)((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)";
const ARGUMENT: &str = r#"((?:"[^"]*"|'[^']*'|\{[^}]*\}|\((?:[^()]|\([^()]*\))*\)|[^,])+)"#;
const OPTIONS: &str = r#"(?i)args|^f["']-|^\*\w*(opt|flag|param|parallel|extra|cov)"#;
const LITERAL: &str = r#"["']([^"'\n]*)["']"#;

struct Session {
    name: String,
    /// The arguments of its decorator.
    settings: String,
    body: String,
}

impl Session {
    /// A setting that is a list of strings.
    fn list(&self, setting: &str) -> Vec<&str> {
        let list = pattern::capture(&format!(r"\b{setting}=[\[(]([^\])]*)"), &self.settings);
        pattern::capture_all(LITERAL, list.unwrap_or_default())
    }
}

fn sessions(text: &str) -> Vec<Session> {
    let session = |found: Captures| {
        let name = pattern::capture(r#"\bname=["']([^"']+)"#, &found[1]).unwrap_or(&found[2]);
        Session { name: name.into(), settings: found[1].into(), body: found[3].into() }
    };
    pattern::regex(SESSION).captures_iter(text).map(session).collect()
}

/// With the string in place of each name such as `PACKAGE`, where that is an argument.
fn with_constants(text: &str) -> String {
    let definitions = pattern::regex(r#"^([A-Z][A-Z_]+) = ("[^"\n]*"|'[^'\n]*')$"#);
    let mut values = HashMap::new();
    for (_, [name, value]) in definitions.captures_iter(text).map(|it| it.extract()) {
        values.entry(name).or_insert(value);
    }
    let value_of =
        |found: &Captures| format!("{}{}", &found[1], values.get(&found[2]).unwrap_or(&&found[2]));
    pattern::regex(r"([(\[,]\s*)([A-Z][A-Z_]+)\b").replace_all(text, value_of).into_owned()
}

/// What `*name` stands for, if `text` sets it to nothing but strings, or to those by default.
fn list_of<'a>(argument: &str, text: &'a str) -> Option<&'a str> {
    let name = pattern::capture(r"^\*(\w+)$", argument)?;
    let strings = r#"[\[(](?:\s*["'][^"'\n]*["'],?)+\s*[\])]"#;
    pattern::capture(&format!(r"^\s*{name} = (?:\w+\.posargs or )?({strings})$"), text)
}

/// Those that plain `nox` runs.
pub fn names(folder: Folder) -> Vec<String> {
    let text = folder.read("noxfile.py").unwrap_or_default();
    match pattern::capture(r"options\.sessions\s*=\s*[\[(]([^\])]+)", &text) {
        Some(list) => pattern::capture_all(LITERAL, list).into_iter().map(Into::into).collect(),
        None => sessions(&text).into_iter().map(|it| it.name).collect(),
    }
}

pub fn session(words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let text = with_constants(&folder.read("noxfile.py")?);
    let arguments =
        Arguments::parse(words, "-p --python --pythons --force-python -db -t --tags", usize::MAX);
    let mut chosen = arguments.operands.clone();
    chosen.extend(
        arguments
            .values("--session --sessions")
            .into_iter()
            .filter(|it| !it.is_empty())
            .map(Into::into),
    );
    if chosen.is_empty() {
        chosen.extend(command.variables.get("NOXSESSION").cloned());
    }
    let all = sessions(&text);
    let tags = arguments.values("-t --tags");
    let tagged = all.iter().filter(|it| it.list("tags").iter().any(|tag| tags.contains(tag)));
    if chosen.is_empty() {
        chosen.extend(tagged.map(|it| it.name.clone()));
    }
    if chosen.is_empty() {
        chosen = names(folder);
    }
    let call = |name: &str| command.with_line(line_of(["nox", "-s", name]));
    let [typed] = &chosen[..] else {
        return Some(Task::list(chosen.iter().map(|name| call(name))));
    };
    let name = pattern::regex(r"(-(pypy)?[\d.]*t?)?(\(.*)?$").replace(typed, "");
    let session = all.iter().find(|it| it.name.replace('_', "-") == name.replace('_', "-"))?;
    let required = session.list("requires").into_iter().map(call);
    let steps = required.chain(shell::commands(&script_of(&session.body, &text), command));
    Some(Task::new(&session.name, Kind::Recipe, steps.collect()).launched_as(Language::Python))
}

/// What a session's `body` runs, for a shell. `text` is the whole file.
fn script_of(body: &str, text: &str) -> String {
    // Sessions often share a helper, such as `tests_impl(session)`.
    let helpers = pattern::regex(r"^def (\w+)\((?s:.)*?:\n((?:[ \t].*\n|\n)*)");
    let called = helpers.captures_iter(text).filter(|it| body.contains(&format!(" {}(", &it[1])));
    let body: String = called.map(|it| it[2].to_owned()).chain([body.to_owned()]).collect();
    let globals = pattern::regex(r"^[ \t]+\w+ = .*").replace_all(text, "");
    let mut script = String::new();
    for call in pattern::capture_all(RUN, &pattern::regex(r"\s#.*").replace_all(&body, "")) {
        for argument in pattern::capture_all(ARGUMENT, call).into_iter().map(str::trim) {
            let list = list_of(argument, &body).or_else(|| list_of(argument, &globals));
            let literals = pattern::capture_all(LITERAL, list.unwrap_or(argument));
            if argument.starts_with(['"', '\'']) || list.is_some() || argument.contains("posargs") {
                script.extend(literals.into_iter().map(|it| quote(it) + " "));
            } else if !argument.is_empty() && !pattern::is_match(r"^\w+=", argument) {
                let holds_options = pattern::is_match(OPTIONS, argument);
                script.push_str(if holds_options { "$args " } else { "$unknown " });
            }
        }
        script.push('\n');
    }
    script
}
