//! The entries of a job's matrix.

use serde_json::{Map, Value};

use crate::setup::stack::{folder, pattern};

const MAX_ENTRIES: usize = 128;
/// An axis of such a name gives the same work another version or platform.
const PLATFORM_AXIS: &str = r"(?i)^(os|py|db|cc|cxx|go|jdk|env)$|version|python|node|ruby|rust|java|php|toolchain|compiler|platform|runner|runs|runtime|deno|arch|target|image|gemfile|dep|database|browser|shard";

type Entry = Map<String, Value>;

/// Those on Linux and on released versions, unless there are no others. Null if CI works them out.
pub fn entries(matrix: &Value) -> Vec<Value> {
    let is_computed = |value: &Value| value.as_str().is_some_and(|it| it.contains("${{"));
    if is_computed(matrix) || is_computed(&matrix["include"]) {
        return vec![Value::Null];
    }
    let mut entries = product(matrix);
    let axes: Vec<String> = entries.iter().take(1).flat_map(Entry::keys).cloned().collect();
    entries.retain(|entry| {
        let is_meant = |item| folder::entries(item).all(|(key, it)| entry.get(key) == Some(it));
        !folder::items(&matrix["exclude"]).iter().any(is_meant)
    });
    let of_axes = if axes.is_empty() { 0 } else { entries.len() };
    for item in folder::items(&matrix["include"]).iter().filter_map(Value::as_object) {
        let agrees = |entry: &&mut Entry| {
            axes.iter().all(|axis| item.get(axis).is_none_or(|it| *it == entry[axis]))
        };
        let extended =
            entries[..of_axes].iter_mut().filter(agrees).map(|it| it.extend(item.clone()));
        if extended.count() == 0 {
            entries.push(item.clone());
        }
    }
    let mut entries: Vec<Value> = entries.into_iter().map(Value::Object).collect();
    if entries.len() > 1 {
        entries.retain(|entry| folder::entries(entry).next().is_some());
    }
    keep_ordinary(&mut entries);
    entries.truncate(MAX_ENTRIES);
    entries
}

/// The first axis changes fastest, so that a long list is cut where it repeats itself.
fn product(matrix: &Value) -> Vec<Entry> {
    let mut entries = vec![Entry::new()];
    let axes =
        folder::entries(matrix).filter(|it| !["include", "exclude"].contains(&it.0.as_str()));
    for (axis, values) in axes {
        let mut values = folder::items(values).to_vec();
        keep_ordinary(&mut values);
        let with_value = |value: &Value| {
            let pair = [(axis.clone(), value.clone())];
            entries.iter().map(move |entry| entry.clone().into_iter().chain(pair.clone()).collect())
        };
        // Each value gets at least one entry.
        let share = MAX_ENTRIES / values.len().max(1);
        entries = values.iter().flat_map(|value| with_value(value).take(share.max(1))).collect();
    }
    entries
}

fn keep_ordinary(values: &mut Vec<Value>) {
    for unusual in ["(?i)windows|macos|darwin|msvc", r#":?"(nightly|beta|canary|head)[^"]*"[^:]"#] {
        let is_unusual = |value: &Value| pattern::is_match(unusual, &format!("{value} "));
        if !values.iter().all(is_unusual) {
            values.retain(|value| !is_unusual(value));
        }
    }
}

/// Whether two entries differ in a version or a platform.
pub fn differ_in_platform(one: &Value, other: &Value) -> bool {
    let is_version = |value: &Value| pattern::is_match(r#"^"?[v~^<>=]*\d"#, &value.to_string());
    folder::entries(one).any(|(axis, value)| {
        *value != other[axis] && (pattern::is_match(PLATFORM_AXIS, axis) || is_version(value))
    })
}
