//! `protect`: files, or keys in them, that must not change.

use std::collections::{HashMap, HashSet};
use std::io::Read;

use super::{Finding, keys};
use crate::error::Result;
use crate::policy::Patterns;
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
    let changes = changes.iter().filter(|change| !(allow_new && change.before.is_none()));
    for (position, change) in changes.enumerate() {
        let needs_content = position < DETAILED || !patterns.keys(&change.path).is_empty();
        match change.before {
            _ if !needs_content => findings.push(whole_file(change, "")),
            Some(before) => to_read.push((change, before)),
            None => findings.extend(compare(patterns, tree, change, Some(Vec::new()))),
        }
    }
    let wanted: Vec<_> = to_read.iter().map(|(change, before)| (&change.path, *before)).collect();
    let mut compared = vec![false; wanted.len()];
    // Without git the finding stands, only with less detail.
    let _ = tree.read_versions(&wanted, None, &mut |position, before| {
        compared[position] = true;
        findings.extend(compare(patterns, tree, to_read[position].0, before));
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
) -> Vec<Finding> {
    let (Some(before), Some(after)) = (before, current(tree, change)) else {
        return vec![whole_file(change, "")];
    };
    let (before, after) = (text::decode(&before), text::decode(&after));
    let narrowed = patterns.keys(&change.path);
    let is_link =
        [change.before, change.after].iter().flatten().any(|file| !file.kind.is_regular());
    if narrowed.is_empty() || is_link {
        return vec![whole_file(change, &first_difference(change, &before, &after))];
    }
    let select = |text: &str| keys::select(change.path.extension(), text, &narrowed);
    let new = match select(&after) {
        Ok(new) => new,
        Err(problem) => {
            return vec![whole_file(change, &format!(", and no longer parses: {problem}"))];
        }
    };
    // What did not parse configured nothing.
    let old = select(&before).unwrap_or_default();
    let shown = |value: &String| text::clip(value, VALUE_BYTES);
    let finding = |key: &String| {
        let what = match (old.get(key), new.get(key)) {
            (old, new) if old == new => return None,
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
        let first = text::clip(own.next()?.trim(), VALUE_BYTES);
        Some(match own.count() {
            0 => format!("`{first}`"),
            more => format!("`{first}` and {}", text::counted(more, "more line")),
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
