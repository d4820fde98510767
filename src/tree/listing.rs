//! Which names of a directory a snapshot sees.

use std::io;

use super::disk::{Dir, Name};
use super::ignore::{self, Edition, RULES_FILE};
use super::record::{Entry, Record};
use super::sweep::{Place, Sweep};

/// A newly hidden directory with more names than this is one path; a smaller one is entered.
const MAX_HIDDEN_NAMES: usize = 200;
const BOTH: u8 = Entry::ALWAYS_IGNORED;

/// A visible name.
pub struct Listed<'a> {
    pub name: &'a [u8],
    pub shape: Shape,
    /// `Entry::IGNORED` and `Entry::IGNORED_BEFORE`.
    pub ignored: u8,
    pub previous: Option<&'a Entry>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    File,
    Directory,
    /// A large directory that a rule added during the turn hides.
    Hidden,
}

impl Place<'_> {
    /// Inside an ignored directory, entered only for what is tracked or watched.
    pub fn is_ignored(&self) -> bool {
        self.ignored == BOTH
    }
}

/// The names of an earlier sweep, for a directory that has not changed since.
pub fn unchanged(record: Record<'_>) -> Vec<Listed<'_>> {
    let mut listed = Vec::with_capacity(record.header.entries.get() as usize);
    listed.extend(record.entries().map(|(name, entry)| Listed {
        name,
        shape: if entry.offset().is_some() { Shape::Directory } else { Shape::File },
        ignored: entry.flags & BOTH,
        previous: Some(entry),
    }));
    listed
}

impl Sweep<'_> {
    /// The visible ones among the sorted `names`, and whether any name is ignored.
    pub fn visible<'a>(
        &self,
        dir: &Dir,
        place: &Place,
        names: &'a [Name],
        previous: Option<Record<'a>>,
    ) -> (Vec<Listed<'a>>, bool) {
        let own_name = place.path.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
        let is_cache = !place.path.is_empty()
            && names.iter().any(|(name, _)| ignore::marks_tool_cache(own_name, name))
            && place.tracked().is_none_or(|tracked| tracked.is_empty());
        let inherited = if is_cache { BOTH } else { place.ignored };
        let mut earlier = previous.into_iter().flat_map(|record| record.entries()).peekable();
        let mut has_ignored = is_cache;
        let mut listed = Vec::with_capacity(names.len());
        for (name, is_dir) in names.iter().filter(|(name, _)| name != b".git") {
            while earlier.next_if(|(own, _)| *own < &name[..]).is_some() {}
            let previous = earlier.next_if(|(own, _)| own == name).map(|found| found.1);
            let path = place.path.join(name);
            if self.state_dir.as_ref() == Some(&path) {
                continue;
            }
            let ignored = self.ignored(place, inherited, name, &path, *is_dir);
            has_ignored |= ignored != 0;
            let is_kept = || match is_dir {
                true => {
                    let holds = |tracked: super::git::index::Below| {
                        !tracked.directory(name).is_empty() || tracked.file(name).is_some()
                    };
                    self.watched.has_below(&path) || place.tracked().is_some_and(holds)
                }
                false => {
                    inherited != BOTH && (name == RULES_FILE || self.watched.has_name(name))
                        || self.watched.has_path(&path)
                        || place.tracked().is_some_and(|tracked| tracked.file(name).is_some())
                }
            };
            let was_entered =
                previous.is_some_and(|entry| entry.offset().is_some() && entry.size.get() > 0);
            let shape = match (is_dir, ignored) {
                (_, BOTH) if !is_kept() => continue,
                (false, _) => Shape::File,
                (true, Entry::IGNORED) if !was_entered && !is_kept() => {
                    let inside = dir.open(name);
                    let marked = |(marker, _): &Name| ignore::marks_tool_cache(name, marker);
                    let is_large = inside.and_then(|inside| {
                        let names = inside.names()?;
                        Ok(!names.iter().any(marked)
                            && exceeds(&inside, names, &mut { MAX_HIDDEN_NAMES })?)
                    });
                    if is_large.unwrap_or(false) { Shape::Hidden } else { Shape::Directory }
                }
                (true, _) => Shape::Directory,
            };
            listed.push(Listed { name, shape, ignored, previous });
        }
        (listed, has_ignored)
    }

    fn ignored(&self, place: &Place, inherited: u8, name: &[u8], path: &[u8], is_dir: bool) -> u8 {
        if inherited == BOTH || ignore::is_tool_cache(name) {
            return BOTH;
        }
        let Some(rules) = place.rules else {
            return inherited;
        };
        let today = rules.ignores(Edition::Today, path, is_dir, self.contents);
        let held = match rules.editions_differ() {
            true => rules.ignores(Edition::Held, path, is_dir, self.contents),
            false => today,
        };
        inherited
            | if today { Entry::IGNORED } else { 0 }
            | if held { Entry::IGNORED_BEFORE } else { 0 }
    }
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
