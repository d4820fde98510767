//! Takes a snapshot with one `lstat` a file, reading only what changed since the last one.

use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::IntoBytes;

use super::disk::{self, Dir, Name, Node, Stat};
use super::git::Repo;
use super::git::index::{Below, Index};
use super::ignore::{RULES_FILE, Rules, Watched};
use super::listing::{self, Listed, Shape};
use super::pack::{Appender, Pack};
use super::record::{Entry, Header, Record};
use super::{FileKind, Id, RelPath};
use crate::error::{Context, Result};
use crate::store::Contents;

/// Below this many files, handing work to another thread costs more than it saves.
const PARALLEL_FILES: u64 = 400;
/// Up to this many files, opening their directory costs more than naming it in each call.
const PEEKED_FILES: u64 = 24;

pub struct Sweep<'a> {
    pub root: &'a Path,
    pub pack: &'a Pack,
    pub out: &'a Appender<'a>,
    pub contents: &'a Contents,
    pub watched: &'a Watched,
    pub watched_fingerprint: u64,
    /// Today's ignore rules become the held ones.
    pub settle: bool,
    /// Our own state, if the user keeps it inside the project.
    pub state_dir: Option<RelPath>,
    pub files_read: AtomicUsize,
    pub met_new_rules: AtomicBool,
}

/// A repository whose index is read only if the sweep needs it.
pub struct Tracker {
    repo: Repo,
    /// The project path at which it takes over.
    mount: RelPath,
    stamp: u64,
    index: OnceLock<Index>,
}

impl Tracker {
    pub fn new(repo: Repo, mount: RelPath) -> Self {
        let stamp = Stat::of(&repo.git_dir.join("index")).map_or(0, |stat| stat.stamp());
        Self { repo, mount, stamp, index: OnceLock::new() }
    }

    fn is_large(&self) -> bool {
        self.repo
            .git_dir
            .join("index")
            .metadata()
            .is_ok_and(|index| index.len() > PARALLEL_FILES * 100)
    }
}

/// A directory, and what holds inside it.
pub struct Place<'a> {
    pub path: &'a RelPath,
    pub rules: Option<&'a Rules<'a>>,
    pub tracker: Option<&'a Tracker>,
    /// `Entry::IGNORED` and `Entry::IGNORED_BEFORE`.
    pub ignored: u8,
    pub tracked: OnceLock<Below<'a>>,
}

impl<'a> Place<'a> {
    pub fn tracked(&self) -> Option<Below<'a>> {
        let tracker = self.tracker?;
        Some(*self.tracked.get_or_init(|| {
            let index = tracker.index.get_or_init(|| Index::load(&tracker.repo));
            match self.path.below(&tracker.mount).filter(|inner| !inner.is_empty()) {
                Some(inner) => index.below(&tracker.repo.prefix.join(inner)),
                None => index.below(&tracker.repo.prefix),
            }
        }))
    }
}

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
        let mut names = self.or_fail(dir.names(), outer.path)?;
        names.sort_unstable();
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
        fresh: Option<(&[Name], bool)>,
    ) -> Result<Option<(u64, Header)>> {
        let old_flags = previous.map_or(0, |record| record.header.flags);
        let old_rules = previous.and_then(|record| record.find(RULES_FILE));
        let (has_git, has_rules) = match fresh {
            Some((names, _)) => {
                let has = |wanted: &[u8]| {
                    names.binary_search_by(|(name, _)| name[..].cmp(wanted)).is_ok()
                };
                (has(b".git"), has(RULES_FILE))
            }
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
        let nested = nested.map(|repo| Tracker::new(repo, outer.path.clone()));
        let mut place = Place {
            path: outer.path,
            rules: outer.rules.filter(|_| nested.is_none()),
            tracker: nested.as_ref().or(outer.tracker),
            ignored: outer.ignored,
            tracked: OnceLock::new(),
        };

        let rules_file =
            Listed { name: RULES_FILE, shape: Shape::File, ignored: 0, previous: old_rules };
        let has_rules = has_rules && !place.is_ignored();
        let rules_entry = if has_rules { self.file(dir, &place, &rules_file)? } else { None };
        let today =
            rules_entry.and_then(|entry| entry.version()).filter(|file| file.kind.is_regular());
        let today = today.map_or(Id::NONE, |file| file.id);
        let held = if self.settle {
            today
        } else {
            previous.map_or(Id::NONE, |record| record.header.held_rules)
        };
        let rules = ([today, held] != [Id::NONE; 2])
            .then(|| Rules::new(place.rules, place.path, RelPath::default(), [today, held]));
        place.rules = rules.as_ref().or(place.rules);
        if place.rules.is_some_and(Rules::editions_differ) {
            self.met_new_rules.store(true, Ordering::Relaxed);
        }

        let listing_key = |has_ignored: bool| {
            let index = place.tracker.filter(|_| has_ignored).map_or(0, |tracker| tracker.stamp);
            let rules = place.rules.map_or(0, |rules| rules.fingerprint);
            let parts =
                [stat.stamp(), rules, index, self.watched_fingerprint, place.ignored.into()];
            xxh3_64(parts.as_bytes()).max(1)
        };
        let (listed, has_ignored, key) = match (fresh, previous) {
            (Some((names, is_young)), _) => {
                let (listed, has_ignored) = self.visible(dir, &place, names, previous);
                let is_lasting = !is_young && listed.iter().all(|name| name.shape != Shape::Hidden);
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
        let key = if entries.iter().any(Option::is_none) { 0 } else { key };
        let flags = if has_ignored { Header::HAS_IGNORED } else { 0 }
            | if has_git { Header::IS_REPOSITORY } else { 0 };
        let header =
            Header { listing_key: key.into(), held_rules: held, flags, ..Header::default() };
        self.record(header, &listed, &entries, previous).map(Some)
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
                None if place.path.is_empty() => place.tracker.is_some_and(Tracker::is_large),
                None => rayon::current_thread_index().is_some(),
            };
        let visit = |listed: &Listed| match listed.shape {
            Shape::File => self.file(dir, place, listed),
            Shape::Hidden => {
                Ok(Some(Entry::file(FileKind::Opaque, Id::NONE, 0, 0, listed.ignored)))
            }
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
        let below =
            Place { path: &path, ignored: listed.ignored, tracked: OnceLock::new(), ..*place };
        let previous = self.pack.directory(listed.previous)?;
        let entry = |(offset, header): (u64, Header)| {
            Some(Entry::directory(offset, &header, listed.ignored))
        };
        if previous.is_some_and(|record| record.header.files.get() <= PEEKED_FILES)
            && let Ok(stat @ Stat { node: Node::Directory, .. }) = dir.stat(listed.name)
            && let Some(done) = self.enter(&dir.peek(listed.name), &stat, &below, previous, None)?
        {
            return Ok(entry(done));
        }
        match dir.open(listed.name) {
            // What cannot be searched is as good as deleted, for a check too.
            Err(error) if disk::is_gone(&error) || is_denied(&error) => Ok(None),
            opened => self.directory(&self.or_fail(opened, &path)?, &below, previous).map(entry),
        }
    }

    pub fn or_fail<T>(&self, result: io::Result<T>, path: &RelPath) -> Result<T> {
        result.or_else(|error| Err(error).on_path("read", &path.under(self.root)))
    }
}

pub fn is_denied(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}
