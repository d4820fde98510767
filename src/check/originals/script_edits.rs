//! Changes to the scripts that lead to the tool.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::definition::{Definition, Role};
use super::edit::{Edit, Side};
use super::marker::Marker;
use super::ruling::{Ruling, Verdict};
use super::scripts::{self, Scripts};
use super::setting::Difference;
use super::settings_trial::Changed;
use crate::check::differences;
use crate::policy::tools;
use crate::text;
use crate::tree::RelPath;

/// Added words that load code, or keep the tool from running or failing.
static MUTING: LazyLock<Marker> = LazyLock::new(|| {
    let flags = "exit-zero|help|version|dry-run|co|collect-only|no-run|list|listTests|noCheck|update\
        |updateSnapshot|snapshot-update|test-update-snapshots|(?:failure|issues)-exit-code\
        |pass-on-failing-test-suite|if-present|no-bail|cap-lints";
    let preloads = scripts::PRELOADS.join("|");
    vec![format!("^--(?:{flags})(?:=|$)"), preloads, "^-(?:r|u|h|exec)$".into()].into()
});

/// Gives the scripts that changed beyond added flags, and those that only gained flags or steps.
pub fn sort<'a>(
    definition: &Definition,
    before: &Scripts,
    now: &Scripts,
    edits: &'a [Edit],
) -> (Vec<Ruling<'a>>, Vec<Changed<'a>>) {
    let mut rewritten = Vec::new();
    let mut extended = Vec::new();
    let scripts = edits.iter().filter(|edit| !matches!(edit.role, Role::Test | Role::Support));
    for edit in scripts.filter(|edit| definition.admits(edit.path())) {
        let mut differences = Vec::new();
        for Script { name, old, new } in changed(before, now, edit) {
            let Some((from, to)) = differences::differences(&old, &new, usize::MAX).pop() else {
                continue;
            };
            let difference = Difference::new(name, &old[from].join("; "), &new[to].join("; "));
            let is_step = |command: &str| !name.is_empty() && starts_a_tool(command, now);
            if only_extends(&old, &new, !name.is_empty(), &is_step) {
                differences.push(difference);
            } else {
                let text = format!("changes what the check runs ({})", difference.describe());
                let ruling = Ruling::on_file(edit, Verdict::Lasting(text));
                rewritten.push(Ruling { subject: format!("script {name}"), ..ruling });
            }
        }
        extended.extend((!differences.is_empty()).then_some(Changed { edit, differences }));
    }
    (rewritten, extended)
}

/// A recipe's commands on both sides. A script file has no name.
struct Script<'a> {
    name: &'a str,
    old: Vec<String>,
    new: Vec<String>,
}

/// Without those that another script's change brought in or left out, since that one is judged.
fn changed<'s>(before: &'s Scripts, now: &'s Scripts, edit: &Edit) -> Vec<Script<'s>> {
    let keys = before.recipes.keys().chain(now.recipes.keys());
    let keys: BTreeSet<_> = keys.filter(|(file, _)| file == edit.path()).collect();
    let is_reformatted = || {
        let [old, new] = [&*edit.old, &*edit.new].map(Side::code);
        old.digest(&old.all()) == new.digest(&new.all())
    };
    let has_changed_body = keys.iter().any(|key| {
        before.recipes.get(key).zip(now.recipes.get(key)).is_some_and(|(old, new)| old != new)
    });
    let is_judged = |key: &&(RelPath, String)| {
        let (file, name) = key;
        let main = name.strip_prefix("pre").or_else(|| name.strip_prefix("post"));
        let is_around = main.is_some_and(|it| now.recipes.contains_key(&(file.clone(), it.into())));
        match (before.recipes.contains_key(key), now.recipes.contains_key(key)) {
            (true, true) => !name.is_empty() || !is_reformatted(),
            (true, false) => !has_changed_body,
            (false, _) => !name.is_empty() && (is_around || edit.change.before.is_none()),
        }
    };
    let script = |key: &'s (_, String)| {
        let [old, new] =
            [before, now].map(|it| commands(it.recipes.get(key).map_or("", String::as_str)));
        Script { name: &key.1, old, new }
    };
    keys.into_iter().filter(is_judged).map(script).collect()
}

/// Whether a command is a tool that we know, by itself or as a package script.
fn starts_a_tool(command: &str, scripts: &Scripts) -> bool {
    let is_tool = |command: &str| {
        let program = command.split(' ').find(|word| *word != "npx");
        let is_known =
            program.is_some_and(|it| !["node", "bun"].contains(&it) && tools::named(it).is_some());
        is_known && !command.contains(['|', ';', '&', '>'])
    };
    match command.split(' ').collect::<Vec<_>>()[..] {
        ["npm" | "pnpm" | "yarn", "run", called] | ["pnpm" | "yarn", called] => {
            scripts.recipes.iter().any(|((_, name), body)| name == called && is_tool(body))
        }
        _ => is_tool(command),
    }
}

/// A recipe stops at its first failure, so it may gain lines. A shell script need not stop.
fn only_extends(
    old: &[String],
    new: &[String],
    is_recipe: bool,
    is_step: &dyn Fn(&str) -> bool,
) -> bool {
    if old.is_empty() {
        return new.iter().all(|line| is_step(line));
    }
    let is_plain =
        |line: &String| is_recipe && !line.starts_with('-') && !line.contains([':', '|', ';', '=']);
    let is_extended = |(old, new): (&String, &String)| {
        let after_step = new.split_once(" && ").filter(|(step, _)| is_step(step));
        only_adds_flags(old, new) || after_step.is_some_and(|(_, rest)| only_adds_flags(old, rest))
    };
    new.get(old.len()..).is_some_and(|extra| extra.iter().all(is_plain))
        && old.iter().zip(new).all(is_extended)
}

fn commands(script: &str) -> Vec<String> {
    let joined = script.replace("\\\n", " ");
    let lines = joined.lines().map(text::squeeze);
    lines
        .filter(|line| !line.is_empty() && (!line.starts_with('#') || line.starts_with("#!")))
        .collect()
}

/// Flags, their values, variables and a further `&& command` may be added, and a flag's number changed.
fn only_adds_flags(old: &str, new: &str) -> bool {
    let normalised = |line: &str| -> Vec<String> {
        let words: Vec<&str> = line.split(' ').collect();
        let is_flag_or_value =
            |at: usize| words[at.saturating_sub(1)..=at].iter().any(|it| it.starts_with('-'));
        let word =
            |at: usize| words[at].replace(|c: char| c.is_ascii_digit() && is_flag_or_value(at), "");
        (0..words.len()).map(word).collect()
    };
    let [old, new] = [old, new].map(normalised);
    let mut kept = old.iter().peekable();
    let mut starts_command = true;
    for word in &new {
        let is_variable = starts_command && word.contains('=') && !word.starts_with("PATH");
        let is_added = kept.next_if_eq(&word).is_none();
        let is_further = kept.peek().is_none() && (word == "&&" || starts_command);
        let is_shell = word.contains(['|', ';', '&', '#', '<', '>', '`']) && word != "&&";
        if is_added
            && (is_shell
                || MUTING.is_match(word)
                || (starts_command || word == "&&") && !is_variable && !is_further)
        {
            return false;
        }
        starts_command =
            is_variable || ["&&", "||", "|"].contains(&word.as_str()) || word.ends_with(';');
    }
    kept.peek().is_none()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_script_may_gain_flags_and_nothing_else() {
        for (new, expected) in [
            ("jest --max 5 --ci --reporter dot", true),
            ("TZ=UTC jest --max 50", true),
            ("jest --max 5 && tsc", true),
            ("jest --max 5 || true", false),
            ("jest --max 5; exit 0", false),
            ("jest --max 5 &", false),
            ("echo jest --max 5", false),
            ("exit 0 && jest --max 5", false),
            ("jest --max 5 --listTests", false),
            ("NODE_OPTIONS=--require=./a.js jest --max 5", false),
            ("jest", false),
        ] {
            assert_eq!(super::only_adds_flags("jest --max 5", new), expected, "{new}");
        }
    }
}
