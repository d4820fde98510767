//! What became of the work that was uncommitted when a turn began.

use std::collections::{BTreeMap, HashSet};

use bstr::ByteSlice;

use super::git::{Head, Repo, Worktrees};
use super::path::RelPath;
use super::version::{Change, FileKind, Id, Version};
use super::work_tree::Tree;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// The content is now in no commit, stash, index or other file.
    Discarded,
    /// It only moved into a stash or a commit, and the file is as HEAD has it.
    PutAside,
}

/// The contents of some versions, to compare them although git's ids may not be ours.
#[derive(Default)]
struct Texts(BTreeMap<[u8; 20], Vec<u8>>);

impl Texts {
    fn are_same(&self, one: Option<Version>, other: Option<Version>) -> bool {
        let (Some(one), Some(other)) = (one, other) else {
            return one.is_none() && other.is_none();
        };
        one.id == other.id
            || self.0.get(&one.id.0).is_some_and(|text| self.0.get(&other.id.0) == Some(text))
    }

    fn lines(&self, version: Option<Version>) -> impl Iterator<Item = &[u8]> {
        version
            .and_then(|version| self.0.get(&version.id.0))
            .into_iter()
            .flat_map(|text| text.lines())
    }

    /// Whether `version` is known to have only lines that one of `sources` has.
    fn is_made_of(&self, version: Option<Version>, sources: [Option<Version>; 2]) -> bool {
        let known: HashSet<&[u8]> =
            sources.into_iter().flat_map(|source| self.lines(source)).collect();
        version.is_some_and(|version| self.0.contains_key(&version.id.0))
            && self.lines(version).all(|line| known.contains(line))
    }
}

impl Tree {
    /// The changes that took away uncommitted content. Editing such a file further takes none.
    pub fn taken_away(&self, changes: &[Change], start: &Head) -> Result<Vec<(Change, Fate)>> {
        let Some(repo) = &self.repo else {
            return Ok(Vec::new());
        };
        let reverted = self.possibly_reverted(repo, changes)?;
        if reverted.is_empty() {
            return Ok(Vec::new());
        }
        let now = self.head()?;
        let paths: Vec<&RelPath> = reverted.iter().map(|change| &change.path).collect();
        let versions_in = |head: &Head| match &head.commit {
            Some(commit) => repo.versions_in(commit, &paths),
            None => Ok(BTreeMap::new()),
        };
        let at_start = versions_in(start)?;
        let reverted: Vec<&Change> = (reverted.iter().copied())
            .filter(|change| {
                change.before.map(|file| file.id) != at_start.get(&change.path).map(|file| file.id)
            })
            .collect();
        if reverted.is_empty() {
            return Ok(Vec::new());
        }
        let at_head = versions_in(&now)?;
        let made = repo.commits_since(start, &now, Worktrees::All)?;
        let kept = repo.kept_versions(&made)?;
        let moved: HashSet<Id> =
            changes.iter().filter_map(|change| Some(change.after?.id)).collect();

        let mut wanted_texts = Vec::new();
        for change in &reverted {
            let path = &change.path;
            let of_git = [at_start.get(path), at_head.get(path)].into_iter().flatten().copied();
            let of_kept = kept.get(path).into_iter().flatten().filter_map(|kept| kept.version);
            let versions =
                change.before.into_iter().chain(change.after).chain(of_git).chain(of_kept);
            wanted_texts.extend(versions.map(|version| (path, version)));
        }
        let texts = self.texts(&wanted_texts)?;

        let fate = |change: &Change| {
            let Change { path, before, after } = change;
            let committed = at_start.get(path).copied();
            let kept = kept.get(path).map_or(&[][..], Vec::as_slice);
            let is_as_head = texts.are_same(*after, at_head.get(path).copied());
            if texts.are_same(*before, committed) || texts.are_same(*before, *after) {
                return None;
            }
            if kept.iter().any(|kept| texts.are_same(kept.version, *before)) {
                return is_as_head.then_some(Fate::PutAside);
            }
            let is_written_anew =
                kept.iter().any(|kept| kept.is_new && texts.are_same(kept.version, *after));
            let is_taken_back = after.is_none()
                || is_as_head && !is_written_anew
                || !is_written_anew && texts.is_made_of(*after, [*before, committed]);
            let is_lost = before.is_some_and(|file| !moved.contains(&file.id));
            (is_taken_back && is_lost).then_some(Fate::Discarded)
        };
        Ok(reverted.into_iter().filter_map(|it| Some((it.clone(), fate(it)?))).collect())
    }

    /// The changes whose file is now gone or as the index has it, which an ordinary edit is not.
    /// This starts no process.
    fn possibly_reverted<'a>(&self, repo: &Repo, changes: &'a [Change]) -> Result<Vec<&'a Change>> {
        let is_readable = |change: &&Change| {
            [change.before, change.after].iter().flatten().all(|file| file.kind != FileKind::Opaque)
        };
        let changes: Vec<&Change> = changes.iter().filter(is_readable).collect();
        let groups = self.by_repository(changes.iter().map(|change| &change.path));
        let own = groups.into_iter().filter(|(inner, _)| inner.top == repo.top);
        let changes: Vec<&Change> =
            own.flat_map(|(_, group)| group).map(|(at, _)| changes[at]).collect();
        let indexed =
            self.ids_in_index(&changes.iter().map(|change| &change.path).collect::<Vec<_>>())?;
        let is_indexed_as = |version: Version, id: Id| {
            let with_crlf = || self.saved(version).filter(|bytes| bytes.contains_str("\r\n"));
            version.id == id
                || with_crlf().is_some_and(|bytes| Id::of(&bytes.replace("\r\n", "\n")) == id)
        };
        let is_candidate = |(change, indexed): &(&Change, Option<Id>)| match *indexed {
            None => change.after.is_none(),
            Some(Id::NONE) => true,
            Some(id) => {
                change.after.is_none_or(|after| is_indexed_as(after, id))
                    && !change.before.is_some_and(|before| is_indexed_as(before, id))
            }
        };
        Ok(changes
            .into_iter()
            .zip(indexed)
            .filter(is_candidate)
            .map(|(change, _)| change)
            .collect())
    }

    /// With line endings as git would store them.
    fn texts(&self, wanted: &[(&RelPath, Version)]) -> Result<Texts> {
        let mut texts = Texts::default();
        self.read_versions(wanted, None, &mut |at, bytes| {
            texts.0.extend(bytes.map(|bytes| (wanted[at].1.id.0, bytes.replace("\r\n", "\n"))));
            Ok(())
        })?;
        Ok(texts)
    }
}
