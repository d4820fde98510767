//! Which names of a directory a snapshot sees.

use std::io;

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

use super::context::Sweep;
use super::place::Place;
use crate::tree::disk::{Dir, Name};
use crate::tree::ignore::{self, Edition, RULES_FILE, Rules};
use crate::tree::path::RelPath;
use crate::tree::record::{Entry, Header, Record};

/// A newly hidden directory with more names than this is one path; a smaller one is entered.
const MAX_HIDDEN_NAMES: usize = 200;
const BOTH: u8 = Entry::ALWAYS_IGNORED;

pub struct Listed<'a> {
    /// As git spells it.
    pub name: &'a [u8],
    pub name_on_disk: &'a [u8],
    pub shape: Shape,
    /// `Entry::IGNORED`, `Entry::IGNORED_BEFORE` and `Entry::REVEALED`.
    pub flags: u8,
    pub previous: Option<&'a Entry>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    File,
    Directory,
    /// A large directory that a rule added during the turn hides.
    Hidden,
    /// Ignored. Only its name is kept, to show later that it was there.
    Unseen,
}

impl Listed<'_> {
    /// Whether a later sweep may take this from the record, without reading the directory.
    pub fn can_be_remembered(&self) -> bool {
        self.shape != Shape::Hidden && self.name == self.name_on_disk
    }
}

/// A name as it was read from a directory.
pub struct Found {
    name: Vec<u8>,
    /// If the disk spells it in another way than git.
    name_on_disk: Option<Vec<u8>>,
    is_dir: bool,
}

/// Sorted by the names that git would use.
pub fn sorted(mut names: Vec<Name>, composes_names: bool) -> Vec<Found> {
    names.sort_unstable();
    let composed = |name: &[u8]| {
        let text = name.to_str().ok().filter(|text| composes_names && !text.is_ascii())?;
        let composed = text.nfc().collect::<String>().into_bytes();
        names.binary_search_by(|(own, _)| own.cmp(&composed)).is_err().then_some(composed)
    };
    let respelled: Vec<Option<Vec<u8>>> = names.iter().map(|(name, _)| composed(name)).collect();
    let found = |((name, is_dir), respelled): (Name, Option<Vec<u8>>)| match respelled {
        Some(composed) => Found { name: composed, name_on_disk: Some(name), is_dir },
        None => Found { name, name_on_disk: None, is_dir },
    };
    let mut found: Vec<Found> = names.into_iter().zip(respelled).map(found).collect();
    found.sort_by(|a, b| a.name.cmp(&b.name));
    found
}

pub fn has(names: &[Found], wanted: &[u8]) -> bool {
    names.binary_search_by(|found| found.name[..].cmp(wanted)).is_ok()
}

/// The names of an earlier sweep, for a directory that has not changed since.
pub fn unchanged(record: Record<'_>) -> Vec<Listed<'_>> {
    let shape = |entry: &Entry| match entry.offset() {
        Some(_) => Shape::Directory,
        None if entry.is_unseen() => Shape::Unseen,
        None => Shape::File,
    };
    let mut listed = Vec::with_capacity(record.header.entries.get() as usize);
    listed.extend(record.entries().map(|(name, entry)| Listed {
        name,
        name_on_disk: name,
        shape: shape(entry),
        flags: entry.flags & (BOTH | Entry::REVEALED),
        previous: Some(entry),
    }));
    listed
}

impl Sweep<'_> {
    pub(super) fn listing<'a>(
        &self,
        dir: &Dir,
        place: &Place,
        names: &'a [Found],
        record: Option<Record<'a>>,
    ) -> Vec<Listed<'a>> {
        let own_name = place.path.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
        let is_cache = !place.path.is_empty()
            && names.iter().any(|found| ignore::marks_tool_cache(own_name, &found.name))
            && !place.has_unreadable_index()
            && place.tracked().is_none_or(|tracked| tracked.is_empty());
        let inherited = if is_cache { BOTH } else { place.ignored };
        let mut earlier = record.into_iter().flat_map(|record| record.entries()).peekable();
        let mut listed = Vec::with_capacity(names.len());
        for found in names.iter().filter(|found| found.name != b".git") {
            let name = &found.name[..];
            while earlier.next_if(|(own, _)| *own < name).is_some() {}
            let previous = earlier.next_if(|(own, _)| *own == name).map(|(_, entry)| entry);
            let path = place.path.join(name);
            if self.state_dir.as_ref() == Some(&path) {
                continue;
            }
            let name_on_disk = found.name_on_disk.as_deref().unwrap_or(name);
            let ignored = self.ignored(place, inherited, name, &path, found.is_dir);
            let is_kept = || self.is_kept(place, inherited, found, &path, previous);
            let was_entered =
                previous.is_some_and(|entry| entry.offset().is_some() && entry.size() > 0);
            let shape = if ignored == BOTH && !is_kept() {
                Shape::Unseen
            } else if !found.is_dir {
                Shape::File
            } else if ignored == Entry::IGNORED
                && !was_entered
                && !is_kept()
                // What cannot be measured is entered, which reports it.
                && is_too_large_to_enter(dir, name_on_disk).unwrap_or(false)
            {
                Shape::Hidden
            } else {
                Shape::Directory
            };
            let flags = ignored | revealed(place, record, previous, found.is_dir, ignored);
            listed.push(Listed { name, name_on_disk, shape, flags, previous });
        }
        listed
    }

    /// Whether a name stays visible even if it is ignored.
    fn is_kept(
        &self,
        place: &Place,
        inherited: u8,
        found: &Found,
        path: &RelPath,
        previous: Option<&Entry>,
    ) -> bool {
        let name = &found.name[..];
        let ignores_case = self.settings.ignores_case;
        let is_watched = if found.is_dir {
            self.watched.has_below(path, ignores_case)
        } else {
            inherited != BOTH && (name == RULES_FILE || self.watched.has_name(name, ignores_case))
                || self.watched.has_path(path, ignores_case)
        };
        is_watched
            || match place.tracked() {
                Some(tracked) => {
                    tracked.file(name).is_some()
                        || found.is_dir && !tracked.directory(name).is_empty()
                }
                // A damaged index must not hide what it used to track.
                None => place.tracker.is_some() && previous.is_some_and(|old| !old.is_unseen()),
            }
    }

    fn ignored(&self, place: &Place, inherited: u8, name: &[u8], path: &[u8], is_dir: bool) -> u8 {
        if inherited == BOTH || ignore::is_tool_cache(name) {
            return BOTH;
        }
        let Some(rules) = place.rules else {
            return inherited;
        };
        let ignores = |rules: &Rules, edition| {
            let answer =
                rules.ignores(edition, path, is_dir, self.settings.ignores_case, self.contents);
            if answer.is_none() {
                Self::raise(&self.progress.lost_rules);
            }
            answer == Some(true)
        };
        let today = ignores(rules, Edition::Today);
        let held = if rules.editions_differ() { ignores(rules, Edition::Held) } else { today };
        inherited
            | if today { Entry::IGNORED } else { 0 }
            | if held { Entry::IGNORED_BEFORE } else { 0 }
    }
}

/// `Entry::REVEALED`, if the name may have been there while no sweep could see it.
fn revealed(
    place: &Place,
    record: Option<Record>,
    previous: Option<&Entry>,
    is_dir: bool,
    ignored: u8,
) -> u8 {
    // Version 1 of the state did not keep ignored names.
    let may_be_unlisted = |record: Record| {
        record.header.flags & (Header::HAS_IGNORED | Header::LISTS_IGNORED) == Header::HAS_IGNORED
    };
    let is_revealed = match previous {
        Some(old) if is_dir => old.is_unseen() || old.is_opaque(),
        Some(old) => old.is_unseen() || old.flags & Entry::REVEALED != 0,
        None => {
            place.is_revealed
                || record.is_some_and(|record| record.header.flags & Header::IS_UNREADABLE != 0)
                || ignored & Entry::IGNORED_BEFORE != 0 && record.is_some_and(may_be_unlisted)
        }
    };
    if is_revealed { Entry::REVEALED } else { 0 }
}

fn is_too_large_to_enter(dir: &Dir, name: &[u8]) -> io::Result<bool> {
    let inside = dir.open(name)?;
    let names = inside.names()?;
    let is_cache = names.iter().any(|(marker, _)| ignore::marks_tool_cache(name, marker));
    let mut budget = MAX_HIDDEN_NAMES;
    Ok(!is_cache && exceeds(&inside, names, &mut budget)?)
}

/// Whether there are more than `budget` names at or below `names`.
fn exceeds(dir: &Dir, names: Vec<Name>, budget: &mut usize) -> io::Result<bool> {
    let Some(left) = budget.checked_sub(names.len()) else {
        return Ok(true);
    };
    *budget = left;
    for (name, _) in names.iter().filter(|(_, is_dir)| *is_dir) {
        let inside = dir.open(name)?;
        if exceeds(&inside, inside.names()?, budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}
