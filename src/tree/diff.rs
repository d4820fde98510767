//! What changed between two snapshots, without the changes that only git's view of a file makes.

use std::collections::HashSet;
use std::time::SystemTime;

use super::disk::{FINE_TICK, Stat};
use super::git::Repo;
use super::pack::{Depth, Snapshot};
use super::path::RelPath;
use super::version::{Change, FileKind, Id, Version};
use super::work_tree::Tree;
use crate::error::Result;

/// A change in which one side's id is git's word, and which may therefore be no change.
#[derive(Clone, Copy)]
struct Suspect<'a> {
    path: &'a RelPath,
    of_git: Version,
    other: Version,
}

impl Tree {
    /// Sorted by path.
    pub fn diff(&self, before: Snapshot, after: Snapshot) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.pack
            .compare([before, after], Depth::Contents, &mut |change, _| changes.push(change))?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(self.without_false_changes(changes))
    }

    /// The visible files that were written between two snapshots, sorted by path. It includes
    /// those that ended with the content that they had, if they were written after `started`.
    pub fn touched_between(
        &self,
        before: Snapshot,
        after: Snapshot,
        started: SystemTime,
    ) -> Result<Vec<Change>> {
        let mut touched = Vec::new();
        self.pack.compare([before, after], Depth::Stamps, &mut |change, entries| {
            let [old, new] = entries.map(|entry| entry.map(|entry| entry.stamp));
            let is_recent = || match Stat::of_name(&self.on_disk(&change.path)) {
                Ok(stat) => stat.has_changed_since(started - FINE_TICK),
                Err(_) => true,
            };
            if change.before != change.after || old != new && is_recent() {
                touched.push(change);
            }
        })?;
        touched.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(touched)
    }

    /// Drops the changes in which nothing changed. Under a filter such as `eol=crlf`, or with
    /// SHA-256, git's id for a file is not ours, so a mere `touch` looks like an edit. And some
    /// file systems cannot show the mode or the link that a commit has.
    pub fn without_false_changes(&self, mut changes: Vec<Change>) -> Vec<Change> {
        changes.retain(|change| change.before != change.after);
        let suspects: Vec<Suspect> = (changes.iter())
            .filter_map(|change| {
                let (before, after) = change.before.zip(change.after)?;
                let path = &change.path;
                let suspect = if before.from_git {
                    Suspect { path, of_git: before, other: after }
                } else {
                    Suspect { path, of_git: after, other: before }
                };
                let is_possible = suspect.of_git.from_git
                    && suspect.other.kind != FileKind::Opaque
                    && before.may_have_size_of(&after)
                    && (before.from_git || after.size.is_some());
                is_possible.then_some(suspect)
            })
            .collect();
        let mut untouched = HashSet::new();
        for (repo, group) in self.by_repository(suspects.iter().map(|suspect| suspect.path)) {
            let group: Vec<_> = group.iter().map(|(at, inner)| (suspects[*at], inner)).collect();
            // If git cannot say, they stay changes, which costs a run and hides nothing.
            untouched.extend(self.untouched_among(&repo, group).unwrap_or_default());
        }
        changes.retain(|change| !untouched.contains(&change.path));
        changes
    }

    /// Each suspect comes with its path inside `repo`.
    fn untouched_among(
        &self,
        repo: &Repo,
        mut group: Vec<(Suspect, &RelPath)>,
    ) -> Result<Vec<RelPath>> {
        drop_real_changes_of_kind(repo, &mut group)?;
        let mut untouched = Vec::new();
        let mut on_disk = Vec::new();
        let mut elsewhere = Vec::new();
        for (suspect, inner) in group {
            let Suspect { path, of_git, other } = suspect;
            if of_git.id == other.id {
                untouched.push(path.clone());
            } else if other.from_git && other.size.is_some() {
                // Both ids are git's, and they differ.
            } else if of_git.kind.is_regular() && self.is_on_disk(path, other) {
                on_disk.push((suspect, inner));
            } else {
                elsewhere.push(suspect);
            }
        }
        let paths: Vec<&RelPath> = on_disk.iter().map(|(_, inner)| *inner).collect();
        for ((suspect, _), id) in on_disk.iter().zip(repo.ids_after_filters(&paths)?) {
            if id == Some(suspect.of_git.id) {
                untouched.push(suspect.path.clone());
            }
        }
        let wanted: Vec<_> =
            elsewhere.iter().map(|suspect| (suspect.path, suspect.of_git)).collect();
        self.read_versions(&wanted, None, &mut |at, bytes| {
            if bytes.is_some_and(|bytes| Id::of(&bytes) == elsewhere[at].other.id) {
                untouched.push(elsewhere[at].path.clone());
            }
            Ok(())
        })?;
        Ok(untouched)
    }
}

/// A commit's kind of file may differ from the disk's only where git says that the disk lacks it.
fn drop_real_changes_of_kind(repo: &Repo, group: &mut Vec<(Suspect, &RelPath)>) -> Result<()> {
    if group.iter().all(|(suspect, _)| suspect.of_git.kind == suspect.other.kind) {
        return Ok(());
    }
    let lacks_modes = cfg!(windows) || repo.setting("core.fileMode")? == Some(false);
    let lacks_links = repo.setting("core.symlinks")? == Some(false);
    group.retain(|(Suspect { of_git, other, .. }, _)| {
        let is_excused = if of_git.kind == FileKind::Link { lacks_links } else { lacks_modes };
        of_git.kind == other.kind || of_git.size.is_none() && other.kind.is_regular() && is_excused
    });
    Ok(())
}
