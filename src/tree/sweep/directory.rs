//! One directory's record: from the last sweep if its stamp stands, or else by listing it.

use std::sync::OnceLock;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::IntoBytes;

use super::context::Sweep;
use super::listing::{self, Found, Listed, Shape};
use super::place::{Place, Tracker};
use crate::error::Result;
use crate::store::MAX_SAVED_BYTES;
use crate::tree::disk::{self, Dir, Node, Stat};
use crate::tree::git::{Below, Repo};
use crate::tree::ignore::{RULES_FILE, Rules};
use crate::tree::path::RelPath;
use crate::tree::record::{Entry, Header, Record};
use crate::tree::version::Id;

/// Below this many files, handing work to another thread costs more than it saves.
const PARALLEL_FILES: u64 = 400;
/// Up to this many files, opening their directory costs more than naming it in each call.
const PEEKED_FILES: u64 = 24;
/// About what git's index takes for one file.
const INDEX_BYTES_A_FILE: u64 = 100;

impl Sweep<'_> {
    /// Gives the offset and header of the directory's record: `previous` if nothing changed.
    pub fn directory(
        &self,
        dir: &Dir,
        outer: &Place,
        previous: Option<Record>,
    ) -> Result<(u64, Header)> {
        let stat = self.or_fail(dir.own_stat(), outer.path)?;
        if let Some(previous) = previous.filter(|previous| previous.header.listing_key.get() != 0)
            && let Some(done) = self.enter(dir, &stat, outer, Some(previous), None)?
        {
            return Ok(done);
        }
        // Judged before the names are read, so that a later change must alter the stamp.
        let is_young = stat.is_young();
        let names = self.or_fail(dir.names(), outer.path)?;
        let names = listing::sorted(names, self.settings.composes_names);
        let done = self.enter(dir, &stat, outer, previous, Some((&names, is_young)))?;
        Ok(done.expect("only a remembered listing can be out of date"))
    }

    /// Without `fresh` names it tries those of `previous`, and gives `None` if they may be stale.
    fn enter(
        &self,
        dir: &Dir,
        stat: &Stat,
        outer: &Place,
        previous: Option<Record>,
        fresh: Option<(&[Found], bool)>,
    ) -> Result<Option<(u64, Header)>> {
        let old_flags = previous.map_or(0, |record| record.header.flags);
        let old_rules = previous.and_then(|record| record.find(RULES_FILE));
        let (has_git, has_rules) = match fresh {
            Some((names, _)) => (listing::has(names, b".git"), listing::has(names, RULES_FILE)),
            None => (old_flags & Header::IS_REPOSITORY != 0, old_rules.is_some()),
        };
        let has_git = has_git && !outer.path.is_empty();
        let nested = has_git.then(|| Repo::at(&outer.path.under(self.root))).flatten();
        if let (Some(nested), Some(tracker)) = (&nested, outer.tracker)
            && nested.is_other_worktree_of(&tracker.repo)
        {
            return self.record(Header::default(), &[], &[], previous).map(Some);
        }
        // A nested repository has its own index, and the outer ignore rules end at it.
        let nested =
            nested.map(|repo| Tracker::new(repo, outer.path.clone(), self.settings.ignores_case));
        let mut place = Place {
            rules: outer.rules.filter(|_| nested.is_none()),
            tracker: nested.as_ref().or(outer.tracker),
            tracked: OnceLock::new(),
            ..*outer
        };

        let today = if has_rules { self.rules_id(dir, &place, old_rules)? } else { Id::NONE };
        let held = if self.settle {
            today
        } else {
            previous.map_or(Id::NONE, |record| record.header.held_rules)
        };
        let rules = ([today, held] != [Id::NONE; 2])
            .then(|| Rules::new(place.rules, place.path, RelPath::default(), [today, held]));
        place.rules = rules.as_ref().or(place.rules);
        if place.rules.is_some_and(Rules::editions_differ) {
            Self::raise(&self.progress.met_new_rules);
        }

        let listing_key = |has_ignored: bool| {
            let index =
                place.tracker.filter(|_| has_ignored).and_then(|tracker| tracker.index_stat);
            let index = index.map_or(0, |stat| stat.stamp());
            let rules = place.rules.map_or(0, |rules| rules.fingerprint);
            let parts = [stat.stamp(), rules, index, self.fingerprint, place.ignored.into()];
            xxh3_64(parts.as_bytes()).max(1)
        };
        let (listed, has_ignored, key) = match (fresh, previous) {
            (Some((names, is_young)), _) => {
                let listed = self.listing(dir, &place, names, previous);
                let has_ignored = listed.iter().any(|name| name.flags & Entry::ALWAYS_IGNORED != 0);
                let is_lasting = !is_young && listed.iter().all(Listed::can_be_remembered);
                (listed, has_ignored, if is_lasting { listing_key(has_ignored) } else { 0 })
            }
            (None, Some(record)) => {
                let has_ignored = old_flags & Header::HAS_IGNORED != 0;
                if record.header.listing_key.get() != listing_key(has_ignored) {
                    return Ok(None);
                }
                (listing::unchanged(record), has_ignored, record.header.listing_key.get())
            }
            (None, None) => return Ok(None),
        };

        let entries = self.entries(dir, &place, &listed, previous)?;
        // A name that could not be followed must be looked for again.
        let is_settled = |entry: &Option<Entry>| entry.is_some_and(|entry| !entry.is_opaque());
        let key = if entries.iter().all(is_settled) { key } else { 0 };
        let flags = Header::LISTS_IGNORED
            | if has_ignored { Header::HAS_IGNORED } else { 0 }
            | if has_git { Header::IS_REPOSITORY } else { 0 };
        let header =
            Header { listing_key: key.into(), held_rules: held, flags, ..Header::default() };
        self.record(header, &listed, &entries, previous).map(Some)
    }

    /// The id of this directory's ignore file. One that cannot be read hides nothing, as in git.
    fn rules_id(&self, dir: &Dir, place: &Place, previous: Option<&Entry>) -> Result<Id> {
        if place.is_ignored() {
            return Ok(Id::NONE);
        }
        let name = RULES_FILE;
        let listed = Listed { name, name_on_disk: name, shape: Shape::File, flags: 0, previous };
        let file = self.file(dir, place, &listed)?.and_then(|entry| entry.version());
        let file = file.filter(|file| file.kind.is_regular() && file.size <= Some(MAX_SAVED_BYTES));
        Ok(file.map_or(Id::NONE, |file| file.id))
    }

    fn entries(
        &self,
        dir: &Dir,
        place: &Place,
        listed: &[Listed],
        previous: Option<Record>,
    ) -> Result<Vec<Option<Entry>>> {
        let is_large = listed.len() as u64 > PARALLEL_FILES
            || match previous {
                Some(record) => record.header.files.get() > PARALLEL_FILES,
                None if place.path.is_empty() => {
                    (place.tracker.and_then(|tracker| tracker.index_stat))
                        .is_some_and(|index| index.size > PARALLEL_FILES * INDEX_BYTES_A_FILE)
                }
                None => rayon::current_thread_index().is_some(),
            };
        let visit = |listed: &Listed| match listed.shape {
            Shape::File => self.file(dir, place, listed),
            Shape::Hidden => Ok(Some(Entry::hidden_directory(listed.flags))),
            Shape::Unseen => Ok(Some(Entry::unseen())),
            Shape::Directory => self.subdirectory(dir, place, listed),
        };
        if is_large {
            return listed.par_iter().map(visit).collect();
        }
        let mut entries = Vec::with_capacity(listed.len());
        for name in listed {
            entries.push(visit(name)?);
        }
        Ok(entries)
    }

    /// Appends a record, unless `previous` says the same.
    fn record(
        &self,
        header: Header,
        listed: &[Listed],
        entries: &[Option<Entry>],
        previous: Option<Record>,
    ) -> Result<(u64, Header)> {
        let found = || {
            listed.iter().zip(entries).filter_map(|(listed, entry)| Some((listed, entry.as_ref()?)))
        };
        let is_same = |old: &Record| {
            let facts = |header: &Header| (header.listing_key, header.held_rules, header.flags);
            facts(old.header) == facts(&header)
                && old.header.entries.get() as usize == found().count()
                && found()
                    .all(|(listed, entry)| listed.previous.is_some_and(|old| old.same_as(entry)))
        };
        match previous.filter(is_same) {
            Some(old) => Ok((old.offset, *old.header)),
            None => self.out.append(
                header,
                &found().map(|(listed, entry)| (listed.name, *entry)).collect::<Vec<_>>(),
            ),
        }
    }

    fn subdirectory(&self, dir: &Dir, place: &Place, listed: &Listed) -> Result<Option<Entry>> {
        let path = place.path.join(listed.name);
        let ignored = listed.flags & Entry::ALWAYS_IGNORED;
        let is_revealed = listed.flags & Entry::REVEALED != 0;
        let below = Place { path: &path, ignored, is_revealed, tracked: OnceLock::new(), ..*place };
        let previous = self.pack.directory(listed.previous)?;
        let entry = |(offset, header)| Some(Entry::directory(offset, &header, ignored));
        let name = listed.name_on_disk;
        if previous.is_some_and(|record| record.header.files.get() <= PEEKED_FILES)
            && let Ok(stat @ Stat { node: Node::Directory, .. }) = dir.stat(name)
            && let Some(done) = self.enter(&dir.peek(name), &stat, &below, previous, None)?
        {
            return Ok(entry(done));
        }
        match dir.open(name) {
            Err(error) if disk::is_gone(&error) => Ok(None),
            Err(error) if disk::is_unreadable(&error) => {
                self.unreadable_directory(below.tracked(), ignored).map(Some)
            }
            opened => self.directory(&self.or_fail(opened, &path)?, &below, previous).map(entry),
        }
    }

    /// It is not absent. It stands as its tracked files, each unreadable, or else as one path.
    fn unreadable_directory(&self, tracked: Option<Below>, ignored: u8) -> Result<Entry> {
        let Some(tracked) = tracked.filter(|tracked| !tracked.is_empty()) else {
            return Ok(Entry::unreadable(ignored));
        };
        let mut entries = Vec::new();
        for (name, is_dir) in tracked.names() {
            let below = is_dir.then(|| tracked.directory(name));
            entries.push((name, self.unreadable_directory(below, ignored)?));
        }
        let header = Header { flags: Header::IS_UNREADABLE, ..Header::default() };
        let (offset, header) = self.out.append(header, &entries)?;
        Ok(Entry::directory(offset, &header, ignored))
    }
}
