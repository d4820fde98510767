//! The sessions of a noxfile, as far as their commands are written out.

use super::task::{Arguments, Kind, Task};
use crate::setup::stack::command::{Command, line_of, quote};
use crate::setup::stack::folder::Folder;
use crate::setup::stack::program::Language;
use crate::setup::stack::{pattern, shell};

const SESSION: &str = r"^@(?:\w+\.)?session\b((?s:.)*?)^def (\w+)\((?s:.)*?:\n((?:[ \t].*\n|\n)*)";
const RUN: &str = r"\.run\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)";
const ARGUMENT: &str = r#"((?:"[^"]*"|'[^']*'|\{[^}]*\}|\((?:[^()]|\([^()]*\))*\)|[^,])+)"#;
const OPTIONS: &str = r#"(?i)args|^f["']-|^\*\w*(opt|flag|param|parallel|extra|cov)"#;
const LITERAL: &str = r#"["']([^"'\n]*)["']"#;

/// The name and body of each session.
fn sessions(text: &str) -> Vec<(String, String)> {
    let session = |found: regex::Captures| {
        let name = pattern::capture(r#"\bname=["']([^"']+)"#, &found[1]).unwrap_or(&found[2]);
        (name.to_owned(), found[3].to_owned())
    };
    pattern::regex(SESSION).captures_iter(text).map(session).collect()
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
        None => sessions(&text).into_iter().map(|(name, _)| name).collect(),
    }
}

pub fn session(words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let text = folder.read("noxfile.py")?;
    let arguments = Arguments::parse(words, "-p --python --force-python -db -t", usize::MAX);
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
    if chosen.is_empty() {
        chosen = names(folder);
    }
    let [typed] = &chosen[..] else {
        return Some(Task::list(
            chosen.iter().map(|name| command.with_line(line_of(["nox", "-s", name]))),
        ));
    };
    let name = pattern::regex(r"(-(pypy)?[\d.]*t?)?(\(.*)?$").replace(typed, "");
    let all = sessions(&text);
    let (name, body) = all.iter().find(|it| it.0.replace('_', "-") == name.replace('_', "-"))?;
    // Sessions often share a helper, such as `tests_impl(session)`.
    let helpers = pattern::regex(r"^def (\w+)\((?s:.)*?:\n((?:[ \t].*\n|\n)*)");
    let called = helpers.captures_iter(&text).filter(|it| body.contains(&format!(" {}(", &it[1])));
    let body: String = called.map(|it| it[2].to_owned()).chain([body.clone()]).collect();
    let globals = pattern::regex(r"^[ \t]+\w+ = .*").replace_all(&text, "");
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
    Some(
        Task::new(name, Kind::Recipe, shell::commands(&script, command))
            .launched_as(Language::Python),
    )
}
