//! GitHub's `${{ }}` expressions and matrices, as far as they can be known beforehand.

use regex::Captures;
use serde_json::{Map, Value, json};

use crate::setup::stack::{folder, pattern};

const MAX_VARIANTS: usize = 40;

/// What cannot be worked out becomes a shell variable that is not set.
pub fn fill_in(text: &str, context: &Value) -> String {
    let replaced = pattern::regex(r"\$\{\{((?s:.)*?)\}\}").replace_all(text, |found: &Captures| {
        // `a && b || c` chooses `b` for a special case, so `c` is the ordinary one.
        let alternatives: Vec<&str> =
            found[1].split("||").map(str::trim).filter(|it| !it.contains("&&")).collect();
        let values: Vec<Option<String>> =
            alternatives.iter().map(|it| value_of(it, context)).collect();
        let filled = values.iter().flatten().find(|it| !it.is_empty()).cloned();
        let is_known = values.last().is_none_or(Option::is_some);
        filled.or(is_known.then(String::new)).unwrap_or_else(|| {
            let name = pattern::capture(r"([\w-]+)\W*\z", &found[1]).unwrap_or("unknown");
            format!("${{_{}}}", name.replace('-', "_"))
        })
    });
    replaced.into_owned()
}

fn value_of(term: &str, context: &Value) -> Option<String> {
    if let Some(literal) = pattern::capture("^'(.*)'$", term) {
        return Some(literal.to_owned());
    }
    if term == "github.workspace" {
        return Some(".".into());
    }
    let scope =
        context.get(pattern::capture(r"^(\w+)\.[\w.-]+$", term)?).filter(|it| it.is_object())?;
    match term.split('.').skip(1).fold(scope, |value, key| &value[key]) {
        // A step may have set it since.
        Value::Null if term.starts_with("env.") => None,
        value => Some(folder::scalar(value).unwrap_or_default()).filter(|it| !it.contains("${{")),
    }
}

/// The first entry of a matrix on Linux, then each way in which one of its values can differ.
pub fn variants(matrix: &Value) -> Vec<Value> {
    let is_computed = |value: &Value| value.as_str().is_some_and(|it| it.contains("${{"));
    if is_computed(matrix) || is_computed(&matrix["include"]) {
        return vec![Value::Null];
    }
    let is_linux = |value: &&Value| !pattern::is_match("(?i)windows|macos", &value.to_string());
    let axes = || {
        folder::entries(matrix).filter(|(key, _)| !["include", "exclude"].contains(&key.as_str()))
    };
    let mut first = Map::new();
    for (key, values) in axes() {
        first.insert(
            key.clone(),
            folder::items(values).iter().find(is_linux).cloned().unwrap_or_default(),
        );
    }
    let mut changes: Vec<Value> =
        Vec::from_iter((!first.is_empty() || matrix["include"].is_null()).then(|| json!({})));
    for (key, values) in axes() {
        changes.extend(
            folder::items(values)
                .iter()
                .filter(is_linux)
                .skip(1)
                .map(|value| json!({ key: value })),
        );
    }
    changes.extend(folder::items(&matrix["include"]).iter().filter(is_linux).cloned());
    let apply = |change: &Value| {
        let changed = folder::entries(change).map(|(key, value)| (key.clone(), value.clone()));
        let mut entry: Map<String, Value> = first.clone().into_iter().chain(changed).collect();
        // An item of `include` adds its values to each entry that it agrees with.
        for item in folder::items(&matrix["include"]).iter().filter(|_| !first.is_empty()) {
            if first.keys().all(|axis| item.get(axis).is_none_or(|value| *value == entry[axis])) {
                for (key, value) in folder::entries(item)
                    .filter(|_| first.keys().any(|axis| item.get(axis).is_some()))
                {
                    entry.entry(key).or_insert_with(|| value.clone());
                }
            }
        }
        Value::Object(entry)
    };
    let is_unreleased = |change: &Value| {
        pattern::is_match(r#""(nightly|beta|canary|head)[^"]*""#, &change.to_string())
    };
    if !changes.iter().all(is_unreleased) {
        changes.retain(|change| !is_unreleased(change));
    }
    changes.iter().take(MAX_VARIANTS).map(apply).collect()
}

/// Whether an `if` keeps a step or job from running on Linux for an ordinary change.
pub fn rules_out(condition: &Value) -> bool {
    const NEVER: &str = r"(?i)==\s*'(windows|macos|schedule|workflow_dispatch|release)|(^|[^!])(startsWith|contains)\([^)]*'(windows|macos|refs/tags)|(^|[^!])failure\(\)|(^|[^!])contains\(\S*labels|runner.os\s*!=\s*'linux|\A\W*false\W*\z";
    folder::scalar(condition)
        .is_some_and(|text| text.split("||").all(|part| pattern::is_match(NEVER, part)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_matrix_value_is_empty_and_other_unknowns_stay_unknown() {
        let context = json!({"matrix": {"job": {"task": "lint"}}, "env": {}});
        let text = "${{ matrix.job.task }}|${{ matrix.x }}|${{ matrix.x || 'y' }}|${{ a == 1 && '-z' || '' }}|${{ steps.a.outputs.b-c }}";
        assert_eq!(fill_in(text, &context), "lint||y||${_b_c}");
    }
}
