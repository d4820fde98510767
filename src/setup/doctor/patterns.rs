//! Whether a check's patterns, and the keys in them, name something.

use std::path::Path;

use super::observation::{Observation, problem};
use crate::check::keys;
use crate::policy::{Check, Kind, POLICY_FILE, Pattern, Patterns, read_text};
use crate::setup::stack::Files;
use crate::text;

pub fn examine(root: &Path, check: &Check, files: &Files) -> Vec<Observation> {
    let patterns = match &check.kind {
        Kind::Only(allowed) => allowed,
        _ => &check.paths,
    };
    let mut wanted = Vec::new();
    let mut unused = Vec::new();
    let mut absent_keys = Vec::new();
    for pattern in patterns.iter().filter(|pattern| !pattern.is_negated()) {
        wanted.push(pattern);
        let ignored = pattern.exact_name().map(|it| it.0).filter(|name| root.join(name).is_file());
        let listed =
            files.paths.iter().map(String::as_str).filter(|it| pattern.matches(it.as_bytes()));
        let mut matching = ignored.into_iter().chain(listed).peekable();
        if matching.peek().is_none() {
            unused.push(pattern);
        } else {
            absent_keys.extend(absent_key(root, pattern, matching));
        }
    }
    let name = &check.name;
    let protects_nothing = unused.len() + absent_keys.len() == wanted.len();
    let mut seen = Vec::from_iter(unmatched(check, &unused, unused.len() == wanted.len()));
    let mut awaited = Vec::new();
    for AbsentKey { pattern, likely } in absent_keys {
        let said = format!("in the check `{name}`, no key matches {pattern}");
        match likely {
            Some(key) => {
                seen.push(problem(said, format!("did you mean `{}`?", text::printable(&key))))
            }
            None if protects_nothing && unused.is_empty() => {
                seen.push(problem(said, format!("correct or remove that in {POLICY_FILE}.")))
            }
            None => awaited.push(pattern),
        }
    }
    if !awaited.is_empty() {
        let listed = text::list(&awaited, 12);
        seen.push(Observation::Note(format!(
            "in the check `{name}`, no key matches {listed}, so only its arrival would be seen"
        )));
    }
    seen
}

fn unmatched(check: &Check, unused: &[&Pattern], is_all: bool) -> Option<Observation> {
    let said = format!("in the check `{}`, no file matches {}", check.name, text::list(unused, 4));
    if unused.is_empty() {
        None
    } else if check.is_guard() {
        // Guards name files that do not exist on purpose, to see them appear.
        is_all.then(|| Observation::Note(format!("{said}, so it can only see new files")))
    } else {
        let fix = format!(
            "correct or remove that in {POLICY_FILE}. A pattern with a slash starts at the project's root."
        );
        Some(problem(said, fix))
    }
}

struct AbsentKey<'a> {
    pattern: &'a Pattern,
    /// A key that is there, and differs by one slip of the finger.
    likely: Option<String>,
}

/// `None` for a pattern with no key, and where one of `files` has it.
fn absent_key<'a>(
    root: &Path,
    pattern: &'a Pattern,
    files: impl Iterator<Item = &'a str>,
) -> Option<AbsentKey<'a>> {
    let alone = Patterns::parse(&[pattern.to_string()], true).ok()?;
    let mut likely = None;
    for file in files {
        let key = *alone.keys(file.as_bytes()).first()?;
        // The guard itself reports a file that cannot be read.
        let text = read_text(&root.join(file)).ok()??;
        let select = |key: &str| {
            keys::select(file.rsplit('.').next().unwrap_or(file).as_bytes(), &text, &[key]).ok()
        };
        if !select(key)?.is_empty() {
            return None;
        }
        let depth = key.split('.').count();
        let present = select("*")?
            .into_keys()
            .map(|it| it.split('.').take(depth).collect::<Vec<_>>().join("."));
        likely =
            likely.or(present.into_iter().find(|it| strsim::damerau_levenshtein(it, key) == 1));
    }
    Some(AbsentKey { pattern, likely })
}
