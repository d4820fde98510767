//! Finds the markers that are new, as opposed to moved or reformatted.

use std::collections::{HashMap, HashSet};

use super::code::Code;
use super::edit::{Edit, Side};
use super::marker::{Mark, Marker};

/// A place on the new side of an edit.
pub struct Sighting<'a> {
    pub edit: &'a Edit,
    pub at: usize,
}

/// `find` gives each place with a key. A key that occurs more often than it did, over all the
/// edits, is new.
pub fn sightings<'a>(
    edits: impl Iterator<Item = &'a Edit>,
    find: impl Fn(&Side) -> Vec<(usize, String)>,
) -> Vec<Sighting<'a>> {
    let mut spare: HashMap<String, usize> = HashMap::new();
    let mut old_lines = HashSet::new();
    let mut found = Vec::new();
    for edit in edits {
        for (at, key) in find(&edit.old) {
            *spare.entry(key).or_default() += 1;
            old_lines.insert(edit.old.code().line_at(at));
        }
        found.extend(find(&edit.new).into_iter().map(|(at, key)| (Sighting { edit, at }, key)));
    }
    found.sort_by_key(|(it, _)| !old_lines.contains(it.edit.new.code().line_at(it.at)));
    found.retain(|(_, key)| match spare.get_mut(key) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    });
    found.into_iter().map(|(sighting, _)| sighting).collect()
}

pub fn marks<'a>(
    edits: impl Iterator<Item = &'a Edit>,
    find: impl Fn(&Code) -> Vec<Mark>,
) -> Vec<Sighting<'a>> {
    sightings(edits, |side| {
        let code = side.code();
        let key =
            |mark: &Mark| code.slice(&mark.range).replace(['"', '\'', ' ', '\t', '\r', '\n'], "");
        find(code).iter().map(|mark| (mark.range.start, key(mark))).collect()
    })
}

/// The new matches of one marker in live code. Most files have none, and are then not parsed.
pub fn of_marker<'a>(edits: impl Iterator<Item = &'a Edit>, marker: &Marker) -> Vec<Sighting<'a>> {
    let matching =
        edits.filter(|it| marker.is_match(&it.new.text) || marker.is_match(&it.old.text));
    marks(matching, |code| code.marks(marker))
}
