//! What changed in a settings file, and the file with only that undone.

use std::collections::BTreeSet;

use jsonc_parser::ast::Value as Json;
use jsonc_parser::common::Ranged;

use super::definition::Role;
use super::edit::Edit;
use super::scripts;
use crate::check::differences;
use crate::check::keys;
use crate::process::secrets;
use crate::text;

const SHOWN_BYTES: usize = 80;

/// One changed key, or one changed run of lines.
pub struct Difference {
    key: String,
    old: String,
    new: String,
}

impl Difference {
    pub fn new(key: &str, old: &str, new: &str) -> Self {
        Self { key: key.into(), old: old.into(), new: new.into() }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// The key and both values, for markers to look at.
    pub fn text(&self) -> String {
        format!("{} {} {}", self.key, self.old, self.new)
    }

    pub fn describe(&self) -> String {
        let [old, new] =
            [&self.old, &self.new].map(|it| text::clip(&text::squeeze(it), SHOWN_BYTES));
        let is_secret = |value: &String| secrets::is_secret_setting(&self.key, value);
        let change = match (old.is_empty(), new.is_empty()) {
            _ if is_secret(&self.old) || is_secret(&self.new) => "changed".into(),
            (true, _) => format!("`{new}` added"),
            (_, true) => format!("`{old}` removed"),
            _ => format!("`{old}`, now `{new}`"),
        };
        if self.key.is_empty() { change } else { format!("{}: {change}", self.key) }
    }
}

/// The keys that matter. In a package's manifest, the scripts do too.
fn keys_of(edit: &Edit) -> Vec<&str> {
    let mut keys: Vec<&str> = match &edit.role {
        Role::Setting(keys) => keys.iter().map(String::as_str).collect(),
        _ => Vec::new(),
    };
    keys.retain(|key| !key.starts_with("scripts."));
    keys
}

pub fn differences(edit: &Edit) -> Vec<Difference> {
    let extension = edit.path().extension();
    let mut keys = keys_of(edit);
    let is_whole = edit.role == Role::Setting(Vec::new());
    if is_whole && matches!(extension, b"json" | b"jsonc" | b"toml") {
        keys.push("*");
    }
    let selected = [&edit.old, &edit.new].map(|side| keys::select(extension, &side.text, &keys));
    let mut found = match selected {
        [Ok(old), Ok(new)] if !is_whole || !keys.is_empty() => {
            let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
            let changed = names.into_iter().filter(|key| old.get(*key) != new.get(*key));
            let value = |it: Option<&String>| it.map_or("", |it| it.trim_matches('`')).to_owned();
            let difference = |key: &String| Difference {
                key: key.clone(),
                old: value(old.get(key)),
                new: value(new.get(key)),
            };
            changed.map(difference).collect()
        }
        _ => changed_lines(edit),
    };
    // An empty file can matter: it hides the settings that the tool would find next.
    let came_or_went = edit.change.before.is_none() || edit.change.after.is_none();
    if found.is_empty() && (is_whole && came_or_went || !edit.is_readable) {
        found.push(Difference::new("", "", "the file"));
    }
    found
}

fn changed_lines(edit: &Edit) -> Vec<Difference> {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.code());
    if !edit.language().is_plain() && old.digest(&old.all()) == new.digest(&new.all()) {
        return Vec::new();
    }
    let [old, new] = [old, new].map(|code| {
        let lines = code.lines.iter().map(|line| code.slice(&line.range));
        lines.filter(|line| !line.starts_with('#')).collect::<Vec<_>>()
    });
    let difference = |(from, to): (std::ops::Range<usize>, std::ops::Range<usize>)| Difference {
        key: String::new(),
        old: old[from].join("\n"),
        new: new[to].join("\n"),
    };
    differences::differences(&old, &new, 0).into_iter().map(difference).collect()
}

/// The present file with its old settings, so that a new dependency stays. `None` where the
/// whole of the old file stands in.
pub fn undone(edit: &Edit) -> Option<String> {
    let mut keys = keys_of(edit);
    let is_manifest = scripts::file_name(edit.path()) == scripts::MANIFEST.as_bytes();
    if is_manifest && edit.change.before.is_some() {
        keys.push("scripts");
    }
    match edit.path().extension() {
        _ if keys.is_empty() || edit.change.after.is_none() => None,
        b"toml" => undone_toml(&edit.old.text, &edit.new.text, &keys),
        b"json" | b"jsonc" => undone_json(&edit.old.text, &edit.new.text, &keys),
        _ => None,
    }
}

fn undone_toml(old: &str, new: &str, keys: &[&str]) -> Option<String> {
    fn graft(old: Option<&toml::Table>, new: &mut toml::Table, key: &str) {
        let (name, rest) = key.split_once('.').unwrap_or((key, ""));
        let old = old.and_then(|old| old.get(name));
        match (new.get_mut(name).and_then(toml::Value::as_table_mut), old) {
            (Some(inner), _) if !rest.is_empty() => {
                graft(old.and_then(|it| it.as_table()), inner, rest)
            }
            (_, Some(old)) => drop(new.insert(name.to_owned(), old.clone())),
            (_, None) => drop(new.remove(name)),
        }
    }
    let old: toml::Table = old.parse().ok()?;
    let mut new: toml::Table = new.parse().ok()?;
    keys.iter().for_each(|key| graft(Some(&old), &mut new, key));
    Some(new.to_string())
}

/// Members are kept as they were written, since their order matters in `exports`.
fn undone_json(old: &str, new: &str, keys: &[&str]) -> Option<String> {
    let mut members = Vec::new();
    for (text, is_old) in [(new, false), (old, true)] {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        let Some(Json::Object(object)) = parsed.ok()?.value else {
            continue;
        };
        for member in &object.properties {
            let name = Some(member.name.as_str());
            if keys.iter().any(|key| key.split('.').next() == name) == is_old {
                members.push(&text[member.start()..member.end()]);
            }
        }
    }
    Some(format!("{{\n{}\n}}\n", members.join(",\n")))
}

#[cfg(test)]
mod tests {
    use super::{undone_json, undone_toml};

    #[test]
    fn only_the_named_keys_are_undone() {
        let json =
            undone_json(r#"{"jest": 1, "a": 1}"#, r#"{"z": 2, "jest": 2, "a": 2}"#, &["jest"]);
        assert_eq!(json.unwrap(), "{\n\"z\": 2,\n\"a\": 2,\n\"jest\": 1\n}\n");
        let toml = undone_toml("a = 1", "a = 2\n[tool]\nmypy.x = 1\nuv = 1", &["tool.mypy"]);
        assert_eq!(toml.unwrap(), "a = 2\n\n[tool]\nuv = 1\n");
    }
}
