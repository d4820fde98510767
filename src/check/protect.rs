//! `protect`: files, or keys in them, that must not change.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::PathBuf;

use super::{Finding, keys};
use crate::error::Result;
use crate::policy::Patterns;
use crate::process::secrets;
use crate::store::MAX_SAVED_BYTES;
use crate::text;
use crate::tree::{Change, Id, RelPath, Tree, Version};

/// Past this many files, what changed inside each is not looked up.
const DETAILED: usize = 20;
const VALUE_BYTES: usize = 120;

pub fn findings(
    patterns: &Patterns,
    allow_new: bool,
    tree: &Tree,
    changes: &[&Change],
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut to_read: Vec<(&Change, Version)> = Vec::new();
    let created = changes.iter().filter(|change| change.before.is_none());
    let created: HashMap<Id, &RelPath> =
        created.filter_map(|change| Some((change.after?.id, &change.path))).collect();
    let mut changes = changes.to_vec();
    changes.retain(|change| !(allow_new && change.before.is_none()));
    let shared = not_ignored(tree, &changes);
    let is_shared = |change: &Change| tree.repo.is_none() || shared.contains(&change.path);
    for (position, change) in changes.iter().enumerate() {
        let needs_content = position < DETAILED || !patterns.keys(&change.path).is_empty();
        match change.before {
            _ if !needs_content => findings.push(whole_file(change, "")),
            Some(before) => to_read.push((change, before)),
            None => findings.extend(compare(
                patterns,
                tree,
                change,
                Some(Vec::new()),
                is_shared(change),
            )),
        }
    }
    let wanted: Vec<_> = to_read.iter().map(|(change, before)| (&change.path, *before)).collect();
    let mut compared = vec![false; wanted.len()];
    // Without git the finding stands, only with less detail.
    let _ = tree.read_versions(&wanted, None, &mut |position, before| {
        compared[position] = true;
        let change = to_read[position].0;
        findings.extend(compare(patterns, tree, change, before, is_shared(change)));
        Ok(())
    });
    for ((change, _), _) in to_read.iter().zip(compared).filter(|(_, compared)| !compared) {
        findings.push(whole_file(change, ""));
    }
    for finding in findings.iter_mut().filter(|finding| finding.after.is_none()) {
        if let (Some(from), Some(to)) =
            (&finding.path, finding.before.and_then(|file| created.get(&file.id)))
        {
            finding.text = format!("{from} was moved to {to}.");
        }
    }
    findings.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(findings)
}

/// People keep secrets in the files that git ignores, so only the others are quoted. If git cannot
/// say which those are, none is.
fn not_ignored(tree: &Tree, changes: &[&Change]) -> HashSet<RelPath> {
    let Some(repo) = tree.repo.as_ref().filter(|_| !changes.is_empty()) else {
        return HashSet::new();
    };
    let options = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
    let paths = changes.iter().take(DETAILED).map(|change| change.path.to_path_buf());
    let listed = repo.run(options.map(PathBuf::from).into_iter().chain(paths)).unwrap_or_default();
    listed.split(|byte| *byte == 0).map(RelPath::new).collect()
}

/// An absent file reads as empty; one that cannot be read is `None`.
fn current(tree: &Tree, change: &Change) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(after) = change.after {
        if after.size > Some(MAX_SAVED_BYTES) {
            return None;
        }
        tree.open_current(&change.path, after).ok()?.read_to_end(&mut bytes).ok()?;
    }
    Some(bytes)
}

fn compare(
    patterns: &Patterns,
    tree: &Tree,
    change: &Change,
    before: Option<Vec<u8>>,
    is_shared: bool,
) -> Vec<Finding> {
    let (Some(before), Some(after)) = (before, current(tree, change)) else {
        return vec![whole_file(change, "")];
    };
    let before = text::decode(&before);
    let after = text::decode(&after);
    let narrowed = patterns.keys(&change.path);
    let is_link =
        [change.before, change.after].iter().flatten().any(|file| !file.kind.is_regular());
    let is_private = !is_shared || secrets::is_secret_file(&change.path);
    if narrowed.is_empty() || is_link {
        let detail =
            if is_private { String::new() } else { first_difference(change, &before, &after) };
        return vec![whole_file(change, &detail)];
    }
    let select = |text: &str| keys::select(change.path.extension(), text, &narrowed);
    let new = match select(&after) {
        Ok(new) => new,
        // A parser's message may quote the file.
        Err(_) if is_private => return vec![whole_file(change, ", and no longer parses")],
        Err(problem) => {
            return vec![whole_file(change, &format!(", and no longer parses: {problem}"))];
        }
    };
    // What did not parse configured nothing.
    let old = select(&before).unwrap_or_default();
    let shown = |value: &String| text::clip(value, VALUE_BYTES);
    let finding = |key: &String| {
        let is_secret = |value: &str| {
            !matches!(value, "true" | "false")
                && (is_private || secrets::is_secret_setting(key, value))
        };
        let what = match (old.get(key), new.get(key)) {
            (old, new) if old == new => return None,
            (Some(old), Some(new)) if is_secret(old) || is_secret(new) => "changed".to_owned(),
            (Some(old), None) if is_secret(old) => "was removed".to_owned(),
            (None, Some(new)) if is_secret(new) => "was set".to_owned(),
            (Some(old), Some(new)) => {
                let [old, new] = from_near_difference(old, new).map(|value| shown(&value));
                format!("changed from {old} to {new}")
            }
            (Some(old), None) => format!("was removed; it was {}", shown(old)),
            (None, new) => format!("was set to {}", shown(new?)),
        };
        let id = format!("{}#{key} {}", change.path, text::digest(new.get(key)));
        Some(Finding::of_change(change, id, &format!("{}#{key} {what}.", change.path)))
    };
    old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))).filter_map(finding).collect()
}

/// Drops the shared start of two long values, so that clipping keeps what differs.
fn from_near_difference(old: &str, new: &str) -> [String; 2] {
    let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let start = if shared > VALUE_BYTES * 2 / 3 { old.floor_char_boundary(shared - 30) } else { 0 };
    [old, new].map(|value| format!("{}{}", if start > 0 { "…" } else { "" }, &value[start..]))
}

fn whole_file(change: &Change, detail: &str) -> Finding {
    let text = format!("{} was {}{detail}.", change.path, change.verb());
    Finding::of_change(change, format!("{} {}", change.path, change.after_id()), &text)
}

/// The first line that went and the first that came.
fn first_difference(change: &Change, before: &str, after: &str) -> String {
    let only_in = |text: &str, other: &str| {
        let others: HashSet<&str> = other.lines().collect();
        let mut own = text.lines().filter(|line| !line.trim().is_empty() && !others.contains(line));
        let first = own.next()?.trim();
        let first = if secrets::is_secret_line(first) {
            "a line that may hold a secret".to_owned()
        } else {
            format!("`{}`", text::clip(first, VALUE_BYTES))
        };
        Some(match own.count() {
            0 => first,
            more => format!("{first} and {}", text::counted(more, "more line")),
        })
    };
    if change.after.is_none() || before.contains('\0') || after.contains('\0') {
        return String::new();
    }
    match (only_in(before, after), only_in(after, before)) {
        (Some(old), Some(new)) => format!(": {old} became {new}"),
        (Some(old), None) => format!(": {old} removed"),
        (None, Some(new)) => format!(": {new} added"),
        (None, None) if before == after && change.before.is_some() => {
            ": its mode or type".to_owned()
        }
        (None, None) => String::new(),
    }
}
