//! The part of a file that `#key` names.

mod yaml;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::policy;
use crate::text::matches_wildcard;

/// Values as text, by their full keys.
pub type Selected = BTreeMap<String, String>;

/// JSON, with the comments and trailing commas that tools allow. Blank text is null.
pub fn parse_json(text: &str) -> Result<Value, String> {
    let options = jsonc_parser::ParseOptions {
        allow_loose_object_property_names: false,
        ..Default::default()
    };
    // The strict parser is the faster, and almost always enough.
    serde_json::from_str(text).or_else(|_| {
        jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| error.to_string())
    })
}

/// The first document of a YAML file. Blank text is null.
pub fn parse_yaml(text: &str) -> Result<Value, String> {
    Ok(yaml::documents(text)?.into_iter().next().unwrap_or_default())
}

pub fn select(extension: &[u8], text: &str, keys: &[&str]) -> Result<Selected, String> {
    let documents = match extension {
        b"json" | b"jsonc" => vec![parse_json(text)?],
        b"toml" => vec![policy::toml_as_json(text).map_err(|error| error.message().to_owned())?],
        b"yml" | b"yaml" => yaml::documents(text)?,
        _ => return Ok(sections(text, keys)),
    };
    let mut selected = Selected::new();
    for (index, document) in documents.iter().enumerate() {
        let prefix = if index == 0 { String::new() } else { format!("(document {}) ", index + 1) };
        for key in keys {
            descend(document, key, &prefix, &mut selected);
        }
    }
    Ok(selected)
}

/// A name may itself hold dots, so every split of `key` is tried.
fn descend(value: &Value, key: &str, so_far: &str, selected: &mut Selected) {
    for (name, child) in children(value) {
        let full = format!("{so_far}{name}");
        if matches_wildcard(key, &name) {
            leaves(child, full.clone(), selected);
        }
        for (dot, _) in
            key.match_indices('.').filter(|(dot, _)| matches_wildcard(&key[..*dot], &name))
        {
            descend(child, &key[dot + 1..], &format!("{full}."), selected);
        }
    }
}

fn children(value: &Value) -> Vec<(String, &Value)> {
    match value {
        Value::Object(members) => {
            members.iter().map(|(name, child)| (name.clone(), child)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(n, item)| (n.to_string(), item)).collect()
        }
        _ => Vec::new(),
    }
}

/// Tables are opened up, so that a finding names the very setting that changed.
fn leaves(value: &Value, key: String, selected: &mut Selected) {
    match value {
        Value::Object(members) => {
            members
                .iter()
                .for_each(|(name, child)| leaves(child, format!("{key}.{name}"), selected));
        }
        leaf => drop(selected.insert(key, leaf.to_string())),
    }
}

/// In any other file: an INI section, or an unindented line with the indented ones under it.
fn sections(text: &str, keys: &[&str]) -> Selected {
    let wanted = |name: &str| keys.iter().any(|key| matches_wildcard(key, name));
    let mut selected: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut section: Option<&str> = None;
    let mut block: Option<&str> = None;
    let mut is_continued = false;
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'))
    {
        if !is_continued && !line.starts_with([' ', '\t']) {
            if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                section = Some(name.trim()).filter(|name| wanted(name));
            }
            block = defined_names(line).find(|name| wanted(name));
        }
        is_continued = line.ends_with('\\');
        if let Some(name) = section.or(block) {
            selected.entry(name).or_default().push(line.trim());
        }
    }
    selected
        .into_iter()
        .map(|(name, lines)| (name.to_owned(), format!("`{}`", lines.join("; "))))
        .collect()
}

/// The words before a line's `:` or `=`: a rule's targets, a recipe's name, a variable.
fn defined_names(line: &str) -> impl Iterator<Item = &str> {
    let head = line.split([':', '=']).next().unwrap_or(line);
    head.split_whitespace()
        .map(|word| word.trim_start_matches('@').trim_end_matches(['?', '+', '!']))
}
